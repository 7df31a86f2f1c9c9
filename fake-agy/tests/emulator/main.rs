//! The fake, driven from outside. What each release prints is pinned by the scenarios; these tests
//! cover what a scenario cannot say: scripts, situations, the journal and the fake's own limits.

mod acp;
mod acp_client;
mod bench;
mod customisation;
#[cfg(unix)]
mod hooks;
mod isolation;
mod journal;
#[cfg(target_os = "linux")]
mod machine;
mod plugins;
#[cfg(unix)]
mod process_faults;
mod realistic;
mod script_keys;
mod scripts;
mod situations;
mod store;
mod stream_input;
mod subagents;
mod tools;
