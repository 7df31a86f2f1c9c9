//! agy under `guard` on Windows: it shares our console, and so gets Ctrl+C by itself.
//!
//! It has no job object, since that would also end agy's updater when we exit.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Child, Command};

use anyhow::Result;

use crate::support::process;

pub struct AgyProcess {
    leader: u32,
}

impl AgyProcess {
    pub fn spawn(_own_exe: &Path, mut command: Command) -> Result<(Self, Child)> {
        // We stay, to pass on how agy ends.
        process::on_interrupt(|| {})?;
        let child = command.spawn()?;
        Ok((Self { leader: child.id() }, child))
    }

    /// Windows has no gentler way to end one process of a console.
    pub fn ask_to_end(&self) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &self.leader.to_string()])
            .output();
    }

    pub fn kill(self) {}

    pub fn release(self) {}
}

pub fn stdin_is_pipe_or_file() -> bool {
    !io::stdin().is_terminal()
}
