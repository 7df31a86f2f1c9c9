//! The model behind an agent: a script, a Gemini server on loopback, or the built-in one.
//!
//! Each is a [`Model`], which answers a request with an [`Exchange`] that the engine reads piece by
//! piece. The catalogue lists the models that a release lets its caller choose.

mod builtin;
mod catalogue;
mod error;
mod event_stream;
mod exchange;
mod http;
mod pace;
mod prompt;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

pub use agy_common::example::example;
pub use builtin::respond as built_in_answer;
pub use catalogue::{Catalogue, ListedModel};
pub use error::ModelError;
pub use exchange::Exchange;
pub use http::Endpoint;
pub use pace::Pace;
pub use prompt::{is_compact_command, wrap_prompt, wrap_prompt_with};

use agy_common::hooks::Event;
use agy_common::script::{Canned, Player, RefusedStep, Reply};

use crate::abort::Abort;
use crate::clock::Waiter;

/// Several agents may ask one model, at the same time.
pub trait Model: Sync {
    fn ask(&self, request: &Value, waiter: &Waiter) -> Result<Exchange, Abort>;

    /// Whether the answer to `request` depends on turns that other processes made. Only then are they read.
    fn needs_history(&self, _request: &Value) -> bool {
        true
    }

    /// Whether the review that Auto mode makes of a call lets it through.
    fn passes_auto_review(&self) -> bool {
        true
    }

    /// Whether a wait that can have no end uses up the deadline in no time.
    fn expires_deadline(&self) -> bool {
        false
    }

    /// What a script gives for one of this model's calls, in place of running the tool.
    fn canned_result(&self, _call_id: &str) -> Option<Canned> {
        None
    }

    /// What a script has a hook print at this event.
    fn canned_hook_reply(&self, _event: Event) -> Option<String> {
        None
    }

    /// How the step of a call ends that has just been refused. `None` leaves it to the release.
    fn refused_step(&self) -> Option<RefusedStep> {
        None
    }

    /// Whether agy adds a `system_message` step before it sends this request.
    fn has_stray_message(&self, _request: &Value) -> bool {
        false
    }
}

/// Answers when nothing is scripted.
pub struct BuiltInModel;

impl Model for BuiltInModel {
    fn ask(&self, request: &Value, _: &Waiter) -> Result<Exchange, Abort> {
        Ok(builtin::respond(request).into())
    }

    fn needs_history(&self, request: &Value) -> bool {
        builtin::needs_history(request)
    }
}

pub struct ScriptedModel(Mutex<Player>);

impl ScriptedModel {
    pub fn new(replies: Vec<Reply>, workspace: PathBuf) -> Self {
        Self(Mutex::new(Player::new(replies, workspace)))
    }

    fn player(&self) -> MutexGuard<'_, Player> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Model for ScriptedModel {
    fn ask(&self, request: &Value, waiter: &Waiter) -> Result<Exchange, Abort> {
        let played = self.player().respond(request);
        waiter.sleep(played.delay)?;
        Ok(played.response.into())
    }

    fn needs_history(&self, _: &Value) -> bool {
        self.player().needs_history()
    }

    fn canned_result(&self, call_id: &str) -> Option<Canned> {
        self.player().canned_result(call_id).cloned()
    }
}
