//! A real agy in print mode: one turn at a time, each of which ends with its result or with the process.

use std::collections::VecDeque;
use std::io;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use agy_common::journal::CallOutcome;
use agy_common::launch::NOT_EMULATED;
use agy_common::process::Ending;
use agy_common::script::{ExtraLines, Fault, Played, Player, Response, ScriptStep};
use anyhow::Result;
use serde_json::Value;

use super::faults::{self, Event};
use super::limits;
use super::stage::{self, Dialogue, Stage, locked};
use super::turn::{Served, Turn};
use crate::real_agy::guard::{Lines, prompt_of_event};
use crate::suite::outcome::{Classifier, CommandLine, Format, Outcome};
use crate::support::process::delegate::Delegate;

/// How long a new turn waits for the result of the last one, which agy has printed and we have yet to read.
const RESULT_WAIT: Duration = Duration::from_secs(5);
const GO_USAGE_ERROR: i32 = 2;
const DELTA_KEY: &[u8] = br#""text_delta""#;

pub struct PrintDialogue {
    stage: &'static Stage,
    call: CommandLine,
    is_signed_out: bool,
    state: Mutex<State>,
    turn_concluded: Condvar,
}

struct State {
    /// The prompts that have not reached the model yet.
    given: VecDeque<String>,
    turn: Option<Turn>,
    /// Has what agy printed since its last result.
    classifier: Classifier,
    stdout_lines: Lines,
    stderr_lines: Lines,
    first_complaint: Option<String>,
}

impl PrintDialogue {
    /// Fails if the prompt on the command line must not reach agy.
    pub fn new(stage: &'static Stage, call: CommandLine, is_signed_out: bool) -> Result<Self> {
        call.prompt
            .as_deref()
            .map(limits::check_prompt)
            .transpose()?;
        let precedes_init =
            |step: &ScriptStep| step.replaces_process() || step.before != ExtraLines::default();
        if call.wants_answer()
            && !call.has_stream_input
            && stage.sequence.script.steps.iter().any(precedes_init)
        {
            stage.screen().hold();
        }
        if call.wants_answer() && is_signed_out {
            // agy may wait a minute for a sign-in, and the caller may not.
            stage.journal().reach(CallOutcome::SignedOut);
        }
        let given = call.prompt.clone().filter(|_| !call.has_stream_input);
        let state = State {
            given: given.into_iter().collect(),
            turn: None,
            classifier: Classifier::new(call.clone()),
            stdout_lines: Lines::new(call.format != Format::Text),
            stderr_lines: Lines::new(false),
            first_complaint: None,
        };
        Ok(Self {
            stage,
            call,
            is_signed_out,
            state: Mutex::new(state),
            turn_concluded: Condvar::new(),
        })
    }

    /// Returns the step of a turn that begins with this request, if it has one.
    fn begin_turn_if_new(&self, request: &Value) -> Result<Option<&'static ScriptStep>> {
        let history = stage::history(request);
        let mut state = locked(&self.state);
        if let Some(turn) = &state.turn {
            let next = state.given.front();
            let is_next = next.is_some_and(|given| stage::is_given_prompt(&history.1, given));
            if turn.history == history || !(turn.is_concluded || is_next) {
                return Ok(None);
            }
            let is_open =
                |state: &mut State| state.turn.as_ref().is_some_and(|turn| !turn.is_concluded);
            let waited = self
                .turn_concluded
                .wait_timeout_while(state, RESULT_WAIT, is_open);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let prompt = state.given.pop_front().unwrap_or(history.1);
        let mut journal = self.stage.journal();
        journal.call.conversation_id = stage::conversation_id(request);
        journal.hear(&prompt);
        // The last turn's outcome must not pass for this one's, should the caller kill us.
        journal.reach(CallOutcome::Unfinished);
        let has_deadline = journal.call.deadline_seconds.is_some();
        drop(journal);
        let turn = self.stage.begin_turn(
            &prompt,
            request,
            &std::env::current_dir().unwrap_or_default(),
            has_deadline,
        )?;
        Ok(state.turn.insert(turn).step)
    }

