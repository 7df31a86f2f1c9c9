//! What is particular to `agy acp`: which of its values are prose, what the client is asked, and ids that tie frames.
//!
//! The other files see ACP's frames as events, and find what is gone, retyped or out of order.

use std::collections::BTreeSet;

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
        (Value::String(was), Value::String(is))
            if is.trim().is_empty() && !was.trim().is_empty() =>
        {
            true
        }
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
