//! How each release reports the way a turn ended.

use std::time::Duration;

use agy_common::journal::CallOutcome;
use serde_json::{Value, json};

use super::events::Status;
use crate::abort::Abort;
use crate::engine::{DeniedAction, KilledTask, Stop, TurnOutcome};
use crate::go::{duration, quote};
use crate::model::ModelError;
use crate::permission::Action;
use crate::refusal::Refusal;
use crate::release::Behaviour::*;
use crate::release::Release;
use crate::stamp;

const OLD_TIMEOUT: &str = "timeout waiting for response";
const NO_OUTPUT: &str = "warning: run ended with no output and no recorded error";

#[derive(Debug, Default)]
pub struct TurnReport {
    pub outcome: CallOutcome,
    pub exit: u8,
    pub status: Status,
    /// The result's `error`.
    pub error: String,
    /// The result's `finished_reason`, in releases that have it.
    pub reason: Option<&'static str>,
    /// Lines on stderr, before the result.
    pub notices: Vec<String>,
    /// What follows `error: ` on stderr.
    pub complaint: Option<String>,
    /// What follows `AGY_ERROR: `.
    pub agy_error: Option<Value>,
    /// Whether stream input goes on to the next prompt.
    pub goes_on: bool,
}

/// Makes the report of a turn. It holds all that the report depends on, besides the turn's outcome.
pub struct Reporter<'a> {
    pub release: Release,
    pub stream_input: bool,
    pub limit: Option<Duration>,
    pub wants_structure: bool,
    pub last_step: usize,
    /// The model failure of an earlier turn, or nothing.
    pub earlier_error: &'a str,
    /// The background tasks killed at the deadline.
    pub killed: &'a [KilledTask],
    /// In this turn and the earlier ones of the process.
    pub denied: &'a [DeniedAction],
}

impl TurnReport {
    pub fn failure(outcome: CallOutcome, exit: u8, error: impl Into<String>) -> Self {
        let error = error.into();
        Self {
            outcome,
            exit,
            status: Status::Error,
            reason: Some("error"),
            complaint: Some(error.clone()),
            error,
            ..Self::default()
        }
    }

    fn success(outcome: CallOutcome) -> Self {
        Self {
            outcome,
            goes_on: true,
            ..Self::default()
        }
    }
}

/// The notice that tasks of this kind are killed as the run ends.
pub fn terminating(count: usize, kind: &str) -> String {
    format!("terminating {count} {kind} task(s) on exit")
}

