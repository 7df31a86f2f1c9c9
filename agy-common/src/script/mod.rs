//! What the model does, written down: shared by scenarios, situations and wrapper authors' scripts.
//!
//! A [`Reply`] is one answer of the model, and a [`Player`] turns a list of them into responses to
//! requests. A [`Script`] adds what the process does, prompt by prompt; a [`Situation`] is a ready-made one.

mod error;
mod file;
mod playback;
mod player;
mod reply;
mod situations;

pub use error::{ScriptError, UnknownName};
pub use file::Script;
pub use file::{Fault, ScriptStep};
pub use playback::Playback;
pub use player::{FINISH_NOTES, finish, parameters, prompts};
pub use player::{Player, Response, StreamEnd};
pub use reply::{Action, ApiError, Echo, Reply, Then};
pub use situations::{Situation, situation, situations};
