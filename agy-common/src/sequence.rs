//! Which step a prompt gets. The uses of steps with `times` are counted in a file, across processes.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::journal;
use crate::launch::{self, Launch};
use crate::script::{
    self, Action, ApiError, Script, ScriptError, ScriptStep, Situation, UnknownName,
};

#[derive(Debug, Default)]
pub struct Sequence {
    pub script: Script,
    /// The ready-made situation that the script is, if it is one.
    pub situation: Option<&'static Situation>,
    /// One line per use: `owner` and the step's index.
    tally: PathBuf,
    /// Tells our lines from those of another script, release or shim.
    owner: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SequenceError {
    #[error("give a situation or a script, not both")]
    SituationAndScript,
    #[error(transparent)]
    Situation(#[from] UnknownName),
    #[error(transparent)]
    Script(#[from] ScriptError),
}

/// A step that is not used up. No other process can take it while this is held.
struct OpenStep<'a> {
    step: &'a ScriptStep,
    /// Its line in the tally.
    line: String,
    /// Locked. `None` for a script that counts nothing.
    tally: Option<File>,
}

impl<'a> OpenStep<'a> {
    fn take(self) -> io::Result<&'a ScriptStep> {
        if let Some(mut tally) = self.tally
            && self.step.times.is_some()
        {
            tally.write_all((self.line + "\n").as_bytes())?;
        }
        Ok(self.step)
    }
}

impl Sequence {
    /// What `launch` has the shim in `folder` play. Each `release` counts the uses of steps by itself.
    pub fn open(launch: &Launch, folder: &Path, release: &str) -> Result<Self, SequenceError> {
        match (&launch.situation, &launch.script) {
            (Some(_), Some(_)) => Err(SequenceError::SituationAndScript),
            (Some(name), None) => {
                let situation = script::situation(name)?;
                Ok(Self {
                    script: situation.script(),
                    situation: Some(situation),
                    ..Self::default()
                })
            }
            (None, Some(path)) => Ok(Self::of_file(path, launch, folder, release)?),
            (None, None) => Ok(Self::default()),
        }
    }

    /// Steps are counted beside the journal, or else in the shim's folder, or else beside the script.
    /// Writing the script or the shim again starts the count again.
    fn of_file(
        path: &Path,
        launch: &Launch,
        folder: &Path,
        release: &str,
    ) -> Result<Self, ScriptError> {
        let script = Script::load(path)?;
        let shim = folder.join(launch::FILE_NAME);
        let written = |file: &Path| {
            let modified = file.metadata().ok()?.modified().ok()?;
            modified.duration_since(UNIX_EPOCH).ok()
        };
        let newest = written(&shim).max(written(path)).unwrap_or_default();
        let neighbour = match &launch.journal {
            Some(journal) => journal,
            None if shim.exists() => &shim,
            None => path,
        };
        Ok(Self {
            owner: format!("{release}-{:x}-{:x}", script.fingerprint, newest.as_nanos()),
            tally: journal::tally_path(neighbour),
            situation: None,
            script,
        })
    }

    /// The first step that is not used up, of those that match the prompt if there is one.
    fn first_open(&self, prompt: Option<&str>) -> io::Result<Option<OpenStep<'_>>> {
        let mut tally = None;
        let mut uses = String::new();
        if self.script.steps.iter().any(|step| step.times.is_some()) {
            let mut options = fs_err::OpenOptions::new();
            options.read(true).append(true).create(true);
            let file = File::from(options.open(&self.tally)?);
            file.lock()?;
            uses = io::read_to_string(&file)?;
            tally = Some(file);
        }
        for (index, step) in self.script.steps.iter().enumerate() {
            if prompt.is_some_and(|prompt| !step.matches(prompt)) {
                continue;
            }
            let line = format!("{} {index}", self.owner);
            let used = uses.lines().filter(|written| *written == line).count();
            if step.times.is_none_or(|times| used < times) {
                return Ok(Some(OpenStep { step, line, tally }));
            }
        }
        Ok(None)
    }

    /// The step for a prompt. `None` if the script has no steps at all.
    pub fn step_for(&self, prompt: &str) -> io::Result<Option<&ScriptStep>> {
        if self.script.steps.is_empty() {
            return Ok(None);
        }
        if let Some(open) = self.first_open(Some(prompt))? {
            return open.take().map(Some);
        }
        let why = if self.script.steps.iter().any(|step| step.matches(prompt)) {
            format!(
                "every step that matches is used up (counted in {})",
                self.tally.display()
            )
        } else {
            "no step of the script matches".into()
        };
        let shown: String = prompt.chars().take(200).collect();
        Err(io::Error::other(format!("{why}; the prompt was {shown:?}")))
    }

    /// The step that a prompt would get. This uses up no step.
    pub fn peek(&self, prompt: &str) -> io::Result<Option<&ScriptStep>> {
        Ok(self.first_open(Some(prompt))?.map(|open| open.step))
    }

    /// Under stream input `init` precedes the prompt, so a step that replaces it must be chosen unseen.
    pub fn step_before_init(&self) -> io::Result<Option<&ScriptStep>> {
        match self.first_open(None)? {
            Some(open) if open.step.takes_any_prompt() && open.step.replaces_process() => {
                open.take().map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The API's error that the next prompt would meet first, whatever it is. This uses up no step.
    pub fn next_error(&self) -> io::Result<Option<&ApiError>> {
        let replies = match self.first_open(None)? {
            Some(open) if open.step.takes_any_prompt() => &open.step.model,
            _ => &self.script.model,
        };
        Ok(match replies.first().map(|reply| reply.action()) {
            Some(Action::Fail(error)) => Some(error),
            _ => None,
        })
    }
}
