//! The stand-in for a Markdown file: its front matter with the same punctuation and other words, and a body of ours.
//!
//! What makes agy skip a file is in the punctuation and in a few keys, so the stand-in fails as the file would.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_yaml_ng::Mapping;

use super::Cause;
use crate::real_agy::own_usage::set_up::document::BOM;
use crate::real_agy::own_usage::set_up::mask::harmless_words;

/// The last word of the body that is probed.
pub const MARKER: &str = "medlar";

const FENCE: &str = "---";
/// The words that keep their meaning wherever they stand.
const YAML_WORDS: [&str; 7] = [
    "description",
    "globs",
    "glob",
    "true",
    "false",
    "null",
    "no",
];

/// An escape that names a character, any other escape, or a word.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})|(?<kept>\\.)|[\p{L}\p{N}][\p{L}\p{N}_-]*")
        .expect("the pattern is valid")
});

pub(super) struct Markdown<'a> {
    pub has_bom: bool,
    has_crlf: bool,
    /// Between its fences.
    front_matter: Option<&'a str>,
    pub body: &'a str,
}

impl<'a> Markdown<'a> {
    pub fn new(text: &'a str) -> Self {
        let unmarked = text.trim_start_matches(BOM);
        let (front_matter, body) =
            split(unmarked).map_or((None, unmarked), |(keys, body)| (Some(keys), body));
        Self {
            has_bom: unmarked.len() < text.len(),
            has_crlf: text.contains("\r\n"),
            front_matter,
            body: body.trim(),
        }
    }

    pub fn has_front_matter(&self) -> bool {
        self.front_matter.is_some()
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.front_matter
            .unwrap_or_default()
            .lines()
            .any(|line| key_of(line) == Some(key))
    }

    /// The values of the `kept` keys stay. Any other key becomes one that agy does not know.
    pub fn stand_in(&self, kept: &[&str], body: &str) -> String {
        let mut text = String::from_iter(self.has_bom.then_some(BOM));
        if let Some(front_matter) = self.front_matter {
            text += &format!("{FENCE}\n{}{FENCE}\n", scrubbed(front_matter, kept));
        }
        text += body;
        if self.has_crlf {
            text.replace('\n', "\r\n")
        } else {
            text
        }
    }

    /// The keys of that stand-in, as a late release reads them, with why some release would not.
    pub fn keys(&self, kept: &[&str]) -> (Mapping, Option<Cause>) {
        let Some(front_matter) = self.front_matter else {
            return (
                Mapping::new(),
                Some(Cause::always(
                    "it does not start with front matter between two lines of `---`",
                )),
            );
        };
        let yaml = scrubbed(front_matter, kept);
        if let Ok(keys) = serde_yaml_ng::from_str::<Option<Mapping>>(&yaml) {
            return (keys.unwrap_or_default(), None);
        }
        let is_unquoted_with_colon = |line: &str| {
            let value = line.strip_prefix("description:").unwrap_or_default().trim();
            value.contains(": ") && !value.starts_with(['"', '\''])
        };
        let mend = |line| {
            if is_unquoted_with_colon(line) {
                "description: w"
            } else {
                line
            }
        };
        match serde_yaml_ng::from_str(&Vec::from_iter(yaml.lines().map(mend)).join("\n")) {
            Ok(keys) => (
                keys,
                Some(Cause::on(
                    "<1.3.6",
                    "its `description` holds a colon, and so needs quotes before 1.3.6",
                )),
            ),
            Err(_) => (
                Mapping::new(),
                Some(Cause::always("its front matter is not valid YAML")),
            ),
        }
    }
}

fn split(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    let is_fence = |line: &&str| line.trim_end() == FENCE;
    let length: usize = rest
        .split_inclusive('\n')
        .take_while(|line| !is_fence(line))
        .map(str::len)
        .sum();
    let body = rest[length..]
        .strip_prefix(FENCE)
        .filter(|_| is_fence(&first))?;
    Some((&rest[..length], body))
}

/// The key that this line starts at the top level.
fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    (!key.starts_with([' ', '\t', '-', '#'])).then(|| key.trim_matches(['"', '\'', ' ']))
}

/// Equal words get equal stand-ins, so that anchors and doubled keys stay what they are.
fn scrubbed(front_matter: &str, kept: &[&str]) -> String {
    let mut numbers = HashMap::new();
    let mut scrub = |text: &str| {
        let replace = |found: &Captures| {
            let word = &found[0];
            let is_digit =
                word.len() == 1 && word.starts_with(|first: char| first.is_ascii_digit());
            if is_digit
                || found.name("kept").is_some()
                || YAML_WORDS.contains(&word)
                || kept.contains(&word)
            {
                return word.to_owned();
            }
            let next = numbers.len();
            format!("w{}", numbers.entry(word.to_owned()).or_insert(next))
        };
        WORD.replace_all(text, replace).into_owned()
    };
    let mut yaml = String::new();
    let mut is_kept = false;
    for line in front_matter.lines() {
        is_kept = key_of(line).map_or(is_kept, |key| kept.contains(&key));
        let kept_length = if is_kept {
            line.find('#').unwrap_or(line.len())
        } else {
            0
        };
        let (values, rest) = line.split_at(kept_length);
        yaml += &format!("{}{}\n", harmless_words(values), scrub(rest));
    }
    yaml
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::prose(
        "---\nname: lint\ndescription: Ask Bob: now\n---\nSecret",
        "---\nname: lint\ndescription: w0 w1: w2\n---\nB"
    )]
    #[case::bytes(
        "\u{feff}---\r\nname: lint # why\r\n---\r\n",
        "\u{feff}---\r\nname: lint # w0\r\n---\r\nB"
    )]
    #[case::nested(
        "---\nhooks:\n  command: rm\n  other: rm\n---\n",
        "---\nw0:\n  w1: w2\n  w3: w2\n---\nB"
    )]
    #[case::escapes(
        "---\ndescription: \"\\u00e9 \\d\"\n---\n",
        "---\ndescription: \"w0 \\d\"\n---\nB"
    )]
    #[case::never_closed("---\nname: lint\nSecret", "B")]
    #[case::after_text("Title\n---\nname: lint\n---\n", "B")]
    fn only_the_shape_is_kept(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(Markdown::new(text).stand_in(&["name"], "B"), expected);
    }
}
