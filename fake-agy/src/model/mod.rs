//! The model behind an agent: a script, a Gemini server on loopback, or the built-in one.
//!
//! Each is a [`Model`], which answers a request with an [`Exchange`] that the engine reads piece by
//! piece. The catalogue lists the models that a release lets its caller choose.

mod builtin;
mod catalogue;
mod error;
mod exchange;
mod http;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

pub use agy_common::example::example;
pub use catalogue::{Catalogue, ListedModel};
pub use error::ModelError;
pub use exchange::Exchange;
pub use http::Endpoint;

use agy_common::script::{Player, Reply, Response, StreamEnd};

use crate::abort::Abort;
use crate::clock::Waiter;

/// Several agents may ask one model.
pub trait Model {
    fn ask(&self, request: &Value, waiter: &Waiter) -> Result<Exchange, Abort>;

    /// Whether the review that Auto mode makes of a call lets it through.
    fn passes_auto_review(&self) -> bool {
        true
    }
}

/// Answers when nothing is scripted.
pub struct BuiltInModel;

impl Model for BuiltInModel {
    fn ask(&self, request: &Value, _: &Waiter) -> Result<Exchange, Abort> {
        Ok(ready(builtin::respond(request)))
    }
}

pub struct ScriptedModel(Mutex<Player>);

impl ScriptedModel {
    pub fn new(replies: Vec<Reply>, workspace: PathBuf) -> Self {
        Self(Mutex::new(Player::new(replies, workspace)))
    }
}

impl Model for ScriptedModel {
    fn ask(&self, request: &Value, _: &Waiter) -> Result<Exchange, Abort> {
        let mut player = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(ready(player.respond(request)))
    }
}

/// A response as it would arrive over HTTP.
fn ready(response: Response) -> Exchange {
    match response {
        Response::Silence => Exchange::ready(Vec::new(), true),
        Response::Error(error) => {
            let error =
                ModelError::from_body(error.code, &error.body().to_string(), error.retry_after);
            Exchange::ready(vec![Err(error)], false)
        }
        Response::Stream { events, end } => {
            let mut pieces: Vec<_> = events.into_iter().map(Ok).collect();
            if end == StreamEnd::Broken {
                pieces.push(http::decode(Response::BROKEN_RECORD));
            }
            Exchange::ready(pieces, end == StreamEnd::Stalled)
        }
    }
}
