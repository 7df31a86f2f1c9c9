//! What is particular to `agy acp`: which of its values are prose, what the client is asked, and ids that tie frames.
//!
//! The other files see ACP's frames as events, and find what is gone, retyped or out of order.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Change, Pair, Topic};
use crate::suite::observation::AcpFrames;

/// agy's own words, a choice that it is free to make, or text that `payload` judges.
const FREE_KEYS: [&str; 10] = [
    "currentModelId",
    "currentValue",
    "description",
    "error",
    "message",
    "output",
    "title",
    "updatedAt",
    "upgradeUri",
    "version",
];

pub fn changes(pair: &Pair) -> Vec<Change> {
    let mut found = Vec::new();
    if let (None, Some(step)) = (
        pair.old.observation.dialogue_stopped_at,
        pair.new.observation.dialogue_stopped_at,
    ) {
        let text =
            format!("the dialogue now stops at its step {step}: what it waits for does not come");
        found.push(Change::breaking(Topic::Events, text));
    }
    let (Some(old), Some(new)) = (&pair.old.acp, &pair.new.acp) else {
        return found;
    };
    let [was, is] = [old, new].map(|frames| frames.asked().count());
    if was != is && pair.is_scripted {
        let text =
            format!("the number of requests that the client must answer goes from {was} to {is}");
        found.push(Change::breaking(Topic::Permission, text));
    }
    if repeats_an_ending(new) && !repeats_an_ending(old) {
        found.push(Change::breaking(
            Topic::Events,
            "a reply, or the end of a call, now comes twice",
        ));
    }
    if old.all().all(is_well_formed) && !new.all().all(is_well_formed) {
        found.push(Change::breaking(
            Topic::Stdout,
            "a frame no longer has the envelope that the protocol gives it",
        ));
    }
    if pair.has_same_outcome() {
        found.extend(emptied_fields(old, new));
    }
    if pair.old.event_names() == pair.new.event_names() {
        for key in ["sessionId", "toolCallId"] {
            if identities(old, key) != identities(new, key) {
                let text = format!("`{key}` no longer says rightly which frames belong together");
                found.push(Change::breaking(Topic::Field(key.into()), text));
            }
        }
    }
    found
}

/// Whether a client may stop working when this value changes. All that is not known to be free is for programs.
pub fn breaks(pair: &Pair, path: &str, key: &str, was: &Value, is: &Value) -> bool {
    let is_of_a_call = path.starts_with("update[tool_call") || path.starts_with("request[");
    let is_label = key == "name" && (path.contains("[].") || path.contains(".tier."));
    match (was, is) {
        // A real model picks its own tools and words.
        _ if is_of_a_call && !pair.is_scripted => false,
        _ if path.contains(".args.") || path.contains(".rawInput.") => true,
        _ if key.ends_with("Tokens") || key == "used" || key == "size" => {
            is.is_f64() || (*is == 0 && matches!(key, "totalTokens" | "used" | "size"))
        }
        (Value::Bool(false), _) => false,
        _ if key == "text" => {
            path.starts_with("update[user_")
                || (pair.is_scripted && path.starts_with("update[agent_thought"))
        }
        _ => !is_label && !FREE_KEYS.contains(&key),
    }
}

/// An update that belongs to no turn may simply not have come before the client left.
pub fn may_be_late(pair: &Pair, kind: &str) -> bool {
    let has_turn =
        |frames: &AcpFrames| frames.turns.iter().any(|turn| turn.stop_reason().is_some());
    AcpFrames::is_side_kind(kind) && !pair.new.acp.as_ref().is_some_and(has_turn)
}

fn is_well_formed(frame: &Value) -> bool {
    let is_name = |value: &Value| value.as_str().is_some_and(|name| !name.is_empty());
    let params = &frame["params"];
    frame["jsonrpc"] == "2.0"
        && match frame.get("method") {
            None => {
                frame.get("id").is_some()
                    && frame.get("result").is_some() != frame.get("error").is_some()
            }
            Some(method) if method == "session/update" => {
                is_name(&params["sessionId"]) && is_name(&params["update"]["sessionUpdate"])
            }
            Some(method) => is_name(method),
        }
}

/// One frame among many of its kind is enough, since the others hide it from a comparison by position.
fn emptied_fields(old: &AcpFrames, new: &AcpFrames) -> Vec<Change> {
    let [before, after] = [old, new].map(|frames| {
        let mut paths = BTreeMap::new();
        frames
            .all()
            .for_each(|frame| note_empty_strings(frame, "frame", &mut paths));
        paths
    });
    let mut found = Vec::new();
    for (path, is_empty) in after {
        // A chunk without text does no harm.
        if is_empty && before.get(&path) == Some(&false) && !path.ends_with(".update.content.text")
        {
            let text = format!("the field `{path}` can now be empty");
            found.push(Change::breaking(Topic::Field(path), text));
        }
    }
    found
}

/// For each path that holds strings: whether one of them is empty.
fn note_empty_strings(value: &Value, path: &str, paths: &mut BTreeMap<String, bool>) {
    match value {
        Value::String(text) => *paths.entry(path.into()).or_default() |= text.is_empty(),
        Value::Array(items) => {
            for item in items {
                note_empty_strings(item, &format!("{path}[]"), paths);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                note_empty_strings(field, &format!("{path}.{key}"), paths);
            }
        }
        _ => {}
    }
}

fn repeats_an_ending(frames: &AcpFrames) -> bool {
    let replies = frames
        .ordered
        .iter()
        .filter(|frame| frame.get("method").is_none());
    let ended_calls = frames
        .updates()
        .filter(|update| update["status"] == "completed" || update["status"] == "failed");
    let mut seen = BTreeSet::new();
    replies
        .map(|reply| &reply["id"])
        .chain(ended_calls.map(|update| &update["toolCallId"]))
        .any(|id| !id.is_null() && !seen.insert(id.to_string()))
}

/// For each frame, which of the distinct values of `key` it has, by order of appearance.
fn identities(frames: &AcpFrames, key: &str) -> Vec<Option<usize>> {
    let mut known = Vec::new();
    let mut numbers = Vec::new();
    for frame in &frames.ordered {
        let params = &frame["params"];
        let places = [
            &frame["result"],
            params,
            &params["update"],
            &params["toolCall"],
        ];
        let id = places.into_iter().find_map(|place| place.get(key));
        known.extend(id.filter(|id| !known.contains(id)));
        numbers.push(known.iter().position(|other| Some(*other) == id));
    }
    numbers
}
