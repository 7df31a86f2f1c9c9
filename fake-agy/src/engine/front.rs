//! What the engine needs from whoever runs it.

use std::time::Duration;

use crate::clock::Cancellation;
use crate::conversation::{FunctionCall, Step};
use crate::permission::{Mode, Request};

/// The caller's side of a turn. Print mode is one, and ACP another.
///
/// The methods with a body are for a caller who is there during the turn.
pub trait Front {
    /// Asked once, as a turn starts. Cancelling it ends that turn.
    fn cancellation(&mut self) -> Cancellation;

    /// A step has begun, has more text, or has ended. The turn's response is all its `new_text`.
    fn show(&mut self, step: &Step, new_text: &str);

    /// Whether a call may run that the rules and the mode leave open. A refusal ends the turn.
    fn approves(&mut self, request: &Request) -> bool;

    /// The model is done, and this many background tasks are not.
    fn show_waiting(&mut self, task_count: usize, longest: Option<Duration>);

    /// The same for subagents.
    fn show_waiting_for_subagents(&mut self, count: usize, longest: Option<Duration>) {
        self.show_waiting(count, longest);
    }

    /// Whether [`approves`](Self::approves) ever says yes.
    fn can_approve(&self) -> bool {
        true
    }

    /// Whether the steps after a background task wait until that task's step has ended.
    fn shows_in_order(&self) -> bool {
        true
    }

    /// A piece of the model's thinking, which is no part of any step.
    fn show_thought(&mut self, _text: &str) {}

    /// An attempt to get a reply has failed, and another follows.
    fn show_retry(&mut self, _notice: &str) {}

    /// The user's answer to each question of a call. `None` if nobody was asked.
    fn answers(&mut self, _call: &FunctionCall) -> Option<Vec<String>> {
        None
    }

    /// A prompt that has come during the turn, and is to join the next request.
    fn next_steering_prompt(&mut self) -> Option<String> {
        None
    }

    /// The mode that the user has chosen since the agent was made.
    fn chosen_mode(&self) -> Option<Mode> {
        None
    }
}
