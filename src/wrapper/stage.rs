//! A throw-away shim, journal and HOME for one run of a wrapper.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use fake_agy::journal::{self, Call};
use fake_agy::launch::Launch;
use tempfile::TempDir;

use super::Environment;
use crate::process::Scratch;
use crate::shim;

/// What the stages of one command share. Dropping it ends every process that they left.
pub struct Theatre {
    scratch: Scratch,
    original: PathBuf,
}

pub struct Stage<'a> {
    theatre: &'a Theatre,
    environment: Environment,
    journal: PathBuf,
    _folder: TempDir,
}

impl Theatre {
    pub fn open(own_exe: &Path) -> Result<Self> {
        let scratch = Scratch::create(own_exe, false)?;
        Ok(Self { original: shim::copy_as_agy(own_exe, scratch.path())?, scratch })
    }

    pub fn stage(&self, mut launch: Launch, keeps_home: bool) -> Result<Stage<'_>> {
        let folder = tempfile::Builder::new().prefix("stage-").tempdir_in(self.scratch.path())?;
        let journal = launch.journal.get_or_insert(folder.path().join("journal.jsonl")).clone();
        let agy = shim::link(&self.original, &folder.path().join("bin"), &launch)?;
        let mut environment = Environment::new(&agy, &launch)?;
        if !keeps_home {
            environment.move_home(&folder.path().join("home"))?;
        }
        Ok(Stage { theatre: self, environment, journal, _folder: folder })
    }
}

impl Stage<'_> {
    pub fn command(&self, words: &[OsString]) -> Result<Command> {
        let mut command = self.environment.command(words)?;
        command.envs([self.theatre.scratch.mark()]);
        Ok(command)
    }

    pub fn calls(&self) -> Result<Vec<Call>> {
        Ok(journal::read(&self.journal)?)
    }
}
