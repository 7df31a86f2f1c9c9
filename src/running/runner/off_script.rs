//! Telling "the real model did something else" from a failed check.
//!
//! On the account route a real model gets only the prompt. If a check then fails and [`how`] finds that
//! the model left the script, the scenario is observed and not failed.

use agy_common::script::Action;
use serde_json::Value;

use crate::suite::observation::{Normaliser, Output};
use crate::suite::outcome::Outcome;
use crate::suite::scenario::Invocation;

const TRANSCRIPT: &str =
    "{gemini}/antigravity-cli/brain/{id1}/.system_generated/logs/transcript.jsonl";

/// How the model departed from the script, if it did.
pub(super) fn how(invocation: &Invocation, output: &Output, names: &Normaliser) -> Option<String> {
    let script = invocation.model.first()?.action();
    let answered = output.classification.outcome == Outcome::Answered;
    let wanted_a_tool = invocation
        .actions()
        .any(|action| action.calls_a_tool() && !matches!(action, Action::Finish(_)));
    let how = match (script, called_a_tool(output, names)) {
        (Action::Hang, _) if answered => "it answered before the deadline",
        // Without a transcript, an answer may as well mean that agy ran the tool unasked.
        (_, Some(false)) if wanted_a_tool && answered => "it called no tool",
        (_, Some(true)) if !wanted_a_tool => "it called a tool",
        (Action::Say { text, .. }, _) if answered && output.response()?.trim() != text.trim() => {
            "it answered in other words"
        }
        _ => return None,
    };
    Some(format!("the model did something else: {how}"))
}

fn called_a_tool(output: &Output, names: &Normaliser) -> Option<bool> {
    if !output.refused_actions().is_empty() {
        return Some(true);
    }
    let transcript = std::fs::read_to_string(names.expand(TRANSCRIPT)).ok()?;
    let mut steps = transcript
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Some(steps.any(|step| {
        step["tool_calls"]
            .as_array()
            .is_some_and(|calls| calls.iter().any(|call| call["name"] != "finish"))
    }))
}
