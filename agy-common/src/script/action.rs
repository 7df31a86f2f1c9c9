//! The things that a scripted model can do. A [`Reply`](super::Reply) is made of one or several of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reply::Reply;

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Say {
        text: String,
        then: Option<Then>,
    },
    Echo(Echo),
    Run {
        command: String,
        background: bool,
    },
    Read {
        path: String,
    },
    Write {
        path: String,
        content: String,
    },
    Fetch {
        url: String,
    },
    Mcp {
        server: String,
        tool: String,
        arguments: Map<String, Value>,
    },
    Ask {
        question: String,
    },
    Call {
        name: String,
        arguments: Map<String, Value>,
    },
    /// Unlike `Call`, it is fitted to the fields that the request declares.
    Tool {
        name: String,
        arguments: Map<String, Value>,
    },
    Subagent(Subagent),
    /// A subagent's message to the agent that started it.
    Report {
        message: String,
    },
    Finish(Map<String, Value>),
    Fail(ApiError),
    Hang,
    /// The connection is lost before any answer.
    Disconnect,
}

impl Action {
    /// Whether the client gets no usable reply, so that its next request is another attempt.
    pub fn fails(&self) -> bool {
        match self {
            Self::Say { text, then } => text.is_empty() || then.is_some(),
            Self::Fail(_) | Self::Hang | Self::Disconnect => true,
            _ => false,
        }
    }

    /// Whether the reply never ends.
    pub fn hangs(&self) -> bool {
        matches!(
            self,
            Self::Hang
                | Self::Say {
                    then: Some(Then::Hang),
                    ..
                }
        )
    }

    /// Whether any of the model's reply arrives.
    pub(super) fn has_content(&self) -> bool {
        !matches!(self, Self::Fail(_) | Self::Hang | Self::Disconnect)
    }

    pub fn calls_a_tool(&self) -> bool {
        !matches!(
            self,
            Self::Say { .. } | Self::Echo(_) | Self::Fail(_) | Self::Hang | Self::Disconnect
        )
    }
}

/// A subagent that the model starts.
#[derive(Debug, Clone, PartialEq)]
pub struct Subagent {
    pub prompt: String,
    pub type_name: String,
    pub role: String,
    /// What the model answers in the subagent's own conversation.
    pub replies: Vec<Reply>,
}

/// How a reply goes wrong after its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Then {
    /// The stream stays open and silent.
    Hang,
    /// The stream breaks off in the middle of a record.
    Break,
    /// The reply ends with the finish reason `SAFETY`.
    Safety,
    /// The reply ends with the finish reason `MAX_TOKENS`.
    MaxTokens,
}

/// What the model repeats from the request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Echo {
    /// The latest prompt.
    Prompt,
    /// Every prompt of the conversation, one per line.
    Prompts,
    /// The latest tool result.
    Result,
    /// The latest message from a subagent, from its parent or from a timer.
    Message,
    /// The system text and every text of the conversation.
    Request,
}

/// An HTTP error of the model's API.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiError {
    /// The HTTP status, 400 to 599.
    pub code: u16,
    pub message: String,
    /// Google's name for the status, such as `UNAVAILABLE`.
    pub status: String,
    /// The wait that the body's `RetryInfo` asks for, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_delay: Option<u32>,
    /// The wait that the `Retry-After` header asks for, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u32>,
    /// More entries for the body's `details`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Map<String, Value>>,
}

/// What a call comes to, in place of running its tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Canned {
    pub end: CannedEnd,
    /// Whether it got its permission, where that is to win over the mode and the lack of a rule.
    pub approved: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CannedEnd {
    Output(String),
    Failure(String),
    /// Its step stays open, and the model goes on.
    Unfinished,
    /// A command that goes to the background, and ends with this output once the model has answered, or never.
    Task(Option<String>),
}
