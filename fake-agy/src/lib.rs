//! An emulator of Google's Antigravity CLI (`agy`) in headless mode.
//!
//! The library exports its entry point, its releases, and the permission rules for `mcp-check`. How a
//! release behaves stays private, so that no scenario can take its expectations from here.
//!
//! Each row imports only from itself and from the rows below it:
//!
//! | Modules | Job |
//! |---|---|
//! | `cli` | From the arguments to the exit code |
//! | `fronts` | How a caller meets the engine: print mode, or ACP |
//! | `faults`, `setup` | What a script, the flags and the settings make of a run |
//! | `engine` | Agents and their turns |
//! | `tools`, `hooks`, `model`, `conversation` | What a turn is made of |
//! | `customisation` | Skills, rules, custom agents and plugins |
//! | `schema`, `args`, `mcp`, `settings`, `permission`, `discovery`, `home` | Inputs and files |
//! | `release`, `clock`, `go`, `sys` and the other single files | What all of them use |

mod abort;
mod args;
mod cli;
mod clock;
mod conversation;
mod customisation;
mod discovery;
mod engine;
mod faults;
mod fronts;
mod go;
mod home;
mod hooks;
mod mcp;
mod model;
mod output;
mod permission;
mod refusal;
mod release;
mod schema;
mod settings;
mod setup;
mod shim;
mod stamp;
mod sys;
mod tools;

use std::process::ExitCode;

use agy_common::journal;
use agy_common::script::Response;

pub use mcp::Grants;
#[cfg(feature = "mutation")]
pub use release::mutation;
pub use release::{UndatedChange, distinct_releases, releases, undated_changes};

/// Acts as `agy` with this process's arguments, environment and standard streams.
pub fn main() -> ExitCode {
    cli::run().into()
}

/// What the built-in model answers to a Gemini request. A real agy behind a shim gets the same when nothing is scripted.
pub fn built_in_answer(request: &serde_json::Value) -> Response {
    model::built_in_answer(request)
}

/// Leaves in `home` the log that an earlier signed-in run would have. Some wrappers do not start without it.
pub fn leave_sign_in(home: &std::path::Path) {
    home::Log::open(&home::Home::locate(home.join(".gemini"), ""), "").signed_in();
}
