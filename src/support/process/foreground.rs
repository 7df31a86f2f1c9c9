//! Runs a program as if the user had typed it.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use agy_common::process::Ending;

use super::{ChildTree, Signal, interrupt, system};

/// How long it may take to print a summary after Ctrl+C.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(5);

/// Waits for `command`, which shares our terminal if we have one. After Ctrl+C this never returns.
pub fn run_in_foreground(command: Command) -> io::Result<Ending> {
    let shares_terminal = system::has_terminal();
    // One piece of work from the start on: a signal just after the spawn must still be passed to the child.
    let ended = interrupt::uninterrupted(|| {
        let (tree, child) = if shares_terminal {
            ChildTree::spawn_beside_us(command)
        } else {
            ChildTree::spawn(command)
        }?;
        io::Result::Ok((wait(&tree, child, shares_terminal)?, tree))
    });
    // The terminal tells both of us at once, and the child may be the quicker.
    if shares_terminal {
        std::thread::sleep(POLL * 4);
    }
    while interrupt::is_interrupted() {
        std::thread::park();
    }
    ended.map(|(status, _tree)| system::ending_of(status))
}

fn wait(tree: &ChildTree, mut child: Child, shares_terminal: bool) -> io::Result<ExitStatus> {
    let mut interrupted_at = None::<Instant>;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if interrupted_at.is_none() && interrupt::is_interrupted() {
            interrupted_at = Some(Instant::now());
            // A terminal has told it already, and a second Ctrl+C would cut its summary short.
            if !shares_terminal {
                let _ = tree.signal(Signal::Int);
            }
        }
        if interrupted_at.is_some_and(|since| since.elapsed() > GRACE) {
            child.kill()?;
            return child.wait();
        }
        std::thread::sleep(POLL);
    }
}
