//! What a shim is asked to be: its release, its script and its journal.
//!
//! A shim keeps these settings in [`FILE_NAME`] beside its executable, so that they hold whatever a wrapper does to
//! the environment. The `FAKE_AGY_*` variables win over that file.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::files;

pub const VERSION_VARIABLE: &str = "FAKE_AGY_VERSION";
pub const SITUATION_VARIABLE: &str = "FAKE_AGY_SITUATION";
pub const SCRIPT_VARIABLE: &str = "FAKE_AGY_SCRIPT";
pub const JOURNAL_VARIABLE: &str = "FAKE_AGY_JOURNAL";
pub const WAIT_UP_TO_VARIABLE: &str = "FAKE_AGY_WAIT_UP_TO";
pub const REALISTIC_VARIABLE: &str = "FAKE_AGY_REALISTIC";
/// Set to `1`, it makes agy's own long waits take their real time.
pub const REAL_TIME_VARIABLE: &str = "FAKE_AGY_REAL_TIME";
/// Names one more home whose `.gemini` is left alone, besides the account's own.
pub const PROTECTED_HOME_VARIABLE: &str = "FAKE_AGY_PROTECTED_HOME";
/// Names a file that grows by one byte at each call, if it exists.
pub const CALL_COUNTER_VARIABLE: &str = "FAKE_AGY_CALL_COUNTER";

/// The file beside the executable that holds a [`Launch`]. The environment wins over it.
pub const FILE_NAME: &str = "fake-agy.json";

/// The exit code for a mistake in the fake's own set-up, or a feature that it does not emulate.
/// No release of agy uses it.
pub const NOT_EMULATED: u8 = 70;

/// The longest that the fake takes to start under [`Launch::realistic`].
pub const LONGEST_START_UP: Duration = Duration::from_secs(1);

const FILE_LIMIT: u64 = 1 << 20;
/// How soon a shim notices that its files are gone.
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
    /// A seed. With one, the fake takes its time as agy does, and varies what agy varies by chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub realistic: Option<u64>,
    /// Homes whose `.gemini` is left alone, besides the account's own. [`PROTECTED_HOME_VARIABLE`] adds to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protected_homes: Vec<PathBuf>,
    /// See [`CALL_COUNTER_VARIABLE`]. Unlike a journal, which a test may empty or move, it sees every call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_counter: Option<PathBuf>,
    /// The shim is not the fake, but stands in front of this agy on the scripted route.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub real: Option<RealAgy>,
    /// The shim is not the fake, but passes each call on to the user's own agy and keeps a copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<Recording>,
}

/// An agy that has been seen to take the scripted route. All paths are absolute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RealAgy {
    pub program: PathBuf,
    /// Its `--print-timeout` when none is given.
    pub default_deadline_seconds: Option<f64>,
    /// A HOME in one of these folders is a test's own, and its settings may be changed.
    pub throw_away_folders: Vec<PathBuf>,
}

/// All paths are absolute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    pub program: PathBuf,
    /// Gets a folder for each call.
    pub folder: PathBuf,
}

impl Launch {
    /// The file in `folder`, if there is one. Its paths start at that folder.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let path = folder.join(FILE_NAME);
        let text = match files::read_text(&path, FILE_LIMIT) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => text?,
        };
        let mut launch: Self = serde_json::from_str(&text)
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
        let single_paths = [
            &mut launch.script,
            &mut launch.journal,
            &mut launch.call_counter,
        ];
        for path in single_paths
            .into_iter()
            .flatten()
            .chain(&mut launch.protected_homes)
        {
            *path = folder.join(&path);
        }
        Ok(launch)
    }

    /// The settings of this call, which is [counted](Self::call_counter): the environment, over these.
    pub fn for_call(&self) -> io::Result<Self> {
        let launch = self.clone().with_environment()?;
        if let Some(counter) = &launch.call_counter {
            // A shim may outlive the command that was counting.
            let _ = File::options()
                .append(true)
                .open(counter)
                .and_then(|mut file| file.write_all(b"."));
        }
        Ok(launch)
    }

    /// Lets the variables win.
    pub fn with_environment(mut self) -> io::Result<Self> {
        let situation = text_variable(SITUATION_VARIABLE);
        let script = path_variable(SCRIPT_VARIABLE);
        // A situation and a script fill the same place, so either variable replaces both fields.
        if situation.is_some() || script.is_some() {
            self.situation = situation;
            self.script = script;
        }
        self.version = text_variable(VERSION_VARIABLE).or(self.version);
        self.journal = path_variable(JOURNAL_VARIABLE).or(self.journal);
        self.wait_up_to = text_variable(WAIT_UP_TO_VARIABLE).or(self.wait_up_to);
        self.call_counter = path_variable(CALL_COUNTER_VARIABLE).or(self.call_counter);
        self.protected_homes
            .extend(path_variable(PROTECTED_HOME_VARIABLE));
        self.realistic = seed_variable()?.or(self.realistic);
        Ok(self)
    }
}

/// This executable as a shim, with its file as it was when the process first asked.
#[derive(Debug)]
pub struct OwnShim {
    /// Where it keeps its [`FILE_NAME`].
    pub folder: PathBuf,
    /// The executable's name, without `.exe`.
    pub stem: String,
    pub in_file: Launch,
}

impl OwnShim {
    pub fn get() -> Result<&'static Self, &'static io::Error> {
        static OWN: LazyLock<io::Result<OwnShim>> = LazyLock::new(OwnShim::find);
        OWN.as_ref()
    }

    fn find() -> io::Result<Self> {
        // macOS reports the path that was called, links and all.
        let executable = dunce::canonicalize(env::current_exe()?)?;
        let folder = executable.with_file_name("");
        let stem = executable.file_stem().unwrap_or_default();
        Ok(Self {
            in_file: Launch::read(&folder)?,
            stem: stem.to_string_lossy().into(),
            folder,
        })
    }
}

/// Ends this process when the shim in `folder` is removed. Nothing else reaches a hung shim that its
/// caller has put in a session of its own.
pub fn end_with_shim(folder: &Path) {
    let file = folder.join(FILE_NAME);
    if !file.exists() {
        return;
    }
    let watcher = std::thread::Builder::new().spawn(move || {
        while file.exists() {
            std::thread::sleep(SHIM_POLL);
        }
        std::process::exit(NOT_EMULATED.into())
    });
    if let Err(error) = watcher {
        let _ = writeln!(io::stderr(), "fake-agy: cannot start a thread: {error}");
        std::process::exit(NOT_EMULATED.into())
    }
}

fn seed_variable() -> io::Result<Option<u64>> {
    let Some(text) = text_variable(REALISTIC_VARIABLE) else {
        return Ok(None);
    };
    match text.trim().parse() {
        Ok(seed) => Ok(Some(seed)),
        Err(_) => Err(io::Error::other(format!(
            "{REALISTIC_VARIABLE} takes a seed, a whole number such as 1, and not {text:?}"
        ))),
    }
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn text_variable(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().into_owned())
}

/// The path in a variable that is set and not empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from)
}
