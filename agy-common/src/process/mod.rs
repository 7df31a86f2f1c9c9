//! A child process with its descendants, and the ways in which a process ends.
//!
//! Start a command [`as_leader`], take the [`ProcessTree`] of the child, and kill that to end them all.
//! It is a process group on Unix and a job object on Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use platform::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    /// Killed at the deadline.
    Hung,
    /// Killed for printing more than the limit.
    Flooded,
}

impl Ending {
    pub fn exit_code(self) -> Option<i32> {
        if let Self::Exit(code) = self {
            Some(code)
        } else {
            None
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(formatter, "exit {code}"),
            Self::Signal(number) => write!(formatter, "killed by signal {number}"),
            Self::Hung => write!(formatter, "never exited"),
            Self::Flooded => write!(formatter, "flooded its output"),
        }
    }
}
