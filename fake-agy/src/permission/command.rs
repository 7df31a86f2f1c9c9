//! Whether the targets of `command(...)` rules match a command line.
//!
//! Each command of the line is judged alone: [`allows`] needs a match for all of them, and [`stops`] for one.

use std::path::Path;

use regex::Regex;

use super::shell::{self, Command};
use super::{Decision, Policy, Request};
use crate::release::Behaviour;

/// For the allow list.
pub fn allows(policy: &Policy, targets: &[&str], text: &str) -> bool {
    let release = policy.release;
    let text = text.trim();
    let line = shell::split(text, release.on_windows);
    let patterns = Pattern::parse_all(targets, release.on_windows);
    let has_wordless = patterns
        .iter()
        .any(|pattern| matches!(pattern, Pattern::Wordless));
    if has_wordless && release.has(Behaviour::WordlessRuleAllowsAll) {
        return true;
    }
    if line.commands.is_empty() && !line.opaque {
        return false;
    }
    if targets.contains(&text) {
        return true;
    }
    let starts_shell = release.has(Behaviour::ShellsNeedExactRule) && line.starts_windows_shell();
    if line.opaque || starts_shell {
        return patterns.iter().any(|pattern| pattern.covers(text));
    }
    let judged = match line.commands.as_slice() {
        [first, rest @ ..] if !rest.is_empty() && enters_usable_folder(policy, first) => rest,
        all => all,
    };
    judged.iter().all(|command| any_matches(&patterns, command))
}

/// For the ask and deny lists.
pub fn stops(policy: &Policy, targets: &[&str], text: &str) -> bool {
    let windows = policy.release.on_windows;
    let text = text.trim();
    let line = shell::split(text, windows);
    let patterns = Pattern::parse_all(targets, windows);
    let mut commands = line.commands.iter().chain(&line.wrappers);
    targets.contains(&text)
        || patterns.iter().any(|pattern| pattern.covers(text))
        || commands.any(|command| any_matches(&patterns, command))
}

fn any_matches(patterns: &[Pattern], command: &Command) -> bool {
    patterns.iter().any(|pattern| pattern.matches(command))
}

/// A `cd` to a folder that the agent may read anyway needs no rule.
fn enters_usable_folder(policy: &Policy, command: &Command) -> bool {
    let [program, folder] = command.words.as_slice() else {
        return false;
    };
    let is_literal = !folder.starts_with(['~', '-']) && !folder.contains(['$', '*', '?', '[']);
    if program != "cd" || !is_literal || command.writes_file {
        return false;
    }
    let start = policy.command_folder();
    let request = Request::read_file(&start.join(Path::new(folder)));
    policy.decide(&request) == Decision::Allow
}

/// The target of a command rule, beyond matching an identical line.
enum Pattern {
    Prefix(Vec<String>),
    Regex {
        /// For a whole command or line.
        whole: Regex,
        /// For the first words of a command, one each. Windows was measured to need the whole.
        by_word: Option<Vec<Regex>>,
    },
    Wordless,
}

impl Pattern {
    fn parse_all(targets: &[&str], windows: bool) -> Vec<Self> {
        targets
            .iter()
            .filter_map(|target| Self::parse(target, windows))
            .collect()
    }

    fn parse(target: &str, windows: bool) -> Option<Self> {
        if let Some(pattern) = target.strip_prefix("regex:") {
            let by_word = if windows || pattern.trim().is_empty() {
                None
            } else {
                pattern.split_whitespace().map(anchored).collect()
            };
            return Some(Self::Regex {
                whole: anchored(pattern)?,
                by_word,
            });
        }
        let mut line = shell::split(target, windows);
        if line.commands.is_empty() {
            return Some(Self::Wordless);
        }
        if line.commands.len() > 1 || line.opaque {
            return None;
        }
        let command = line.wrappers.pop().or(line.commands.pop())?;
        Some(Self::Prefix(command.words))
    }

    fn matches(&self, command: &Command) -> bool {
        let words = &command.words;
        match self {
            // No other program was measured, and the documentation lets a redirection keep the prefix.
            Self::Prefix(_) if words[0] == "echo" && command.writes_file => false,
            Self::Prefix(prefix) => words.starts_with(prefix),
            Self::Regex { whole, by_word } => {
                whole.is_match(&words.join(" "))
                    || by_word
                        .as_ref()
                        .is_some_and(|patterns| starts_with_matches(words, patterns))
            }
            Self::Wordless => false,
        }
    }

    fn covers(&self, line: &str) -> bool {
        matches!(self, Self::Regex { whole, .. } if whole.is_match(line))
    }
}

fn anchored(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("^(?:{pattern})$")).ok()
}

fn starts_with_matches(words: &[String], patterns: &[Regex]) -> bool {
    words.len() >= patterns.len()
        && patterns
            .iter()
            .zip(words)
            .all(|(pattern, word)| pattern.is_match(word))
}
