//! One thing that must hold of an invocation: a field, and a test of its value.
//!
//! The checks evaluate an [`Assertion`], the loader compares two for contradictions, and reports display it.

use std::fmt;

use regex::Regex;
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Assertion {
    pub field: Field,
    pub test: Test,
    /// Its line in the scenario file.
    pub line: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Field {
    Outcome,
    Silent,
    Exit,
    Response,
    Stdout,
    Stderr,
    Events,
    PipeHeld,
    HooksRun,
    Requests,
    /// The last request to the model.
    Request,
    /// The request with this index.
    RequestAt(usize),
    /// All requests, one after the other.
    AnyRequest,
    SubagentRequests,
    /// All requests of subagents, one after the other.
    SubagentRequest,
    /// The value at a path of the JSON output.
    Json(String),
    /// The keys, in order, of the object at such a path.
    Keys(String),
    /// A file's text; empty for a folder.
    File(String),
}

#[derive(Debug, Clone)]
pub enum Test {
    Equals(Value),
    Differs(Value),
    Contains(String),
    Lacks(String),
    Matches(Regex),
    Exists(bool),
}

impl Field {
    /// Whether it shows what agy did, as opposed to what agy printed about it.
    pub fn is_effect(&self) -> bool {
        match self {
            Self::File(_)
            | Self::Request
            | Self::RequestAt(_)
            | Self::AnyRequest
            | Self::SubagentRequest
            | Self::HooksRun => true,
            Self::Json(path) => {
                path.starts_with("result.command.data.") || path.starts_with("hook.")
            }
            _ => false,
        }
    }

    /// Whether only the scripted model sees it.
    pub fn is_of_requests(&self) -> bool {
        matches!(
            self,
            Self::Requests
                | Self::Request
                | Self::RequestAt(_)
                | Self::AnyRequest
                | Self::SubagentRequests
                | Self::SubagentRequest
        )
    }
}

impl Test {
    /// Only `Exists(false)` holds of a value that is missing.
    pub fn holds_of(&self, actual: Option<&Value>) -> bool {
        let text = actual.and_then(Value::as_str);
        match self {
            Self::Equals(expected) => actual == Some(expected),
            Self::Differs(unwanted) => actual.is_some_and(|actual| actual != unwanted),
            Self::Contains(part) => text.is_some_and(|text| text.contains(part)),
            Self::Lacks(part) => text.is_some_and(|text| !text.contains(part)),
            Self::Matches(pattern) => text.is_some_and(|text| pattern.is_match(text)),
            Self::Exists(expected) => actual.is_some() == *expected,
        }
    }

    /// Whether `other` must fail wherever this holds.
    fn rules_out(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Equals(value), _) => !other.holds_of(Some(value)),
            (Self::Exists(false), _) => !other.holds_of(None),
            (Self::Contains(present), Self::Lacks(absent)) => present.contains(absent),
            _ => false,
        }
    }
}

impl Assertion {
    pub fn contradicts(&self, other: &Self) -> bool {
        self.rules_out(other) || other.rules_out(self)
    }

    fn rules_out(&self, other: &Self) -> bool {
        match (&self.field, &other.field, &self.test) {
            (ours, theirs, _) if ours == theirs => self.test.rules_out(&other.test),
            (Field::Json(parent), Field::Json(path), Test::Exists(false)) => {
                path.strip_prefix(parent)
                    .is_some_and(|rest| rest.starts_with('.'))
                    && !other.test.holds_of(None)
            }
            _ => false,
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Outcome => "outcome",
            Self::Silent => "silent",
            Self::Exit => "exit",
            Self::Response => "response",
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Events => "events",
            Self::PipeHeld => "pipe_held",
            Self::HooksRun => "hooks_run",
            Self::Requests => "requests",
            Self::Request => "request",
            Self::RequestAt(index) => return write!(formatter, "request {index}"),
            Self::AnyRequest => "the text of all requests",
            Self::SubagentRequests => "subagent_requests",
            Self::SubagentRequest => "the text of all subagents' requests",
            Self::Json(path) => path,
            Self::Keys(path) => return write!(formatter, "keys of {path}"),
            Self::File(path) => return write!(formatter, "file {path}"),
        };
        formatter.write_str(name)
    }
}

impl fmt::Display for Test {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equals(value) => write!(formatter, "is {value}"),
            Self::Differs(value) => write!(formatter, "is not {value}"),
            Self::Contains(part) => write!(formatter, "contains {}", Value::from(part.as_str())),
            Self::Lacks(part) => write!(formatter, "lacks {}", Value::from(part.as_str())),
            Self::Matches(pattern) => write!(formatter, "matches /{pattern}/"),
            Self::Exists(true) => write!(formatter, "exists"),
            Self::Exists(false) => write!(formatter, "is absent"),
        }
    }
}

impl fmt::Display for Assertion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.field, self.test)
    }
}
