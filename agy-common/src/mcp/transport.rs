//! What the client and its two transports share: how to connect, how long to wait, and what threads report.

use std::io;
use std::path::Path;
use std::process::Child;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use url::Url;

use super::error::ClientError;

const STOP_POLL: Duration = Duration::from_millis(20);

/// Says whether to give up waiting.
pub type ShouldStop<'a> = &'a (dyn Fn() -> bool + Sync);

/// Gives the HTTP client for an address, or refuses it. It is asked again at each redirect.
pub type AgentFor = fn(&Url) -> io::Result<ureq::Agent>;

/// Is told of a server's process. What it returns is dropped once that process and its group have ended.
pub type OnStart = fn(&Child) -> Box<dyn Send>;

pub struct ConnectOptions<'a> {
    /// Where a stdio server starts, unless it has a `cwd`.
    pub workspace: &'a Path,
    pub agent_for: AgentFor,
    pub on_start: Option<OnStart>,
    /// The time to connect and list the tools.
    pub limit: Option<Duration>,
    /// Let a stdio server inherit our output and outlive the client.
    pub outlives_client: bool,
    pub stop: ShouldStop<'a>,
}

/// What a transport's threads report.
pub enum Event {
    Message(Value),
    /// No answer will come to the request with this id.
    RequestFailed(Value, ClientError),
    /// No answer will come to any request.
    ConnectionLost(ClientError),
}

/// When to give up on a request.
#[derive(Clone, Copy)]
pub struct Wait<'a> {
    pub deadline: Option<Instant>,
    stop: ShouldStop<'a>,
}

impl<'a> Wait<'a> {
    pub fn new(limit: Option<Duration>, stop: ShouldStop<'a>) -> Self {
        Self {
            deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
            stop,
        }
    }

    pub fn receive<T>(self, receiver: &Receiver<T>) -> Result<T, ClientError> {
        loop {
            if (self.stop)() {
                return Err(ClientError::Stopped);
            }
            if self
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
            {
                return Err(ClientError::TimedOut);
            }
            match receiver.recv_timeout(STOP_POLL) {
                Ok(received) => return Ok(received),
                Err(RecvTimeoutError::Disconnected) => return Err(ClientError::Closed),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

/// Starts a thread that nobody joins.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), ClientError> {
    thread::Builder::new()
        .spawn(work)
        .map(drop)
        .map_err(ClientError::NoThread)
}
