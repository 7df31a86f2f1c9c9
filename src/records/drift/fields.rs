//! Changes in the fields of JSON events: which there are, their types and their values.
//!
//! A field that is gone or retyped is breaking. A new value is breaking where programs compare it,
//! as they do names and ids, or where we scripted it. Anywhere else it is agy's wording, and notable.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::phrases::{list_difference, missing_from, rewording};
use super::{Change, Pair, Severity, Topic};
use crate::suite::observation::Output;

/// The keys whose values are names and codes for programs.
const COMPARED_KEYS: [&str; 16] = [
    "action",
    "code_kind",
    "conversation_id",
    "cwd",
    "display_name",
    "error_code",
    "finished_reason",
    "name",
    "num_turns",
    "permission_mode",
    "reason",
    "retryable",
    "status",
    "step_type",
    "tool_name",
    "type",
];
/// These follow from changes that are reported elsewhere, or from chance.
const FOLLOWING_KEYS: [&str; 4] = ["duration_seconds", "state", "step_index", "text_delta"];

/// The events of each kind, such as `result` or `step[tool]`.
type EventsByKind<'a> = BTreeMap<String, Vec<&'a Value>>;
/// What stands at each path, over all events of a kind.
type ValuesByPath<'a> = BTreeMap<String, Vec<&'a Value>>;

pub fn changes(pair: &Pair) -> Vec<Change> {
    let after = events_by_kind(&pair.new);
    let mut found = Vec::new();
    for (kind, old_events) in events_by_kind(&pair.old) {
        let Some(new_events) = after.get(&kind) else {
            continue;
        };
        let comparison = KindComparison {
            pair,
            before: values_by_path(&kind, &old_events),
            after: values_by_path(&kind, new_events),
            is_aligned: old_events.len() == new_events.len() && pair.has_same_outcome(),
        };
        let paths: BTreeSet<_> = comparison
            .before
            .keys()
            .chain(comparison.after.keys())
            .collect();
        found.extend(
            paths
                .into_iter()
                .filter_map(|path| comparison.change_at(path)),
        );
    }
    found
}

pub fn events_by_kind<'a>(output: &'a Output) -> EventsByKind<'a> {
    let mut kinds = EventsByKind::new();
    for event in &output.events {
        let kind = match event["step_update"]["step_type"].as_str() {
            Some(step_type) => format!("step[{step_type}]"),
            None => event["event"].as_str().unwrap_or("event").to_owned(),
        };
        kinds.entry(kind).or_default().push(event);
    }
    if let Some(error) = &output.agy_error {
        kinds.insert("AGY_ERROR".into(), vec![error]);
    }
    kinds
}

/// All that stands at a path such as `result.status`.
pub fn values_at<'a>(output: &'a Output, path: &str) -> Vec<&'a Value> {
    let mut kinds = events_by_kind(output).into_iter();
    let found = kinds.find_map(|(kind, events)| values_by_path(&kind, &events).remove(path));
    found.unwrap_or_default()
}

fn values_by_path<'a>(kind: &str, events: &[&'a Value]) -> ValuesByPath<'a> {
    let mut values = ValuesByPath::new();
    for event in events {
        let Some(name) = event["event"].as_str() else {
            add_values(&mut values, kind.into(), event);
            continue;
        };
        for (key, member) in event
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != "event")
        {
            add_values(
                &mut values,
                if key == name {
                    kind.into()
                } else {
                    format!("{kind}'s {key}")
                },
                member,
            );
        }
    }
    values
}

fn add_values<'a>(values: &mut ValuesByPath<'a>, path: String, value: &'a Value) {
    for (key, member) in value.as_object().into_iter().flatten() {
        add_values(values, format!("{path}.{key}"), member);
    }
    for item in value
        .as_array()
        .into_iter()
        .flatten()
        .filter(|item| item.is_object())
    {
        add_values(values, format!("{path}[]"), item);
    }
    values.entry(path).or_default().push(value);
}

