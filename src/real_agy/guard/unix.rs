//! agy under `guard` on Unix: each signal does to it what it would have done without us.
//!
//! agy and its descendants get a process group of their own, so a signal reaches them once: through us.
//! We cannot pass on KILL, so the janitor does.

use std::io;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use nix::sys::signal::{self, Signal};
use nix::sys::stat::{SFlag, fstat};
use nix::unistd::Pid;
use signal_hook::low_level::emulate_default_handler;

use crate::support::process::{self, ChildTree, janitor};

const PASSED_ON: [Signal; 8] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
    Signal::SIGTSTP,
    Signal::SIGCONT,
];

/// agy's group while it runs. Afterwards a signal is meant for us, who may still be waiting for a slow reader.
static GROUP: Mutex<Option<Pid>> = Mutex::new(None);

fn group() -> MutexGuard<'static, Option<Pid>> {
    GROUP.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct AgyProcess {
    tree: ChildTree,
}

impl AgyProcess {
    pub fn spawn(own_exe: &Path, command: Command) -> Result<(Self, Child)> {
        janitor::start(own_exe)?;
        // Held meanwhile, so that a signal during the spawn waits until there is someone to pass it to.
        let mut group = group();
        process::on_signals(&PASSED_ON, pass_on)?;
        let (tree, child) = ChildTree::spawn(command)?;
        *group = Some(Pid::from_raw(child.id().cast_signed()));
        Ok((Self { tree }, child))
    }

    pub fn ask_to_end(&self) {
        pass_on(Signal::SIGTERM);
    }

    pub fn kill(self) {
        *group() = None;
    }

    /// Leaves running whatever agy chose to leave running.
    pub fn release(self) {
        *group() = None;
        self.tree.release();
    }
}

fn pass_on(which: Signal) {
    let group = *group();
    if let Some(group) = group {
        // A group that has no terminal does not stop for Ctrl+Z.
        let _ = signal::killpg(
            group,
            if which == Signal::SIGTSTP {
                Signal::SIGSTOP
            } else {
                which
            },
        );
    }
    if group.is_none() || which == Signal::SIGTSTP {
        let _ = emulate_default_handler(which as i32);
    }
}

/// agy treats a terminal and the null device differently from a pipe, so those it must get as they are.
pub fn stdin_is_pipe_or_file() -> bool {
    let kind =
        fstat(io::stdin()).map(|status| SFlag::from_bits_truncate(status.st_mode) & SFlag::S_IFMT);
    kind.is_ok_and(|kind| [SFlag::S_IFIFO, SFlag::S_IFREG, SFlag::S_IFSOCK].contains(&kind))
}
