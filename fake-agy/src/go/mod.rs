//! The habits of Go's standard library that show in agy's output.

pub mod decoder;
pub mod duration;
pub mod flags;
pub mod json;
pub mod protojson;
#[cfg(test)]
pub mod tests;

use std::io;

/// A string as Go's `%q` writes it.
pub fn quote(text: &str) -> String {
    format!(
        "\"{}\"",
        text.chars()
            .map(|character| escape(character, '"'))
            .collect::<String>()
    )
}

fn escape(character: char, delimiter: char) -> String {
    let code = u32::from(character);
    match character {
        _ if character == delimiter || character == '\\' => format!("\\{character}"),
        '\x07'..='\r' => format!("\\{}", char::from(b"abtnvfr"[code as usize - 7])),
        '\0'..='\x1f' | '\x7f' => format!("\\x{code:02x}"),
        '\u{80}'..='\u{a0}'
        | '\u{ad}'
        | '\u{2000}'..='\u{200f}'
        | '\u{2028}'..='\u{202f}'
        | '\u{3000}'
        | '\u{feff}' => {
            format!("\\u{code:04x}")
        }
        _ => character.into(),
    }
}

/// The system's reason for a failure, as Go words it.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    let text = text.split(" (os error").next().unwrap_or_default();
    if cfg!(windows) {
        text.into()
    } else {
        text.to_lowercase()
    }
}
