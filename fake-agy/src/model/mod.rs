//! The model behind the agent: a script, a Gemini server on loopback, or the built-in one.

mod builtin;
mod catalogue;
mod example;
mod failure;
pub mod http;

use std::collections::VecDeque;

use serde_json::Value;

pub use catalogue::{Catalogue, Entry};
pub use example::example;
pub use failure::Failure;

use crate::clock::{Clock, Cut, Mailbox};
use crate::script::{Player, Response, StreamEnd};

/// One `GenerateContentResponse` of a stream, or the failure that ends it.
pub type Piece = Result<Value, Failure>;

#[derive(Debug)]
pub enum Model {
    BuiltIn,
    Scripted {
        player: Player,
        /// A reply that hangs uses up the caller's deadline at once.
        expires_deadline: bool,
    },
    Http(http::Endpoint),
}

/// The answer to one request, as it arrives.
pub enum Exchange {
    Ready { pieces: VecDeque<Piece>, stalls: bool, expires_deadline: bool },
    Remote(Mailbox<Piece>),
}

impl Model {
    pub fn ask(&mut self, request: &Value) -> std::io::Result<Exchange> {
        let (response, expires_deadline) = match self {
            Self::Http(endpoint) => return endpoint.post(request).map(Exchange::Remote),
            Self::BuiltIn => (builtin::respond(request), false),
            Self::Scripted { player, expires_deadline } => (player.respond(request), *expires_deadline),
        };
        let (pieces, stalls) = match response {
            Response::Silence => (VecDeque::new(), true),
            Response::Error(error) => {
                ([Err(Failure::from_body(error.code, &error.body().to_string(), error.retry_after))].into(), false)
            }
            Response::Stream { events, end } => {
                let broken = (end == StreamEnd::Broken).then(|| http::decode(Response::BROKEN_RECORD));
                (events.into_iter().map(Ok).chain(broken).collect(), end == StreamEnd::Stalled)
            }
        };
        Ok(Exchange::Ready { pieces, stalls, expires_deadline })
    }
}

impl Exchange {
    pub fn next(&mut self, clock: &Clock) -> Result<Option<Piece>, Cut> {
        match self {
            Self::Remote(mailbox) => clock.receive(mailbox),
            Self::Ready { pieces, stalls, expires_deadline } => match pieces.pop_front() {
                None if *stalls && *expires_deadline => Err(Cut::Deadline),
                None if *stalls => Err(clock.stall()),
                piece => Ok(piece),
            },
        }
    }
}
