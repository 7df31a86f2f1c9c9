//! Text for messages and reports: safe to show, short, and counted.
//!
//! Whatever a subject or a user wrote goes through [`inert`] or [`one_line`] before it is shown.

use std::borrow::Cow;

/// Appends a formatted line to a string.
macro_rules! add_line {
    ($text:expr, $($format:tt)*) => {
        $text.extend([format!($($format)*).as_str(), "\n"])
    };
}
pub(crate) use add_line;

/// Spells out what a terminal would obey or hide: control characters and changes of direction.
/// Line breaks and tabs stay.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        let is_invisible = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        if is_invisible || (letter.is_control() && !matches!(letter, '\n' | '\t')) {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// [`inert`], on one line.
pub fn one_line(text: &str) -> String {
    inert(text).replace('\n', "\\n").replace('\t', " ")
}

/// `text`, or its first `most_bytes` and an ellipsis.
pub fn shortened(text: &str, most_bytes: usize) -> Cow<'_, str> {
    if text.len() <= most_bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(most_bytes)]).into()
}

/// A command line that this system's shell reads back as the same words.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |word: &str| {
        let is_plain = |letter: char| {
            letter.is_alphanumeric()
                || "-_./:=@,".contains(letter)
                || (cfg!(windows) && letter == '\\')
        };
        if !word.is_empty() && !word.starts_with('@') && word.chars().all(is_plain) {
            word.to_owned()
        } else {
            format!(
                "'{}'",
                word.replace('\'', if cfg!(windows) { "''" } else { r"'\''" })
            )
        }
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// `1 scenario`, `2 scenarios`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a, b, c, d and 7 more`.
pub fn some_of(ids: &[&str]) -> String {
    const MOST: usize = 4;
    let rest = if ids.len() > MOST {
        format!(" and {} more", ids.len() - MOST)
    } else {
        String::new()
    };
    one_line(&ids[..ids.len().min(MOST)].join(", ")) + &rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_obeys_nothing() {
        assert_eq!(
            one_line("\x1b[2J사과\r\n\u{202e}"),
            r"\u{1b}[2J사과\r\n\u{202e}"
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_shell_reads_back_the_same_words() {
        let words = ["run", "fake@1.3.3", "it's $(here)", "", "a/*"];
        assert_eq!(shlex::split(&command_line(words)).unwrap(), words);
    }
}
