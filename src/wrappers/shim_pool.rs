//! Throw-away shims, each with a journal and a HOME for one run of a user's command.
//!
//! A command opens one [`ShimPool`], which copies this program once, and takes a [`ShimEnv`] from it for each run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use agy_common::journal::{self, Call};
use agy_common::launch::Launch;
use anyhow::Result;
use tempfile::TempDir;

use super::environment::{self, Environment};
use crate::running::shim::{self, CannotHoldPrograms};
use crate::support::folders::CACHE_VARIABLE;
use crate::support::process::Scratch;

/// Dropping it ends every process that its runs left.
pub struct ShimPool {
    scratch: Scratch,
    original: PathBuf,
}

/// The HOME that a run gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HomeChoice {
    ThrowAway,
    Users,
}

pub struct ShimEnv<'a> {
    pool: &'a ShimPool,
    environment: Environment,
    journal: PathBuf,
    call_counter: PathBuf,
    _folder: TempDir,
}

impl ShimPool {
    pub fn open(own_exe: &Path) -> Result<Self> {
        let scratch = Scratch::create(own_exe, false)?;
        match shim::copy_as_agy(own_exe, scratch.path()) {
            Ok(original) => Ok(Self { scratch, original }),
            Err(error) if error.is::<CannotHoldPrograms>() => Err(error.context(format!(
                "the cache cannot hold programs; name another folder in {CACHE_VARIABLE}"
            ))),
            Err(error) => Err(error),
        }
    }

    /// A place for files that go with the pool.
    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn prepare(&self, mut launch: Launch, home: HomeChoice) -> Result<ShimEnv<'_>> {
        let folder = tempfile::Builder::new()
            .prefix("run-")
            .tempdir_in(self.folder())?;
        let journal = launch
            .journal
            .get_or_insert(folder.path().join("journal.jsonl"))
            .clone();
        let call_counter = folder.path().join("calls");
        fs_err::write(&call_counter, "")?;
        launch.call_counter = Some(call_counter.clone());
        let new_home = folder.path().join("home");
        environment::place(&mut launch, Some(&new_home))?;

        let shim_folder = folder.path().join("bin");
        shim::link(&self.original, &shim_folder, &launch)?;
        let mut environment = Environment::new(&shim_folder, &launch)?;
        match home {
            HomeChoice::ThrowAway => environment.move_home(&new_home)?,
            HomeChoice::Users => environment.keep_home()?,
        }
        Ok(ShimEnv {
            pool: self,
            environment,
            journal,
            call_counter,
            _folder: folder,
        })
    }
}

impl ShimEnv<'_> {
    pub fn command(&self, words: &[OsString]) -> Result<Command> {
        let mut command = self.environment.command(words)?;
        command.envs([self.pool.scratch.mark()]);
        Ok(command)
    }

    /// The journal of this shim.
    pub fn calls(&self) -> Result<Vec<Call>> {
        Ok(journal::read(&self.journal)?)
    }

    /// How often the run called a fake: this shim, or one of its own making.
    pub fn call_count(&self) -> Result<u64> {
        Ok(fs_err::metadata(&self.call_counter)?.len())
    }
}
