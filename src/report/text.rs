//! Keeps a subject's output as text, wherever it is shown.

use crate::record::{Entry, Grade, Kind, Record};

pub const EMULATED_NOTICE: &str =
    "Emulated results come from the fake, not from Google's agy. They show what the evidence leads us to expect.";

/// Spells out what a terminal would obey or hide: control characters and changes of direction.
/// Line breaks and tabs stay.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        let is_invisible =
            matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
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

/// A command line that this system's shell reads back as the same words.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |word: &str| {
        let is_plain =
            |letter: char| letter.is_alphanumeric() || "-_./:=@,".contains(letter) || (cfg!(windows) && letter == '\\');
        if !word.is_empty() && !word.starts_with('@') && word.chars().all(is_plain) {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }))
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
    let rest = if ids.len() > MOST { format!(" and {} more", ids.len() - MOST) } else { String::new() };
    one_line(&ids[..ids.len().min(MOST)].join(", ")) + &rest
}

/// The start of an entry's response, `(empty)`, or `-` if there was no result.
pub fn response_in_brief(entry: &Entry, width: usize) -> String {
    match entry.response.as_deref().map(str::trim) {
        None => "-".into(),
        Some("") => "(empty)".into(),
        Some(text) => {
            console::truncate_str(&one_line(&text[..text.floor_char_boundary(width * 4 + 4)]), width, "…").into_owned()
        }
    }
}

/// `9 passed, 0 failed, 2 skipped`.
pub fn tally(record: &Record) -> String {
    let grades = [
        (Grade::Pass, "passed"),
        (Grade::Fail, "failed"),
        (Grade::Observed, "observed"),
        (Grade::Skipped, "skipped"),
        (Grade::Error, "could not run"),
    ];
    let counts = grades.into_iter().map(|(grade, words)| (grade, record.count(grade), words));
    let shown = counts.filter(|(grade, count, _)| *count > 0 || matches!(grade, Grade::Pass | Grade::Fail));
    shown.map(|(_, count, words)| format!("{count} {words}")).collect::<Vec<_>>().join(", ")
}

/// Why an entry failed: a line for each fault, and four for each check.
pub fn failure_details(entry: &Entry, kind: Kind) -> String {
    let mut text: String = entry.faults().map(|fault| format!("{}: {fault}\n", entry.file)).collect();
    for (checked, check) in entry.failures(kind) {
        let actual = check.actual.as_deref().unwrap_or_default();
        add_line!(text, "{}:{}\n  expected: {}\n  actual:   {actual}", entry.file, check.line, check.expected);
        add_line!(text, "  evidence: {}", checked.basis.evidence);
    }
    inert(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_obeys_nothing() {
        assert_eq!(one_line("\x1b[2J사과\r\n\u{202e}"), r"\u{1b}[2J사과\r\n\u{202e}");
    }

    #[cfg(unix)]
    #[test]
    fn a_shell_reads_back_the_same_words() {
        let words = ["run", "fake@1.3.3", "it's $(here)", "", "a/*"];
        assert_eq!(shlex::split(&command_line(words)).unwrap(), words);
    }
}
