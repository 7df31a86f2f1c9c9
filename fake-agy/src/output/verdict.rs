//! How each release reports the way a turn ended.

use std::time::Duration;

use serde_json::{Value, json};

use crate::agent::{Abandoned, Stop, Turn};
use crate::clock::Cut;
use crate::event::Status;
use crate::go::duration;
use crate::journal::Outcome;
use crate::model::Failure;
use crate::refusal::Refusal;
use crate::release::Behaviour::*;
use crate::release::Release;
use crate::stamp;

const OLD_TIMEOUT: &str = "timeout waiting for response";

#[derive(Debug, Default)]
pub struct Verdict {
    pub outcome: Outcome,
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
    pub report: Option<Value>,
    /// Whether stream input goes on to the next prompt.
    pub goes_on: bool,
}

/// What a verdict depends on, besides the turn itself.
pub struct Circumstances<'a> {
    pub release: Release,
    pub stream_input: bool,
    pub limit: Option<Duration>,
    pub wants_structure: bool,
    pub last_step: usize,
    /// The model failure of an earlier turn, or nothing.
    pub earlier_error: &'a str,
    /// The background tasks killed at the deadline.
    pub abandoned: &'a [Abandoned],
}

impl Verdict {
    pub fn failure(outcome: Outcome, exit: u8, error: impl Into<String>) -> Self {
        let (error, status, reason) = (error.into(), Status::Error, Some("error"));
        Self { outcome, exit, status, reason, complaint: Some(error.clone()), error, ..Self::default() }
    }

    fn success(outcome: Outcome) -> Self {
        Self { outcome, goes_on: true, ..Self::default() }
    }
}

impl Circumstances<'_> {
    pub fn judge(&self, turn: &Turn) -> Result<Verdict, Refusal> {
        Ok(match &turn.stop {
            None => self.finished(turn),
            Some(Stop::Denied(action)) => Verdict {
                status: if self.release.has(DenialCancels) { Status::Canceled } else { Status::Success },
                notices: vec![action.notice().trim_end().into()],
                ..Verdict::success(Outcome::Denied)
            },
            Some(Stop::Tool(error)) => {
                Verdict::failure(if turn.denied.is_empty() { Outcome::ToolError } else { Outcome::Denied }, 1, error)
            }
            Some(Stop::Model(failure)) => self.model_failed(failure, !turn.response.is_empty()),
            Some(Stop::Cut(Cut::Signal)) => self.interrupted(),
            Some(Stop::Cut(Cut::Deadline)) => self.timed_out(false),
            Some(Stop::TasksOutlasted) => self.timed_out(true),
            Some(Stop::NotEmulated(feature)) => return Err(Refusal::not_emulated(feature)),
            Some(Stop::Storage(error)) => return Err(Refusal::set_up(error)),
        })
    }

    fn finished(&self, turn: &Turn) -> Verdict {
        let is_unstructured = self.wants_structure && turn.structured_output.is_none();
        let verdict = Verdict::success(if is_unstructured { Outcome::NoStructuredOutput } else { Outcome::Answered });
        let recovered = turn.recovered.as_deref().filter(|_| self.release.has(RecoveredRetryIsError));
        let earlier = Some(self.earlier_error).filter(|error| !error.is_empty() && self.release.has(OldErrorSticks));
        match recovered.or(earlier) {
            Some(error) => Verdict { status: Status::Error, error: error.into(), ..verdict },
            None => verdict,
        }
    }

    fn model_failed(&self, failure: &Failure, after_text: bool) -> Verdict {
        let mut verdict = Verdict::failure(Outcome::ModelError, 1, failure.text(self.release));
        verdict.goes_on = self.release.has(SessionSurvivesError);
        if after_text {
            verdict.complaint = Some(format!("{} (response may be truncated)", verdict.error));
        }
        if after_text && !self.release.has(ErrorAfterTextFails) {
            verdict.exit = 0;
        } else if self.release.has(AgyErrorLine) {
            let error_id = format!("{}-{}", stamp::uuid(), self.last_step);
            (verdict.exit, verdict.report) = (3, Some(failure.report(&error_id, self.release)));
        }
        verdict
    }

    pub fn interrupted(&self) -> Verdict {
        let error = match (self.release.has(InterruptedText), self.stream_input) {
            (true, _) => "interrupted",
            (false, true) => "context canceled",
            (false, false) => OLD_TIMEOUT,
        };
        Verdict { reason: Some("interrupted"), ..Verdict::failure(Outcome::Interrupted, 1, error) }
    }

    fn timed_out(&self, on_tasks: bool) -> Verdict {
        if !self.release.has(TimeoutKeepsOutput) {
            return Verdict::failure(Outcome::TimedOut, 1, OLD_TIMEOUT);
        }
        let mut verdict = Verdict { reason: Some("print_timeout"), ..Verdict::success(Outcome::TimedOut) };
        let opening = format!("print timeout after {}", duration::format(self.limit.unwrap_or_default()));
        let tasks = format!("{} background task(s)", self.abandoned.len());
        let waiting_on =
            |tasks: &str| format!("{opening} while the agent was waiting on {tasks}; the response may be incomplete");
        if !self.abandoned.is_empty() {
            verdict.notices.push(format!("terminating {tasks} on exit"));
        }
        let error = if !on_tasks {
            verdict.notices.push(format!("[agy] {opening} with turn in progress; returning partial output"));
            format!("{opening} with the turn still in progress; the response is partial")
        } else if self.stream_input {
            waiting_on("background task(s)")
        } else {
            verdict.notices.push(format!("[agy] {opening} with {tasks} still running; terminating them"));
            let describe = |task: &Abandoned| {
                let elapsed = duration::format(Duration::from_secs(task.elapsed_seconds));
                format!("{} ({}, running {elapsed})", task.id, task.description)
            };
            let ended: Vec<_> = self.abandoned.iter().map(describe).collect();
            format!("{}; terminated {}", waiting_on(&tasks), ended.join(", "))
        };
        if self.release.has(TimeoutFails) {
            let mut report = json!({"short_error": error, "status": "DEADLINE_EXCEEDED", "retryable": false, "reason": "print_timeout"});
            if !self.abandoned.is_empty() {
                report["tasks"] = json!(self.abandoned);
            }
            (verdict.complaint, verdict.report) = (Some(error.clone()), Some(report));
            if !self.stream_input {
                (verdict.exit, verdict.status, verdict.error) = (3, Status::Error, error);
            }
        }
        verdict
    }
}
