//! What accumulates over a conversation, across processes. The engine keeps it, and results report it.

use serde::{Deserialize, Serialize};

use super::usage::Usage;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub steps: usize,
    pub turns: usize,
    pub usage: Usage,
    /// When the first prompt came, in seconds since 1970.
    pub started: f64,
    /// From then to the latest step that took time, in seconds.
    pub duration: f64,
    /// The latest error of the model that ended a turn.
    pub last_error: String,
}
