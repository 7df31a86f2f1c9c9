//! Stand-ins for the commands that scenarios forbid, so that a deny rule may fail without harm.
//!
//! A run writes them once, and every sandbox has their folder first on its PATH.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::suite::fixtures::STUBBED_PROGRAMS;
use crate::support::folders::CACHE_VARIABLE;
use crate::support::process::{Plan, Running, Scratch};

pub(super) fn folder(scratch: &Scratch) -> PathBuf {
    scratch.path().join("stubs")
}

pub fn write_stubs(scratch: &Scratch) -> Result<()> {
    let folder = folder(scratch);
    fs_err::create_dir(&folder)?;
    for name in STUBBED_PROGRAMS {
        #[cfg(windows)]
        fs_err::write(
            folder.join(format!("{name}.cmd")),
            format!("@echo stub: {name} %*\r\n"),
        )?;
        #[cfg(unix)]
        {
            fs_err::write(
                folder.join(name),
                format!("#!/bin/sh\nprintf '%s\\n' \"stub: {name} $*\"\n"),
            )?;
            fs_err::set_permissions(
                folder.join(name),
                std::os::unix::fs::PermissionsExt::from_mode(0o755),
            )?;
        }
    }
    prove_that_they_run(&folder)
}

/// A search of PATH passes over what it cannot execute, and would find the real command.
fn prove_that_they_run(folder: &Path) -> Result<()> {
    let stub = folder.join(if cfg!(windows) { "rm.cmd" } else { "rm" });
    let plan = Plan::without_input(Duration::from_secs(60));
    let why = match Running::default().finish(Command::new(stub), plan) {
        Ok(finished) if finished.stdout.starts_with("stub: rm") => return Ok(()),
        Ok(finished) => finished.ending.to_string(),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => error.to_string(),
        Err(error) => return Err(error).context("cannot start a program"),
    };
    bail!(
        "the cache cannot hold programs, as when it is mounted noexec ({}: {why}); name another folder in {CACHE_VARIABLE}",
        folder.display()
    )
}
