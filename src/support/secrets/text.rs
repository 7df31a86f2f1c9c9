//! Redacts free text: marks the tokens to hide, spares the syntax of JSON, and writes one mask for each stretch.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::tokens::{self, Token, TokenKind};
use super::values::Certainty;
use super::{Redactor, positions, shapes};

/// What a token is to the JSON that it stands in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum JsonRole {
    /// The content of a string, or no JSON at all.
    Text,
    Key,
    Number,
    Syntax,
}

/// A line, or a JSON document of several lines, while it is redacted.
struct Passage<'a> {
    redactor: &'a Redactor,
    text: &'a str,
    tokens: Vec<Token>,
    roles: Vec<JsonRole>,
    is_hidden: Vec<bool>,
}

pub fn redact(redactor: &Redactor, text: &str) -> String {
    if is_json(text) {
        return Passage::new(redactor, text).redact();
    }
    text.split_inclusive('\n')
        .map(|line| Passage::new(redactor, line).redact())
        .collect()
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"'])
        && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

impl<'a> Passage<'a> {
    fn new(redactor: &'a Redactor, text: &'a str) -> Self {
        let tokens = tokens::split(text);
        let roles = json_roles(text, &tokens);
        let is_hidden = vec![false; tokens.len()];
        Self {
            redactor,
            text,
            tokens,
            roles,
            is_hidden,
        }
    }

    fn redact(mut self) -> String {
        self.hide_unknown_shapes();
        self.hide_positions();
        self.hide_values();
        self.write()
    }

    fn token_text(&self, index: usize) -> &'a str {
        &self.text[self.tokens[index].range.clone()]
    }

    fn is_allowed(&self, text: &str) -> bool {
        self.redactor.is_allowed(text)
            || self.redactor.is_allowed(shapes::without_punctuation(text))
    }

    fn hide_unknown_shapes(&mut self) {
        let mut start = 0;
        for end in 0..=self.tokens.len() {
            let continues = end < self.tokens.len()
                && (self.tokens[end].kind == TokenKind::Word || self.token_text(end) == "/");
            if !continues {
                self.hide_in_path(start..end);
                start = end + 1;
            }
        }
    }

    /// Judges words that slashes join. They may be a path, or base64 of which some stretch passes for a word.
    fn hide_in_path(&mut self, indices: Range<usize>) {
        let is_judged = |index: &usize| {
            let is_word = self.tokens[*index].kind == TokenKind::Word;
            is_word
                && matches!(self.roles[*index], JsonRole::Text | JsonRole::Key)
                && !self.is_allowed(self.token_text(*index))
        };
        let words: Vec<usize> = indices.filter(is_judged).collect();
        if words
            .iter()
            .all(|index| shapes::is_harmless(self.token_text(*index)))
        {
            return;
        }
        for index in words {
            let word = self.token_text(index);
            self.is_hidden[index] = !shapes::is_harmless(word) || !shapes::is_plain(word);
        }
    }

    fn hide_positions(&mut self) {
        let mut ranges = positions::find(self.text);
        ranges.retain(|range| !self.is_allowed(&self.text[range.clone()]));
        for index in self.tokens_in(ranges) {
            if self.tokens[index].kind != TokenKind::Placeholder
                && self.roles[index] != JsonRole::Key
            {
                self.is_hidden[index] = true;
            }
        }
    }

    fn hide_values(&mut self) {
        let mut secret = Vec::new();
        let mut possible = Vec::new();
        for found in self.redactor.hidden.find(self.text) {
            if !found.counts_anywhere && !self.is_whole_word(&found.range) {
                continue;
            }
            if found.certainty == Certainty::Secret {
                secret.push(found.range);
            } else if !self.is_allowed(&self.text[found.range.clone()]) {
                possible.push(found.range);
            }
        }
        for index in self.tokens_in(secret) {
            self.is_hidden[index] |= self.roles[index] != JsonRole::Key;
        }
        for index in self.tokens_in(possible) {
            let is_text = self.roles[index] == JsonRole::Text;
            self.is_hidden[index] |= is_text && self.tokens[index].kind != TokenKind::Placeholder;
        }
    }

    fn is_whole_word(&self, range: &Range<usize>) -> bool {
        // An escape such as `\n` ends in a letter, but is a token of its own.
        let starts_token = self
            .tokens
            .binary_search_by_key(&range.start, |token| token.range.start)
            .is_ok();
        let starts_word =
            starts_token || !self.text[..range.start].ends_with(char::is_alphanumeric);
        starts_word && !self.text[range.end..].starts_with(char::is_alphanumeric)
    }

    /// The indices of the tokens that overlap any of `ranges`, each once.
    fn tokens_in(&self, mut ranges: Vec<Range<usize>>) -> Vec<usize> {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        let mut indices = Vec::new();
        let mut index = 0;
        for range in ranges {
            while index < self.tokens.len() && self.tokens[index].range.start < range.end {
                if self.tokens[index].range.end > range.start {
                    indices.push(index);
                }
                index += 1;
            }
        }
        indices
    }

    fn is_replaced(&self, index: usize) -> bool {
        let is_kept =
            self.tokens[index].kind == TokenKind::Mask || self.roles[index] == JsonRole::Syntax;
        self.is_hidden[index] && !is_kept && self.token_text(index) != "\n"
    }

    fn write(&self) -> String {
        let mut written = String::with_capacity(self.text.len());
        let mut index = 0;
        while index < self.tokens.len() {
            let first = index;
            index += 1;
            if !self.is_replaced(first) {
                written.push_str(self.token_text(first));
                continue;
            }
            while index < self.tokens.len() && self.is_replaced(index) {
                index += 1;
            }
            let stretch =
                &self.text[self.tokens[first].range.start..self.tokens[index - 1].range.end];
            let quote = if self.roles[first] == JsonRole::Number {
                "\""
            } else {
                ""
            };
            written.extend([quote, &self.redactor.mask(stretch), quote]);
        }
        written
    }
}

/// The role of each token. The JSON may follow a label, as in `AGY_ERROR: {…}`.
fn json_roles(text: &str, tokens: &[Token]) -> Vec<JsonRole> {
    let mut roles = vec![JsonRole::Text; tokens.len()];
    let Some(json_start) = [0]
        .into_iter()
        .chain(text.find('{'))
        .find(|start| is_json(&text[*start..]))
    else {
        return roles;
    };
    let mut open_quote = None;
    for (index, token) in tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.range.start >= json_start)
    {
        let content = &text[token.range.clone()];
        if content == "\"" {
            roles[index] = JsonRole::Syntax;
            match open_quote.take() {
                None => open_quote = Some(index),
                Some(open) if text[token.range.end..].trim_start().starts_with(':') => {
                    roles[open + 1..index].fill(JsonRole::Key);
                }
                Some(_) => {}
            }
        } else if open_quote.is_none() {
            let is_number = content.ends_with(|character: char| character.is_ascii_digit());
            roles[index] = if is_number {
                JsonRole::Number
            } else {
                JsonRole::Syntax
            };
        }
    }
    roles
}
