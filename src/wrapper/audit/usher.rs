//! Starts a few wrappers at a time, and starts each one's clock only when it has reached agy.
//!
//! A wrapper needs a processor until then, and mostly waits afterwards. So any number can wait side
//! by side, and a loaded machine makes the audit slower but does not make a wrapper look hung.

use std::io;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use fake_agy::journal::{Call, Outcome};

use super::patience::START_UP;
use crate::process::{Finished, Plan, Running};
use crate::runner::pacer::{self, Pacer};
use crate::wrapper::stage::Stage;

/// A file gives no notice when it changes.
const JOURNAL_POLL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Usher(Pacer);

pub struct Seat<'a>(pacer::Seat<'a>);

impl Usher {
    pub fn admit(&self) -> Seat<'_> {
        Seat(self.0.admit(START_UP, true))
    }
}

impl Seat<'_> {
    /// `limit` replaces the plan's deadline once agy is asked for a turn. Also returns whether it was.
    pub fn run(self, stage: &Stage, command: Command, plan: Plan, limit: Duration) -> (io::Result<Finished>, bool) {
        let running = Running::default();
        let (reschedule, (is_running, ended)) = (running.rescheduler(), mpsc::channel::<()>());
        let is_turn =
            |call: &Call| !call.prompts.is_empty() || !matches!(call.outcome, Outcome::Probe | Outcome::Unfinished);
        let watch = move || {
            let _seat = self.0;
            while ended.recv_timeout(JOURNAL_POLL) == Err(RecvTimeoutError::Timeout) {
                if stage.calls().is_ok_and(|calls| calls.iter().any(is_turn)) {
                    reschedule(limit);
                    return true;
                }
            }
            false
        };
        std::thread::scope(|scope| {
            let watcher = scope.spawn(watch);
            let finished = running.finish(command, plan);
            drop(is_running);
            (finished, watcher.join().is_ok_and(|has_arrived| has_arrived))
        })
    }
}
