//! JSON as Go's encoder writes it.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{Formatter, Serializer};

struct Go;

impl Formatter for Go {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (at, character) in text.char_indices() {
            let escape = match character {
                '<' => br"\u003c",
                '>' => br"\u003e",
                '&' => br"\u0026",
                '\u{2028}' => br"\u2028",
                '\u{2029}' => br"\u2029",
                _ => continue,
            };
            out.write_all(&text.as_bytes()[written..at])?;
            out.write_all(escape)?;
            written = at + character.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }

    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        match number.abs() {
            size if size >= 1e21 => {
                out.write_all(format!("{number:e}").replace('e', "e+").as_bytes())
            }
            size if size != 0.0 && size < 1e-6 => write!(out, "{number:e}"),
            _ => write!(out, "{number}"),
        }
    }
}

/// One compact value, with `<`, `>` and `&` escaped and whole floats written without a fraction.
pub fn to_string(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    value
        .serialize(&mut Serializer::with_formatter(&mut bytes, Go))
        .expect("every key is a string");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// [`to_string`] and a line feed.
pub fn line(value: &impl Serialize) -> String {
    to_string(value) + "\n"
}

/// The value after a trip through a Go map, which sorts keys.
pub fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

/// Go's name for the type of a value, in decoding errors.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
