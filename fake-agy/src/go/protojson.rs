//! JSON as Go's `protojson` reads it: strictly, by a message's fields, and with positions in its errors.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// A field's name in camel case, and what it holds. The same name in snake case is accepted too.
pub type Field = (&'static str, Shape);

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    Text,
    AnyObject,
    List(&'static Shape),
    Message(&'static [Field]),
}

#[derive(Debug, thiserror::Error)]
pub enum ProtoError {
    #[error("proto: unexpected EOF")]
    Truncated,
    #[error("proto: syntax error {0}: invalid value {1}")]
    InvalidValue(Position, String),
    #[error("proto: syntax error {0}: unexpected token {1}")]
    UnexpectedToken(Position, String),
    #[error("proto: {0}: unknown field {1}")]
    UnknownField(Position, String),
    #[error("proto: {0}: duplicate field {1}")]
    DuplicateField(Position, String),
    #[error("proto: {0}: invalid value for string field {1}: {2}")]
    NotText(Position, &'static str, String),
}

#[derive(Debug)]
pub struct Position {
    line: usize,
    column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "(line {}:{})", self.line, self.column)
    }
}

/// The message in `text`, with its keys in camel case and without its nulls.
pub fn parse(text: &str, fields: &'static [Field]) -> Result<Value, ProtoError> {
    let source = Source(text);
    let whole: &RawValue =
        serde_json::from_str(text).map_err(|error| source.syntax_error(&error))?;
    source.read(whole, ("", Shape::Message(fields)))
}

/// The whole text, in which each raw value has its position.
struct Source<'a>(&'a str);

impl Source<'_> {
    fn read(&self, raw: &RawValue, (name, shape): Field) -> Result<Value, ProtoError> {
        let text = raw.get();
        let unexpected =
            |_| ProtoError::UnexpectedToken(self.position_of(text), first_token(text).into());
        match shape {
            Shape::Text => serde_json::from_str(text).map(Value::String).map_err(|_| {
                ProtoError::NotText(self.position_of(text), name, first_token(text).into())
            }),
            Shape::AnyObject => serde_json::from_str(text)
                .map(Value::Object)
                .map_err(unexpected),
            Shape::List(item_shape) => {
                let items: Vec<&RawValue> = serde_json::from_str(text).map_err(unexpected)?;
                items
                    .into_iter()
                    .map(|item| self.read(item, (name, *item_shape)))
                    .collect()
            }
            Shape::Message(fields) => {
                self.read_message(serde_json::from_str(text).map_err(unexpected)?, fields)
            }
        }
    }

    fn read_message(&self, members: Members, fields: &[Field]) -> Result<Value, ProtoError> {
        let mut message = Map::new();
        let mut seen = HashSet::new();
        for (key, value) in members.0 {
            let key = key.get();
            let written: String = serde_json::from_str(key).unwrap_or_default();
            let found = fields
                .iter()
                .find(|(name, _)| *name == written || snake_case(name) == written);
            let Some(&field @ (name, _)) = found else {
                return Err(ProtoError::UnknownField(self.position_of(key), key.into()));
            };
            if !seen.insert(name) {
                return Err(ProtoError::DuplicateField(
                    self.position_of(key),
                    key.into(),
                ));
            }
            if value.get() != "null" {
                message.insert(name.into(), self.read(value, field)?);
            }
        }
        Ok(message.into())
    }

    /// Go blames the token in which serde found its fault.
    fn syntax_error(&self, error: &serde_json::Error) -> ProtoError {
        let lines_before = self
            .0
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let line_start: usize = lines_before.map(str::len).sum();
        let fault = self
            .0
            .floor_char_boundary(line_start + error.column().saturating_sub(1));
        let start = self.0[..fault].trim_end_matches(is_in_word).len();
        let rest = &self.0[start..];
        let token = first_token(rest);
        let is_valid = token.starts_with(['{', '}', '[', ']', ','])
            || serde_json::from_str::<Value>(token).is_ok();
        if error.is_eof() && (is_valid || !token.starts_with(is_in_word) || start > 0) {
            ProtoError::Truncated
        } else if is_valid {
            ProtoError::UnexpectedToken(self.position_of(rest), token.into())
        } else {
            ProtoError::InvalidValue(self.position_of(rest), token.into())
        }
    }

    /// `part` is a slice of the text.
    fn position_of(&self, part: &str) -> Position {
        let before = &self.0[..part.as_ptr().addr() - self.0.as_ptr().addr()];
        let line_so_far = before.rsplit('\n').next().unwrap_or_default();
        Position {
            line: before.matches('\n').count() + 1,
            column: line_so_far.chars().count() + 1,
        }
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-+._".contains(letter)
}

