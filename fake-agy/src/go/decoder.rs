//! Go's `json.Decoder`: values one after another, whatever the line breaks, and Go's syntax errors.
//!
//! agy is built with Go's second JSON implementation (`jsonv2`), so the errors have that one's wording.

use std::io::BufRead;

use serde_json::Value;

/// Deeper values are refused, where Go allows 10,000 levels.
const DEPTH_LIMIT: usize = 120;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    /// From a stream.
    #[error("unexpected EOF")]
    CutShort,
    /// From [`parse`].
    #[error("unexpected end of JSON input")]
    Incomplete,
    #[error("invalid character '{shown}' {context}")]
    Character { shown: String, context: String },
    /// Holds the escape in its quotes.
    #[error("invalid escape sequence {0} in string")]
    Escape(String),
    #[error("exceeded max depth")]
    TooDeep,
    /// Sound syntax that no [`Value`] holds, such as `1e999`.
    #[error("{0}")]
    OutOfRange(String),
}

type Scan<T = ()> = Result<T, SyntaxError>;

pub struct Decoder<R> {
    input: R,
    /// The text of the value being read.
    text: Vec<u8>,
}

/// Go's `json.Unmarshal`: exactly one value.
pub fn parse(bytes: &[u8]) -> Scan<Value> {
    let mut decoder = Decoder::new(bytes);
    let value = match decoder.next() {
        None | Some(Err(SyntaxError::CutShort)) => return Err(SyntaxError::Incomplete),
        Some(value) => value?,
    };
    match decoder.skip_space() {
        Some(_) => Err(decoder.unexpected("after top-level value")),
        None => Ok(value),
    }
}

impl<R: BufRead> Iterator for Decoder<R> {
    type Item = Scan<Value>;

    /// Reads no further than the end of the value, so it never waits for the next line.
    fn next(&mut self) -> Option<Self::Item> {
        self.skip_space()?;
        self.text.clear();
        if let Err(error) = self.value(0) {
            return Some(Err(error));
        }
        let text = String::from_utf8_lossy(&self.text);
        Some(
            serde_json::from_str(&text).map_err(|error| SyntaxError::OutOfRange(error.to_string())),
        )
    }
}

