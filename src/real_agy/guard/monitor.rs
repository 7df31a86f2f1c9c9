//! What `guard` knows of the run so far, and whether it has gone on for too long.
//!
//! The threads that copy the streams each hold a clone of the [`Monitor`] and tell it what passes. The
//! main thread asks [`Monitor::overdue`].

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agy_common::process::Ending;

use crate::suite::outcome::{Classification, Classifier, CommandLine, Outcome};

/// How long agy may stay after its last result.
const AFTER_RESULT: Duration = Duration::from_secs(5);
/// `--print-timeout` leaves out agy's start-up, which has been seen to take 28 s.
const START_UP: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overdue {
    /// Every turn has its result, which decides.
    AfterResult,
    WithoutResult,
}

#[derive(Clone)]
pub struct Monitor(Arc<Mutex<RunState>>);

struct RunState {
    classifier: Classifier,
    has_stream_input: bool,
    started: Instant,
    /// `--deadline`, from the start.
    fixed_limit: Option<Duration>,
    /// In its absence, what `--print-timeout` implies for each turn.
    turn_limit: Option<Duration>,
    /// When a turn last began or ended.
    turn_changed: Instant,
    /// The prompts that we have passed on from stdin.
    prompts: usize,
    /// More prompts may still come.
    is_input_open: bool,
    /// agy has been asked to end, so what it prints from now on is only about that.
    has_ended_after_result: bool,
}

impl Monitor {
    pub fn new(call: CommandLine, deadline: Option<Duration>, relays_stdin: bool) -> Self {
        let implied = call
            .print_timeout
            .map(|limit| limit.saturating_add(limit / 10 + START_UP));
        Self(Arc::new(Mutex::new(RunState {
            has_stream_input: call.has_stream_input,
            is_input_open: relays_stdin || call.has_stream_input,
            classifier: Classifier::new(call),
            started: Instant::now(),
            fixed_limit: deadline,
            turn_limit: implied.filter(|_| deadline.is_none()),
            turn_changed: Instant::now(),
            prompts: 0,
            has_ended_after_result: false,
        })))
    }

    fn state(&self) -> MutexGuard<'_, RunState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stdout_reader(&self) -> impl FnMut(&str) + Send + 'static {
        let monitor = self.clone();
        move |line| monitor.state().read(line, Classifier::stdout_line)
    }

    pub fn stderr_reader(&self) -> impl FnMut(&str) + Send + 'static {
        let monitor = self.clone();
        move |line| monitor.state().read(line, Classifier::stderr_line)
    }

    /// A prompt of `length` bytes has come from stdin.
    pub fn prompt(&self, start: &str, length: usize) {
        let mut state = self.state();
        if !state.awaits_result() {
            state.turn_changed = Instant::now();
        }
        state.prompts += 1;
        state.classifier.prompt(start, length);
    }

    pub fn input_closed(&self) {
        let mut state = self.state();
        if !state.awaits_result() {
            state.turn_changed = Instant::now();
        }
        state.is_input_open = false;
    }

    /// Time in which our own reader holds agy up is not agy's.
    pub fn restart_timers(&self) {
        self.state().turn_changed = Instant::now();
    }

    pub fn fixed_deadline(&self) -> Option<Instant> {
        let state = self.state();
        state.started.checked_add(state.fixed_limit?)
    }

    pub fn overdue(&self) -> Option<Overdue> {
        let mut state = self.state();
        let overdue = state.overdue(Instant::now());
        state.has_ended_after_result = overdue == Some(Overdue::AfterResult);
        overdue
    }

    pub fn finish(&self, ending: Ending) -> Classification {
        let mut state = self.state();
        let mut classification = std::mem::take(&mut state.classifier).finish(ending);
        if let Some(limit) = state
            .fixed_limit
            .or(state.turn_limit)
            .filter(|_| classification.outcome == Outcome::Hung)
        {
            let source = if state.fixed_limit.is_some() {
                ""
            } else {
                ", which follows from --print-timeout"
            };
            classification.cause = format!(
                "still running at the deadline of {}{source}",
                humantime::format_duration(limit)
            );
        }
        classification
    }
}

