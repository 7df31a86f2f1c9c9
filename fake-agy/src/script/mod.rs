//! What the model does, written down: shared by scenarios, situations and wrapper authors' scripts.

mod player;
mod reply;

pub use player::{Player, Response, StreamEnd};
pub use reply::{Action, ApiError, Echo, Reply, Then};
