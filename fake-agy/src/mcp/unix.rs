//! A server and all that it starts, as a process group.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, dup};

/// Kills the group when dropped.
pub struct Tree(Pid);

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let group = Self(Pid::from_raw(child.id().cast_signed()));
        Ok((child, group))
    }

    /// Starts a child that holds our standard output open for as long as it lives.
    pub fn spawn_loose(command: &mut Command) -> io::Result<Child> {
        let _inherited = dup(io::stdout());
        command.spawn()
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = killpg(self.0, Signal::SIGKILL);
    }
}
