//! One turn as the scripted model sees it: what it answers, and what the turn must have come to.
//!
//! A new release may change how it reports a failure, or stop reporting it. So the outcome starts from the model's
//! last reply, which we know, and agy's own account only adds what the model cannot see.

use agy_common::example::example;
use agy_common::journal::CallOutcome;
use agy_common::script::{
    self, Action, Fault, Played, Player, Reply, Response, ScriptStep, StreamEnd,
};
use anyhow::Result;
use serde_json::Value;

use crate::suite::outcome::Outcome;

/// How the model's latest reply ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Served {
    Answer,
    Finish,
    Calls,
    Failure,
    /// It never ends.
    Stall {
        has_text: bool,
    },
}

pub struct Turn {
    pub step: Option<&'static ScriptStep>,
    /// `None` leaves the replies to the whole script's, or to the usual model.
    pub player: Option<Player>,
    /// How many prompts its requests hold, and the last of them.
    pub history: (usize, String),
    pub latest: Served,
    pub requests: usize,
    pub is_concluded: bool,
}

impl Turn {
    pub fn new(
        step: Option<&'static ScriptStep>,
        player: Option<Player>,
        history: (usize, String),
    ) -> Self {
        Self {
            step,
            player,
            history,
            latest: Served::Stall { has_text: false },
            requests: 0,
            is_concluded: false,
        }
    }

    pub fn has_fault(&self, fault: Fault) -> bool {
        self.step.is_some_and(|step| step.fault == Some(fault))
    }

    /// Notes what is about to be sent. `is_repeat` says that the script had no more replies.
    pub fn serve(&mut self, played: &mut Played, is_repeat: bool) {
        self.latest = served(&played.response);
        // On an account a spent quota ends the run. With an API key agy may try for minutes, unless it gets a 400.
        if let Response::Error(error) = &mut played.response
            && is_repeat
            && error.code == 429
        {
            error.code = 400;
        }
    }

    /// `reported` is what agy's output says of the turn. The text is a note for the journal.
    pub fn outcome(
        &self,
        reported: Outcome,
        has_schema: bool,
        was_signalled: bool,
    ) -> (CallOutcome, Option<&'static str>) {
        let is_whole = matches!(self.latest, Served::Answer | Served::Finish);
        let outcome = match (reported, self.latest) {
            (Outcome::Answered | Outcome::PromptCut | Outcome::TaskKilled, Served::Answer)
                if !has_schema =>
            {
                CallOutcome::Answered
            }
            (Outcome::Answered | Outcome::PromptCut | Outcome::TaskKilled, Served::Finish) => {
                CallOutcome::Answered
            }
            (Outcome::Interrupted, _) => CallOutcome::Interrupted,
            _ if was_signalled && !is_whole => CallOutcome::Interrupted,
            (Outcome::TimedOut, _) => CallOutcome::TimedOut,
            (Outcome::Denied, Served::Calls) => CallOutcome::Denied,
            (Outcome::Crashed | Outcome::Hung, Served::Failure) => CallOutcome::ModelError,
            (Outcome::Crashed | Outcome::Hung, _) => CallOutcome::Crashed,
            (_, Served::Answer) if has_schema => CallOutcome::NoStructuredOutput,
            (Outcome::Empty, Served::Finish) => CallOutcome::NoStructuredOutput,
            (Outcome::Empty, Served::Answer) => {
                return (
                    CallOutcome::ModelError,
                    Some("the model answered, and agy printed no answer"),
                );
            }
            // Some releases leave the status of a failure that they got over, or repeat an earlier turn's refusal.
            (_, Served::Answer | Served::Finish) => CallOutcome::Answered,
            (_, Served::Failure) => CallOutcome::ModelError,
            (_, Served::Stall { .. }) => CallOutcome::TimedOut,
            (Outcome::ModelError | Outcome::RefusedAtStart, Served::Calls) => {
                CallOutcome::ToolError
            }
            // agy asks no more after a call that nobody could approve.
            (_, Served::Calls) => CallOutcome::Denied,
        };
        (outcome, None)
    }
}

fn served(response: &Response) -> Served {
    let Response::Stream { events, end, .. } = response else {
        return match response {
            Response::Silence => Served::Stall { has_text: false },
            _ => Served::Failure,
        };
    };
    let candidate = &events.last().unwrap_or(&Value::Null)["candidates"][0];
    let parts = || {
        candidate["content"]["parts"]
            .as_array()
            .into_iter()
            .flatten()
    };
    let calls: Vec<_> = parts()
        .filter_map(|part| part["functionCall"]["name"].as_str())
        .collect();
    match end {
        StreamEnd::Stalled => Served::Stall {
            has_text: !events.is_empty(),
        },
        StreamEnd::Broken => Served::Failure,
        StreamEnd::Complete if candidate["finishReason"] != "STOP" => Served::Failure,
        StreamEnd::Complete if calls.contains(&"finish") => Served::Finish,
        StreamEnd::Complete if !calls.is_empty() => Served::Calls,
        StreamEnd::Complete if events.len() == 1 && parts().all(|part| part["text"] == "") => {
            Served::Failure
        }
        StreamEnd::Complete => Served::Answer,
    }
}

/// A step's replies to `prompt`, fitted to the call as the fake fits them.
pub fn replies(
    step: &ScriptStep,
    prompt: &str,
    request: &Value,
    has_deadline: bool,
) -> Result<Vec<Reply>> {
    let mut replies = step.replies_to(prompt)?;
    if step.expire_deadline && !has_deadline {
        replies.retain(|reply| !reply.action().hangs());
    }
    if step.fit_schema
        && let Some(schema) = script::parameters(request, "finish")
        && let Some(last) = replies.last_mut()
        && let Action::Say { text, then: None } = last.action()
    {
        *last = last.as_finish(example(schema, text));
    }
    Ok(replies)
}
