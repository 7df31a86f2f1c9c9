//! What differs between operating systems.

#[cfg_attr(unix, path = "hook_shell/unix.rs")]
#[cfg_attr(windows, path = "hook_shell/windows.rs")]
pub mod hook_shell;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
#[cfg_attr(unix, path = "terminal/unix.rs")]
#[cfg_attr(windows, path = "terminal/windows.rs")]
mod terminal;

pub use platform::*;
pub use terminal::{Keyboard, Terminal};
