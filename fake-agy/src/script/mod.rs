//! What the model does, written down: shared by scenarios, situations and wrapper authors' scripts.

mod error;
mod file;
mod playback;
mod player;
mod reply;
mod sequence;
mod situations;

pub use error::{ScriptError, UnknownName};
pub use file::Script;
pub(crate) use file::{Fault, ScriptStep};
pub(crate) use playback::Ending;
pub(crate) use player::{FINISH_NOTES, finish, parameters, prompts};
pub use player::{Player, Response, StreamEnd};
pub use reply::{Action, ApiError, Echo, Reply, Then};
pub(crate) use sequence::Sequence;
pub use situations::{Duty, Situation, situation, situations};
