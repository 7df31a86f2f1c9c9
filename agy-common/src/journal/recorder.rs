//! Keeps this call's line of the journal up to date.
//!
//! A shim tells a [`Recorder`] of each prompt and outcome as it comes, and reads standard input through it. The
//! default recorder has no journal, and writes nothing.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::line::Line;
use super::{Call, CallOutcome};

const STDIN_LIMIT: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Recorder {
    /// Without `stdin`, `prompts` and `earlier_outcomes`, which go straight to the line.
    pub call: Call,
    journal: Option<Journal>,
    /// The outcome by which the situation is known to have happened.
    expected: Option<CallOutcome>,
    turn_count: usize,
    stdin: Arc<Mutex<StdinCopy>>,
}

#[derive(Debug)]
struct Journal {
    file: File,
    line: Line,
}

#[derive(Debug, Default)]
struct StdinCopy {
    /// What the line does not hold yet. `None` until the first read.
    unsaved: Option<Vec<u8>>,
    total: usize,
}

impl StdinCopy {
    /// The text that is new. Until `is_final`, a character that a read has cut in two waits for its other half.
    fn take(&mut self, is_final: bool) -> Option<String> {
        let unsaved = self.unsaved.as_mut()?;
        let cut_character = unsaved
            .utf8_chunks()
            .last()
            .map_or(0, |chunk| chunk.invalid().len());
        let end = if is_final {
            unsaved.len()
        } else {
            unsaved.len() - cut_character
        };
        Some(String::from_utf8_lossy(unsaved.drain(..end).as_slice()).into_owned())
    }
}

/// Standard input, copied to the journal as it is read.
pub struct Stdin(Arc<Mutex<StdinCopy>>);

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = io::stdin().read(buffer)?;
        let mut copy = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = count.min(STDIN_LIMIT - copy.total);
        copy.total += kept;
        copy.unsaved.get_or_insert_default().extend(&buffer[..kept]);
        Ok(count)
    }
}

impl Recorder {
    pub fn start(path: &Path, args: &[String]) -> io::Result<Self> {
        fs_err::create_dir_all(path.with_file_name(""))?;
        let file = fs_err::OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        let call = Call {
            id: crate::id::uuid(),
            pid: std::process::id(),
            args: args.to_vec(),
            cwd: std::env::current_dir()
                .unwrap_or_default()
                .to_string_lossy()
                .as_ref()
                .into(),
            terminal: io::stdin().is_terminal(),
            ..Call::default()
        };
        let file = File::from(file);
        file.lock()?;
        if file.metadata()?.len() == 0 {
            // A new journal starts every sequence again.
            let _ = std::fs::remove_file(super::tally_path(path));
        }
        let line = Line::append(&file, &call)?;
        crate::files::unlock(&file);
        Ok(Self {
            call,
            journal: Some(Journal { file, line }),
            ..Self::default()
        })
    }

    /// Notes the situation that is played, and the outcome by which it is known to have happened.
    pub fn expect(&mut self, situation: &str, outcome: CallOutcome) {
        self.call.situation = Some(situation.into());
        self.expected = Some(outcome);
    }

    pub fn stdin(&self) -> Stdin {
        Stdin(Arc::clone(&self.stdin))
    }

    /// Sets the outcome. Call it before the caller can see that outcome, or before a wait that it may not survive.
    pub fn reach(&mut self, outcome: CallOutcome) {
        self.call.outcome = outcome;
        self.call.happened |= self.expected == Some(outcome);
        self.save();
    }

    /// Notes a turn's prompt, which leaves the outcome of an earlier turn standing.
    pub fn hear(&mut self, prompt: &str) {
        let Some(journal) = &mut self.journal else {
            return;
        };
        if self.turn_count > 0 {
            journal.line.push_earlier_outcome(self.call.outcome);
        }
        self.turn_count += 1;
        journal.line.push_prompt(prompt);
        self.save();
    }

    /// Notes a turn that may run beside others, and returns its position for [`reach_in`](Self::reach_in).
    pub fn begin_turn(&mut self, prompt: &str) -> usize {
        let position = self.turn_count;
        self.hear(prompt);
        self.reach(CallOutcome::Unfinished);
        position
    }

    /// Sets the outcome of a turn that need not be the latest.
    pub fn reach_in(&mut self, turn: usize, outcome: CallOutcome) {
        match &mut self.journal {
            Some(journal) if turn + 1 < self.turn_count => {
                journal.line.set_earlier_outcome(turn, outcome);
                self.call.happened |= self.expected == Some(outcome);
                self.save();
            }
            _ => self.reach(outcome),
        }
    }

    pub fn finish(&mut self, exit: i32) {
        self.call.exit = Some(exit);
        if self.call.outcome == CallOutcome::Unfinished {
            self.call.outcome = CallOutcome::Probe;
        }
        self.save();
    }

    fn save(&mut self) {
        let Some(Journal { file, line }) = &mut self.journal else {
            return;
        };
        let has_exited = self.call.exit.is_some();
        if let Some(text) = self
            .stdin
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take(has_exited)
        {
            line.push_stdin(&text);
        }
        let saved = file.lock().and_then(|()| line.save(file, &self.call));
        crate::files::unlock(file);
        if let Err(error) = saved {
            let _ = writeln!(io::stderr(), "fake-agy: cannot update the journal: {error}");
        }
    }
}
