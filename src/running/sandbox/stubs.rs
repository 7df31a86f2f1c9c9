//! Stand-ins for the commands that scenarios forbid, so that a deny rule may fail without harm.
//!
//! A run writes them once, and every sandbox has their folder first on its PATH. A scenario may add its own.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Sandbox;
use crate::running::lab::hook::PROGRAM_VARIABLE;
use crate::suite::fixtures::{STUB_PREFIX, STUBBED_PROGRAMS};
use crate::suite::hook_stub;
use crate::support::folders::CACHE_VARIABLE;
use crate::support::process::{Plan, Running, Scratch};

fn folder(scratch: &Scratch) -> PathBuf {
    scratch.path().join("stubs")
}

pub fn write_stubs(scratch: &Scratch) -> Result<()> {
    let folder = folder(scratch);
    fs_err::create_dir(&folder)?;
    for name in STUBBED_PROGRAMS {
        write_stub(&folder.join(file_name(name)))?;
    }
    write_hook_launcher(&folder.join(file_name(hook_stub::COMMAND)))?;
    prove_that_they_run(&folder)
}

/// A stub takes its name from its file's, so that a link to it is another stub.
fn write_stub(path: &Path) -> std::io::Result<()> {
    if cfg!(windows) {
        write_program(path, &format!("@echo {STUB_PREFIX}%~n0 %*"))
    } else {
        write_program(
            path,
            &format!("printf '%s\\n' \"{STUB_PREFIX}${{0##*/}} $*\""),
        )
    }
}

/// Starts the hook stub by a name that needs no quotes, which older releases break on Windows.
fn write_hook_launcher(path: &Path) -> std::io::Result<()> {
    let subcommand = hook_stub::COMMAND;
    if cfg!(windows) {
        write_program(path, &format!("@\"%{PROGRAM_VARIABLE}%\" {subcommand} %*"))
    } else {
        write_program(
            path,
            &format!("exec \"${PROGRAM_VARIABLE}\" {subcommand} \"$@\""),
        )
    }
}

fn write_program(path: &Path, line: &str) -> std::io::Result<()> {
    #[cfg(windows)]
    return fs_err::write(path, format!("{line}\r\n"));
    #[cfg(unix)]
    {
        fs_err::write(path, format!("#!/bin/sh\n{line}\n"))?;
        fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
    }
}

fn file_name(program: &str) -> String {
    let ending = if cfg!(windows) { ".cmd" } else { "" };
    format!("{program}{ending}")
}

impl Sandbox<'_> {
    /// The folders of stubs that come first on this sandbox's PATH.
    pub(super) fn stub_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![folder(self.scratch)];
        folders.extend(Some(self.own_stubs()).filter(|own| own.is_dir()));
        folders
    }

    fn own_stubs(&self) -> PathBuf {
        self.root.join("stubs")
    }

    pub(super) fn add_stub(&self, program: &str) -> std::io::Result<()> {
        if program.starts_with("./") {
            let path = self.workspace.join(file_name(program));
            path.parent().map(fs_err::create_dir_all).transpose()?;
            return write_stub(&path);
        }
        let path = self.own_stubs().join(file_name(program));
        if path.exists() {
            return Ok(());
        }
        fs_err::create_dir_all(self.own_stubs())?;
        fs_err::hard_link(folder(self.scratch).join(file_name("rm")), path)
    }
}

/// A search of PATH passes over what it cannot execute, and would find the real command.
fn prove_that_they_run(folder: &Path) -> Result<()> {
    let stub = folder.join(file_name("rm"));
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
