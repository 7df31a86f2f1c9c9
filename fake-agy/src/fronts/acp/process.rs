//! What all the threads of one `agy acp` share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::Thread;

use agy_common::script::ScriptStep;
use agy_common::sequence::Sequence;

use super::flags::Flags;
use super::wire::Wire;
use crate::clock::Clock;
use crate::home::Log;
use crate::journal::Recorder;
use crate::model::ScriptedModel;
use crate::refusal::Refusal;
use crate::setup::Setup;

pub struct Process<'a> {
    pub flags: &'a Flags,
    pub sequence: &'a Sequence,
    pub wire: Wire,
    pub clock: Clock,
    pub log: Log,
    pub main_thread: Thread,
    pub journal: Mutex<&'a mut Recorder>,
    pub script: Mutex<ScriptProgress<'a>>,
}

/// How far the sessions have come with the script.
#[derive(Default)]
pub struct ScriptProgress<'a> {
    /// It says what happens at the exit.
    pub latest_step: Option<&'a ScriptStep>,
    ending: Option<Ending<'a>>,
    /// By session, so that one which is opened again goes on with its next reply.
    models: HashMap<String, Arc<ScriptedModel>>,
}

/// Why the main thread stops serving the client.
pub enum Ending<'a> {
    /// The input has ended, a signal has come, or a step asks for this exit code.
    Exit(u8),
    Refused(Refusal),
    /// The step hangs, or plays raw output, in place of the whole process.
    Replaced(&'a ScriptStep),
    IgnoresSignals,
    Crash,
}

impl<T: Into<Refusal>> From<T> for Ending<'_> {
    fn from(refusal: T) -> Self {
        Self::Refused(refusal.into())
    }
}

impl<'a> Process<'a> {
    pub fn journal(&self) -> MutexGuard<'_, &'a mut Recorder> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn script(&self) -> MutexGuard<'_, ScriptProgress<'a>> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first ending counts.
    pub fn end(&self, ending: Ending<'a>) {
        self.script().ending.get_or_insert(ending);
        self.main_thread.unpark();
    }

    pub fn take_ending(&self) -> Option<Ending<'a>> {
        self.script().ending.take()
    }

    /// The script's one list of replies, if it has that in place of steps.
    pub fn scripted_model(&self, session_id: &str, setup: &Setup) -> Option<Arc<ScriptedModel>> {
        let fresh = Arc::new(setup.scripted_model()?);
        let mut script = self.script();
        Some(
            script
                .models
                .entry(session_id.into())
                .or_insert(fresh)
                .clone(),
        )
    }
}
