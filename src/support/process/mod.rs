//! Running programs that may hang, flood, or leave children behind.
//!
//! Every child is the leader of a [`ChildTree`], which ends whole. [`Running`] captures one up to a deadline, and
//! [`run_in_foreground`] gives it our own streams. If we are interrupted or killed, the janitor cleans up. A
//! [`delegate`] is the exception: it runs in our place, as if our caller had started it.

mod cleanup;
pub mod delegate;
mod foreground;
mod interrupt;
pub mod janitor;
mod scratch;
mod supervise;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod tree;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use cleanup::MARK;
pub use foreground::run_in_foreground;
pub use interrupt::uninterrupted;
pub use scratch::Scratch;
pub use supervise::{Finished, OUTPUT_LIMIT, Plan, Running, Speaker, StdinMode, Trigger};
#[cfg(unix)]
pub use system::on_signals;
pub use system::{
    children_cpu_time, children_peak_memory, ending_of, has_terminal, leave_terminal, on_interrupt,
};
pub use tree::ChildTree;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Signal {
    Int,
    Term,
}
