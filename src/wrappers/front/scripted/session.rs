//! One call of a real agy, seen from three sides at once: the caller's prompts, the model's requests and agy's output.
//!
//! A turn begins with the first request that has a new prompt, so a call that agy answers or refuses by itself uses no
//! step of the script. It ends with its result, or with the process. The journal is told before the caller is.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agy_common::journal::{CallOutcome, Recorder};
use agy_common::launch::NOT_EMULATED;
use agy_common::process::Ending;
use agy_common::script::{self, ExtraLines, Fault, Played, Player, Response, ScriptStep};
use agy_common::sequence::Sequence;
use anyhow::{Result, ensure};
use serde_json::Value;

use super::faults::{self, Event};
use super::screen::Screen;
use super::turn::{self, Served, Turn};
use super::{UsualModel, limits};
use crate::real_agy::guard::Lines;
use crate::running::lab::REQUEST_CAP;
use crate::suite::outcome::{Classifier, CommandLine, Format, Outcome};
use crate::support::process::delegate::{Delegate, Stream};

/// How long a new turn waits for the result of the last one, which agy has printed and we have yet to read.
const RESULT_WAIT: Duration = Duration::from_secs(5);
/// How much of a prompt's start is looked for in a request, in bytes. agy cuts a long one.
const PROMPT_START: usize = 256;
const GO_USAGE_ERROR: i32 = 2;

pub struct Session {
    sequence: &'static Sequence,
    pub call: CommandLine,
    pub protected_homes: Vec<PathBuf>,
    usual_model: UsualModel,
    events: Sender<Event>,
    state: Mutex<State>,
    turn_concluded: Condvar,
    /// Apart from the state, since a caller that does not read holds it up.
    screen: Mutex<Screen>,
}

struct State {
    journal: Recorder,
    /// The prompts that have not reached the model yet.
    given: VecDeque<String>,
    turn: Option<Turn>,
    /// Plays the `model` at the top of a script, through all turns.
    whole_script: Option<Player>,
    is_signed_out: bool,
    /// Has what agy printed since its last result.
    classifier: Classifier,
    stdout_lines: Lines,
    stderr_lines: Lines,
    first_complaint: Option<String>,
}

