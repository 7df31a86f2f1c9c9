//! Starts a few wrappers at a time, and starts each one's clock only when it has reached agy.
//!
//! A wrapper needs a processor until then, and mostly waits afterwards. So any number can wait side
//! by side, and a loaded machine makes the audit slower but does not make a wrapper look hung.

use std::io;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use agy_common::journal::{Call, CallOutcome};
use agy_common::launch::LONGEST_START_UP;

use super::timeouts::START_UP;
use crate::support::pacer::{self, Demand, Idling, Pacer};
use crate::support::process::{Finished, Plan, Running};
use crate::wrappers::shim_pool::ShimEnv;

/// A file gives no notice when it changes.
const JOURNAL_POLL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct StartLimiter(Pacer);

/// Leave to start one wrapper.
pub struct StartPermit<'a>(pacer::Permit<'a>);

pub struct WrapperRun {
    pub finished: Finished,
    /// The timeout that was in force at the end.
    pub timeout: Duration,
}

impl StartLimiter {
    pub fn wait_for_permit(&self) -> StartPermit<'_> {
        StartPermit(self.0.admit(Demand {
            cpu: START_UP,
            idling: Idling::Later,
        }))
    }
}

impl StartPermit<'_> {
    /// The plan's deadline is for start-up. `timeout` replaces it once agy is asked for a turn.
    pub fn run(
        self,
        shim: &ShimEnv,
        command: Command,
        plan: Plan,
        timeout: Duration,
    ) -> io::Result<WrapperRun> {
        let running = Running::default();
        let reschedule = running.rescheduler();
        let start_up = plan.deadline;
        let (while_running, ended) = mpsc::channel();
        std::thread::scope(|scope| {
            let watcher = std::thread::Builder::new().spawn_scoped(scope, move || {
                wait_for_call(shim, &ended, |call| is_turn(call) || is_session(call));
                drop(self.0);
                if wait_for_call(shim, &ended, is_turn) {
                    // The fake notes a prompt before its start-up, which is not the wrapper's time.
                    reschedule(timeout + LONGEST_START_UP);
                    timeout
                } else {
                    start_up
                }
            })?;
            let finished = running.finish(command, plan);
            drop(while_running);
            Ok(WrapperRun {
                finished: finished?,
                timeout: watcher.join().unwrap_or(start_up),
            })
        })
    }
}

/// Whether such a call came before the run ended.
fn wait_for_call(shim: &ShimEnv, ended: &Receiver<()>, wanted: fn(&Call) -> bool) -> bool {
    while ended.recv_timeout(JOURNAL_POLL) == Err(RecvTimeoutError::Timeout) {
        if shim.calls().is_ok_and(|calls| calls.iter().any(wanted)) {
            return true;
        }
    }
    false
}

/// A session gets its first prompt only after the fake's start-up, which needs no processor.
fn is_session(call: &Call) -> bool {
    call.args.iter().any(|arg| arg.contains("-input-format"))
}

fn is_turn(call: &Call) -> bool {
    !call.prompts.is_empty()
        || !matches!(call.outcome, CallOutcome::Probe | CallOutcome::Unfinished)
}
