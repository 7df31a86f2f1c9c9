//! Changes in JSON output: events, fields, their types and their values.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Change, rewording, wording};
use crate::observe::Output;

/// The payloads of each kind of event, such as `result` or `step[tool]`.
type Kinds<'a> = BTreeMap<String, Vec<&'a Value>>;

/// What stands at a path, over all events of a kind.
type Fields<'a> = BTreeMap<String, Vec<&'a Value>>;

pub fn changes(old: &Output, new: &Output) -> Vec<Change> {
    let (before, after) = (kinds(old), kinds(new));
    let mut found = Vec::new();
    for kind in before.keys().filter(|kind| !after.contains_key(*kind)) {
        found.push(Change::breaking(format!("event:{kind}"), format!("`{kind}` is no longer printed")));
    }
    for (kind, is) in &after {
        match before.get(kind) {
            None => found.push(Change::notable(format!("event:{kind}"), format!("`{kind}` is now printed"))),
            Some(was) => found.extend(field_changes(&fields(kind, was), &fields(kind, is))),
        }
    }
    let (was, is) = (old.event_names(), new.event_names());
    if was != is && before.keys().eq(after.keys()) {
        let results = |output: &Output| output.payloads("result").count();
        let change = if results(new) < results(old) { Change::breaking } else { Change::notable };
        found.push(change("events", format!("the order of events {}", rewording(&was.join(" "), &is.join(" ")))));
    }
    found
}

fn kinds<'a>(output: &'a Output) -> Kinds<'a> {
    let mut kinds = Kinds::new();
    for event in &output.events {
        let name = event["event"].as_str().unwrap_or("event");
        let kind = match event["step_update"]["step_type"].as_str() {
            Some(step_type) => format!("step[{step_type}]"),
            None => name.to_owned(),
        };
        kinds.entry(kind).or_default().push(event);
    }
    kinds.extend(output.agy_error.as_ref().map(|error| ("AGY_ERROR".to_owned(), vec![error])));
    kinds
}

fn fields<'a>(kind: &str, events: &[&'a Value]) -> Fields<'a> {
    fn add<'a>(fields: &mut Fields<'a>, path: String, value: &'a Value) {
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| add(fields, format!("{path}.{key}"), member))
            }
            Value::Array(items) => {
                items.iter().filter(|item| item.is_object()).for_each(|item| add(fields, format!("{path}[]"), item))
            }
            _ => {}
        }
        fields.entry(path).or_default().push(value);
    }

    let mut fields = Fields::new();
    for event in events {
        let Some(name) = event["event"].as_str() else {
            add(&mut fields, kind.into(), event);
            continue;
        };
        for (key, member) in event.as_object().into_iter().flatten().filter(|(key, _)| *key != "event") {
            add(&mut fields, if key == name { kind.into() } else { format!("{kind}'s {key}") }, member);
        }
    }
    fields
}

fn field_changes(before: &Fields, after: &Fields) -> Vec<Change> {
    // A field whose parent came, went or changed its type is not news of its own.
    let has_lasting_parent = |path: &str| {
        let is_object = |fields: &Fields, parent: &str| {
            fields.get(parent).is_some_and(|values| values.iter().any(|value| value.is_object()))
        };
        !path.ends_with("[]")
            && path.rsplit_once('.').is_none_or(|(parent, _)| is_object(before, parent) && is_object(after, parent))
    };
    let what = |path: &str| format!("field:{path}");
    let gone = before.keys().filter(|path| !after.contains_key(*path) && has_lasting_parent(path));
    let mut found: Vec<_> =
        gone.map(|path| Change::breaking(what(path), format!("the field `{path}` is gone"))).collect();
    for (path, is) in after {
        match before.get(path) {
            None if has_lasting_parent(path) => {
                found.push(Change::notable(what(path), format!("the field `{path}` is new")))
            }
            None => {}
            Some(was) if types(was) != types(is) => {
                found.push(Change::breaking(
                    what(path),
                    format!("the field `{path}` goes from {} to {}", types(was), types(is)),
                ));
            }
            Some(was) if path == "result.status" => {
                // The last status is reported with the exit code.
                let earlier = was.iter().zip(is).take(was.len().min(is.len()) - 1).find(|(was, is)| was != is);
                found.extend(earlier.map(|(was, is)| {
                    Change::breaking("status", format!("an earlier turn's status goes from {was} to {is}"))
                }));
            }
            // Once a list has other members, comparing them by position says nothing.
            Some(_) if path.split_once("[]").is_some_and(|(list, _)| members(before, list) != members(after, list)) => {
            }
            Some(was) => found.extend(value_change(path, was, is).map(|text| Change::notable(what(path), text))),
        }
    }
    found
}

fn members(fields: &Fields, list: &str) -> Vec<String> {
    fields.get(&format!("{list}[]")).into_iter().flatten().map(|item| item_name(item)).collect()
}

fn types(values: &[&Value]) -> String {
    let name = |value: &&Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    Vec::from_iter(values.iter().map(name).collect::<std::collections::BTreeSet<_>>()).join(" or ")
}

fn value_change(path: &str, was: &[&Value], is: &[&Value]) -> Option<String> {
    // These follow from changes that are reported elsewhere, or from chance.
    const FOLLOWERS: [&str; 5] = [".step_index", ".state", ".duration_seconds", ".text_delta", "_id"];
    if FOLLOWERS.iter().any(|ending| path.ends_with(ending)) {
        return None;
    }
    let (was, is) = was.iter().zip(is).find(|(was, is)| differ(was, is))?;
    Some(match (was, is) {
        (Value::Object(_), _) => format!("the keys of `{path}` come in another order"),
        (Value::Array(was), Value::Array(is)) => {
            let names = |items: &[Value]| Vec::from_iter(items.iter().map(item_name));
            let difference = wording::list_difference(&names(was), &names(is))?;
            format!("`{path}` {difference}")
        }
        (Value::String(was), Value::String(is)) => format!("`{path}` {}", rewording(was, is)),
        _ => format!("`{path}` goes from {was} to {is}"),
    })
}

/// For objects, only the order of the keys that both have: their members are compared on their own.
fn differ(was: &Value, is: &Value) -> bool {
    match (was, is) {
        (Value::Object(was), Value::Object(is)) => {
            !was.keys().filter(|key| is.contains_key(*key)).eq(is.keys().filter(|key| was.contains_key(*key)))
        }
        _ => was != is,
    }
}

/// A string itself, or an object's first member, which names it in all of agy's lists.
fn item_name(item: &Value) -> String {
    let name = item.as_object().and_then(|members| members.values().next()).unwrap_or(item);
    name.as_str().map_or_else(|| name.to_string(), Into::into)
}
