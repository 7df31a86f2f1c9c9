//! The folder that holds all of one command's throw-away files.
//!
//! Making a [`Scratch`] also starts the janitor and takes over Ctrl+C, so nothing of it outlives the command.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{cleanup, interrupt, janitor, system};

/// Removed on drop, on Ctrl+C and after a kill, together with every process that bears its mark.
pub struct Scratch {
    path: PathBuf,
    /// `None` if the folder is to be kept.
    watched: Option<janitor::Watched>,
    claim: Option<File>,
}

impl Scratch {
    /// `own_exe` is the `agy-conform` binary, which under `cargo test` is not the current one.
    pub fn create(own_exe: &Path, keep: bool) -> Result<Self> {
        let parent = Self::usual_parent()?;
        watch_for_interrupt()?;
        Self::create_in(&parent, own_exe, keep)
    }

    /// For a command that passes signals and its limits on to another program. Only the janitor cleans up after a signal.
    pub fn leaving_signals_alone(own_exe: &Path) -> Result<Self> {
        Self::create_in(&Self::usual_parent()?, own_exe, false)
    }

    fn usual_parent() -> Result<PathBuf> {
        let parent = crate::support::folders::cache()?.join("sandboxes");
        fs_err::create_dir_all(&parent)?;
        Ok(parent)
    }

    /// For the fake alone, whose files are tiny and cost more to make on a disk than it takes to run.
    pub fn in_memory_if_possible(own_exe: &Path) -> Result<Self> {
        let memory = system::memory_folder()
            .filter(|_| std::env::var_os(crate::support::folders::CACHE_VARIABLE).is_none());
        memory.map_or_else(
            || Self::create(own_exe, false),
            |parent| watch_for_interrupt().and_then(|()| Self::create_in(parent, own_exe, false)),
        )
    }

    fn create_in(parent: &Path, own_exe: &Path, keep: bool) -> Result<Self> {
        janitor::start(own_exe)?;
        cleanup::clear_abandoned(parent);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        interrupt::uninterrupted(|| {
            let path = builder.prefix("agy-").tempdir_in(parent)?.keep();
            if keep {
                return Ok(Self {
                    path,
                    watched: None,
                    claim: None,
                });
            }
            let watched = Some(janitor::watch_folder(&path));
            // Where files cannot be locked, only the janitor is left to clean up.
            let claim = cleanup::claim(&path).ok();
            Ok(Self {
                path,
                watched,
                claim,
            })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_kept(&self) -> bool {
        self.watched.is_none()
    }

    /// The variable to give every child, by which one that leaves its process group is found.
    pub fn mark(&self) -> (&'static str, &Path) {
        (cleanup::MARK, &self.path)
    }
}

/// Also makes room for the many files of runs side by side.
fn watch_for_interrupt() -> Result<()> {
    system::allow_many_files();
    interrupt::exit_on_signal().context("cannot watch for Ctrl+C")
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.is_kept() {
            return cleanup::kill_marked(&self.path);
        }
        // Windows removes no folder with an open file in it.
        self.claim = None;
        cleanup::clear(&self.path);
    }
}