/// The events of one kind, on both sides.
struct KindComparison<'a> {
    pair: &'a Pair<'a>,
    before: ValuesByPath<'a>,
    after: ValuesByPath<'a>,
    /// Each old event has its new one, so they can be compared by position.
    is_aligned: bool,
}

impl KindComparison<'_> {
    fn change_at(&self, path: &str) -> Option<Change> {
        let what = Topic::Field(path.into());
        let (was, is) = match (self.before.get(path), self.after.get(path)) {
            (Some(was), Some(is)) => (was, is),
            _ if !self.has_lasting_parent(path) => return None,
            (Some(_), None) => {
                return Some(Change::breaking(
                    what,
                    format!("the field `{path}` is gone"),
                ));
            }
            _ if self.is_scripted(path) && path.contains(".structured_output.") => {
                return Some(Change::breaking(
                    what,
                    format!("the field `{path}` is new, and not the model's"),
                ));
            }
            _ => return Some(Change::notable(what, format!("the field `{path}` is new"))),
        };
        if types(was) != types(is) {
            return Some(Change::breaking(
                what,
                format!(
                    "the field `{path}` goes from {} to {}",
                    types(was),
                    types(is)
                ),
            ));
        }
        if path == "result.status" {
            return earlier_status_change(was, is);
        }
        // Once a list has other members, comparing them by position says nothing.
        let mut lists = path.match_indices("[]").map(|(end, _)| &path[..end]);
        if lists.any(|list| members(&self.before, list) != members(&self.after, list)) {
            return None;
        }
        if self.is_aligned && is.len() < was.len() && self.parent_count_is_equal(path) {
            return Some(Change::breaking(
                what,
                format!("the field `{path}` is gone from some events"),
            ));
        }
        self.value_change(path, was, is)
    }

    /// A field whose parent came, went or changed its type is not news of its own.
    fn has_lasting_parent(&self, path: &str) -> bool {
        let has_object = |values: &ValuesByPath, parent: &str| {
            values
                .get(parent)
                .is_some_and(|values| values.iter().any(|value| value.is_object()))
        };
        let lasts =
            |(parent, _)| has_object(&self.before, parent) && has_object(&self.after, parent);
        !path.ends_with("[]") && path.rsplit_once('.').is_none_or(lasts)
    }

    fn parent_count_is_equal(&self, path: &str) -> bool {
        let count = |values: &ValuesByPath, parent: &str| values.get(parent).map(Vec::len);
        path.rsplit_once('.')
            .is_none_or(|(parent, _)| count(&self.before, parent) == count(&self.after, parent))
    }

    /// Whether the value comes from the scenario, through the model or a flag.
    fn is_scripted(&self, path: &str) -> bool {
        let of_model =
            path.contains(".structured_output") || path.contains(".tool_info.parameters.");
        self.pair.has_same_outcome()
            && ((of_model && self.pair.is_scripted) || path.contains(".json_schema"))
    }

    fn value_change(&self, path: &str, was: &[&Value], is: &[&Value]) -> Option<Change> {
        let key = path.rsplit(['.', ' ']).next().unwrap_or(path);
        // That another release names another version is no news.
        let is_version = path.ends_with(".agentInfo.version");
        if is_version || (FOLLOWING_KEYS.contains(&key) && !self.is_scripted(path)) {
            return None;
        }
        let is_by_position = self.is_aligned && was.len() == is.len();
        let differing = was.iter().zip(is).filter(|(was, is)| differ(was, is));
        let graded = differing.map(|(old, new)| {
            // Among added events, a value has changed only if it is nowhere any more.
            let is_lost = is_by_position || is.iter().all(|other| differ(old, other));
            let is_breaking =
                is_lost && self.pair.has_same_outcome() && self.breaks(path, key, old, new);
            (
                if is_breaking {
                    Severity::Breaking
                } else {
                    Severity::Notable
                },
                old,
                new,
            )
        });
        let (severity, old, new) = graded.min_by_key(|(severity, ..)| *severity)?;
        Some(Change {
            severity,
            what: Topic::Field(path.into()),
            text: describe(path, old, new)?,
            cause: String::new(),
        })
    }

    fn breaks(&self, path: &str, key: &str, was: &Value, is: &Value) -> bool {
        let is_listing = path.contains("command.data") || key == "availableCommands";
        match (was, is) {
            (Value::Object(_), _) => false,
            _ if self.pair.old.acp.is_some() && !was.is_array() => {
                super::acp::breaks(self.pair, path, key, was, is)
            }
            _ if self.is_scripted(path) => true,
            (Value::String(was), Value::String(is))
                if is.trim().is_empty() && !was.trim().is_empty() =>
            {
                true
            }
            (Value::Array(was), Value::Array(is)) => {
                let loses = !missing_from(&names(is), &names(was)).is_empty();
                loses && (is.is_empty() || !is_listing)
            }
            _ if key.ends_with("_tokens") => is.is_f64() || (*is == 0 && key == "total_tokens"),
            // A real model picks its own tools.
            _ if path.starts_with("step[tool]") && !self.pair.is_scripted => false,
            _ => COMPARED_KEYS.contains(&key) && !is_listing,
        }
    }
}

