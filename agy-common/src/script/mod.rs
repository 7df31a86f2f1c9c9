//! What the model does, written down: shared by scenarios, situations and wrapper authors' scripts.
//!
//! A [`Reply`] is one answer of the model, and a [`Player`] turns a list of them into responses to
//! requests. A [`Script`] adds what the process does, prompt by prompt; a [`Situation`] is a ready-made one.

mod action;
mod calls;
mod error;
mod file;
mod groups;
mod playback;
mod player;
mod quantities;
mod reply;
mod request;
mod response;
mod situations;
mod written;

pub use action::{Action, ApiError, Canned, CannedEnd, Echo, Subagent, Then};
pub use calls::FINISH_NOTES;
pub use error::{ScriptError, UnknownName};
pub use file::{ExtraLines, ExtraModel, Fault, RefusedStep, Script, ScriptStep};
pub use playback::Playback;
pub use player::{Played, Player};
pub use quantities::Seconds;
pub use reply::Reply;
pub use request::{parameters, prompts, result_text, unwrap_prompt};
pub use response::{Response, StreamEnd, finish};
pub use situations::{Situation, situation, situations};
pub use written::InvalidReply;
