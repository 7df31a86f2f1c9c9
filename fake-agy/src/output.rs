//! Writes to standard output and standard error. A closed stream is the caller's business.

use std::io::{self, Write};

/// Writes a line to standard error.
pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes to standard output, at once.
pub fn print(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(bytes).and_then(|()| stdout.flush());
}
