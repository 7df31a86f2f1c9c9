//! The folder that holds all of one command's throw-away files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::janitor::{self, Duty};
use super::system;

const MARK: &str = "AGY_CONFORM_SCRATCH";

/// Removed on drop, on Ctrl+C and after a kill, together with every process that bears its mark.
pub struct Scratch {
    path: PathBuf,
    /// `None` if the folder is to be kept.
    duty: Option<janitor::Entrusted>,
}

impl Scratch {
    /// `own_exe` is the `agy-conform` binary, which under `cargo test` is not the current one.
    pub fn create(own_exe: &Path, keep: bool) -> Result<Self> {
        let parent = crate::folders::cache()?.join("sandboxes");
        fs_err::create_dir_all(&parent)?;
        Self::create_in(&parent, own_exe, keep)
    }

    /// For the fake alone, whose files are tiny and cost more to make on a disk than it takes to run.
    pub fn in_memory_if_possible(own_exe: &Path) -> Result<Self> {
        let memory = system::memory_folder().filter(|_| std::env::var_os(crate::folders::CACHE_VARIABLE).is_none());
        memory.map_or_else(|| Self::create(own_exe, false), |parent| Self::create_in(parent, own_exe, false))
    }

    fn create_in(parent: &Path, own_exe: &Path, keep: bool) -> Result<Self> {
        janitor::start(own_exe)?;
        system::allow_many_files();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        janitor::uninterrupted(|| {
            let path = builder.prefix("agy-").tempdir_in(parent)?.keep();
            Ok(Self { duty: (!keep).then(|| janitor::entrust(Duty::Scratch(path.clone()))), path })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_kept(&self) -> bool {
        self.duty.is_none()
    }

    /// The variable to give every child, by which one that leaves its process group is found.
    pub fn mark(&self) -> (&'static str, &Path) {
        (MARK, &self.path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.is_kept() { kill_marked(&self.path) } else { clear(&self.path) }
    }
}

fn kill_marked(folder: &Path) {
    system::kill_marked(&[MARK.as_bytes(), b"=", folder.as_os_str().as_encoded_bytes()].concat(), folder);
}

pub(super) fn clear(folder: &Path) {
    // A process that is still dying may add a file or, on Windows, hold one.
    for _ in 0..40 {
        kill_marked(folder);
        if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
