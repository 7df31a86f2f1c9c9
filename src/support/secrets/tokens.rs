//! Cuts a text into the tokens that are shown or hidden as a whole. No cut falls inside a JSON escape.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

static MASK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\*\*\*|\{hidden:[0-9a-f]{4}\})"));
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\{[a-z][a-z_-]{0,19}[0-9]{0,4}\}"));
/// A JSON escape, or one of JSON within JSON, or a terminal's colour code.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:(?:\x1b|\\u001[bB])\[[0-9;]{0,16}[A-Za-z]|\\\\?(?:u[0-9a-fA-F]{4}|[nrt])|\\["\\/bf])"#,
    )
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// What an earlier pass wrote in place of a secret.
    Mask,
    /// Such as `{workspace}`.
    Placeholder,
    /// An escape, or any other single character.
    Separator,
}

#[derive(Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

pub fn split(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let (kind, length) = first_token(&text[start..], first);
        tokens.push(Token {
            kind,
            range: start..start + length,
        });
        start += length;
    }
    tokens
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    split(text)
        .into_iter()
        .filter(|token| token.kind == TokenKind::Word)
        .map(|token| &text[token.range])
}

pub fn is_mask(text: &str) -> bool {
    MASK.find(text).is_some_and(|mask| mask.len() == text.len())
}

fn first_token(text: &str, first: char) -> (TokenKind, usize) {
    if is_word_character(first) {
        let run = text
            .split(|character| !is_word_character(character))
            .next()
            .unwrap_or(text);
        // The full stop of a sentence is no part of its last word.
        let word = run.trim_end_matches('.');
        return if word.is_empty() {
            (TokenKind::Separator, run.len())
        } else {
            (TokenKind::Word, word.len())
        };
    }
    if matches!(first, '*' | '{' | '\\' | '\x1b') {
        let patterns = [
            (TokenKind::Mask, &MASK),
            (TokenKind::Placeholder, &PLACEHOLDER),
            (TokenKind::Separator, &ESCAPE),
        ];
        for (kind, pattern) in patterns {
            if let Some(found) = pattern.find(text) {
                return (kind, found.len());
            }
        }
    }
    (TokenKind::Separator, first.len_utf8())
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "-_.+@%~".contains(character)
}
