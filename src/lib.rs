//! The behaviour conformance suite for Google's Antigravity CLI (`agy`) in headless mode.
//!
//! ```text
//! scenario ─► sandbox ─► subject (real agy or fake) ◄─► lab (scripted model, MCP server, hook stub)
//!                           │
//!                      observation ─► record ─► checks, drift ─► reports
//! ```
//!
//! Each folder imports only those below it in this table, and a test keeps it so:
//!
//! | Folder | Holds |
//! |---|---|
//! | [`cli`] | A file per command, which parses, calls and prints |
//! | [`wrappers`] | `shim`, `exec` and `audit`, for programs that call agy |
//! | [`real_agy`] | `guard` and `mcp-check`, for people who use agy |
//! | [`reports`] | The terminal, Markdown, JSON, JUnit and the site |
//! | [`running`] | Subjects, downloads, sandboxes, the lab and the runner |
//! | [`records`] | Records, drift and baselines |
//! | [`suite`] | Scenarios, evidence, observations and checks |
//! | [`support`] | Processes, threads, text and secrets |
//!
//! The command line is the supported interface. This library exists for it and for the tests.

pub mod cli;
pub mod real_agy;
pub mod records;
pub mod reports;
pub mod running;
pub mod suite;
pub mod support;
pub mod wrappers;