impl Reporter<'_> {
    pub fn report(&self, turn: &TurnOutcome) -> Result<TurnReport, Refusal> {
        Ok(match &turn.stop {
            None => self.finished(turn),
            Some(Stop::Denied(action)) => TurnReport {
                status: if self.release.has(DenialCancels) {
                    Status::Canceled
                } else {
                    Status::Success
                },
                notices: vec![self.refusal_notice(*action)],
                ..TurnReport::success(CallOutcome::Denied)
            },
            Some(Stop::ToolFailed(error)) => TurnReport::failure(
                if turn.is_ended_by_hook {
                    CallOutcome::HookEnded
                } else if turn.denied.is_empty() {
                    CallOutcome::ToolError
                } else {
                    CallOutcome::Denied
                },
                1,
                error,
            ),
            Some(Stop::ModelFailed(failure)) => {
                self.model_failed(failure, !turn.response.is_empty())
            }
            Some(Stop::Aborted(Abort::Cancelled)) => self.interrupted(),
            Some(Stop::Aborted(Abort::Deadline)) => self.timed_out(turn, false),
            Some(Stop::TasksOutlasted) => self.timed_out(turn, true),
            Some(Stop::Aborted(abort @ (Abort::NotEmulated(_) | Abort::Machine(_)))) => {
                return Err(Refusal::set_up(abort));
            }
        })
    }

    /// It names every permission refused so far. How agy joins the names is not known.
    fn refusal_notice(&self, latest: Action) -> String {
        let mut names = Vec::new();
        for denied in self.denied {
            let name = quote(denied.action);
            if !names.contains(&name) {
                names.push(name);
            }
        }
        latest
            .notice()
            .trim_end()
            .replacen(&quote(latest.name()), &names.join(", "), 1)
    }

    /// The failure of an attempt that was tried again, in the releases that leave it in the result.
    fn retried_error<'t>(&self, turn: &'t TurnOutcome) -> Option<&'t str> {
        let error = turn.recovered_error.as_deref();
        error.filter(|_| self.release.has(RecoveredRetryIsError))
    }

    fn finished(&self, turn: &TurnOutcome) -> TurnReport {
        let is_unstructured = self.wants_structure && turn.structured_output.is_none();
        let mut report = TurnReport::success(turn.by_hook().unwrap_or(if is_unstructured {
            CallOutcome::NoStructuredOutput
        } else {
            CallOutcome::Answered
        }));
        if turn.abandoned_tasks > 0 {
            report
                .notices
                .push(terminating(turn.abandoned_tasks, "background"));
        }
        // Unlike a tool's own error, a hook's leaves the exit code 0.
        let of_hook = turn
            .hook_error
            .as_deref()
            .filter(|_| self.release.has(ToolErrorsAreFatal));
        let earlier = Some(self.earlier_error)
            .filter(|error| !error.is_empty() && self.release.has(OldErrorSticks));
        if let Some(error) = of_hook.or(self.retried_error(turn)).or(earlier) {
            report.status = Status::Error;
            report.error = error.into();
            report.reason = Some("error");
        } else if turn.response.is_empty() {
            report.notices.push(NO_OUTPUT.into());
        }
        report
    }

    fn model_failed(&self, failure: &ModelError, after_text: bool) -> TurnReport {
        let mut report =
            TurnReport::failure(CallOutcome::ModelError, 1, failure.text(self.release));
        report.goes_on = self.release.has(if after_text {
            SessionSurvivesError
        } else {
            SessionSurvivesAnyError
        });
        if after_text {
            report.complaint = Some(format!("{} (response may be truncated)", report.error));
        }
        if after_text && !self.release.has(ErrorAfterTextFails) {
            report.exit = 0;
        } else if self.release.has(AgyErrorLine) {
            let error_id = format!("{}-{}", stamp::uuid(), self.last_step);
            report.exit = 3;
            report.agy_error = Some(failure.report(&error_id, self.release));
        }
        report
    }

    fn interrupted(&self) -> TurnReport {
        let error = if self.release.has(InterruptedText) {
            "interrupted"
        } else if self.stream_input {
            "context canceled"
        } else {
            OLD_TIMEOUT
        };
        TurnReport {
            reason: Some("interrupted"),
            ..TurnReport::failure(CallOutcome::Interrupted, 1, error)
        }
    }

    fn timed_out(&self, turn: &TurnOutcome, on_tasks: bool) -> TurnReport {
        if !self.release.has(TimeoutKeepsOutput) {
            return TurnReport::failure(CallOutcome::TimedOut, 1, OLD_TIMEOUT);
        }
        let mut report = TurnReport {
            reason: Some("print_timeout"),
            ..TurnReport::success(CallOutcome::TimedOut)
        };
        if let Some(error) = self.retried_error(turn) {
            report.status = Status::Error;
            report.error = error.into();
        }
        let opening = format!(
            "print timeout after {}",
            duration::format(self.limit.unwrap_or_default())
        );
        let tasks = format!("{} background task(s)", self.killed.len());
        if !self.killed.is_empty() {
            report
                .notices
                .push(terminating(self.killed.len(), "background"));
        }
        let error = if !on_tasks {
            report.notices.push(format!(
                "[agy] {opening} with turn in progress; returning partial output"
            ));
            format!("{opening} with the turn still in progress; the response is partial")
        } else if self.stream_input {
            waiting_on(&opening, "background task(s)")
        } else {
            report.notices.push(format!(
                "[agy] {opening} with {tasks} still running; terminating them"
            ));
            let ended: Vec<_> = self.killed.iter().map(describe).collect();
            format!(
                "{}; terminated {}",
                waiting_on(&opening, &tasks),
                ended.join(", ")
            )
        };
        if self.release.has(TimeoutFails) {
            let mut agy_error = json!({"short_error": error, "status": "DEADLINE_EXCEEDED", "retryable": false, "reason": "print_timeout"});
            if !self.killed.is_empty() {
                agy_error["tasks"] = json!(self.killed);
            }
            report.complaint = Some(error.clone());
            report.agy_error = Some(agy_error);
            if !self.stream_input {
                report.exit = 3;
                report.status = Status::Error;
                report.error = error;
            }
        }
        report
    }
}

fn waiting_on(opening: &str, tasks: &str) -> String {
    format!("{opening} while the agent was waiting on {tasks}; the response may be incomplete")
}

fn describe(task: &KilledTask) -> String {
    let elapsed = duration::format(Duration::from_secs(task.elapsed_seconds));
    format!("{} ({}, running {elapsed})", task.id, task.description)
}
