//! What Ctrl+C, TERM and HUP do to a command: they wait for work that must be whole, clean up, and exit 130.
//!
//! Wrap such work, like writing a record, in [`uninterrupted`].

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};

use super::{janitor, system};

const EXIT_CODE: i32 = 130;

/// Read by each piece of uninterrupted work. Held for writing, and for good, from the signal on.
static GATE: RwLock<()> = RwLock::new(());
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HOLDS_GATE: Cell<bool> = const { Cell::new(false) };
}

/// From now on a signal cleans up and exits. Later calls do nothing.
pub(super) fn exit_on_signal() -> io::Result<()> {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if IS_WATCHING.swap(true, Ordering::SeqCst) {
        Ok(())
    } else {
        system::on_interrupt(stop)
    }
}

fn stop() {
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
    let _closed = GATE.write();
    let terminal = console::Term::stderr();
    if terminal.is_term() {
        let _ = terminal.clear_line();
    }
    janitor::clean_up_and_exit(EXIT_CODE);
}

/// Whether a signal is waiting for some [`uninterrupted`] work to end.
pub(super) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}

/// Does `work` whole before a signal takes effect, or never if that came first.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    // A second read of the gate would wait behind the signal, which waits for the first.
    if HOLDS_GATE.get() {
        return work();
    }
    let _open = GATE.read().unwrap_or_else(PoisonError::into_inner);
    HOLDS_GATE.set(true);
    let result = work();
    HOLDS_GATE.set(false);
    result
}
