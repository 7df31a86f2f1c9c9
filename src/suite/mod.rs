//! The suite: what to run, what is expected and why, and how to read what happened.
//!
//! A [`scenario`] has expectations, each with its [`scope`] and [`evidence`]. Running it gives an
//! [`observation`], which has an [`outcome`], and [`check`] holds the one to the other. Nothing here starts a program.

pub mod check;
pub mod evidence;
pub mod fixtures;
pub mod hook_stub;
pub mod observation;
pub mod outcome;
pub mod releases;
pub mod scenario;
pub mod scope;
pub mod toml_file;
