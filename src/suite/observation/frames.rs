//! What `agy acp` printed, in the forms in which checks and `diff` read it.
//!
//! A record keeps the frames as they came. What is a matter of chance is taken out here: where a text is cut, when the
//! updates come that belong to no turn, and a `pending` that leads to no request.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::suite::outcome::acp::{self, ClientRequests, Turn};

/// agy sends these beside its other work, so their place and their number vary.
const SIDE_UPDATES: [&str; 5] = [
    "available_commands_update",
    "config_option_update",
    "current_mode_update",
    "session_info_update",
    "usage_update",
];

pub struct AcpFrames {
    /// In order, without the side updates.
    pub ordered: Vec<Value>,
    /// Without repeats, and sorted: `usage_update` by its count, and the others by their text.
    side: Vec<Value>,
    requests: ClientRequests,
    pub turns: Vec<Turn>,
    /// What a check finds under `acp`.
    pub(super) for_checks: Value,
}

impl AcpFrames {
    /// `sent` is what the client wrote.
    pub fn read(sent: &str, frames: &[Value]) -> Self {
        let requests = ClientRequests::read(sent);
        let mut ordered: Vec<Value> = Vec::new();
        let mut side: Vec<&Value> = Vec::new();
        for frame in frames {
            if is_side_update(frame) {
                side.push(frame);
            } else if !ordered.last_mut().is_some_and(|last| join(last, frame)) {
                ordered.push(frame.clone());
            }
        }
        drop_idle_pending(&mut ordered);
        let for_checks = for_checks(ordered.iter().chain(side.iter().copied()));
        side.sort_by_cached_key(|frame| {
            (
                frame["params"]["update"]["used"].as_u64(),
                frame.to_string(),
            )
        });
        side.dedup();
        Self {
            turns: acp::turns(&requests, frames),
            side: side.into_iter().cloned().collect(),
            ordered,
            requests,
            for_checks,
        }
    }

    /// Each frame under the name of its kind, as print mode wraps its events.
    pub(super) fn events(&self) -> Vec<Value> {
        let mut events = Vec::new();
        for frame in self.all() {
            let kind = match frame["method"].as_str() {
                _ if !kind_of_update(frame).is_empty() => {
                    format!("update[{}]", kind_of_update(frame))
                }
                Some(method) => format!("request[{method}]"),
                None => format!("reply[{}]", self.method_answered_by(frame)),
            };
            events.push(json!({"event": kind, &kind: frame}));
        }
        events
    }

    /// Whether the events of this kind come when they happen to.
    pub fn is_side_kind(kind: &str) -> bool {
        let update = kind
            .strip_prefix("update[")
            .and_then(|rest| rest.strip_suffix(']'));
        update.is_some_and(|update| SIDE_UPDATES.contains(&update))
    }

    /// Such as `session/new`, `tool_call:in_progress`, `session/prompt:end_turn` and `session/fork:-32601`.
    pub(super) fn outline(&self) -> Vec<String> {
        let name = |frame: &Value| {
            let kind = match frame["method"].as_str() {
                _ if !kind_of_update(frame).is_empty() => kind_of_update(frame),
                Some(method) => method,
                None => self.method_answered_by(frame),
            };
            let details = [
                &frame["params"]["update"]["status"],
                &frame["result"]["stopReason"],
                &frame["error"]["code"],
            ];
            match details.into_iter().find(|detail| !detail.is_null()) {
                Some(Value::String(detail)) => format!("{kind}:{detail}"),
                Some(code) => format!("{kind}:{code}"),
                None => kind.into(),
            }
        };
        self.ordered.iter().map(name).collect()
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.ordered.iter().chain(&self.side)
    }

    pub fn updates(&self) -> impl Iterator<Item = &Value> {
        self.ordered
            .iter()
            .filter_map(|frame| frame["params"].get("update"))
    }

    /// What agy has asked of the client.
    pub fn asked(&self) -> impl Iterator<Item = &Value> {
        self.ordered.iter().filter(|frame| acp::is_request(frame))
    }

    fn method_answered_by(&self, reply: &Value) -> &str {
        self.requests.method_of(&reply["id"]).unwrap_or("unknown")
    }
}

/// Empty for a frame that is no update. agy's own warnings are set apart from the model's text.
fn kind_of_update(frame: &Value) -> &str {
    let update = &frame["params"]["update"];
    match update["sessionUpdate"].as_str() {
        _ if frame["method"] != "session/update" => "",
        Some(_) if acp::warning_in(update).is_some() => "warning",
        kind => kind.unwrap_or_default(),
    }
}

fn is_side_update(frame: &Value) -> bool {
    SIDE_UPDATES.contains(&kind_of_update(frame))
}

/// Adds the text of `next` to `last`, if the two are chunks that differ in nothing else.
fn join(last: &mut Value, next: &Value) -> bool {
    const TEXT: &str = "/params/update/content/text";
    let is_chunk = |frame: &Value| {
        matches!(
            kind_of_update(frame),
            "agent_message_chunk" | "agent_thought_chunk"
        )
    };
    if !is_chunk(next) || !is_chunk(last) {
        return false;
    }
    let mut rest = next.clone();
    let (Some(Value::String(more)), Some(Value::String(text))) =
        (rest.pointer_mut(TEXT), last.pointer_mut(TEXT))
    else {
        return false;
    };
    let more = std::mem::take(more);
    let mut joined = std::mem::take(text);
    let is_alike = *last == rest;
    if is_alike {
        joined += &more;
    }
    last["params"]["update"]["content"]["text"] = joined.into();
    is_alike
}

/// Drops a `pending` that is followed at once by `in_progress`, and that one too.
fn drop_idle_pending(frames: &mut Vec<Value>) {
    let mut kept: Vec<Value> = Vec::new();
    for frame in frames.drain(..) {
        let update = &frame["params"]["update"];
        let was_pending = |last: &mut Value| {
            let earlier = &last["params"]["update"];
            earlier["status"] == "pending"
                && earlier["sessionUpdate"] == "tool_call_update"
                && earlier["toolCallId"] == update["toolCallId"]
        };
        if update["status"] != "in_progress" || kept.pop_if(was_pending).is_none() {
            kept.push(frame);
        }
    }
    *frames = kept;
}

fn for_checks<'a>(frames: impl Iterator<Item = &'a Value>) -> Value {
    let mut replies = Map::new();
    let mut asked = Vec::new();
    let mut updates = BTreeMap::<&str, Vec<&Value>>::new();
    for frame in frames {
        match kind_of_update(frame) {
            "" if frame.get("method").is_some() => asked.push(frame),
            "" => drop(replies.insert(frame["id"].to_string().replace('"', ""), frame.clone())),
            kind => updates
                .entry(kind)
                .or_default()
                .push(&frame["params"]["update"]),
        }
    }
    json!({"replies": replies, "asked": asked, "updates": updates})
}
