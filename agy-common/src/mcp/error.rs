//! Every way in which a connection to a server, or a request to it, can fail.
//!
//! Text that a server or a configuration supplied stands in fields of its own, so that a caller can redact it with
//! [`ClientError::redact`]. No other part of a message quotes either.

use std::fmt;
use std::io;
use std::process::ExitStatus;

use ureq::http::StatusCode;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("it must have either command or serverUrl")]
    NoTransport,
    #[error("its address is not an http or https URL")]
    InvalidAddress,
    #[error("one of its headers has an invalid name or value")]
    InvalidHeader,
    #[error("its working folder {0} does not exist")]
    NoFolder(String),
    #[error("\"{0}\" is not installed or not on PATH")]
    NoProgram(String),
    #[error("cannot start its command: {0}")]
    CannotStart(io::Error),
    #[error("cannot start a thread: {0}")]
    NoThread(io::Error),

    #[error("no answer in time")]
    TimedOut,
    #[error("interrupted")]
    Stopped,
    #[error("{0}")]
    Network(String),
    #[error("the server closed its output")]
    Closed,

    /// A JSON-RPC error.
    #[error("{message} ({code})")]
    Refused { message: String, code: i64 },
    #[error("HTTP {0}")]
    Status(StatusCode),
    #[error("HTTP {0} after a redirect to another origin, to which its headers are not sent")]
    UnauthorizedElsewhere(StatusCode),
    #[error("the response holds no answer")]
    NoAnswer,

    #[error("the server wrote a line to stdout that is not JSON-RPC; logs belong on stderr")]
    StrayOutput,
    #[error("the server wrote more than a line break after a message, perhaps a space")]
    TrailingOutput,
    #[error("the server wrote a message over the limit of {} MiB", super::message::SIZE_LIMIT >> 20)]
    TooLarge,
    #[error("the answer is not JSON-RPC")]
    NotJsonRpc,
    #[error(
        "the answer is not JSON-RPC: its Content-Type must be application/json or text/event-stream"
    )]
    ContentType,
    #[error("the stream of events holds a line without a colon")]
    MalformedEvent,
    #[error("the server changed its session id")]
    SessionChanged,
    #[error("the server redirects in a loop, or to no valid address")]
    BadRedirect,
    #[error("{path} must be {expected}")]
    WrongType {
        path: String,
        expected: &'static str,
    },
    #[error("unsupported protocol version \"{0}\"")]
    UnsupportedVersion(String),
    #[error("the list never ends")]
    EndlessList,
}

impl ClientError {
    /// Whether the server only turned this request down, and may take another.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Refused { .. }
                | Self::Status(_)
                | Self::UnauthorizedElsewhere(_)
                | Self::NoAnswer
        )
    }

    /// Whether this machine lacked a thread or a process, which says nothing about the server.
    pub fn is_machine_refusal(&self) -> bool {
        matches!(self, Self::CannotStart(error) | Self::NoThread(error) if crate::machine::is_refusal(error))
    }

    /// Rewrites the text that came from the server or from its configuration.
    pub fn redact(&mut self, rewrite: impl Fn(&str) -> String) {
        if let Self::NoFolder(text)
        | Self::NoProgram(text)
        | Self::Network(text)
        | Self::Refused { message: text, .. }
        | Self::UnsupportedVersion(text) = self
        {
            *text = rewrite(text);
        }
    }
}

/// Why a server did not connect.
#[derive(Debug, thiserror::Error)]
pub struct ConnectError {
    /// The request that failed, if it came to one.
    pub request: Option<&'static str>,
    pub cause: ClientError,
    /// How a stdio server ended, if it failed by itself.
    pub exit: Option<ExitStatus>,
    /// The end of what a stdio server wrote to its standard error.
    pub stderr: String,
}

impl ConnectError {
    pub(super) fn during(request: &'static str) -> impl Fn(ClientError) -> Self {
        move |cause| Self {
            request: Some(request),
            ..cause.into()
        }
    }
}

impl From<ClientError> for ConnectError {
    fn from(cause: ClientError) -> Self {
        Self {
            request: None,
            cause,
            exit: None,
            stderr: String::new(),
        }
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(request) = self.request {
            write!(formatter, "{request}: ")?;
        }
        write!(formatter, "{}", self.cause)?;
        if let Some(exit) = self.exit {
            write!(formatter, " ({exit})")?;
        }
        Ok(())
    }
}
