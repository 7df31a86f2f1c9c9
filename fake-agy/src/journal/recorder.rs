//! Writes this call's line of the journal, and rewrites it as the call goes on.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Call, Outcome};
use crate::script::Situation;
use crate::stamp;

const STDIN_LIMIT: usize = 1 << 20;
/// A longer line is rewritten only when its outcome changes, so that many turns stay linear in time.
const EAGER_LIMIT: usize = 16 << 10;

#[derive(Debug, Default)]
pub(crate) struct Recorder {
    pub call: Call,
    file: Option<File>,
    /// Our line starts here or later: lines grow, and never shrink.
    offset: u64,
    length: usize,
    aim: Option<Outcome>,
    stdin: Arc<Mutex<Option<Vec<u8>>>>,
}

/// Standard input, copied to the journal as it is read.
pub(crate) struct Stdin(Arc<Mutex<Option<Vec<u8>>>>);

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = io::stdin().read(buffer)?;
        let mut copy = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let copy = copy.get_or_insert_default();
        copy.extend(&buffer[..count.min(STDIN_LIMIT - copy.len())]);
        Ok(count)
    }
}

impl Recorder {
    pub fn start(path: &Path, args: &[String]) -> io::Result<Self> {
        fs_err::create_dir_all(path.with_file_name(""))?;
        let file = fs_err::OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
        let call = Call {
            id: stamp::uuid(),
            pid: std::process::id(),
            args: args.to_vec(),
            cwd: std::env::current_dir().unwrap_or_default().to_string_lossy().as_ref().into(),
            terminal: io::stdin().is_terminal(),
            ..Call::default()
        };
        let mut file = File::from(file);
        file.lock()?;
        let offset = file.seek(SeekFrom::End(0))?;
        if offset == 0 {
            // A new journal starts every sequence again.
            let _ = std::fs::remove_file(super::tally_path(path));
        }
        let line = serde_json::to_string(&call)?;
        file.write_all(format!("{line}\n").as_bytes())?;
        unlock(&file);
        Ok(Self { call, file: Some(file), offset, length: line.len(), ..Self::default() })
    }

    pub fn expect(&mut self, situation: &Situation) {
        (self.call.situation, self.aim) = (Some(situation.name.into()), Some(situation.outcome));
    }

    pub fn stdin(&self) -> Stdin {
        Stdin(Arc::clone(&self.stdin))
    }

    /// Sets the outcome. Call it before the caller can see that outcome, or before a wait that it may not survive.
    pub fn reach(&mut self, outcome: Outcome) {
        let is_news = outcome != self.call.outcome;
        self.call.outcome = outcome;
        self.call.happened |= self.aim == Some(outcome);
        if is_news || self.length < EAGER_LIMIT {
            self.flush();
        }
    }

    /// Notes a turn's prompt, which leaves the outcome of an earlier turn standing.
    pub fn hear(&mut self, prompt: &str) {
        if self.file.is_some() {
            self.call.prompts.push(prompt.into());
            self.reach(self.call.outcome);
        }
    }

    pub fn finish(&mut self, exit: i32) {
        self.call.exit = Some(exit);
        if self.call.outcome == Outcome::Unfinished {
            self.call.outcome = Outcome::Probe;
        }
        self.flush();
    }

    fn flush(&mut self) {
        if let Some(file) = self.file.take() {
            let rewritten = file.lock().and_then(|()| self.rewrite(&file));
            unlock(&file);
            if let Err(error) = rewritten {
                crate::output::note(&format!("fake-agy: cannot update the journal: {error}"));
            }
            self.file = Some(file);
        }
    }

    /// Replaces our line, and moves the later ones along in the same write.
    fn rewrite(&mut self, mut file: &File) -> io::Result<()> {
        let stdin = self.stdin.lock().unwrap_or_else(PoisonError::into_inner);
        self.call.stdin = stdin.as_deref().map(|bytes| String::from_utf8_lossy(bytes).into());
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_to_end(&mut tail)?;
        let opening = format!("{{\"id\":\"{}\"", self.call.id);
        // The caller may have emptied the journal.
        let Some(start) = tail.windows(opening.len()).position(|bytes| bytes == opening.as_bytes()) else {
            return Ok(());
        };
        let mut line = serde_json::to_vec(&self.call)?;
        let later = if line.len() > self.length { tail.get(start + self.length..).unwrap_or_default() } else { &[] };
        self.length = self.length.max(line.len());
        line.resize(self.length, b' ');
        line.extend(later);
        self.offset += start as u64;
        file.seek(SeekFrom::Start(self.offset))?;
        file.write_all(&line)
    }
}

/// Wine reports a failure although it has unlocked the file. Closing it would in any case.
fn unlock(file: &File) {
    let _ = file.unlock();
}
