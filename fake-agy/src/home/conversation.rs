//! A conversation on disk: our own history file, agy's transcript, and `last_conversations.json`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Home, append_to};
use crate::event::Usage;
use crate::{files, go, stamp};

/// What accumulates over a conversation, across processes.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Totals {
    pub steps: usize,
    pub turns: usize,
    pub usage: Usage,
    /// When the first prompt came, in seconds since 1970.
    pub started: f64,
    /// From then to the latest step that took time, in seconds.
    pub duration: f64,
    /// The latest model failure.
    pub last_error: String,
}

/// One line of the history file. Lines are only ever added, so parallel runs cannot damage it.
#[derive(Serialize, Deserialize)]
struct Entry<Contents> {
    contents: Contents,
    totals: Totals,
}

#[derive(Debug)]
pub struct Conversation {
    pub id: String,
    pub totals: Totals,
    /// Where this conversation's logs and tasks go.
    pub folder: PathBuf,
    history: File,
    transcript: File,
    /// How many contents the history file holds.
    saved: usize,
}

type Latest = BTreeMap<String, String>;

impl Conversation {
    pub fn exists(home: &Home, id: &str) -> bool {
        uuid::Uuid::try_parse(id).is_ok() && history_path(home, id).is_file()
    }

    /// Opens a conversation that [exists](Self::exists), or else a new one, with its Gemini contents.
    pub fn open(home: &Home, id: Option<String>) -> io::Result<(Self, Vec<Value>)> {
        let id = id.unwrap_or_else(stamp::uuid);
        let history = append_to(&history_path(home, &id))?;
        let (mut contents, mut totals) = (Vec::new(), Totals::default());
        for line in io::read_to_string(&history)?.lines() {
            // Another process may be half-way through the last line.
            let Ok(entry) = serde_json::from_str::<Entry<Vec<Value>>>(line) else { continue };
            contents.extend(entry.contents);
            totals = entry.totals;
        }
        let folder = home.app_data.join("brain").join(&id).join(".system_generated");
        let transcript = append_to(&folder.join("logs").join("transcript.jsonl"))?;
        Ok((Self { id, totals, folder, history, transcript, saved: contents.len() }, contents))
    }

    /// Stores the totals, and the contents that are new.
    pub fn save(&mut self, contents: &[Value]) -> io::Result<()> {
        let entry = Entry { contents: &contents[self.saved..], totals: self.totals.clone() };
        self.saved = contents.len();
        self.history.write_all((serde_json::to_string(&entry)? + "\n").as_bytes())
    }

    pub fn transcribe(&mut self, line: &Value) -> io::Result<()> {
        self.transcript.write_all(format!("{line}\n").as_bytes())
    }

    /// Makes this the conversation that `--continue` finds from `cwd`.
    pub fn mark_latest(&self, home: &Home, cwd: &Path) -> io::Result<()> {
        let lock = append_to(&latest_path(home).with_extension("lock"))?;
        lock.lock()?;
        let mut latest = read_latest(home);
        let is_known = latest.insert(cwd.to_string_lossy().into(), self.id.clone()).is_some();
        let text = go::json::line(&latest);
        let path = latest_path(home);
        if is_known && path.metadata()?.len() == text.len() as u64 {
            // Only one id changes, in one write. Replacing the file would make ext4 flush it, which takes as long
            // as all the rest of a turn.
            File::options().write(true).open(path)?.write_all(text.as_bytes())
        } else {
            files::write_atomically(&path, text.as_bytes())
        }
    }

    /// The latest conversation of `cwd`, or else, if `relatives` count, of a folder above or below it.
    pub fn latest(home: &Home, cwd: &Path, relatives: bool) -> Option<String> {
        let related = |folder: &Path| relatives && (folder.starts_with(cwd) || cwd.starts_with(folder));
        let rank = |folder: &str, id: &str| {
            (Path::new(folder) == cwd, history_path(home, id).metadata().and_then(|file| file.modified()).ok())
        };
        read_latest(home)
            .into_iter()
            .filter(|(folder, id)| (Path::new(folder) == cwd || related(folder.as_ref())) && Self::exists(home, id))
            .max_by_key(|(folder, id)| rank(folder, id))
            .map(|(_, id)| id)
    }
}

fn history_path(home: &Home, id: &str) -> PathBuf {
    home.app_data.join("conversations").join(format!("{id}.jsonl"))
}

fn latest_path(home: &Home) -> PathBuf {
    home.app_data.join("cache").join("last_conversations.json")
}

fn read_latest(home: &Home) -> Latest {
    std::fs::read(latest_path(home)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}
