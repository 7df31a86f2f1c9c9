//! An emulator of Google's Antigravity CLI (`agy`) in headless mode.
//!
//! The library exports its entry point, its releases, the model script and the MCP client. How a
//! release behaves stays private, so that no scenario can take its expectations from here.

mod agent;
mod args;
mod clock;
mod command;
mod discovery;
mod event;
pub mod files;
mod go;
mod home;
pub mod journal;
pub mod launch;
mod machine;
pub mod mcp;
mod model;
mod output;
mod permission;
mod refusal;
mod release;
mod schema;
pub mod script;
mod settings;
mod stamp;
mod sys;
mod tools;

use std::process::ExitCode;

#[cfg(feature = "mutation")]
pub use release::mutation;
pub use release::{UndatedChange, distinct_releases, releases, undated_changes};

/// Acts as `agy` with this process's arguments, environment and standard streams.
pub fn main() -> ExitCode {
    command::run().into()
}

/// Leaves in `home` the log that an earlier signed-in run would have. Some wrappers do not start without it.
pub fn leave_sign_in(home: &std::path::Path) {
    home::Log::open(&home::Home::locate(home.join(".gemini"), ""), "").signed_in();
}