impl<R: BufRead> Decoder<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            text: Vec::new(),
        }
    }

    fn peek(&mut self) -> Option<u8> {
        self.input.fill_buf().ok()?.first().copied()
    }

    fn accept(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let byte = self.peek().filter(|&byte| wanted(byte));
        self.text.extend(byte);
        self.input.consume(usize::from(byte.is_some()));
        byte.is_some()
    }

    fn require(&mut self, wanted: impl Fn(u8) -> bool, context: &str) -> Scan {
        if self.accept(wanted) {
            Ok(())
        } else {
            Err(self.unexpected(context))
        }
    }

    fn skip_space(&mut self) -> Option<u8> {
        while self.accept(|byte| b" \t\r\n".contains(&byte)) {}
        self.peek()
    }

    fn unexpected(&mut self, context: &str) -> SyntaxError {
        let rest = self.input.fill_buf().unwrap_or_default();
        let Some(chunk) = rest[..rest.len().min(4)].utf8_chunks().next() else {
            return SyntaxError::CutShort;
        };
        let shown = match chunk.valid().chars().next() {
            Some(character) => super::escape(character, '\''),
            None => format!("\\x{:02x}", rest[0]),
        };
        SyntaxError::Character {
            shown,
            context: context.into(),
        }
    }

    /// The error for the escape that starts at `start` in the text, and should have `length` bytes.
    fn invalid_escape(&mut self, start: usize, length: usize) -> SyntaxError {
        let rest = self.input.fill_buf().unwrap_or_default();
        if rest.is_empty() {
            return SyntaxError::CutShort;
        }
        let escape: Vec<u8> = self.text[start..]
            .iter()
            .chain(rest)
            .take(length)
            .copied()
            .collect();
        if escape
            .iter()
            .all(|byte| byte.is_ascii_graphic() && *byte != b'`')
        {
            return SyntaxError::Escape(format!("`{}`", String::from_utf8_lossy(&escape)));
        }
        let mut quoted = String::new();
        for chunk in escape.utf8_chunks() {
            quoted.extend(
                chunk
                    .valid()
                    .chars()
                    .map(|character| super::escape(character, '"')),
            );
            quoted.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
        }
        SyntaxError::Escape(format!("\"{quoted}\""))
    }

    fn value(&mut self, depth: usize) -> Scan {
        match self.skip_space() {
            Some(b'{' | b'[') if depth == DEPTH_LIMIT => Err(SyntaxError::TooDeep),
            Some(b'{') => self.sequence(b'}', "after object key:value pair", |this| {
                this.member(depth + 1)
            }),
            Some(b'[') => self.sequence(b']', "after array element", |this| this.value(depth + 1)),
            Some(b'"') => self.string("looking for beginning of value"),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.literal("true"),
            Some(b'f') => self.literal("false"),
            Some(b'n') => self.literal("null"),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    fn sequence(&mut self, close: u8, context: &str, item: impl Fn(&mut Self) -> Scan) -> Scan {
        self.accept(|_| true);
        let mut more = self.skip_space() != Some(close);
        while more {
            item(self)?;
            self.skip_space();
            more = self.accept(|byte| byte == b',');
        }
        self.require(|byte| byte == close, context)
    }

    fn member(&mut self, depth: usize) -> Scan {
        self.skip_space();
        self.string("looking for beginning of object key string")?;
        self.skip_space();
        self.require(|byte| byte == b':', "after object key")?;
        self.value(depth)
    }

    fn string(&mut self, context: &str) -> Scan {
        self.require(|byte| byte == b'"', context)?;
        // Where the digits of each escaped surrogate start, unless it is one of a pair.
        let mut lone_surrogates = Vec::new();
        while !self.accept(|byte| byte == b'"') {
            if !self.accept(|byte| byte == b'\\') {
                self.require(|byte| byte >= b' ', "in string")?;
            } else if self.accept(|byte| byte == b'u') {
                self.unicode_escape(&mut lone_surrogates)?;
            } else if !self.accept(|byte| b"bfnrt\\/\"".contains(&byte)) {
                return Err(self.invalid_escape(self.text.len() - 1, 2));
            }
        }
        // Go reads half a pair as U+FFFD.
        for at in lone_surrogates {
            self.text[at..at + 4].copy_from_slice(b"fffd");
        }
        Ok(())
    }

    /// The four digits after `\u`.
    fn unicode_escape(&mut self, lone_surrogates: &mut Vec<usize>) -> Scan {
        let at = self.text.len();
        for _ in 0..4 {
            if !self.accept(|byte| byte.is_ascii_hexdigit()) {
                return Err(self.invalid_escape(at - 2, 6));
            }
        }
        let follows_lead = lone_surrogates
            .last()
            .is_some_and(|&last| last + 6 == at && self.code_unit(last) < 0xdc00);
        match self.code_unit(at) {
            0xdc00..=0xdfff if follows_lead => drop(lone_surrogates.pop()),
            0xd800..=0xdfff => lone_surrogates.push(at),
            _ => {}
        }
        Ok(())
    }

    fn code_unit(&self, at: usize) -> u16 {
        let digits = String::from_utf8_lossy(&self.text[at..at + 4]);
        u16::from_str_radix(&digits, 16).expect("four hexadecimal digits were read")
    }

    fn number(&mut self) -> Scan {
        self.accept(|byte| byte == b'-');
        if !self.accept(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.accept(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.accept(|byte| byte == b'e' || byte == b'E') {
            self.accept(|byte| byte == b'+' || byte == b'-');
            self.digits()?;
        }
        Ok(())
    }

    fn digits(&mut self) -> Scan {
        self.require(|byte| byte.is_ascii_digit(), "in numeric literal")?;
        while self.accept(|byte| byte.is_ascii_digit()) {}
        Ok(())
    }

    fn literal(&mut self, word: &str) -> Scan {
        word.bytes().try_for_each(|letter| {
            self.require(
                |byte| byte == letter,
                &format!("in literal {word} (expecting '{}')", char::from(letter)),
            )
        })
    }
}
