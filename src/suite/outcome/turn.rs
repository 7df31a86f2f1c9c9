//! What one turn came to, from its result and the steps before it.
//!
//! The classifier shows each step to a [`TurnSteps`], and at the result asks it to [`TurnSteps::judge`].

use serde_json::Value;

use super::notice::outcome_in;
use super::{CommandLine, Failure, Format, Outcome};

/// How the error of a call starts that a `PreToolUse` hook has blocked, by its answer or by failing.
const HOOK_BLOCKS: [&str; 4] = [
    "tool call denied by pre-tool hook",
    "unsupported hook decision",
    "failed to unmarshal result from hook",
    "JSON hook \"",
];

/// What the steps of the current turn have shown.
#[derive(Default)]
pub(super) struct TurnSteps {
    pub has_begun: bool,
    has_error_step: bool,
    has_checkpoint: bool,
    /// The latest step is an answer that is complete.
    ends_in_answer: bool,
    /// A hook blocked the latest tool, so the model found no other way.
    is_blocked_by_hook: bool,
}

pub(super) enum TurnEnd {
    Answered,
    /// A whole answer under the status of an earlier turn's error. It fails only if agy exits non-zero.
    AnsweredDespite(Failure),
    Failed(Failure),
}

impl TurnSteps {
    pub fn see(&mut self, step: &Value) {
        self.has_begun = true;
        self.has_error_step |= step["step_type"] == "error_message";
        self.has_checkpoint |= step["step_type"] == "checkpoint" && step["state"] == "DONE";
        self.ends_in_answer = step["step_type"] == "agent_response" && step["state"] == "DONE";
        if let Some(tool) = step.get("tool_info") {
            let error = tool["error"]["message"].as_str().unwrap_or_default();
            self.is_blocked_by_hook = HOOK_BLOCKS.iter().any(|start| error.starts_with(start));
        }
    }

    /// `may_compact` says that `/compact` was asked for, which succeeds with no answer.
    pub fn judge(&self, result: &Value, call: &CommandLine, may_compact: bool) -> TurnEnd {
        let text = |field: &str| result[field].as_str().unwrap_or_default();
        let failed = |outcome, cause: &str| TurnEnd::Failed(Failure::new(outcome, cause));
        let status = text("status");
        if text("finished_reason") == "print_timeout" {
            return failed(
                Outcome::TimedOut,
                "the print timeout expired before the turn ended",
            );
        }
        if text("finished_reason") == "interrupted" || status == "INTERRUPTED" {
            return failed(Outcome::Interrupted, "interrupted");
        }
        if let Some(action) = result["denied_actions"][0]["action"].as_str() {
            return TurnEnd::Failed(Failure::denied(action));
        }
        if self.is_blocked_by_hook && !self.has_error_step {
            return failed(Outcome::Denied, "a hook blocked the turn's last tool call");
        }
        let lack = lack_of_answer(result, call);
        let has_compacted = may_compact && (self.has_checkpoint || call.format == Format::Json);
        match (status, lack) {
            ("", _) => failed(Outcome::Empty, "the result has no status"),
            ("CANCELED", _) => failed(
                Outcome::Denied,
                "the turn was cancelled, as after a refused tool",
            ),
            ("SUCCESS", Some(lack)) if !has_compacted => failed(Outcome::Empty, lack),
            ("SUCCESS", _) => TurnEnd::Answered,
            _ => {
                let failure = error_of(result);
                let is_old = lack.is_none()
                    && failure.outcome == Outcome::ModelError
                    && self.repeats_old_error(result, call);
                if is_old {
                    TurnEnd::AnsweredDespite(failure)
                } else {
                    TurnEnd::Failed(failure)
                }
            }
        }
    }

    /// Some releases report an error again in every later turn of its conversation.
    fn repeats_old_error(&self, result: &Value, call: &CommandLine) -> bool {
        let has_earlier_turn = result["num_turns"].as_u64().is_some_and(|turns| turns > 1);
        let has_no_error_of_its_own = match call.format {
            Format::StreamJson => self.ends_in_answer && !self.has_error_step,
            // There are no steps to see. But the releases that have this field exit 3 when the turn itself fails.
            _ => result["finished_reason"] == "error",
        };
        has_earlier_turn && has_no_error_of_its_own
    }
}

fn lack_of_answer(result: &Value, call: &CommandLine) -> Option<&'static str> {
    if result.get("command").is_some() {
        None
    } else if call.has_schema {
        result["structured_output"]
            .is_null()
            .then_some("the result has no structured_output")
    } else {
        result["response"]
            .as_str()
            .unwrap_or_default()
            .trim()
            .is_empty()
            .then_some("the response is empty")
    }
}

fn error_of(result: &Value) -> Failure {
    let status = result["status"].as_str().unwrap_or_default();
    let error = result["error"]
        .as_str()
        .and_then(|text| text.lines().next())
        .unwrap_or_default();
    let has_begun =
        result["num_turns"] != 0 && !error.contains("stream input") && !error.starts_with('/');
    let otherwise = if has_begun {
        Outcome::ModelError
    } else {
        Outcome::RefusedAtStart
    };
    Failure::new(
        outcome_in(error).unwrap_or(otherwise),
        format!("status {status}: {error}"),
    )
}
