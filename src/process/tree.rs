//! A child and its descendants, which end together.

use std::fs::File;
use std::io;
use std::process::{Child, Command};
use std::time::Duration;

use super::janitor::{self, Duty};
use super::{Signal, system};

/// Kills the whole tree on drop.
pub struct Tree {
    leader: u32,
    _group: system::Group,
    _duty: janitor::Entrusted,
}

impl Tree {
    pub fn spawn(mut command: Command) -> io::Result<(Self, Child)> {
        system::detach(&mut command);
        Self::adopt(command)
    }

    /// Spawns with all three streams on a new terminal, and returns our end of it too.
    pub fn spawn_on_terminal(mut command: Command) -> io::Result<(Self, Child, File)> {
        let terminal = system::attach_terminal(&mut command)?;
        Self::adopt(command).map(|(tree, child)| (tree, child, terminal))
    }

    fn adopt(mut command: Command) -> io::Result<(Self, Child)> {
        janitor::uninterrupted(|| {
            let mut child = spawn_when_closed(&mut command)?;
            let group = system::Group::of(&child).inspect_err(|_| drop(child.kill()))?;
            Ok((Self { leader: child.id(), _group: group, _duty: janitor::entrust(Duty::Group(child.id())) }, child))
        })
    }

    /// Signals the child alone, as `kill` would.
    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        system::send(self.leader, signal)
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