    /// Returns the step of the turn that these bytes conclude, if they do and it has one.
    fn read_stdout(&self, bytes: &[u8]) -> Option<&'static ScriptStep> {
        let state = &mut *locked(&self.state);
        state
            .stdout_lines
            .push(bytes, |line| state.classifier.stdout_line(line));
        let turn = state.turn.as_mut().filter(|turn| !turn.is_concluded)?;
        if self.call.format == Format::Text {
            // The caller may kill us once it has the answer.
            if matches!(turn.latest, Served::Answer | Served::Finish)
                && !turn.has_fault(Fault::Crash)
            {
                let (outcome, _) = turn.outcome(Outcome::Answered, self.call.has_schema, false);
                self.stage.journal().reach(outcome);
            }
            return None;
        }
        if state.classifier.results() == 0 {
            return None;
        }
        let next = Classifier::new(self.call.clone());
        let reported = std::mem::replace(&mut state.classifier, next).finish(Ending::Exit(0));
        self.conclude_turn(turn, reported.outcome);
        self.turn_concluded.notify_all();
        turn.step
    }

    fn conclude_turn(&self, turn: &mut Turn, reported: Outcome) {
        turn.is_concluded = true;
        let (outcome, note) =
            turn.outcome(reported, self.call.has_schema, Delegate::was_signalled());
        let mut journal = self.stage.journal();
        if let Some(note) = note {
            journal.call.note = Some(note.into());
        }
        journal.reach(outcome);
    }

    /// No model was asked.
    fn conclude_without_turn(
        &self,
        reported: Outcome,
        ending: Ending,
        note: Option<String>,
        prompt: Option<String>,
    ) {
        let has_failed = ending != Ending::Exit(0);
        let outcome = match reported {
            _ if self.is_signed_out && has_failed && ending != Ending::Exit(GO_USAGE_ERROR) => {
                CallOutcome::SignedOut
            }
            _ if Delegate::was_signalled() && has_failed => CallOutcome::Interrupted,
            Outcome::TimedOut => CallOutcome::TimedOut,
            Outcome::Crashed if ending.exit_code().is_none() => CallOutcome::Crashed,
            Outcome::Empty if self.call.wants_answer() && !self.call.has_stream_input => {
                CallOutcome::Refused
            }
            _ if has_failed => CallOutcome::Refused,
            _ => CallOutcome::Probe,
        };
        let mut journal = self.stage.journal();
        match (outcome, prompt) {
            (CallOutcome::Refused | CallOutcome::SignedOut, _) => journal.call.note = note,
            (CallOutcome::Probe, _) | (_, None) => {}
            (_, Some(prompt)) => journal.hear(&prompt),
        }
        // It may have been called signed out too early.
        journal.call.happened = false;
        journal.reach(outcome);
    }
}

impl Dialogue for PrintDialogue {
    fn pass_input(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let prompt = if self.call.has_stream_input {
            prompt_of_event(&bytes)
        } else {
            Some(String::from_utf8_lossy(&bytes).trim().to_owned())
        };
        if let Some(prompt) = prompt {
            limits::check_prompt(&prompt)?;
            locked(&self.state).given.push_back(prompt);
        }
        Ok(bytes)
    }

    fn respond(&self, request: &Value) -> Result<Played> {
        if Player::is_main(request) {
            if let Some(step) = self.begin_turn_if_new(request)?
                && !faults::begin(step, ".".as_ref(), self.stage)?
            {
                return Ok(Response::Silence.into());
            }
            self.stage.screen().release();
        }
        self.stage
            .answer(locked(&self.state).turn.as_mut(), request)
    }

    fn see_stdout(&self, bytes: &[u8]) -> io::Result<()> {
        if self.call.format == Format::Text {
            self.read_stdout(bytes);
            return self.stage.screen().show(bytes);
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let concluded = self.read_stdout(piece);
            if concluded.is_some_and(|step| step.fault == Some(Fault::Crash)) {
                self.stage.screen().mute();
            }
            self.stage.screen().show(piece)?;
            let is_to_crash = || {
                locked(&self.state)
                    .turn
                    .as_ref()
                    .is_some_and(|turn| turn.has_fault(Fault::Crash))
            };
            if let Some(step) = concluded.filter(|_| self.call.has_stream_input) {
                faults::after_result(step, self.stage);
            } else if is_to_crash() && piece.windows(DELTA_KEY.len()).any(|word| word == DELTA_KEY)
            {
                self.stage.send(Event::TextShown);
            }
        }
        Ok(())
    }

    fn see_stderr(&self, bytes: &[u8]) {
        let state = &mut *locked(&self.state);
        state.stderr_lines.push(bytes, |line| {
            state.classifier.stderr_line(line);
            if !line.trim().is_empty() {
                state.first_complaint.get_or_insert_with(|| line.into());
            }
        });
    }

    fn conclude(&self, ending: Ending) -> Option<&'static ScriptStep> {
        self.see_stderr(b"\n");
        let state = &mut *locked(&self.state);
        if let Some(line) = state.stdout_lines.take_unfinished() {
            state.classifier.stdout_line(&line);
        }
        let has_result = state.classifier.results() > 0;
        let reported = std::mem::take(&mut state.classifier).finish(ending);
        let note = if reported.cause == ending.to_string() {
            state.first_complaint.take()
        } else {
            Some(reported.cause)
        };
        let give_up = |outcome, note| {
            let mut journal = self.stage.journal();
            journal.call.note = note;
            journal.reach(outcome);
        };
        match &mut state.turn {
            _ if ending == Ending::Exit(NOT_EMULATED.into()) => {
                give_up(CallOutcome::NotEmulated, note)
            }
            Some(turn) if !turn.is_concluded => self.conclude_turn(turn, reported.outcome),
            // A result with no turn before it is about a line of input.
            Some(_) if has_result && !Delegate::was_signalled() => {
                give_up(CallOutcome::Refused, note)
            }
            Some(_) => {}
            None => {
                self.conclude_without_turn(reported.outcome, ending, note, state.given.pop_front())
            }
        }
        let mut screen = self.stage.screen();
        screen.release();
        let step = state.turn.as_ref()?.step?;
        if !self.call.has_stream_input {
            screen.print_lines(&step.after);
        }
        Some(step)
    }
}
