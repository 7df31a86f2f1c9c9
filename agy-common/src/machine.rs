//! Tells a fault of the machine from a failure that agy would report.
//!
//! A machine that is out of threads, processes, memory, files or disk says nothing about agy. The
//! caller passes such an error up, and the fake ends with exit code 70 and the system's own words.

use std::io::{self, ErrorKind};
use std::thread;

use crate::process;

/// Starts a thread that nobody joins.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    match thread::Builder::new().spawn(work) {
        Ok(_) => Ok(()),
        Err(error) => Err(io::Error::new(
            error.kind(),
            format!("cannot start a thread: {error}"),
        )),
    }
}

/// Whether the machine lacked a resource.
pub fn is_refusal(error: &io::Error) -> bool {
    let is_exhausted = matches!(
        error.kind(),
        ErrorKind::WouldBlock
            | ErrorKind::OutOfMemory
            | ErrorKind::StorageFull
            | ErrorKind::QuotaExceeded
    );
    is_exhausted
        || error
            .raw_os_error()
            .is_some_and(|code| process::TOO_MANY_FILES.contains(&code))
}
