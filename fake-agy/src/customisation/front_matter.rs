//! A Markdown file that starts with YAML between two lines of `---`, as skills, rules and agents do.

use serde::de::DeserializeOwned;

use crate::release::{Behaviour, Release};

pub struct Document<'a, Keys> {
    pub keys: Keys,
    /// Without the white space around it.
    pub body: &'a str,
}

/// `None` without front matter, or with one that does not fit `Keys`. agy skips such a file in silence.
pub fn parse<Keys: DeserializeOwned>(text: &str, release: Release) -> Option<Document<'_, Keys>> {
    let (yaml, body) = split(text)?;
    let keys = match serde_yaml_ng::from_str(yaml) {
        Ok(keys) => keys,
        Err(_) if release.has(Behaviour::DescriptionsTakeColons) => {
            serde_yaml_ng::from_str(&with_literal_description(yaml)).ok()?
        }
        Err(_) => return None,
    };
    Some(Document { keys, body })
}

/// What follows the front matter, or all of a text that has none.
pub fn body(text: &str) -> &str {
    split(text).map_or(text, |(_, body)| body)
}

fn split(text: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let (first, rest) = text.trim_start().split_once('\n')?;
    if !is_fence(first) {
        return None;
    }
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if is_fence(line) {
            return Some((&rest[..length], rest[length + line.len()..].trim()));
        }
        length += line.len();
    }
    None
}

/// Turns an unquoted `description` that holds `: ` into a block, in which a colon is plain text.
fn with_literal_description(yaml: &str) -> String {
    let mut mended = String::new();
    for line in yaml.lines() {
        let value = line.strip_prefix("description:").unwrap_or_default().trim();
        if value.contains(": ") && !value.starts_with(['"', '\'']) {
            mended += &format!("description: >-\n {value}\n");
        } else {
            mended += &format!("{line}\n");
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::plain("---\ndescription: One\n---\nBody\n", Some("One"))]
    #[case::crlf("---\r\ndescription: One\r\n---\r\nBody\r\n", Some("One"))]
    #[case::blank_first_line("\n--- \ndescription: One\n---\n\nBody", Some("One"))]
    #[case::folded("---\ndescription: >-\n  One\n  two\n---\nBody", Some("One two"))]
    #[case::colon("---\r\ndescription: Use: often\r\n---\r\nBody", Some("Use: often"))]
    #[case::number("---\ndescription: 12\n---\nBody", Some("12"))]
    #[case::open_quote("---\ndescription: \"Use: often\n---\nBody", None)]
    #[case::never_closed("---\ndescription: One\nBody", None)]
    #[case::after_text("Title\n---\ndescription: One\n---\nBody", None)]
    fn front_matter_as_people_write_it(#[case] text: &str, #[case] description: Option<&str>) {
        let parsed = parse::<BTreeMap<String, String>>(text, Release::default());
        let found = parsed
            .as_ref()
            .map(|document| (document.keys["description"].as_str(), document.body));
        assert_eq!(found, description.map(|description| (description, "Body")));
    }
}
