//! Running programs that may hang, flood, or leave children behind.

mod foreground;
pub mod janitor;
mod scratch;
mod supervise;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod tree;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use foreground::run_in_foreground;
pub use scratch::Scratch;
pub use supervise::{Finished, OUTPUT_LIMIT, Plan, Running, StdinMode, Trigger};
pub use system::{children_cpu_time, ending_of};
pub use tree::Tree;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Signal {
    Int,
    Term,
}
