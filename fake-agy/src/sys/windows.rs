//! Console events and the account's home on Windows.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

pub const HOME_VARIABLE: &str = "USERPROFILE";

pub const NO_TERMINAL: &str = "open CONIN$: The handle is invalid.";

/// The account's profile folder, whatever the environment says.
pub fn true_home() -> Option<PathBuf> {
    dirs::home_dir()
}

/// Calls `notify` on another thread at each Ctrl+C or Ctrl+Break.
pub fn on_interrupt(notify: impl Fn() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(notify).map_err(io::Error::other)
}

pub fn stdin_is_device() -> bool {
    io::stdin().is_terminal()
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
