//! A child and its descendants, which end together.
//!
//! A [`ChildTree`] is a [`ProcessTree`] that is killed when dropped, and by the janitor if we die first.

use std::fs::File;
use std::io;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::Duration;

use agy_common::process::ProcessTree;

use super::{Signal, interrupt, janitor, system};

/// Kills the whole tree on drop.
pub struct ChildTree {
    leader: u32,
    /// `None` once it has been released.
    processes: Option<ProcessTree>,
    _watched: janitor::Watched,
}

impl ChildTree {
    pub fn spawn(command: Command) -> io::Result<(Self, Child)> {
        let detach = |command: &mut Command| {
            system::prepare_for_group(command);
            Ok(())
        };
        Self::start(command, detach).map(|(tree, child, ())| (tree, child))
    }

    /// Spawns with all three streams on a new terminal, and returns our end of it too.
    pub fn spawn_on_terminal(command: Command) -> io::Result<(Self, Child, File)> {
        Self::start(command, system::attach_terminal)
    }

    /// Spawns on our own terminal or console. On Unix the tree is then only the child and what bears a scratch mark.
    pub(super) fn spawn_beside_us(command: Command) -> io::Result<(Self, Child)> {
        Self::start(command, |_| Ok(())).map(|(tree, child, ())| (tree, child))
    }

    fn start<T>(
        mut command: Command,
        prepare: impl FnOnce(&mut Command) -> io::Result<T>,
    ) -> io::Result<(Self, Child, T)> {
        // A child that is forked while another's pipes are open here would hold them until it executes.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        interrupt::uninterrupted(|| {
            let _turn = ONE_AT_A_TIME.lock();
            let prepared = prepare(&mut command)?;
            let mut child = spawn_when_closed(&mut command)?;
            drop(command);
            let processes = system::adopt(&child).inspect_err(|_| drop(child.kill()))?;
            let tree = Self {
                leader: child.id(),
                processes: Some(processes),
                _watched: janitor::watch_group(child.id()),
            };
            Ok((tree, child, prepared))
        })
    }

    /// Signals the child alone, as `kill` would.
    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        system::send(self.leader, signal)
    }

    /// Leaves running whatever is still there.
    #[cfg(unix)]
    pub fn release(mut self) {
        self.processes = None;
    }
}

impl Drop for ChildTree {
    fn drop(&mut self) {
        if let Some(processes) = self.processes.take() {
            processes.kill();
        }
    }
}

/// A program that we have just written stays open for a moment in any child forked meanwhile.
fn spawn_when_closed(command: &mut Command) -> io::Result<Child> {
    for _ in 0..100 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(10))
            }
            spawned => return spawned,
        }
    }
    command.spawn()
}
