//! What a turn comes to. A front turns it into its own form of result.

use std::io;

use agy_common::journal::CallOutcome;
use serde::Serialize;
use serde_json::Value;

use crate::abort::Abort;
use crate::model::ModelError;
use crate::permission::Action;

#[derive(Debug, Default)]
pub struct TurnOutcome {
    pub response: String,
    pub structured_output: Option<Value>,
    pub denied: Vec<DeniedAction>,
    /// The error of an attempt that a later one made good.
    pub recovered_error: Option<String>,
    /// How many background tasks were killed, after the wait for them had run out.
    pub abandoned_tasks: usize,
    /// Whether a hook blocked the latest tool call.
    pub is_blocked_by_hook: bool,
    /// The latest error that a hook gave to a tool call.
    pub hook_error: Option<String>,
    /// Whether a hook ended the turn before the model was done.
    pub is_ended_by_hook: bool,
    /// `None` when the model was done, or a hook ended the turn without an error.
    pub stop: Option<Stop>,
}

/// A kind of call that the front did not approve.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DeniedAction {
    pub action: &'static str,
    pub display_name: &'static str,
}

/// Why a turn ended before the model was done.
#[derive(Debug)]
pub enum Stop {
    Aborted(Abort),
    /// The deadline passed while only background tasks were running.
    TasksOutlasted,
    /// The front did not approve a call.
    Denied(Action),
    /// A tool failed with this text, in a release where that fails the turn. Or a hook's step did.
    ToolFailed(String),
    ModelFailed(ModelError),
}

impl From<Abort> for Stop {
    fn from(abort: Abort) -> Self {
        Self::Aborted(abort)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Aborted(error.into())
    }
}

impl TurnOutcome {
    /// What the journal calls a turn that a hook kept from its work.
    pub fn by_hook(&self) -> Option<CallOutcome> {
        if self.is_ended_by_hook {
            Some(CallOutcome::HookEnded)
        } else {
            self.is_blocked_by_hook.then_some(CallOutcome::HookBlocked)
        }
    }
}
