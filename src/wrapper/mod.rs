//! Testing programs that call agy, with the fake in its place.

pub mod audit;
mod environment;
pub mod exec;
mod stage;

pub use environment::{Environment, JOURNAL_VARIABLE, RELEASE_VARIABLE};
