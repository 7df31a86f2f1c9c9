//! What the fake is asked to be: its release, its script and its journal.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{files, go};

pub const VERSION_VARIABLE: &str = "FAKE_AGY_VERSION";
pub const SITUATION_VARIABLE: &str = "FAKE_AGY_SITUATION";
pub const SCRIPT_VARIABLE: &str = "FAKE_AGY_SCRIPT";
pub const JOURNAL_VARIABLE: &str = "FAKE_AGY_JOURNAL";
pub const WAIT_UP_TO_VARIABLE: &str = "FAKE_AGY_WAIT_UP_TO";
/// Set to `1`, it makes agy's own long waits take their real time.
pub const REAL_TIME_VARIABLE: &str = "FAKE_AGY_REAL_TIME";
/// Names one more home whose `.gemini` is left alone, besides the account's own.
pub const PROTECTED_HOME_VARIABLE: &str = "FAKE_AGY_PROTECTED_HOME";

/// The file beside the executable that holds a [`Launch`]. The environment wins over it.
pub const FILE_NAME: &str = "fake-agy.json";

/// The exit code for a mistake in the fake's own set-up, or a feature that it does not emulate.
/// No release of agy uses it.
pub const NOT_EMULATED: u8 = 70;

/// How soon a fake notices that its shim is gone.
const SHIM_POLL: Duration = Duration::from_millis(200);

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub situation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal: Option<PathBuf>,
    /// A Go duration. A timeout situation waits out a deadline up to this long, and expires a longer one at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_up_to: Option<String>,
}

impl Launch {
    /// The environment, over the file in `folder`. Paths in the file start at that folder.
    pub(crate) fn discover(folder: &Path) -> Result<Self, String> {
        let path = folder.join(FILE_NAME);
        let file: Self = match files::read_text(&path, 1 << 20) {
            Ok(text) => serde_json::from_str(&text).map_err(|error| format!("{}: {error}", path.display()))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            Err(error) => return Err(error.to_string()),
        };
        let set = |name| env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| set(name).map(|value| value.to_string_lossy().into_owned());
        // A situation and a script fill the same place, so either variable replaces both fields.
        let (situation, script) = match (text(SITUATION_VARIABLE), set(SCRIPT_VARIABLE)) {
            (None, None) => (file.situation, file.script.map(|script| folder.join(script))),
            (situation, script) => (situation, script.map(PathBuf::from)),
        };
        Ok(Self {
            version: text(VERSION_VARIABLE).or(file.version),
            situation,
            script,
            journal: set(JOURNAL_VARIABLE).map(PathBuf::from).or(file.journal.map(|journal| folder.join(journal))),
            wait_up_to: text(WAIT_UP_TO_VARIABLE).or(file.wait_up_to),
        })
    }

    /// The longest deadline that a timeout situation waits out.
    pub(crate) fn patience(&self) -> Result<Duration, String> {
        go::duration::parse(self.wait_up_to.as_deref().unwrap_or("0"))
            .map_err(|error| format!("{WAIT_UP_TO_VARIABLE}: {error}"))
    }
}

/// The folder of this executable, where a shim keeps its [`FILE_NAME`], and the executable's file stem.
pub(crate) fn place() -> std::io::Result<(PathBuf, String)> {
    // macOS reports the path that was called, links and all.
    let executable = dunce::canonicalize(env::current_exe()?)?;
    Ok((executable.with_file_name(""), executable.file_stem().unwrap_or_default().to_string_lossy().into()))
}

/// Ends this process when the shim in `folder` is removed. Nothing else reaches a hung fake that its
/// caller has put in a session of its own.
pub(crate) fn end_with_shim(folder: &Path) {
    let file = folder.join(FILE_NAME);
    if file.exists() {
        std::thread::spawn(move || {
            while file.exists() {
                std::thread::sleep(SHIM_POLL);
            }
            std::process::exit(NOT_EMULATED.into())
        });
    }
}
