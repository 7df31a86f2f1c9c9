//! A permission rule of the user's, with its paths moved and its secrets masked.

use std::fmt;

use serde_json::{Map, Value};

use super::UserFolders;
use super::document::emptied;
use super::mask::{masked, masked_command};

pub const PATTERN_PREFIX: &str = "regex:";

/// In the order in which agy looks at them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleList {
    Deny,
    Ask,
    Allow,
}

impl RuleList {
    pub const ALL: [Self; 3] = [Self::Deny, Self::Ask, Self::Allow];

    pub fn key(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Ask => "ask",
            Self::Allow => "allow",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Rule {
    pub list: RuleList,
    /// The stand-in. There is none for a pattern that may hold a secret.
    pub text: Option<String>,
    /// As the user will find it in their file.
    pub shown: String,
    pub origin: String,
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{} rule `{}` in {}",
            self.list.key(),
            self.shown,
            self.origin
        )
    }
}

/// The action and the target of `action(target)`.
pub fn parts(rule: &str) -> Option<(&str, &str)> {
    rule.trim().strip_suffix(')')?.split_once('(')
}

/// The stand-in for an object with the keys `allow`, `ask` and `deny`. Its rules are added to `rules`.
pub fn stand_in(
    lists: &Value,
    origin: &str,
    folders: &UserFolders,
    rules: &mut Vec<Rule>,
) -> Value {
    if !lists.is_object() {
        return emptied(lists);
    }
    let mut kept_lists = Map::new();
    for list in RuleList::ALL {
        let Some(written) = lists.get(list.key()) else {
            continue;
        };
        let Some(items) = written.as_array() else {
            kept_lists.insert(list.key().into(), emptied(written));
            continue;
        };
        let mut kept = Vec::new();
        for item in items {
            let Some(text) = item.as_str() else {
                kept.push(emptied(item));
                continue;
            };
            let rule = Rule::read(list, text, origin, folders);
            kept.extend(rule.text.clone().map(Value::String));
            rules.push(rule);
        }
        kept_lists.insert(list.key().into(), kept.into());
    }
    kept_lists.into()
}

impl Rule {
    fn read(list: RuleList, written: &str, origin: &str, folders: &UserFolders) -> Self {
        let (action, target) = parts(written).unwrap_or(("", written));
        let moved = match action {
            "read_file" | "write_file" => moved_path(target, folders),
            _ => moved_words(target, folders),
        };
        let is_pattern = target.starts_with(PATTERN_PREFIX);
        let harmless = match action {
            _ if is_pattern && !may_hold_a_secret(target, folders) => target.to_owned(),
            _ if is_pattern => format!("{PATTERN_PREFIX}***"),
            "read_file" | "write_file" | "mcp" => {
                moved.split('/').map(masked).collect::<Vec<_>>().join("/")
            }
            _ => masked_command(&moved),
        };
        let with_target = |new: &str| match parts(written) {
            Some(_) => written.replacen(
                &format!("{action}({target})"),
                &format!("{}({new})", masked(action)),
                1,
            ),
            None => new.to_owned(),
        };
        let is_whole = harmless == target || (!is_pattern && harmless == moved);
        Self {
            list,
            text: (is_whole || !is_pattern).then(|| with_target(&harmless)),
            shown: if is_whole {
                folders.abbreviated(&with_target(target))
            } else {
                with_target(&harmless)
            },
            origin: origin.into(),
        }
    }
}

fn moved_path(target: &str, folders: &UserFolders) -> String {
    if target == "/" {
        target.into()
    } else if folders.is_above_workspace(target) {
        // It must still cover the workspace.
        "{sandbox}".into()
    } else {
        folders.moved(target)
    }
}

fn moved_words(line: &str, folders: &UserFolders) -> String {
    let moved = |word: &str| {
        let start = word.find(['=', '"', '\'']).map_or(0, |at| at + 1);
        let start = if word.starts_with('/') { 0 } else { start };
        format!("{}{}", &word[..start], folders.moved(&word[start..]))
    };
    line.split(' ').map(moved).collect::<Vec<_>>().join(" ")
}

/// A word of a pattern cannot be replaced without changing what the pattern means.
fn may_hold_a_secret(target: &str, folders: &UserFolders) -> bool {
    let pattern = &target[PATTERN_PREFIX.len()..];
    let Some(example) = agy_common::example::example_match(pattern) else {
        return masked_command(pattern) != pattern;
    };
    let mut words = pattern.split(|letter: char| !letter.is_alphanumeric());
    masked_command(&example) != example
        || folders.abbreviated(&example) != example
        || words.any(|word| word.len() > 4 && masked(word) != word)
}
