//! Changes in which hooks run, and in what they are given.
//!
//! Hooks of different files run in an order that changes by chance, so each is compared by itself.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Change, Pair, Topic};
use crate::suite::hook_stub::HookCall;
use crate::suite::observation::Output;

pub fn changes(pair: &Pair) -> Vec<Change> {
    let all = pair
        .old
        .observation
        .hooks
        .iter()
        .chain(&pair.new.observation.hooks);
    let names: BTreeSet<_> = all.map(|call| call.name.as_str()).collect();
    let mut found = Vec::new();
    for name in names {
        let was = calls_of(&pair.old, name);
        let is = calls_of(&pair.new, name);
        // A real model decides how many calls there are.
        if was.len() != is.len() && (pair.is_scripted || was.is_empty() || is.is_empty()) {
            found.push(count_change(name, was.len(), is.len()));
        } else if pair.is_scripted {
            found.extend(
                was.iter()
                    .zip(&is)
                    .flat_map(|(was, is)| input_changes(was, is)),
            );
        }
    }
    found
}

fn calls_of<'a>(output: &Output<'a>, name: &str) -> Vec<&'a HookCall> {
    output
        .observation
        .hooks
        .iter()
        .filter(|call| call.name == name)
        .collect()
}

/// A hook that starts to run may block work, so that breaks a caller as much as one that stops.
fn count_change(name: &str, was: usize, is: usize) -> Change {
    let text = match (was, is) {
        (_, 0) => format!("the hook `{name}` no longer runs"),
        (0, _) => format!("the hook `{name}` now runs"),
        _ => format!("the runs of the hook `{name}` go from {was} to {is}"),
    };
    Change::breaking(Topic::Hook("runs"), text)
}

fn input_changes(was: &HookCall, is: &HookCall) -> Vec<Change> {
    let old_fields = fields_of(was);
    let new_fields = fields_of(is);
    let mut found = Vec::new();
    for (path, old) in &old_fields {
        let text = match new_fields.get(path) {
            None => format!("a hook no longer gets `{path}`"),
            Some(new) if std::mem::discriminant(old) != std::mem::discriminant(new) => {
                format!("a hook gets `{path}` with another type")
            }
            Some(new) if new != old && NAMING_FIELDS.contains(&path.as_str()) => {
                format!("a hook's `{path}` goes from {old} to {new}")
            }
            Some(_) => continue,
        };
        found.push(Change::breaking(Topic::Hook("input"), text));
    }
    for path in new_fields
        .keys()
        .filter(|path| !old_fields.contains_key(*path))
    {
        found.push(Change::notable(
            Topic::Hook("input"),
            format!("a hook now gets `{path}`"),
        ));
    }
    found
}

/// The fields on whose value a hook acts. The others count steps, or follow the release's models.
const NAMING_FIELDS: [&str; 8] = [
    "toolCall.name",
    "toolCall.args.CommandLine",
    "hookEventName",
    "terminationReason",
    "lastUserInput",
    "cwd",
    "workspacePaths",
    "$PWD",
];

/// The input's values by their paths, and the variables and the folder under their names in a shell.
fn fields_of(call: &HookCall) -> BTreeMap<String, Value> {
    let mut fields = BTreeMap::from([("$PWD".to_owned(), call.folder.as_str().into())]);
    fields.extend(
        call.env
            .iter()
            .map(|(name, value)| (format!("${name}"), value.as_str().into())),
    );
    add_leaves(String::new(), call.input(), &mut fields);
    fields
}

fn add_leaves(path: String, value: Value, fields: &mut BTreeMap<String, Value>) {
    let Value::Object(members) = value else {
        fields.insert(path, value);
        return;
    };
    let dot = if path.is_empty() { "" } else { "." };
    for (key, member) in members {
        add_leaves(format!("{path}{dot}{key}"), member, fields);
    }
}
