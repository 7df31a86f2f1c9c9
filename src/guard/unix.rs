use std::io;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::process::{self, Tree};

/// From then on a signal is meant for us, who may still be waiting for a slow reader.
static AGY_HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// agy and its descendants. They are out of the terminal's reach, so a signal arrives once: through us.
pub struct Family {
    tree: Tree,
}

impl Family {
    pub fn spawn(command: Command) -> io::Result<(Self, Child)> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let (tree, child) = Tree::spawn(command)?;
        let agy = Pid::from_raw(child.id().cast_signed());
        thread::spawn(move || {
            for number in &mut signals {
                if AGY_HAS_ENDED.load(Ordering::Relaxed) {
                    let _ = emulate_default_handler(number);
                }
                let _ = signal::kill(agy, Signal::try_from(number).ok());
            }
        });
        Ok((Self { tree }, child))
    }

    pub fn ask_to_end(&self) {
        let _ = self.tree.signal(process::Signal::Term);
    }

    pub fn kill(self) {
        AGY_HAS_ENDED.store(true, Ordering::Relaxed);
    }

    /// Leaves running whatever agy chose to leave running.
    pub fn release(self) {
        AGY_HAS_ENDED.store(true, Ordering::Relaxed);
        std::mem::forget(self.tree);
    }
}
