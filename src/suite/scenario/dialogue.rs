//! A dialogue: lines for a subject's standard input, each sent once something has happened.
//!
//! This is what a scenario says. `running/runner/dialogue.rs` plays it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::problem::Problem;

/// `${name}`, which stands for a value that an earlier step has kept.
pub static KEPT_VALUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{(\w+)\}").expect("the pattern is valid"));

/// One of `send`, `await`, `await_requests`, `call`, `start`, `notify` and `answer`, with its options.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "DialogueStep")]
pub struct WrittenStep {
    /// Send this line. A table is sent as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    send: Option<Value>,
    /// Wait for a line of JSON with these fields, or for any line that matches this regular expression.
    #[serde(rename = "await", skip_serializing_if = "Option::is_none")]
    awaited: Option<Value>,
    /// Wait until the scripted model has had this many requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    await_requests: Option<usize>,
    /// Send a JSON-RPC request with this method, and wait for the reply. Ids count from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<String>,
    /// Send a JSON-RPC request with this method, and go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<String>,
    /// Send a JSON-RPC notification with this method.
    #[serde(skip_serializing_if = "Option::is_none")]
    notify: Option<String>,
    /// Give this result to the subject's next JSON-RPC request. Nothing is sent if all our requests are answered first.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<Value>,
    /// With `call`, `start` or `notify`.
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Map<String, Value>>,
    /// With `call` or `await`: names for values of the line, by dotted path. Later steps write `${name}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    keep: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
pub enum Move {
    Send(Value),
    AwaitFields(Value),
    AwaitText(Regex),
    AwaitRequests(usize),
    Request {
        method: String,
        params: Value,
        waits: bool,
    },
    Notify {
        method: String,
        params: Value,
    },
    Answer(Value),
}

/// It is stored, and shown, as it was written.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct DialogueStep {
    written: WrittenStep,
    #[serde(skip)]
    pub action: Move,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StepMistake {
    #[error("it needs exactly one of send, await, await_requests, call, start, notify and answer")]
    NotOneAction,
    #[error("`params` goes with call, start or notify")]
    StrayParams,
    #[error("`keep` goes with call or await")]
    StrayKeep,
    #[error("`await` takes a table of fields or a regular expression, and neither may be empty")]
    AwaitsNothing,
    #[error("{0}")]
    BadPattern(regex::Error),
    #[error("no earlier step keeps a value named `{0}`")]
    UnknownValue(String),
}

/// Checks each step, and that it uses only values which are there by then.
pub fn read(written: &[WrittenStep]) -> Result<Vec<DialogueStep>, Problem> {
    let mut kept = BTreeSet::new();
    let mut steps = Vec::new();
    for (step, number) in written.iter().zip(1..) {
        let problem = |mistake| Problem::InDialogue { number, mistake };
        let action = step.action().map_err(problem)?;
        let text = json!(step).to_string();
        for found in KEPT_VALUE.captures_iter(&text) {
            if !kept.contains(&found[1]) {
                return Err(problem(StepMistake::UnknownValue(found[1].into())));
            }
        }
        kept.extend(step.keep.keys().map(String::as_str));
        steps.push(DialogueStep {
            written: step.clone(),
            action,
        });
    }
    Ok(steps)
}

impl WrittenStep {
    fn action(&self) -> Result<Move, StepMistake> {
        let params = Value::Object(self.params.clone().unwrap_or_default());
        let request = |method: &Option<String>, waits| {
            Some(Move::Request {
                method: method.clone()?,
                params: params.clone(),
                waits,
            })
        };
        let actions = [
            self.send.clone().map(Move::Send),
            self.awaited.as_ref().map(awaiting).transpose()?,
            self.await_requests.map(Move::AwaitRequests),
            request(&self.call, true),
            request(&self.start, false),
            self.notify.clone().map(|method| Move::Notify {
                method,
                params: params.clone(),
            }),
            self.answer.clone().map(Move::Answer),
        ];
        let mut actions = actions.into_iter().flatten();
        let (Some(action), None) = (actions.next(), actions.next()) else {
            return Err(StepMistake::NotOneAction);
        };
        if self.params.is_some() && !matches!(action, Move::Request { .. } | Move::Notify { .. }) {
            return Err(StepMistake::StrayParams);
        }
        if !self.keep.is_empty() && self.call.is_none() && self.awaited.is_none() {
            return Err(StepMistake::StrayKeep);
        }
        Ok(action)
    }
}

fn awaiting(written: &Value) -> Result<Move, StepMistake> {
    match written {
        Value::Object(fields) if !fields.is_empty() => Ok(Move::AwaitFields(written.clone())),
        Value::String(pattern) if !pattern.is_empty() => Regex::new(pattern)
            .map(Move::AwaitText)
            .map_err(StepMistake::BadPattern),
        _ => Err(StepMistake::AwaitsNothing),
    }
}

impl DialogueStep {
    /// The dotted path of each value to keep, by name.
    pub fn keep(&self) -> &BTreeMap<String, String> {
        &self.written.keep
    }

    /// Under ACP: whether it is sure to give a real model no rights beyond reading the workspace.
    pub fn grants_nothing(&self) -> bool {
        match &self.action {
            Move::AwaitFields(_) | Move::AwaitText(_) | Move::AwaitRequests(_) => true,
            Move::Send(_) => false,
            Move::Answer(result) => result["outcome"]["optionId"] == "deny",
            Move::Request { method, params, .. } | Move::Notify { method, params } => match method
                .as_str()
            {
                "initialize" | "session/prompt" | "session/cancel" | "session/close"
                | "session/list" => true,
                "session/new" | "session/load" | "session/resume" => {
                    params["cwd"] == "{workspace}" && params.get("additionalDirectories").is_none()
                }
                _ => false,
            },
        }
    }
}
