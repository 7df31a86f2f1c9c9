//! The answer to one request, as it arrives. The engine takes it piece by piece with [`Exchange::next`].

use std::time::Duration;
use std::{io, vec};

use agy_common::script::{Response, StreamEnd};
use serde_json::Value;

use super::error::ModelError;
use super::event_stream::{self, Piece};
use super::pace::Pace;
use crate::abort::Abort;
use crate::clock::{Mailbox, Waiter};

pub enum Exchange {
    /// From a model in this process.
    Ready(ReadyPieces),
    Remote(Mailbox<io::Result<Piece>>),
}

pub struct ReadyPieces {
    pieces: vec::IntoIter<Piece>,
    /// The wait before each piece, as far as there are any.
    gaps: vec::IntoIter<Duration>,
    has_given_deltas: bool,
    then: AfterPieces,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AfterPieces {
    End,
    Stall,
    /// The deadline passes at once.
    Expire,
}

/// A response as it would arrive over HTTP.
impl From<Response> for Exchange {
    fn from(response: Response) -> Self {
        let mut ready = ReadyPieces {
            pieces: Default::default(),
            gaps: Default::default(),
            has_given_deltas: false,
            then: AfterPieces::End,
        };
        let mut pieces = Vec::new();
        match response {
            Response::Silence => ready.then = AfterPieces::Stall,
            Response::Disconnect => pieces.push(Err(ModelError::ConnectionLost)),
            Response::Error(error) => pieces.push(Err(ModelError::from(&error))),
            Response::Stream {
                events,
                end,
                has_given_deltas,
            } => {
                ready.has_given_deltas = has_given_deltas;
                pieces.extend(events.into_iter().map(Ok));
                match end {
                    StreamEnd::Complete => {}
                    StreamEnd::Broken => pieces.push(event_stream::decode(Response::BROKEN_RECORD)),
                    StreamEnd::Stalled => ready.then = AfterPieces::Stall,
                }
            }
        }
        ready.pieces = pieces.into_iter();
        Self::Ready(ready)
    }
}

impl Exchange {
    /// Where it would stall, it uses up the deadline in no time.
    pub fn expire_at_stall(&mut self) {
        if let Self::Ready(ready) = self
            && ready.then == AfterPieces::Stall
        {
            ready.then = AfterPieces::Expire;
        }
    }

    /// Makes a ready answer arrive in deltas. A server's arrives as the server sends it.
    pub fn stream_at(&mut self, pace: &Pace) {
        let Self::Ready(ready) = self else { return };
        let mut pieces = Vec::new();
        for mut piece in ready.pieces.by_ref() {
            if let Ok(event) = &mut piece
                && !ready.has_given_deltas
            {
                pieces.extend(take_early_deltas(event, pace).into_iter().map(Ok));
            }
            pieces.push(piece);
        }
        ready.gaps = pace.gaps(pieces.len()).into_iter();
        ready.pieces = pieces.into_iter();
    }

    /// The next piece, or `None` at the end of the stream.
    pub fn next(&mut self, waiter: &Waiter) -> Result<Option<Piece>, Abort> {
        let ready = match self {
            Self::Remote(mailbox) => return Ok(waiter.receive(mailbox)?.transpose()?),
            Self::Ready(ready) => ready,
        };
        if let Some(gap) = ready.gaps.next() {
            waiter.sleep(gap)?;
        }
        match (ready.pieces.next(), ready.then) {
            (None, AfterPieces::Stall) => Err(waiter.stall()),
            (None, AfterPieces::Expire) => Err(Abort::Deadline),
            (piece, _) => Ok(piece),
        }
    }
}

/// Leaves the event its last delta, and returns an event for each of the others.
fn take_early_deltas(event: &mut Value, pace: &Pace) -> Vec<Value> {
    if event["candidates"][0]["content"]["parts"][0]["thought"] == true {
        return Vec::new();
    }
    let Some(Value::String(text)) = event.pointer_mut("/candidates/0/content/parts/0/text") else {
        return Vec::new();
    };
    let mut early = Vec::new();
    let mut start = 0;
    for cut in pace.cuts(text) {
        early.push(Response::delta(&text[start..cut]));
        start = cut;
    }
    text.drain(..start);
    // A reply that never ends tells its usage only on the way.
    if event["candidates"][0].get("finishReason").is_none()
        && let Some(usage) = event.get("usageMetadata")
    {
        for delta in &mut early {
            delta["usageMetadata"] = usage.clone();
        }
    }
    early
}
