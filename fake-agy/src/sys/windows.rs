//! Console events and the account's home on Windows.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub const HOME_VARIABLE: &str = "USERPROFILE";

pub const NO_TERMINAL: &str = "open CONIN$: The handle is invalid.";

/// The account's profile folder, whatever the environment says.
pub fn true_home() -> Option<PathBuf> {
    dirs::home_dir()
}

/// Sets `flag` at each Ctrl+C or Ctrl+Break.
pub fn set_on_interrupt(flag: Arc<AtomicBool>) -> io::Result<()> {
    ctrlc::set_handler(move || flag.store(true, Ordering::SeqCst)).map_err(io::Error::other)
}

pub fn stdin_is_device() -> bool {
    io::stdin().is_terminal()
}

/// Windows has no one way to tell, for a pipe, a file and a console.
pub fn stdin_is_ready() -> bool {
    false
}

/// Ends this process as an access violation does, since there are no signals.
pub fn die(_signal: i32) {
    std::process::exit(0xC000_0005_u32 as i32)
}

/// A hard link, since a symbolic one needs a privilege.
pub fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::fs::hard_link(target, name)
}

/// A user's profile is private already.
pub fn make_private(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Windows has no such limit.
pub fn raise_file_limit() {}
