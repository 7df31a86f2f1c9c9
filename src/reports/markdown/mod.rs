//! Markdown for a [`record()`] and for [`drift()`].
//!
//! A record's text may come from anyone, so all of it goes through [`escape`], [`fenced`] or
//! `escape_around_code`. The site's Markdown templates use the first two as well.

mod drift;
mod record;

pub use drift::drift;
pub use record::record;

use crate::support::text::one_line;

/// Any text as inline text, also in a table: no markup, link, mention or HTML.
pub fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in one_line(text).chars() {
        match letter {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            // GitHub makes mentions of these even when they are escaped.
            '@' | '#' => safe.extend(['\\', letter, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => safe.extend(['\\', letter]),
            '/' if previous == ':' => safe += "\\/",
            _ => safe.push(letter),
        }
        previous = letter;
    }
    safe
}

/// [`escape`], but what stands between backticks is shown as code. Not for tables.
pub fn escape_around_code(text: &str) -> String {
    let has_unpaired_backtick = text.matches('`').count() % 2 == 1;
    if has_unpaired_backtick || text.contains("``") {
        return escape(text);
    }
    let mut safe = String::new();
    for (index, part) in text.split('`').enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            safe += &format!("`{}`", one_line(part));
        } else {
            safe += &escape(part);
        }
    }
    safe
}

/// Any text as a code block.
pub fn fenced(text: &str) -> String {
    let longest_run = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("<b>|[a](b)`\n"), r"&lt;b&gt;\|\[a\](b)\`\\n");
        assert_eq!(escape_around_code("`<a>` is <b>"), "`<a>` is &lt;b&gt;");
        assert_eq!(escape_around_code("`a` `<b>"), r"\`a\` \`&lt;b&gt;");
        assert_eq!(fenced("a\n```\nb"), "````text\na\n```\nb\n````\n");
    }
}
