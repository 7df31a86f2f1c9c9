//! How a run of `agy acp` went, from its frames.
//!
//! The protocol hides most failures: a failed call of the model, a refused tool and a prompt that another has steered
//! all end with `end_turn`. Only the updates before that reply tell them from an answer.

use std::collections::HashMap;

use agy_common::process::Ending;
use serde_json::Value;

use super::{Classification, Classifier, CommandLine, Failure, Outcome};

/// The requests that the client sent, by id.
pub struct ClientRequests(HashMap<String, Value>);

/// A reply, with what came before it in its session.
#[derive(Debug, Default)]
pub struct Turn {
    reply: Value,
    is_prompt: bool,
    /// Of the model, without agy's warnings.
    pub text: String,
    /// Cleared by any later text or call.
    warning: Option<String>,
    /// The id of the latest call about which the client was asked.
    asked_call: Option<Value>,
    /// That call has failed, and the model has said nothing since.
    is_refused: bool,
}

impl ClientRequests {
    pub fn read(sent: &str) -> Self {
        let frames = sent
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        Self(
            frames
                .filter(is_request)
                .map(|frame| (frame["id"].to_string(), frame))
                .collect(),
        )
    }

    pub fn method_of(&self, id: &Value) -> Option<&str> {
        self.0.get(&id.to_string())?["method"].as_str()
    }

    fn session_of(&self, id: &Value) -> Option<&str> {
        self.0.get(&id.to_string())?["params"]["sessionId"].as_str()
    }
}

pub fn is_request(frame: &Value) -> bool {
    frame.get("method").is_some() && frame.get("id").is_some()
}

/// agy's own words about a failure, if this update is that and no text of the model.
pub fn warning_in(update: &Value) -> Option<&str> {
    let text = update["content"]["text"].as_str()?;
    let warning = text.strip_prefix("\n⚠ ")?;
    (update["sessionUpdate"] == "agent_message_chunk").then_some(warning)
}

/// One for each reply to a prompt, to a load or with an error, in their order. Then one for each prompt left open.
pub fn turns(requests: &ClientRequests, frames: &[Value]) -> Vec<Turn> {
    let mut under_way = HashMap::<&str, Turn>::new();
    let mut turns = Vec::new();
    for frame in frames {
        if frame.get("method").is_some() {
            let session = frame["params"]["sessionId"].as_str().unwrap_or_default();
            under_way.entry(session).or_default().see(frame);
            continue;
        }
        let method = requests.method_of(&frame["id"]);
        let mut turn = Turn::default();
        if matches!(method, Some("session/prompt" | "session/load")) {
            let session = requests.session_of(&frame["id"]).unwrap_or_default();
            turn = under_way.remove(session).unwrap_or_default();
        } else if frame.get("error").is_none() {
            continue;
        }
        turn.is_prompt = method == Some("session/prompt");
        turn.reply = frame.clone();
        turns.push(turn);
    }
    for request in requests.0.values() {
        let is_answered = turns.iter().any(|turn| turn.reply["id"] == request["id"]);
        if request["method"] == "session/prompt" && !is_answered {
            turns.push(Turn {
                is_prompt: true,
                ..Turn::default()
            });
        }
    }
    turns
}

impl Turn {
    pub fn stop_reason(&self) -> Option<&str> {
        self.reply["result"]["stopReason"].as_str()
    }

    fn see(&mut self, frame: &Value) {
        let update = &frame["params"]["update"];
        if frame["method"] == "session/request_permission" {
            self.asked_call = Some(frame["params"]["toolCall"]["toolCallId"].clone());
        } else if let Some(warning) = warning_in(update) {
            self.warning = Some(warning.lines().next().unwrap_or_default().into());
        } else if update["sessionUpdate"] == "agent_message_chunk" {
            self.text += update["content"]["text"].as_str().unwrap_or_default();
            self.warning = None;
            self.is_refused = false;
        } else if self.asked_call.as_ref() == Some(&update["toolCallId"]) {
            self.is_refused = update["status"] == "failed";
        } else if update["sessionUpdate"] == "tool_call" {
            self.warning = None;
        }
    }

    fn failure(&self) -> Option<Failure> {
        if let Some(error) = self.reply.get("error") {
            let message = error["message"].as_str().unwrap_or_default();
            let cause = format!("error {}: {message}", error["code"]);
            let has_begun = !self.text.is_empty() || self.asked_call.is_some();
            let outcome = if has_begun {
                Outcome::ModelError
            } else {
                Outcome::RefusedAtStart
            };
            return Some(Failure::new(outcome, cause));
        }
        if !self.is_prompt {
            return None;
        }
        let (outcome, cause) = match (self.stop_reason(), &self.warning) {
            (None, _) => (
                Outcome::Empty,
                "the prompt has no reply with a stopReason".into(),
            ),
            (Some("cancelled"), _) => (Outcome::Interrupted, "the prompt was cancelled".into()),
            (_, Some(warning)) => (Outcome::ModelError, warning.clone()),
            (Some("end_turn"), _) if self.is_refused => {
                (Outcome::Denied, "the client did not allow a tool".into())
            }
            (Some("end_turn"), _) if self.text.trim().is_empty() => {
                (Outcome::Empty, "the turn ends without text".into())
            }
            (Some("end_turn"), _) => return None,
            (Some(reason), _) => (Outcome::ModelError, format!("the turn stops for {reason}")),
        };
        Some(Failure::new(outcome, cause))
    }
}

/// The first turn that failed decides. A failure is silent unless its reply tells of it.
pub fn classify(
    call: CommandLine,
    ending: Ending,
    turns: &[Turn],
    has_frames: bool,
    stderr: &str,
) -> Classification {
    let mut classifier = Classifier::new(call);
    stderr.lines().for_each(|line| classifier.stderr_line(line));
    let failed = turns.iter().find_map(|turn| Some((turn, turn.failure()?)));
    let mut looks_fine = true;
    if let Some((turn, failure)) = failed {
        looks_fine = turn.reply.is_null() || turn.stop_reason() == Some("end_turn");
        // The exit says more of a process that has died in its turn.
        if !turn.reply.is_null() || ending == Ending::Exit(0) {
            classifier.note_failed_turn(failure);
        }
    } else if !has_frames && ending == Ending::Exit(0) {
        classifier.note_failed_turn(Failure::new(Outcome::Empty, "there is no frame"));
    }
    let mut classification = classifier.finish(ending);
    classification.silent &= looks_fine;
    classification
}