impl Session {
    pub fn new(
        sequence: &'static Sequence,
        call: CommandLine,
        protected_homes: Vec<PathBuf>,
        mut journal: Recorder,
        usual_model: UsualModel,
        events: Sender<Event>,
    ) -> Self {
        if let Some(situation) = sequence.situation {
            journal.expect(situation.name, situation.outcome);
        }
        let script = &sequence.script;
        let precedes_init =
            |step: &ScriptStep| step.replaces_process() || step.before != ExtraLines::default();
        let screen = if call.wants_answer()
            && !call.has_stream_input
            && script.steps.iter().any(precedes_init)
        {
            Screen::holding()
        } else {
            Screen::default()
        };
        let state = State {
            whole_script: (!script.model.is_empty()).then(|| player_of(script.model.clone())),
            journal,
            given: VecDeque::new(),
            turn: None,
            is_signed_out: false,
            classifier: Classifier::new(call.clone()),
            stdout_lines: Lines::new(call.format != Format::Text),
            stderr_lines: Lines::new(false),
            first_complaint: None,
        };
        Self {
            sequence,
            call,
            protected_homes,
            usual_model,
            events,
            state: Mutex::new(state),
            turn_concluded: Condvar::new(),
            screen: Mutex::new(screen),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn screen(&self) -> MutexGuard<'_, Screen> {
        self.screen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn with_journal<T>(&self, work: impl FnOnce(&mut Recorder) -> T) -> T {
        work(&mut self.state().journal)
    }

    pub fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// For a prompt that is about to go to agy. Fails if it must not.
    pub fn give(&self, prompt: &str) -> Result<()> {
        limits::check_prompt(prompt)?;
        self.state().given.push_back(prompt.into());
        Ok(())
    }

    pub fn sign_out(&self) {
        let mut state = self.state();
        state.is_signed_out = true;
        if self.call.wants_answer() {
            // agy may wait a minute for a sign-in, and the caller may not.
            state.journal.reach(CallOutcome::SignedOut);
        }
    }

    /// The model's answer to a request of agy's.
    pub fn respond(&self, request: &Value) -> Played {
        self.try_to_respond(request).unwrap_or_else(|refusal| {
            self.send(Event::Refused(refusal));
            Response::Silence.into()
        })
    }

    fn try_to_respond(&self, request: &Value) -> Result<Played> {
        let is_main = Player::is_main(request);
        if is_main
            && let Some(step) = self.begin_turn_if_new(request)?
            && !faults::begin(step, self)?
        {
            return Ok(Response::Silence.into());
        }
        if is_main {
            self.screen().release();
        }
        let state = &mut *self.state();
        let own_player = state.turn.as_mut().and_then(|turn| turn.player.as_mut());
        let mut played = match own_player.or(state.whole_script.as_mut()) {
            Some(player) => player.respond(request),
            None if is_main => (self.usual_model)(request).into(),
            None => player_of(Vec::new()).respond(request),
        };
        if let Some(turn) = state.turn.as_mut().filter(|_| is_main) {
            turn.requests += 1;
            let scripted = turn
                .step
                .map_or(&self.sequence.script.model, |step| &step.model);
            ensure!(
                turn.requests <= scripted.len() + REQUEST_CAP,
                "agy asked the model {REQUEST_CAP} times more than the script has replies"
            );
            turn.serve(&mut played, turn.requests > scripted.len());
            if let Served::Stall { has_text } = turn.latest
                && turn.has_fault(Fault::Crash)
            {
                self.send(Event::CrashSoon { has_text });
            }
        }
        Ok(played)
    }

    /// Returns the step of a turn that begins with this request, if it has one.
    fn begin_turn_if_new(&self, request: &Value) -> Result<Option<&'static ScriptStep>> {
        let latest = script::prompts(request).next_back().unwrap_or_default();
        let history = (script::prompts(request).count(), latest.to_owned());
        let mut state = self.state();
        if let Some(turn) = &state.turn {
            // agy also writes prompts of its own, such as a reminder to finish.
            let is_callers = |given: &String| {
                latest.contains(given[..given.floor_char_boundary(PROMPT_START)].trim())
            };
            if turn.history == history
                || !(turn.is_concluded || state.given.front().is_some_and(is_callers))
            {
                return Ok(None);
            }
            let is_open =
                |state: &mut State| state.turn.as_ref().is_some_and(|turn| !turn.is_concluded);
            let waited = self
                .turn_concluded
                .wait_timeout_while(state, RESULT_WAIT, is_open);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let prompt = state.given.pop_front().unwrap_or_else(|| latest.into());
        state.journal.call.conversation_id =
            conversation_id(request).or(state.journal.call.conversation_id.take());
        state.journal.hear(&prompt);
        let step = self.sequence.step_for(&prompt)?;
        let has_deadline = state.journal.call.deadline_seconds.is_some();
        let mut player = None;
        if let Some(step) = step.filter(|step| !step.model.is_empty()) {
            player = Some(player_of(turn::replies(
                step,
                &prompt,
                request,
                has_deadline,
            )?));
            if step.expire_deadline && has_deadline {
                // The caller's own timer may fire first.
                state.journal.reach(CallOutcome::TimedOut);
            } else if step.expire_deadline {
                state.journal.call.note = Some("no timeout: the call has no deadline".into());
            }
        }
        state.turn = Some(Turn::new(step, player, history));
        Ok(step)
    }

    /// Takes a piece of agy's output to the caller.
    pub fn see_output(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream == Stream::Stderr {
            self.state().read_stderr(bytes);
            return stream.write(bytes);
        }
        if self.call.format == Format::Text {
            self.read_stdout(bytes);
            return self.screen().show(bytes);
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let concluded = self.read_stdout(piece);
            if concluded.is_some_and(|step| step.fault == Some(Fault::Crash)) {
                self.screen().mute();
            }
            self.screen().show(piece)?;
            if let Some(step) = concluded.filter(|_| self.call.has_stream_input) {
                faults::after_result(step, self);
            } else if piece.windows(12).any(|word| word == br#""text_delta""#) {
                self.send_text_shown();
            }
        }
        Ok(())
    }

    fn send_text_shown(&self) {
        if self
            .state()
            .turn
            .as_ref()
            .is_some_and(|turn| turn.has_fault(Fault::Crash))
        {
            self.send(Event::TextShown);
        }
    }

    /// Returns the step of the turn that these bytes conclude, if they do and it has one.
    fn read_stdout(&self, bytes: &[u8]) -> Option<&'static ScriptStep> {
        let state = &mut *self.state();
        state
            .stdout_lines
            .push(bytes, |line| state.classifier.stdout_line(line));
        let has_result = state.classifier.results() > 0;
        let turn = state.turn.as_ref().filter(|turn| !turn.is_concluded)?;
        let step = turn.step;
        if self.call.format == Format::Text {
            // The caller may kill us once it has the answer.
            if matches!(turn.latest, Served::Answer | Served::Finish)
                && !turn.has_fault(Fault::Crash)
            {
                let (outcome, _) = turn.outcome(Outcome::Answered, self.call.has_schema, false);
                state.journal.reach(outcome);
            }
            return None;
        }
        if !has_result {
            return None;
        }
        let next = Classifier::new(self.call.clone());
        let reported = std::mem::replace(&mut state.classifier, next).finish(Ending::Exit(0));
        state.conclude_turn(reported.outcome, self.call.has_schema);
        self.turn_concluded.notify_all();
        step
    }

    /// Settles the journal now that agy has ended by itself, and returns the step of its last turn.
    pub fn conclude(&self, ending: Ending) -> Option<&'static ScriptStep> {
        self.screen().release();
        let state = &mut *self.state();
        if let Some(line) = state.stdout_lines.take_unfinished() {
            state.classifier.stdout_line(&line);
        }
        state.read_stderr(b"\n");
        let has_result = state.classifier.results() > 0;
        let reported = std::mem::take(&mut state.classifier).finish(ending);
        let note = if reported.cause == ending.to_string() {
            state.first_complaint.take()
        } else {
            Some(reported.cause)
        };
        match &state.turn {
            _ if ending == Ending::Exit(NOT_EMULATED.into()) => {
                state.journal.call.note = note;
                state.journal.reach(CallOutcome::NotEmulated);
            }
            Some(turn) if !turn.is_concluded => {
                state.conclude_turn(reported.outcome, self.call.has_schema)
            }
            // A result with no turn before it is about a line of input.
            Some(_) if has_result && !Delegate::was_signalled() => {
                state.journal.call.note = note;
                state.journal.reach(CallOutcome::Refused);
            }
            Some(_) => {}
            None => state.conclude_without_turn(reported.outcome, ending, note, &self.call),
        }
        state.turn.as_ref()?.step
    }
}