impl RunState {
    fn read(&mut self, line: &str, feed: fn(&mut Classifier, &str)) {
        if self.has_ended_after_result {
            return;
        }
        let progress = |classifier: &Classifier| (classifier.results(), classifier.is_in_turn());
        let before = progress(&self.classifier);
        feed(&mut self.classifier, line);
        if progress(&self.classifier) != before {
            self.turn_changed = Instant::now();
        }
    }

    fn awaits_result(&self) -> bool {
        let is_first_turn_due = !self.is_input_open && self.classifier.results() == 0;
        let has_queued_turn = self.has_stream_input && self.classifier.results() < self.prompts;
        self.classifier.is_in_turn() || is_first_turn_due || has_queued_turn
    }

    fn overdue(&self, now: Instant) -> Option<Overdue> {
        let waited = now.duration_since(self.turn_changed);
        let is_past_deadline = self
            .fixed_limit
            .is_some_and(|limit| now.duration_since(self.started) >= limit);
        let has_last_result = !self.is_input_open && !self.awaits_result();
        if has_last_result {
            return (is_past_deadline || waited >= AFTER_RESULT).then_some(Overdue::AfterResult);
        }
        let is_turn_late =
            self.awaits_result() && self.turn_limit.is_some_and(|limit| waited >= limit);
        (is_past_deadline || is_turn_late).then_some(Overdue::WithoutResult)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RESULT: &str = r#"{"event":"result","result":{"status":"SUCCESS","response":"Blue"}}"#;

    fn monitor(line: &str, deadline: Option<Duration>) -> Monitor {
        let call = CommandLine::from_args(&line.split(' ').collect::<Vec<_>>());
        let relays_stdin = call.prompt.is_none();
        Monitor::new(call, deadline, relays_stdin)
    }

    fn overdue_in(monitor: &Monitor, seconds: u64) -> Option<Overdue> {
        let state = monitor.state();
        state.overdue(state.turn_changed + Duration::from_secs(seconds))
    }

    #[test]
    fn a_print_timeout_implies_a_deadline_unless_one_is_given() {
        let implied = monitor("-p hi --print-timeout 1m40s", None);
        assert_eq!(
            [overdue_in(&implied, 139), overdue_in(&implied, 140)],
            [None, Some(Overdue::WithoutResult)]
        );
        assert_eq!(
            overdue_in(
                &monitor("-p hi --print-timeout 1m", Some(Duration::from_secs(999))),
                900
            ),
            None
        );
        assert_eq!(
            overdue_in(&monitor("-p hi --print-timeout 0s", None), 9999),
            None
        );
    }

    #[test]
    fn a_session_may_idle_but_no_turn_of_it_may() {
        let session = monitor(
            "--input-format stream-json --output-format stream-json --print-timeout 10s",
            None,
        );
        assert_eq!(overdue_in(&session, 9999), None);
        session.prompt("one", 3);
        session.prompt("two", 3);
        session.stdout_reader()(RESULT);
        assert_eq!(
            [overdue_in(&session, 40), overdue_in(&session, 41)],
            [None, Some(Overdue::WithoutResult)]
        );
        session.stdout_reader()(RESULT);
        assert_eq!(overdue_in(&session, 9999), None);
        session.input_closed();
        assert_eq!(
            [overdue_in(&session, 4), overdue_in(&session, 5)],
            [None, Some(Overdue::AfterResult)]
        );
    }

    #[test]
    fn a_prompt_on_stdin_may_take_its_time() {
        let piped = monitor("--print-timeout 10s", None);
        assert_eq!(overdue_in(&piped, 9999), None);
        piped.input_closed();
        assert_eq!(overdue_in(&piped, 41), Some(Overdue::WithoutResult));
    }
}
