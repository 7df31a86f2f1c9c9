//! What becomes of a prompt on its way to the model: it is cleaned, wrapped and, without a word, cut.

use crate::stamp;

/// The most bytes of a message, its wrapping included.
const MESSAGE_LIMIT: usize = 192_000;

/// The user message that the model gets for this prompt.
pub fn wrap_prompt(prompt: &str) -> String {
    wrap_prompt_with(prompt, "")
}

/// The same with more lines of metadata, each ending in a line feed.
pub fn wrap_prompt_with(prompt: &str, metadata: &str) -> String {
    let mut message = String::from("<USER_REQUEST>\n");
    message.extend(prompt.chars().filter(|&character| is_kept(character)));
    message += "\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nThe current local time is: ";
    message += &stamp::rfc3339();
    message += ".\n";
    message += metadata;
    message += "</ADDITIONAL_METADATA>";
    if message.len() > MESSAGE_LIMIT {
        let kept = message.floor_char_boundary(MESSAGE_LIMIT);
        let mark = format!("\n<truncated {} bytes>", message.len() - kept);
        message.replace_range(kept.., &mark);
    }
    message
}

pub fn is_compact_command(prompt: &str) -> bool {
    prompt.split(char::is_whitespace).next() == Some("/compact")
}

/// agy drops Unicode's category C (control, format, private use, unassigned), except for white space.
fn is_kept(character: char) -> bool {
    if character.is_whitespace() || character.is_alphanumeric() {
        return true;
    }
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // After a text's first character, `escape_debug` escapes just the categories C and Z.
    let mut text = String::from(' ');
    text.push(character);
    text.escape_debug().nth(1) == Some(character)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::controls("a\0\u{1b}\u{7f}\u{9b}b", "ab")]
    #[case::format("a\u{200b}\u{200d}\u{feff}\u{ad}b", "ab")]
    #[case::private_and_unassigned("a\u{e000}\u{378}b", "ab")]
    #[case::white_space(
        " \t\n\u{b}\u{c}\r\u{85}\u{a0}\u{2028} ",
        " \t\n\u{b}\u{c}\r\u{85}\u{a0}\u{2028} "
    )]
    #[case::marks_and_signs("e\u{301}\u{fe0f}🍎\\\"'", "e\u{301}\u{fe0f}🍎\\\"'")]
    #[case::new_in_unicode_17("\u{20c1}", "\u{20c1}")]
    fn only_category_c_is_dropped(#[case] prompt: &str, #[case] kept: &str) {
        let start = format!("<USER_REQUEST>\n{kept}\n</USER_REQUEST>\n");
        assert!(wrap_prompt(prompt).starts_with(&start));
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert!(wrap_prompt(&"a".repeat(190_000)).ends_with("</ADDITIONAL_METADATA>"));
        assert_eq!(wrap_prompt(&"a".repeat(262_144)).len(), 192_024);
        let korean = wrap_prompt(&format!("a{}", "가".repeat(70_000)));
        assert!(korean[191_995..].starts_with("가\n<truncated "));
    }
}
