use std::io;
use std::process::{Child, Command};
use std::thread;

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};

use crate::process::{self, Tree};

/// agy and its descendants. They are out of the terminal's reach, so a signal arrives once: through us.
pub struct Family {
    tree: Tree,
    forwarding: Handle,
}

impl Family {
    pub fn spawn(command: Command) -> io::Result<(Self, Child)> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let (tree, child) = Tree::spawn(command)?;
        let (agy, forwarding) = (Pid::from_raw(child.id().cast_signed()), signals.handle());
        thread::spawn(move || {
            for number in &mut signals {
                let _ = signal::kill(agy, Signal::try_from(number).ok());
            }
        });
        Ok((Self { tree, forwarding }, child))
    }

    pub fn ask_to_end(&self) {
        let _ = self.tree.signal(process::Signal::Term);
    }

    pub fn kill(self) {
        self.forwarding.close();
    }

    /// Leaves running whatever agy chose to leave running.
    pub fn release(self) {
        self.forwarding.close();
        std::mem::forget(self.tree);
    }
}
