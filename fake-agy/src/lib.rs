//! An emulator of Google's Antigravity CLI (`agy`) in headless mode.
//!
//! The library exports its entry point, its releases, the model script and the MCP client. How a
//! release behaves stays private, so that no scenario can take its expectations from here.

pub mod files;
pub mod launch;
pub mod mcp;
pub mod permission;
mod release;
pub mod script;
pub mod settings;

use std::process::ExitCode;

pub use release::{distinct_releases, releases};

/// Acts as `agy` with this process's arguments, environment and standard streams.
pub fn main() -> ExitCode {
    ExitCode::SUCCESS
}
