//! Signals and the account's home on Linux and macOS.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, raise};
use nix::unistd::{Uid, User};
use signal_hook::consts::{SIGINT, SIGTERM};

pub const HOME_VARIABLE: &str = "HOME";

pub const NO_TERMINAL: &str = if cfg!(target_os = "macos") {
    "open /dev/tty: device not configured"
} else {
    "open /dev/tty: no such device or address"
};

/// The account's home, whatever the environment says.
pub fn true_home() -> Option<PathBuf> {
    Some(User::from_uid(Uid::current()).ok()??.dir)
}

/// Sets `flag` at each SIGINT or SIGTERM.
pub fn set_on_interrupt(flag: Arc<AtomicBool>) -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(())
}

/// Whether standard input is a terminal or the null device, which Go cannot tell apart.
pub fn stdin_is_device() -> bool {
    let metadata = io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .and_then(|stdin| std::fs::File::from(stdin).metadata());
    metadata.is_ok_and(|metadata| metadata.file_type().is_char_device())
}

/// Whether a read of standard input would return at once.
pub fn stdin_is_ready() -> bool {
    let stdin = io::stdin();
    let mut watched = [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)];
    poll(&mut watched, PollTimeout::ZERO).is_ok()
        && watched[0]
            .revents()
            .is_some_and(|events| events.contains(PollFlags::POLLIN))
}

/// Ends this process by a signal, without a word. Returns if that signal does not end a process.
pub fn die(signal: i32) {
    if signal_hook::low_level::emulate_default_handler(signal).is_err() {
        let _ = raise(Signal::SIGKILL);
    }
}

/// Lets this process open as many files as the system allows it.
pub fn raise_file_limit() {
    if let Ok((_, most)) = getrlimit(Resource::RLIMIT_NOFILE) {
        // macOS refuses "unlimited", and the usual limit then stays.
        let _ = setrlimit(Resource::RLIMIT_NOFILE, most, most);
    }
}

pub fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

/// Keeps a file from other users.
pub fn make_private(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
}