/// The last status is reported with the exit code.
fn earlier_status_change(was: &[&Value], is: &[&Value]) -> Option<Change> {
    let earlier = was.len().min(is.len()) - 1;
    let (was, is) = was
        .iter()
        .zip(is)
        .take(earlier)
        .find(|(was, is)| was != is)?;
    Some(Change::breaking(
        Topic::Status,
        format!("an earlier turn's status goes from {was} to {is}"),
    ))
}

fn members(values: &ValuesByPath, list: &str) -> Vec<String> {
    values
        .get(&format!("{list}[]"))
        .into_iter()
        .flatten()
        .map(|item| item_name(item))
        .collect()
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
    let names: BTreeSet<_> = values.iter().map(name).collect();
    Vec::from_iter(names).join(" or ")
}

fn describe(path: &str, was: &Value, is: &Value) -> Option<String> {
    Some(match (was, is) {
        (Value::Object(_), _) => format!("the keys of `{path}` come in another order"),
        (Value::Array(was), Value::Array(is)) => {
            format!("`{path}` {}", list_difference(&names(was), &names(is))?)
        }
        (Value::String(was), Value::String(is)) => format!("`{path}` {}", rewording(was, is)),
        _ => format!("`{path}` goes from {was} to {is}"),
    })
}

/// For objects, only the order of the keys that both have: their members are compared on their own.
fn differ(was: &Value, is: &Value) -> bool {
    match (was, is) {
        (Value::Object(was), Value::Object(is)) => !was
            .keys()
            .filter(|key| is.contains_key(*key))
            .eq(is.keys().filter(|key| was.contains_key(*key))),
        (Value::String(was), Value::String(is)) => {
            was != is && without_id_numbers(was) != without_id_numbers(is)
        }
        _ => was != is,
    }
}

/// One more id anywhere in the output renumbers all that follow it.
fn without_id_numbers(text: &str) -> String {
    static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{id[0-9]+\}(-[0-9]+)?").unwrap());
    ID.replace_all(text, "{id}").into_owned()
}

fn names(items: &[Value]) -> Vec<String> {
    items.iter().map(item_name).collect()
}

/// A string itself, or an object's first member, which names it in all of agy's lists.
fn item_name(item: &Value) -> String {
    let named = ["action", "id", "optionId", "modelId", "value", "name"]
        .iter()
        .find_map(|key| item.get(key));
    let name = named
        .or(item.as_object().and_then(|members| members.values().next()))
        .unwrap_or(item);
    name.as_str()
        .map_or_else(|| name.to_string(), without_id_numbers)
}
