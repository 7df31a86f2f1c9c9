//! What one invocation of a subject did, as a caller sees it.

mod call;
mod help;
mod normalise;
mod output;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use call::{Call, Format};
pub use help::{Help, HelpEntry};
pub use normalise::Normaliser;
pub use output::Output;

/// The part of an invocation that records keep and `diff` compares. Its text is normalised.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    /// A descendant kept stdout or stderr open after the subject had ended.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pipe_held: bool,
    /// Whether each watched or new path exists.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, bool>,
    /// What the scripted model was asked; unknown on the account route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelUse>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelUse {
    /// Requests of the turn itself; side requests come and go by chance.
    pub requests: usize,
    /// The model in the last request's path.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The tools that the last request declared, sorted and joined by spaces.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tools: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    /// Killed at the deadline.
    Hung,
    /// Killed for printing more than the limit.
    Flooded,
}

impl Ending {
    pub fn exit_code(self) -> Option<i32> {
        if let Self::Exit(code) = self { Some(code) } else { None }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(formatter, "exit {code}"),
            Self::Signal(number) => write!(formatter, "killed by signal {number}"),
            Self::Hung => write!(formatter, "never exited"),
            Self::Flooded => write!(formatter, "flooded its output"),
        }
    }
}
