//! The behaviour conformance suite for Google's Antigravity CLI (`agy`) in headless mode.
//!
//! ```text
//! scenario ─► sandbox ─► subject (real agy or fake) ◄─► lab (scripted model, MCP server)
//!                           │
//!                      observation ─► checks ─► record ─► drift, reports
//! ```
//!
//! The command line is the supported interface. This library exists for it and for the tests.

pub mod baseline;
pub mod check;
pub mod cli;
pub mod download;
pub mod drift;
pub mod evidence;
pub mod folders;
pub mod guard;
pub mod lab;
pub mod mcp_check;
pub mod net;
pub mod observe;
pub mod outcome;
pub mod process;
pub mod record;
pub mod releases;
pub mod report;
pub mod runner;
pub mod sandbox;
pub mod scenario;
pub mod scope;
pub mod secrets;
pub mod shim;
pub mod subject;
mod toml_file;
pub mod wrapper;
