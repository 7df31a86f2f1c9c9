//! Runs a program as if the user had typed it.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::{Signal, Tree, janitor, system};
use crate::observe::Ending;

/// How long it may take to print a summary after Ctrl+C.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(5);

/// Waits for `command`, which shares our terminal if we have one. After Ctrl+C this never returns.
pub fn run_in_foreground(command: Command) -> io::Result<Ending> {
    let shares_terminal = system::has_terminal();
    let (tree, mut child) = if shares_terminal { Tree::spawn_beside_us(command) } else { Tree::spawn(command) }?;
    let status = janitor::uninterrupted(|| {
        let mut interrupted = None::<Instant>;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if interrupted.is_none() && janitor::is_interrupted() {
                interrupted = Some(Instant::now());
                // A terminal has told it already, and a second Ctrl+C would cut its summary short.
                if !shares_terminal {
                    let _ = tree.signal(Signal::Int);
                }
            }
            if interrupted.is_some_and(|since| since.elapsed() > GRACE) {
                return child.kill().and_then(|()| child.wait());
            }
            std::thread::sleep(POLL);
        }
    });
    // The terminal tells both of us at once, and the child may be the quicker.
    if shares_terminal {
        std::thread::sleep(POLL * 4);
    }
    while janitor::is_interrupted() {
        std::thread::park();
    }
    status.map(system::ending_of)
}
