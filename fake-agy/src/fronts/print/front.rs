//! Print mode as the engine sees it: it prints steps, approves nothing, and is cancelled by signals.

use std::time::Duration;

use super::printer::Printer;
use crate::args::Args;
use crate::clock::Cancellation;
use crate::conversation::Step;
use crate::engine::Front;
use crate::go::duration;
use crate::output::note;
use crate::permission::Request;

pub struct PrintFront<'a> {
    pub args: &'a Args,
    pub printer: Printer,
    pub conversation_id: String,
    /// A signal ends the session with the turn, so every turn gets this one.
    pub signals: Cancellation,
}

impl Front for PrintFront<'_> {
    fn cancellation(&mut self) -> Cancellation {
        self.signals.clone()
    }

    fn show(&mut self, step: &Step, new_text: &str) {
        self.printer.step(&self.conversation_id, step, new_text);
    }

    /// Nobody is there to ask.
    fn approves(&mut self, _: &Request) -> bool {
        false
    }

    fn can_approve(&self) -> bool {
        false
    }

    fn show_waiting(&mut self, task_count: usize, longest: Option<Duration>) {
        if self.args.stream_input {
            return;
        }
        let limit = longest.into_iter().chain(self.args.timeout).min();
        match limit.map(duration::format) {
            Some(limit) => note(&format!(
                "root agent idle; waiting up to {limit} for {task_count} background task(s)"
            )),
            None => note(&format!(
                "root agent idle; waiting for {task_count} background task(s) to finish"
            )),
        }
    }
}