/// A string, a word of at most 32 letters, or else one character.
fn first_token(text: &str) -> &str {
    const LONGEST_WORD: usize = 32;
    if text.starts_with('"') {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        if let Some(Ok(string)) = values.next() {
            return string.get();
        }
    }
    let word_length = text.len() - text.trim_start_matches(is_in_word).len();
    &text[..text.ceil_char_boundary(word_length.clamp(1, LONGEST_WORD))]
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// An object's keys and values as they are written, doubles included.
struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const FIELDS: &[Field] = &[
        ("shortName", Shape::Text),
        (
            "items",
            Shape::List(&Shape::Message(&[("any", Shape::AnyObject)])),
        ),
    ];

    #[rstest]
    #[case(
        "this is not json {",
        "proto: syntax error (line 1:1): invalid value this"
    )]
    #[case("t", "proto: syntax error (line 1:1): invalid value t")]
    #[case("\u{feff}{}", "proto: syntax error (line 1:1): invalid value \u{feff}")]
    #[case("{}\n{}", "proto: syntax error (line 2:1): unexpected token {")]
    #[case("[]", "proto: syntax error (line 1:1): unexpected token [")]
    #[case(
        r#""allow""#,
        r#"proto: syntax error (line 1:1): unexpected token "allow""#
    )]
    #[case(
        r#"{"shortName":"a",}"#,
        "proto: syntax error (line 1:18): unexpected token }"
    )]
    #[case(
        "{shortName:1}",
        "proto: syntax error (line 1:2): invalid value shortName"
    )]
    #[case(r#"{"shortName":"a"#, "proto: unexpected EOF")]
    #[case(
        r#"{"shortName":"사과","x":1}"#,
        r#"proto: (line 1:19): unknown field "x""#
    )]
    #[case(
        r#"{"items":[{"Any":{}}]}"#,
        r#"proto: (line 1:12): unknown field "Any""#
    )]
    #[case(
        r#"{"items":[],"items":[]}"#,
        r#"proto: (line 1:13): duplicate field "items""#
    )]
    #[case(
        r#"{"shortName":true}"#,
        "proto: (line 1:14): invalid value for string field shortName: true"
    )]
    fn an_error_has_its_position(#[case] text: &str, #[case] error: &str) {
        assert_eq!(parse(text, FIELDS).unwrap_err().to_string(), error);
    }

    #[test]
    fn snake_case_and_nulls_are_accepted() {
        let message = parse(
            r#"{"short_name":"a","items":[{"any":{"K":null}},{"any":null}]}"#,
            FIELDS,
        );
        assert_eq!(
            message.unwrap(),
            json!({"shortName": "a", "items": [{"any": {"K": null}}, {}]})
        );
    }

    proptest! {
        #![proptest_config(crate::go::tests::seeded(2000))]

        #[test]
        fn only_an_object_is_accepted(text in r#"([{}\[\]",:\\ \n]|사|null|t|1e999|"items"|"any"){0,12}"#) {
            if parse(&text, FIELDS).is_ok() {
                prop_assert!(serde_json::from_str::<Map<String, Value>>(&text).is_ok());
            }
        }
    }
}
