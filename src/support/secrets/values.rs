//! The values that a redactor was told to hide, with their parts and spellings, and the search for them in a text.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::{is_listed, positions};

/// Hiding every `1` or `on` would only garble a message.
const SHORTEST: usize = 4;
const NEVER_SECRET: &str = "basic bearer false none null true";
const RESERVED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It may as well be an everyday word, so it counts only as a whole word that was not allowed.
    Possible,
    Secret,
}

pub struct Occurrence {
    pub range: Range<usize>,
    pub certainty: Certainty,
    /// It counts inside a longer word too.
    pub counts_anywhere: bool,
}

#[derive(Debug, Clone, Default)]
pub struct HiddenValues {
    spellings: BTreeMap<String, Certainty>,
    /// Built by the first search after a change.
    searcher: OnceLock<AhoCorasick>,
}

impl HiddenValues {
    pub fn add(&mut self, value: &str, certainty: Certainty) {
        self.searcher.take();
        let value = value.trim();
        self.add_spellings(value, certainty);
        for range in positions::find(value) {
            let secret = &value[range];
            self.add_part(secret, Certainty::Secret);
            // The user and the password of a URL, or the first value of several.
            for part in secret.split([':', ';', '&', ',']) {
                self.add_part(part, Certainty::Possible);
            }
        }
        match serde_json::from_str(value) {
            Ok(Value::Object(fields)) => fields.values().for_each(|field| self.add_json(field)),
            Ok(Value::Array(items)) => items.iter().for_each(|item| self.add_json(item)),
            _ if value.contains("://") && !value.contains(' ') => self.add_url_path(value),
            _ => self.add_words(value),
        }
    }

    fn add_json(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add(text, Certainty::Possible),
            other => self.add(&other.to_string(), Certainty::Possible),
        }
    }

    fn add_url_path(&mut self, url: &str) {
        let without_query = url.split(['?', '#']).next().unwrap_or(url);
        for segment in without_query.split('/').skip(3) {
            self.add_part(segment, Certainty::Possible);
        }
    }

    /// Adds each word of a list or a phrase, but for the names in `name=value`.
    fn add_words(&mut self, value: &str) {
        let is_separator =
            |character: char| character.is_whitespace() || ",;:&|@\"'".contains(character);
        let decoded = percent_decode_str(value).decode_utf8_lossy();
        for word in value.split(is_separator).chain(decoded.split(is_separator)) {
            let word = word.trim_end_matches('=');
            self.add_part(
                word.split_once('=').map_or(word, |(_, value)| value),
                Certainty::Possible,
            );
        }
    }

    fn add_part(&mut self, part: &str, certainty: Certainty) {
        if part.len() >= SHORTEST {
            self.add_spellings(part, certainty);
        }
    }

    fn add_spellings(&mut self, value: &str, certainty: Certainty) {
        let shortest = if certainty == Certainty::Secret {
            1
        } else {
            SHORTEST
        };
        if value.len() < shortest || is_listed(NEVER_SECRET, &value.to_ascii_lowercase()) {
            return;
        }
        let decoded = percent_decode_str(value).decode_utf8_lossy();
        for plain in [value, &decoded] {
            let encoded = utf8_percent_encode(plain, RESERVED_IN_URLS).to_string();
            let spellings = [
                plain.to_owned(),
                json_escaped(plain, |_| false),
                json_escaped(plain, |character| "<>&".contains(character)), // As Go writes it.
                json_escaped(plain, |character| !character.is_ascii()),     // As Python does.
                encoded.replace("%20", "+"),
                encoded,
            ];
            for spelling in spellings {
                let known = self.spellings.entry(spelling).or_insert(certainty);
                *known = certainty.max(*known);
            }
        }
    }

    pub fn find(&self, text: &str) -> Vec<Occurrence> {
        let searcher = self.searcher.get_or_init(|| {
            let built = AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .build(self.spellings.keys());
            built.expect("the values are far below the searcher's limit of 2 GB")
        });
        let mut occurrences = Vec::new();
        for found in searcher.find_overlapping_iter(text) {
            // In another case it may be an everyday word.
            let certainty = self
                .spellings
                .get(&text[found.range()])
                .copied()
                .unwrap_or(Certainty::Possible);
            let counts_anywhere = certainty == Certainty::Secret && found.len() >= SHORTEST;
            occurrences.push(Occurrence {
                range: found.range(),
                certainty,
                counts_anywhere,
            });
        }
        occurrences
    }
}

/// `text` as it stands in a JSON string, from a writer that spells some more characters as `\uXXXX`.
fn json_escaped(text: &str, is_escaped: fn(char) -> bool) -> String {
    let quoted = Value::from(text).to_string();
    let mut escaped = String::new();
    for character in quoted[1..quoted.len() - 1].chars() {
        if is_escaped(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                write!(escaped, "\\u{unit:04x}").expect("a string takes any text");
            }
        } else {
            escaped.push(character);
        }
    }
    escaped
}
