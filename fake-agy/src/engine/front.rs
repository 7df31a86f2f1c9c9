//! What the engine needs from whoever runs it.

use std::time::Duration;

use crate::clock::Cancellation;
use crate::conversation::Step;
use crate::permission::Request;

/// The caller's side of a turn. Print mode is one.
pub trait Front {
    /// Asked once, as a turn starts. Cancelling it ends that turn.
    fn cancellation(&mut self) -> Cancellation;

    /// A step has begun, has more text, or has ended. The turn's response is all its `new_text`.
    fn show(&mut self, step: &Step, new_text: &str);

    /// Whether a call may run that the rules and the mode leave open. A refusal ends the turn.
    fn approves(&mut self, request: &Request) -> bool;

    /// The model is done, and this many background tasks are not.
    fn show_waiting(&mut self, task_count: usize, longest: Option<Duration>);
}
