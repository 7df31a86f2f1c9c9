//! What print mode and ACP share behind the shim: the script, the journal, the caller's screen and the model's replies.
//!
//! A [`Dialogue`] knows one way of talking to agy. It finds where turns begin and end, and has the [`Stage`] play them.
//! A turn begins with the first request that has its prompt, so a call that agy answers or refuses by itself uses no
//! step of the script. The journal is always told before the caller is.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use agy_common::journal::{CallOutcome, Recorder};
use agy_common::launch::NOT_EMULATED;
use agy_common::process::Ending;
use agy_common::script::{self, Fault, Played, Player, ScriptStep};
use agy_common::sequence::Sequence;
use anyhow::{Result, ensure};
use serde_json::Value;

use super::UsualModel;
use super::faults::Event;
use super::screen::Screen;
use super::turn::{self, Served, Turn};
use crate::running::lab::REQUEST_CAP;

/// How much of a prompt's start is looked for in a request, in bytes. agy cuts a long one.
const PROMPT_START: usize = 256;

/// One call of agy, seen from three sides at once: the caller's input, the model's requests and agy's output.
pub trait Dialogue: Send + Sync {
    /// What agy is to get for a line of the caller's, or for all its input. Fails if it must get nothing more.
    fn pass_input(&self, bytes: Vec<u8>) -> Result<Vec<u8>>;

    /// The model's answer to a request of agy's.
    fn respond(&self, request: &Value) -> Result<Played>;

    /// Takes a piece of agy's standard output to the caller.
    fn see_stdout(&self, bytes: &[u8]) -> io::Result<()>;

    fn see_stderr(&self, bytes: &[u8]);

    /// Settles the journal now that agy has ended by itself, and returns the step of its last turn.
    fn conclude(&self, ending: Ending) -> Option<&'static ScriptStep>;
}

pub struct Stage {
    pub sequence: &'static Sequence,
    pub protected_homes: Vec<PathBuf>,
    /// The caller sees text as the model sends it.
    pub shows_deltas: bool,
    usual_model: UsualModel,
    events: Sender<Event>,
    journal: Mutex<Recorder>,
    /// Plays the `model` at the top of a script, through all turns.
    whole_script: Mutex<Option<Player>>,
    screen: Mutex<Screen>,
}

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stage {
    pub fn new(
        sequence: &'static Sequence,
        protected_homes: Vec<PathBuf>,
        shows_deltas: bool,
        mut journal: Recorder,
        usual_model: UsualModel,
        events: Sender<Event>,
    ) -> Self {
        if let Some(situation) = sequence.situation {
            journal.expect(situation.name, situation.outcome);
        }
        Self {
            sequence,
            protected_homes,
            shows_deltas,
            usual_model,
            events,
            journal: Mutex::new(journal),
            whole_script: Mutex::default(),
            screen: Mutex::default(),
        }
    }

    pub fn journal(&self) -> MutexGuard<'_, Recorder> {
        locked(&self.journal)
    }

    /// A caller that does not read holds up whoever has it.
    pub fn screen(&self) -> MutexGuard<'_, Screen> {
        locked(&self.screen)
    }

    pub fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Takes the step for a prompt that has just reached the model. Its calls' paths start at `workspace`.
    /// `has_deadline` says that something will end a reply that hangs.
    pub fn begin_turn(
        &self,
        prompt: &str,
        request: &Value,
        workspace: &Path,
        has_deadline: bool,
    ) -> Result<Turn> {
        let step = self.sequence.step_for(prompt)?;
        let mut journal = self.journal();
        let mut player = None;
        if let Some(step) = step.filter(|step| !step.model.is_empty()) {
            let replies = turn::replies(step, prompt, request, has_deadline)?;
            player = Some(Player::new(replies, workspace.into()));
            if step.expire_deadline && has_deadline {
                // The caller's own timer may fire first.
                journal.reach(CallOutcome::TimedOut);
            } else if step.expire_deadline {
                journal.call.note = Some("no timeout: the call has no deadline".into());
            }
        }
        let whole = &self.sequence.script.model;
        if !whole.is_empty() {
            locked(&self.whole_script)
                .get_or_insert_with(|| Player::new(whole.clone(), workspace.into()));
        }
        Ok(Turn::new(step, player, history(request)))
    }

    /// The model's answer to a request, which may be a subagent's or a side request, and may belong to no turn.
    pub fn answer(&self, mut turn: Option<&mut Turn>, request: &Value) -> Result<Played> {
        let is_main = Player::is_main(request);
        let mut whole_script = locked(&self.whole_script);
        let own_player = turn.as_mut().and_then(|turn| turn.player.as_mut());
        let mut played = match own_player.or(whole_script.as_mut()) {
            Some(player) => player.respond(request),
            None if is_main => (self.usual_model)(request).into(),
            None => Player::new(Vec::new(), PathBuf::new()).respond(request),
        };
        if let Some(turn) = turn.filter(|_| is_main) {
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

    /// Ends the journal's line. A call that died by a signal has no exit code.
    pub fn finish(&self, ending: &Result<Ending>) {
        let mut journal = self.journal();
        match ending {
            Ok(Ending::Exit(code)) => journal.finish(*code),
            Ok(_) => {}
            Err(refusal) => {
                journal.call.outcome = CallOutcome::NotEmulated;
                journal.call.note = Some(format!("{refusal:#}"));
                journal.finish(NOT_EMULATED.into());
            }
        }
    }
}

/// How many prompts a request holds, and the last of them.
pub fn history(request: &Value) -> (usize, String) {
    let latest = script::prompts(request).next_back().unwrap_or_default();
    (script::prompts(request).count(), latest.into())
}

/// Whether a request's `latest` prompt is the one that the caller has `given`, and not one of agy's own.
pub fn is_given_prompt(latest: &str, given: &str) -> bool {
    latest.contains(given[..given.floor_char_boundary(PROMPT_START)].trim())
}

pub fn conversation_id(request: &Value) -> Option<String> {
    let parts = request["systemInstruction"]["parts"].as_array()?;
    let texts = parts.iter().filter_map(|part| part["text"].as_str());
    let mut lines = texts.flat_map(str::lines);
    lines.find_map(|line| Some(line.split_once("Conversation ID:")?.1.trim().to_owned()))
}
