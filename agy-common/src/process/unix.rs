//! Process groups.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

/// The errors for a full table of open files, which have no `io::ErrorKind`.
pub const TOO_MANY_FILES: [i32; 2] = [Errno::EMFILE as i32, Errno::ENFILE as i32];

/// Prepares `command` so that its child can be given to [`ProcessTree::of`].
pub fn as_leader(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Starts a child that holds our standard output open for as long as it lives.
pub fn spawn_holding_output(command: &mut Command) -> io::Result<Child> {
    let _inherited = nix::unistd::dup(io::stdout());
    command.spawn()
}

/// Its processes live on unless it is killed.
pub struct ProcessTree {
    leader: u32,
}

impl ProcessTree {
    pub fn of(child: &Child) -> io::Result<Self> {
        Ok(Self { leader: child.id() })
    }

    /// A tree that another process has started.
    pub fn led_by(leader: u32) -> Self {
        Self { leader }
    }

    pub fn kill(self) {
        // The group may have ended by itself.
        let _ = killpg(Pid::from_raw(self.leader.cast_signed()), Signal::SIGKILL);
    }
}
