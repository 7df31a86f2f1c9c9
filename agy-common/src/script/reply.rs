//! One answer of the model, as scenarios and scripts write it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What the model does in answer to one request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenReply", into = "WrittenReply")]
pub struct Reply {
    action: Action,
    written: Box<WrittenReply>,
}

impl Reply {
    pub fn action(&self) -> &Action {
        &self.action
    }

    pub fn say(text: impl Into<String>) -> Self {
        let text = text.into();
        let written = Box::new(WrittenReply {
            say: Some(text.clone()),
            ..WrittenReply::default()
        });
        Self {
            action: Action::Say { text, then: None },
            written,
        }
    }

    pub fn finish(object: Map<String, Value>) -> Self {
        let written = Box::new(WrittenReply {
            finish: Some(object.clone()),
            ..WrittenReply::default()
        });
        Self {
            action: Action::Finish(object),
            written,
        }
    }
}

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
    Finish(Map<String, Value>),
    Fail(ApiError),
    Hang,
}

impl Action {
    /// Whether the client gets no usable reply, so that its next request is another attempt.
    pub fn fails(&self) -> bool {
        match self {
            Self::Say { text, then } => text.is_empty() || then.is_some(),
            Self::Fail(_) | Self::Hang => true,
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

    pub fn calls_a_tool(&self) -> bool {
        !matches!(
            self,
            Self::Say { .. } | Self::Echo(_) | Self::Fail(_) | Self::Hang
        )
    }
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
}

/// One of `say`, `echo`, `run`, `read`, `write`, `fetch`, `mcp`, `ask`, `call`, `finish`, `error`
/// and `hang`, with its options.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenReply {
    /// Answer with this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    say: Option<String>,
    /// With `say`: go wrong after the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    then: Option<Then>,
    /// With `say`: repeat the text this many times.
    #[serde(skip_serializing_if = "Option::is_none")]
    repeat: Option<usize>,
    /// Answer with a part of the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    echo: Option<Echo>,
    /// Run this shell command.
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<String>,
    /// With `run`: leave it running after half a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    background: Option<bool>,
    /// Read this file; a relative path starts at the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<String>,
    /// Write `content` to this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    write: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    /// Read this URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    fetch: Option<String>,
    /// Call the MCP tool `server/tool` with `arguments`.
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp: Option<String>,
    /// Ask the user this question.
    #[serde(skip_serializing_if = "Option::is_none")]
    ask: Option<String>,
    /// Call this tool with exactly `arguments`, valid or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Map<String, Value>>,
    /// Finish with this object, for `--json-schema`.
    #[serde(skip_serializing_if = "Option::is_none")]
    finish: Option<Map<String, Value>>,
    /// Fail with this HTTP error.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ApiError>,
    /// Never answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    hang: Option<bool>,
}

/// The longest text of one reply, in bytes.
const TEXT_LIMIT: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum InvalidReply {
    #[error("the reply is over the limit of {} MiB", TEXT_LIMIT >> 20)]
    TooLong,
    #[error("`write` needs `content`")]
    NoContent,
    #[error("write `mcp` as \"server/tool\"")]
    McpName,
    #[error("error code {0} is not an HTTP error; use 400 to 599")]
    ErrorCode(u16),
    #[error(
        "a reply needs one of say, echo, run, read, write, fetch, mcp, ask, call, finish, error and hang = true"
    )]
    NoAction,
    #[error("`{0}` does not go with the rest of this reply; a reply does one thing")]
    StrayKey(String),
}

impl TryFrom<WrittenReply> for Reply {
    type Error = InvalidReply;

    fn try_from(written: WrittenReply) -> Result<Self, InvalidReply> {
        // Each action takes its own keys, so whatever is left over does not belong to it.
        let mut keys = written.clone();
        let action = if let Some(text) = keys.say.take() {
            let times = keys.repeat.take().unwrap_or(1);
            if text.len().saturating_mul(times) > TEXT_LIMIT {
                return Err(InvalidReply::TooLong);
            }
            Action::Say {
                text: text.repeat(times),
                then: keys.then.take(),
            }
        } else if let Some(part) = keys.echo.take() {
            Action::Echo(part)
        } else if let Some(command) = keys.run.take() {
            Action::Run {
                command,
                background: keys.background.take().unwrap_or(false),
            }
        } else if let Some(path) = keys.read.take() {
            Action::Read { path }
        } else if let Some(path) = keys.write.take() {
            Action::Write {
                path,
                content: keys.content.take().ok_or(InvalidReply::NoContent)?,
            }
        } else if let Some(url) = keys.fetch.take() {
            Action::Fetch { url }
        } else if let Some(name) = keys.mcp.take() {
            let (server, tool) = name.split_once('/').ok_or(InvalidReply::McpName)?;
            let arguments = keys.arguments.take().unwrap_or_default();
            Action::Mcp {
                server: server.into(),
                tool: tool.into(),
                arguments,
            }
        } else if let Some(question) = keys.ask.take() {
            Action::Ask { question }
        } else if let Some(name) = keys.call.take() {
            Action::Call {
                name,
                arguments: keys.arguments.take().unwrap_or_default(),
            }
        } else if let Some(object) = keys.finish.take() {
            Action::Finish(object)
        } else if let Some(error) = keys.error.take() {
            if !(400..600).contains(&error.code) {
                return Err(InvalidReply::ErrorCode(error.code));
            }
            Action::Fail(error)
        } else if keys.hang.take() == Some(true) {
            Action::Hang
        } else {
            return Err(InvalidReply::NoAction);
        };
        let left = serde_json::to_value(&keys).unwrap_or_default();
        match left.as_object().and_then(|left| left.keys().next()) {
            Some(key) => Err(InvalidReply::StrayKey(key.clone())),
            None => Ok(Self {
                action,
                written: Box::new(written),
            }),
        }
    }
}

impl From<Reply> for WrittenReply {
    fn from(reply: Reply) -> Self {
        *reply.written
    }
}
