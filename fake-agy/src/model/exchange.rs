//! The answer to one request, as it arrives.

use std::{io, vec};

use serde_json::Value;

use super::error::ModelError;
use crate::abort::Abort;
use crate::clock::{Mailbox, Waiter};

/// One `GenerateContentResponse` of a stream, or the error that ends it.
pub type Piece = Result<Value, ModelError>;

pub enum Exchange {
    Ready {
        pieces: vec::IntoIter<Piece>,
        then: AfterPieces,
    },
    Remote(Mailbox<io::Result<Piece>>),
}

pub enum AfterPieces {
    End,
    Stall,
    /// The deadline passes at once.
    Expire,
}

impl Exchange {
    pub(super) fn ready(pieces: Vec<Piece>, stalls: bool) -> Self {
        let then = if stalls {
            AfterPieces::Stall
        } else {
            AfterPieces::End
        };
        Self::Ready {
            pieces: pieces.into_iter(),
            then,
        }
    }

    /// Where it would stall, it uses up the deadline in no time.
    pub fn expiring(self) -> Self {
        match self {
            Self::Ready {
                pieces,
                then: AfterPieces::Stall,
            } => Self::Ready {
                pieces,
                then: AfterPieces::Expire,
            },
            other => other,
        }
    }

    /// The next piece, or `None` at the end of the stream.
    pub fn next(&mut self, waiter: &Waiter) -> Result<Option<Piece>, Abort> {
        match self {
            Self::Remote(mailbox) => Ok(waiter.receive(mailbox)?.transpose()?),
            Self::Ready { pieces, then } => match (pieces.next(), then) {
                (None, AfterPieces::Stall) => Err(waiter.stall()),
                (None, AfterPieces::Expire) => Err(Abort::Deadline),
                (piece, _) => Ok(piece),
            },
        }
    }
}
