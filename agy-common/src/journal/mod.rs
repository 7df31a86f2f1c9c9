//! The journal: one JSON line per call of a shim.
//!
//! A shim keeps its own line up to date through a [`Recorder`], and tests [`read`] all the lines. Both lock the file,
//! so calls may run side by side.

mod line;
mod recorder;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use recorder::{Recorder, Stdin};

/// One call. Its line is written when it starts and kept up to date, so a call that is killed is there too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub pid: u32,
    pub version: String,
    /// Without the program's name.
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// Whether standard input is a terminal.
    pub terminal: bool,
    /// What was read from standard input, up to 1 MiB. `None` if it was not read.
    pub stdin: Option<String>,
    /// The prompt of each turn.
    pub prompts: Vec<String>,
    /// The outcome of each turn but the latest.
    #[serde(default)]
    pub earlier_outcomes: Vec<CallOutcome>,
    /// The `--print-timeout` in force, a release's default included.
    pub deadline_seconds: Option<f64>,
    pub conversation_id: Option<String>,
    pub situation: Option<String>,
    /// Whether the situation came about under the caller's flags.
    pub happened: bool,
    /// Of the latest turn.
    pub outcome: CallOutcome,
    /// Why the call was refused, or why a deadline could not expire.
    pub note: Option<String>,
    /// `None` while it runs, and after it was killed.
    pub exit: Option<i32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CallOutcome {
    /// Still running, or killed before it had an outcome.
    #[default]
    Unfinished,
    /// No turn was asked for: `--version`, a subcommand, a slash command, a session without a prompt.
    Probe,
    /// agy refuses the arguments or the input.
    Refused,
    SignedOut,
    Answered,
    NoStructuredOutput,
    Denied,
    /// A hook blocked the turn's last tool call, and the model answered without it.
    HookBlocked,
    /// A hook ended the turn before the model was done.
    HookEnded,
    /// A tool failed, in a release where that ends the run.
    ToolError,
    TimedOut,
    ModelError,
    Interrupted,
    Hung,
    Crashed,
    /// The script gave raw output, or a replay.
    PlayedBack,
    /// A mistake in the fake's set-up, or a feature that it lacks.
    NotEmulated,
}

/// The calls so far, in the order in which they started. A journal that does not exist has none.
pub fn read(path: &Path) -> io::Result<Vec<Call>> {
    let file = match fs_err::File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        opened => std::fs::File::from(opened?),
    };
    file.lock_shared()?;
    let mut calls = Vec::new();
    for (line, number) in io::read_to_string(&file)?.lines().zip(1..) {
        let call = serde_json::from_str(line)
            .map_err(|error| io::Error::other(format!("{}:{number}: {error}", path.display())))?;
        calls.push(call);
    }
    Ok(calls)
}

/// Where the uses of a script's steps are counted, for calls with this journal.
pub fn tally_path(journal: &Path) -> PathBuf {
    journal.with_added_extension("steps")
}
