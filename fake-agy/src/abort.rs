//! Why work must end at once, whatever the model or a tool has to say.
//!
//! Waits, models and tools return an [`Abort`], and the engine ends the turn with it.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Abort {
    #[error("the deadline has passed")]
    Deadline,
    #[error("the front has cancelled")]
    Cancelled,
    /// Holds the name of the feature.
    #[error("{0} is not emulated")]
    NotEmulated(String),
    /// The machine refused a resource, or the fake could not keep its own files.
    #[error(transparent)]
    Machine(#[from] io::Error),
}
