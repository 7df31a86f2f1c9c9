//! Changes in plain text: the flags of a usage text, and lines of stdout and stderr.

use super::{Change, brief, rewording};
use crate::observe::{Help, HelpEntry, Output};

pub fn changes(old: &Output, new: &Output) -> Vec<Change> {
    let streams = |output: &Output| {
        let stderr = output
            .observation
            .stderr
            .lines()
            .filter(|line| output.agy_error.is_none() || !line.starts_with("AGY_ERROR: "));
        // That `--version` prints another version is no news.
        let stdout = Some(output.plain_lines.join("\n")).filter(|text| text.parse::<semver::Version>().is_err());
        [stdout.unwrap_or_else(|| "a version".into()), stderr.collect::<Vec<_>>().join("\n")]
    };
    let mut found = Vec::new();
    for ((stream, was), is) in
        ["stdout", "stderr"].into_iter().zip(streams(old)).zip(streams(new)).filter(|((_, was), is)| was != is)
    {
        let ((old_help, old_lines), (new_help, new_lines)) = (Help::extract(&was), Help::extract(&is));
        // A usage text that comes or goes as a whole is one change, and shows in its first line.
        if !old_help.0.is_empty() && !new_help.0.is_empty() {
            found.extend(help_changes(&old_help, &new_help));
        } else if !old_help.0.is_empty() && new.verdict.outcome == old.verdict.outcome {
            found.push(Change::breaking("usage", format!("{stream} no longer lists any flag")));
        }
        found.extend(
            line_change(&old_lines, &new_lines).map(|text| Change::notable(stream, format!("{stream} {text}"))),
        );
    }
    found
}

fn help_changes(Help(old): &Help, Help(new): &Help) -> Vec<Change> {
    let kind = |name: &str| if name.starts_with('-') { "flag" } else { "subcommand" };
    let what = |name: &str| format!("{}:{name}", kind(name));
    let gone = old.keys().filter(|name| !new.contains_key(*name));
    let mut found: Vec<_> = gone
        .map(|name| Change::breaking(what(name), format!("the {} {name} is gone from the help", kind(name))))
        .collect();
    for (name, is) in new {
        match old.get(name) {
            None => found.push(Change::notable(what(name), format!("the {} {name} is new in the help", kind(name)))),
            Some(was) => found.extend(entry_changes(&what(name), name, was, is)),
        }
    }
    found
}

fn entry_changes(what: &str, name: &str, was: &HelpEntry, is: &HelpEntry) -> Vec<Change> {
    let mut found = Vec::new();
    if let Some(difference) = list_difference(&was.values, &is.values) {
        let change =
            if was.values.iter().all(|value| is.values.contains(value)) { Change::notable } else { Change::breaking };
        found.push(change(what, format!("in the help, {name} {difference}")));
    }
    if was.default != is.default {
        let [from, to] = [was, is].map(|entry| entry.default.as_deref().unwrap_or("none"));
        found.push(Change::notable(what, format!("the default of {name} goes from {from} to {to}")));
    }
    if found.is_empty() && was.description != is.description {
        found.push(Change::notable(
            what,
            format!("the help describes {name} in other words: {:?}", brief(&is.description)),
        ));
    }
    found
}

/// Such as `gains xhigh and loses max`; nothing if the lists are equal.
pub fn list_difference<T: AsRef<str> + PartialEq>(was: &[T], is: &[T]) -> Option<String> {
    let only = |verb: &str, ours, theirs| {
        let items = missing_from(theirs, ours);
        (!items.is_empty()).then(|| format!("{verb} {}", brief(&items.join(", "))))
    };
    let parts: Vec<_> = only("gains", is, was).into_iter().chain(only("loses", was, is)).collect();
    (was != is).then(|| if parts.is_empty() { "comes in another order".into() } else { parts.join(" and ") })
}

fn missing_from<'a>(list: &[impl AsRef<str>], items: &'a [impl AsRef<str>]) -> Vec<&'a str> {
    let present: std::collections::HashSet<_> = list.iter().map(AsRef::as_ref).collect();
    items.iter().map(AsRef::as_ref).filter(|item| !present.contains(item)).collect()
}

fn line_change(was: &[&str], is: &[&str]) -> Option<String> {
    let more = |lines: &[&str]| if lines.len() > 1 { format!(" and {} more", lines.len() - 1) } else { String::new() };
    let (lost, gained) = (missing_from(is, was), missing_from(was, is));
    Some(match (lost.first(), gained.first()) {
        (Some(old), Some(new)) if lost.len() + gained.len() == 2 => rewording(old, new),
        (Some(old), Some(new)) => format!("{}, and differs in more lines", rewording(old, new)),
        (Some(old), None) => format!("no longer says `{}`{}", brief(old), more(&lost)),
        (None, Some(new)) => format!("now says `{}`{}", brief(new), more(&gained)),
        (None, None) if was != is => "has its lines in another order or number".into(),
        (None, None) => return None,
    })
}