impl State {
    fn read_stderr(&mut self, bytes: &[u8]) {
        self.stderr_lines.push(bytes, |line| {
            self.classifier.stderr_line(line);
            if !line.trim().is_empty() {
                self.first_complaint.get_or_insert_with(|| line.into());
            }
        });
    }

    fn conclude_turn(&mut self, reported: Outcome, has_schema: bool) {
        let Some(turn) = &mut self.turn else { return };
        turn.is_concluded = true;
        let (outcome, note) = turn.outcome(reported, has_schema, Delegate::was_signalled());
        if let Some(note) = note {
            self.journal.call.note = Some(note.into());
        }
        self.journal.reach(outcome);
    }

    /// No model was asked.
    fn conclude_without_turn(
        &mut self,
        reported: Outcome,
        ending: Ending,
        note: Option<String>,
        call: &CommandLine,
    ) {
        let has_failed = ending != Ending::Exit(0);
        let outcome = match reported {
            _ if self.is_signed_out && has_failed && ending != Ending::Exit(GO_USAGE_ERROR) => {
                CallOutcome::SignedOut
            }
            _ if Delegate::was_signalled() && has_failed => CallOutcome::Interrupted,
            Outcome::TimedOut => CallOutcome::TimedOut,
            Outcome::Crashed if ending.exit_code().is_none() => CallOutcome::Crashed,
            Outcome::Empty
                if call.wants_answer() && !call.has_stream_input && self.given.is_empty() =>
            {
                CallOutcome::Refused
            }
            _ if has_failed => CallOutcome::Refused,
            _ => CallOutcome::Probe,
        };
        if matches!(
            outcome,
            CallOutcome::Interrupted | CallOutcome::TimedOut | CallOutcome::Crashed
        ) && let Some(prompt) = self.given.pop_front()
        {
            self.journal.hear(&prompt);
        }
        if matches!(outcome, CallOutcome::Refused | CallOutcome::SignedOut) {
            self.journal.call.note = note;
        }
        // `sign_out` may have been too early.
        self.journal.call.happened = false;
        self.journal.reach(outcome);
    }
}

fn player_of(replies: Vec<script::Reply>) -> Player {
    Player::new(replies, std::env::current_dir().unwrap_or_default())
}

fn conversation_id(request: &Value) -> Option<String> {
    let parts = request["systemInstruction"]["parts"].as_array()?;
    let mut lines = parts
        .iter()
        .filter_map(|part| part["text"].as_str())
        .flat_map(str::lines);
    lines.find_map(|line| Some(line.split_once("Conversation ID:")?.1.trim().to_owned()))
}
