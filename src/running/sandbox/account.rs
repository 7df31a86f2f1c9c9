//! Our own `--gemini_dir` for the account route. We never read or copy the sign-in that it may hold.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// Locked while it lives, since every scenario rewrites its settings.
pub struct AccountFolder {
    path: PathBuf,
    _lock: File,
}

impl AccountFolder {
    pub fn open() -> Result<Self> {
        let path = crate::support::folders::cache()?.join("account");
        fs_err::create_dir_all(&path)?;
        #[cfg(unix)]
        fs_err::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        let lock = fs_err::File::create(path.with_extension("lock"))?.into_file();
        lock.try_lock()
            .context("another agy-conform is using the account route; wait for it to end")?;
        Ok(Self { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The argument that makes agy use this folder in place of `~/.gemini`.
    pub fn flag(&self) -> OsString {
        OsString::from_iter(["--gemini_dir=".as_ref(), self.path.as_os_str()])
    }

    /// Removes what an earlier scenario may have left, and nothing of the sign-in.
    pub fn reset(&self) -> Result<()> {
        for name in ["config", "antigravity-cli/mcp", "antigravity-cli/cache"]
            .map(|name| self.path.join(name))
        {
            if name.exists() {
                fs_err::remove_dir_all(name)?;
            }
        }
        Ok(())
    }

    /// Starts agy's own sign-in, storing it where a run will look.
    pub fn sign_in(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .arg(self.flag())
            .current_dir(&self.path)
            .env("AGY_CLI_DISABLE_AUTO_UPDATE", "true");
        if cfg!(target_os = "linux") {
            command.envs(super::hidden_keyring(&self.path));
        }
        command
    }
}
