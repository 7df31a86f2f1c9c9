//! Changes in the frame around the payload: whether stdout parses, and which events it holds.
//!
//! A caller's parser depends on all of this, so only additions among the steps are not breaking.

use std::collections::BTreeSet;

use serde_json::Value;

use super::fields::events_by_kind;
use super::phrases::{brief, rewording};
use super::{Change, Pair, Topic};
use crate::records::record::ScenarioEntry;
use crate::suite::observation::Output;

pub fn changes(pair: &Pair) -> Vec<Change> {
    let before = events_by_kind(&pair.old);
    let after = events_by_kind(&pair.new);
    let mut found = Vec::new();
    let is_gone =
        |kind: &&String| !after.contains_key(*kind) && !super::acp::may_be_late(pair, kind);
    for kind in before.keys().filter(is_gone) {
        found.push(Change::breaking(
            Topic::Event(kind.clone()),
            format!("`{kind}` is no longer printed"),
        ));
    }
    let is_kind_gone = !found.is_empty();
    for kind in after.keys().filter(|kind| !before.contains_key(*kind)) {
        found.push(Change::notable(
            Topic::Event(kind.clone()),
            format!("`{kind}` is now printed"),
        ));
    }
    if pair.has_same_outcome() {
        found.extend(
            stdout_change(&pair.old, &pair.new).map(|text| Change::breaking(Topic::Stdout, text)),
        );
        found.extend(line_end_change(&pair.old, &pair.new));
    }
    if !is_kind_gone && (pair.has_same_outcome() || results(&pair.new) < results(&pair.old)) {
        found.extend(sequence_change(pair, before.len() == after.len()));
    }
    found
}

/// How stdout no longer reads as it did, whatever it says.
fn stdout_change(old: &Output, new: &Output) -> Option<String> {
    let was = &old.observation.stdout;
    let is = &new.observation.stdout;
    let is_version = |text: &str| text.trim().parse::<semver::Version>().is_ok();
    let has_bad_bytes = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    if old.events.is_empty() && !was.trim().is_empty() && is.trim().is_empty() {
        return Some("stdout is now empty".into());
    }
    if is_version(was) && !is_version(is) {
        return Some(format!(
            "stdout is no longer a bare version: `{}`",
            brief(is.trim())
        ));
    }
    if has_bad_bytes(is) && !has_bad_bytes(was) {
        return Some("stdout now holds U+FFFD, or bytes that are not UTF-8".into());
    }
    if old.events.is_empty() {
        return None;
    }
    if old.stray_line().is_none()
        && let Some(line) = new.stray_line()
    {
        return Some(format!(
            "stdout no longer parses: it has the line `{}`",
            brief(line)
        ));
    }
    (was.ends_with('\n') && !is.ends_with('\n'))
        .then(|| "stdout no longer ends its last line".into())
}

fn line_end_change(old: &Output, new: &Output) -> Option<Change> {
    let has_crlf = |output: &Output| output.observation.stdout.ends_with("\r\n");
    (has_crlf(old) != has_crlf(new))
        .then(|| Change::notable(Topic::Stdout, "stdout has other line ends"))
}

fn results(output: &Output) -> usize {
    output.payloads("result").count()
}

fn sequence_change(pair: &Pair, has_same_kinds: bool) -> Option<Change> {
    let Pair { old, new, .. } = pair;
    let breaking = |text: String| Some(Change::breaking(Topic::Events, text));
    for kind in ["result", "init"] {
        let [was, is] = [old, new].map(|output| output.payloads(kind).count());
        if was != is && was > 0 {
            return breaking(format!(
                "the number of `{kind}` events goes from {was} to {is}"
            ));
        }
    }
    let ends_with_result = |output: &Output| {
        output
            .events
            .last()
            .is_some_and(|event| event["event"] == "result")
    };
    if ends_with_result(old) && !ends_with_result(new) {
        return breaking("the result is no longer the last event".into());
    }
    if repeats_a_step(new) && !repeats_a_step(old) {
        return breaking("a step is now printed twice".into());
    }
    let was = outline(old);
    let is = outline(new);
    let text = format!(
        "the list of events {}",
        rewording(&was.join(" "), &is.join(" "))
    );
    let mut later = is.iter();
    if !was.iter().all(|name| later.any(|other| other == name)) {
        // A real model takes its own steps.
        return if pair.is_scripted {
            breaking(text)
        } else {
            Some(Change::notable(Topic::Events, text))
        };
    }
    if was == is
        && distinct_steps(old) != distinct_steps(new)
        && old.event_names() == new.event_names()
    {
        return breaking("`step_index` no longer tells the steps apart as it did".into());
    }
    (was != is && has_same_kinds).then(|| Change::notable(Topic::Events, text))
}

/// The events by name and state. A step may say any number of times that it is still active.
fn outline(output: &Output) -> Vec<String> {
    let mut names = output.event_names();
    names.dedup_by(|name, previous| name == previous && name.ends_with(":ACTIVE"));
    names
}

fn repeats_a_step(output: &Output) -> bool {
    let mut seen = BTreeSet::new();
    let ended = output
        .payloads("step_update")
        .filter(|step| step["state"] != "ACTIVE");
    ended.map(Value::to_string).any(|step| !seen.insert(step))
}

fn distinct_steps(output: &Output) -> usize {
    output
        .payloads("step_update")
        .map(|step| step["step_index"].to_string())
        .collect::<BTreeSet<_>>()
        .len()
}

/// Whether an event or an invocation now belongs to another conversation, such as a resumed run to a new one.
pub fn conversation_change(before: &ScenarioEntry, after: &ScenarioEntry) -> Option<Change> {
    let was = conversations(before);
    let is = conversations(after);
    let text = "`conversation_id` no longer says rightly which events and runs belong together";
    (was != is).then(|| Change::breaking(Topic::Field("conversation_id".into()), text))
}

/// For each invocation, its conversations, numbered in order of appearance. Other ids would shift the records' numbers.
fn conversations(entry: &ScenarioEntry) -> Vec<BTreeSet<usize>> {
    let mut known = Vec::new();
    let mut by_invocation = Vec::new();
    for output in entry.runs.iter().map(|run| run.output()) {
        let mut numbers = BTreeSet::new();
        for event in &output.events {
            let payload = &event[event["event"].as_str().unwrap_or_default()];
            for id in [event, payload]
                .into_iter()
                .filter_map(|object| object["conversation_id"].as_str())
            {
                if !id.is_empty() && !known.iter().any(|other| other == id) {
                    known.push(id.to_owned());
                }
                numbers.extend(known.iter().position(|other| other == id));
            }
        }
        by_invocation.push(numbers);
    }
    by_invocation
}
