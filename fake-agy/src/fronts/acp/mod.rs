//! `agy acp`: the Agent Client Protocol, as JSON-RPC on standard input and output.
//!
//! The main thread answers the client and never waits for anything else. Each session has a thread of its own, with
//! one agent.
//!
//! | File | Job |
//! |---|---|
//! | `flags.rs`, `startup.rs` | From the arguments to the exit |
//! | `input.rs`, `rpc.rs`, `wire.rs` | Lines in, their meaning, and lines out |
//! | `server.rs` | Answers each method, with `handshake.rs`, `sign_in.rs`, `params.rs` and `choices.rs` |
//! | `process.rs`, `link.rs` | What the main thread shares with all sessions, and with one |
//! | `session.rs`, `opening.rs` | A session's thread, and its turns |
//! | `front.rs` | A turn's steps as updates, with `calls.rs` and `questions.rs` |

mod calls;
mod choices;
mod flags;
mod front;
mod handshake;
mod input;
mod link;
mod opening;
mod params;
mod process;
mod questions;
mod rpc;
mod server;
mod session;
mod sign_in;
mod startup;
mod title;
mod wire;

pub use flags::help;
pub use startup::run;
