//! Changes in agy's own prose: the flags of a usage text, and the lines of stdout and stderr.
//!
//! These are notable, but for a flag, a subcommand or a listed value that the help has lost.

use super::phrases::{brief, list_difference, missing_from, rewording};
use super::{Change, Pair, Topic};
use crate::suite::observation::{Help, HelpEntry, Output};

pub fn changes(pair: &Pair) -> Vec<Change> {
    let mut found = stream_changes(
        pair,
        Topic::Stdout,
        &stdout_prose(&pair.old),
        &stdout_prose(&pair.new),
    );
    found.extend(stream_changes(
        pair,
        Topic::Stderr,
        &stderr_prose(&pair.old),
        &stderr_prose(&pair.new),
    ));
    found
}

fn stdout_prose(output: &Output) -> String {
    let text = output.plain_lines.join("\n");
    // That `--version` prints another version is no news.
    if text.parse::<semver::Version>().is_ok() {
        "a version".into()
    } else {
        text
    }
}

fn stderr_prose(output: &Output) -> String {
    let is_prose = |line: &&str| output.agy_error.is_none() || !line.starts_with("AGY_ERROR: ");
    output
        .observation
        .stderr
        .lines()
        .filter(is_prose)
        .collect::<Vec<_>>()
        .join("\n")
}

fn stream_changes(pair: &Pair, stream: Topic, was: &str, is: &str) -> Vec<Change> {
    let mut found = Vec::new();
    if was == is {
        return found;
    }
    let (old_help, old_lines) = Help::extract(was);
    let (new_help, new_lines) = Help::extract(is);
    // A usage text that comes or goes as a whole is one change, and shows in its first line.
    if !old_help.0.is_empty() && !new_help.0.is_empty() {
        found.extend(help_changes(&old_help, &new_help));
    } else if !old_help.0.is_empty() && pair.has_same_outcome() {
        found.push(Change::breaking(
            Topic::Usage,
            format!("{stream} no longer lists any flag"),
        ));
    }
    if let Some(difference) = line_change(&old_lines, &new_lines) {
        let text = format!("{stream} {difference}");
        found.push(Change::notable(stream, text));
    }
    found
}

fn help_changes(Help(old): &Help, Help(new): &Help) -> Vec<Change> {
    let mut found = Vec::new();
    for name in old.keys().filter(|name| !new.contains_key(*name)) {
        found.push(Change::breaking(
            topic_of(name),
            format!("the {} {name} is gone from the help", kind_of(name)),
        ));
    }
    for (name, is) in new {
        match old.get(name) {
            Some(was) => found.extend(entry_changes(name, was, is)),
            None => {
                found.push(Change::notable(
                    topic_of(name),
                    format!("the {} {name} is new in the help", kind_of(name)),
                ));
            }
        }
    }
    found
}

fn kind_of(name: &str) -> &'static str {
    if name.starts_with('-') {
        "flag"
    } else {
        "subcommand"
    }
}

fn topic_of(name: &str) -> Topic {
    if name.starts_with('-') {
        Topic::Flag(name.into())
    } else {
        Topic::Subcommand(name.into())
    }
}

fn entry_changes(name: &str, was: &HelpEntry, is: &HelpEntry) -> Vec<Change> {
    let mut found = Vec::new();
    if let Some(difference) = list_difference(&was.values, &is.values) {
        let text = format!("in the help, {name} {difference}");
        let keeps_all = missing_from(&is.values, &was.values).is_empty();
        found.push(if keeps_all {
            Change::notable(topic_of(name), text)
        } else {
            Change::breaking(topic_of(name), text)
        });
    }
    if was.default != is.default {
        let from = was.default.as_deref().unwrap_or("none");
        let to = is.default.as_deref().unwrap_or("none");
        found.push(Change::notable(
            topic_of(name),
            format!("the default of {name} goes from {from} to {to}"),
        ));
    }
    if found.is_empty() && was.description != is.description {
        let text = format!(
            "the help describes {name} in other words: {:?}",
            brief(&is.description)
        );
        found.push(Change::notable(topic_of(name), text));
    }
    found
}

fn line_change(was: &[&str], is: &[&str]) -> Option<String> {
    let more = |lines: &[&str]| {
        if lines.len() > 1 {
            format!(" and {} more", lines.len() - 1)
        } else {
            String::new()
        }
    };
    let lost = missing_from(is, was);
    let gained = missing_from(was, is);
    Some(match (lost.first(), gained.first()) {
        (Some(old), Some(new)) if lost.len() + gained.len() == 2 => rewording(old, new),
        (Some(old), Some(new)) => format!("{}, and differs in more lines", rewording(old, new)),
        (Some(old), None) => format!("no longer says `{}`{}", brief(old), more(&lost)),
        (None, Some(new)) => format!("now says `{}`{}", brief(new), more(&gained)),
        (None, None) if was != is => "has its lines in another order or number".into(),
        (None, None) => return None,
    })
}
