//! The keys of a reply as they stand in a file, and the [`Action`]s that they come to.
//!
//! A scenario's digest covers this form, so a key that is not given must not be written out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::action::{Action, ApiError, Canned, CannedEnd, Echo, Subagent, Then};
use super::quantities::{Seconds, TokenCounts};
use super::reply::Reply;

/// The longest text of one reply, in bytes.
const TEXT_LIMIT: usize = 256 << 20;

/// One of `say`, `echo`, `run`, `read`, `write`, `fetch`, `mcp`, `ask`, `call`, `tool`, `calls`,
/// `subagent`, `report`, `finish`, `error`, `hang` and `disconnect`, with its options.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenReply {
    /// Answer with this text, or with this list of deltas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub say: Option<Text>,
    /// With `say`: go wrong after the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub then: Option<Then>,
    /// With `say`: repeat the text this many times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<usize>,
    /// Answer with a part of the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub echo: Option<Echo>,
    /// Run this shell command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// With `run`: leave it running after half a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<bool>,
    /// Read this file; a relative path starts at the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// Write `content` to this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// Read this URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch: Option<String>,
    /// Call the MCP tool `server/tool` with `arguments`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp: Option<String>,
    /// Ask the user this question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ask: Option<String>,
    /// Call this tool with exactly `arguments`, valid or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// Call this tool with those of `arguments` that the release declares, and fill in what else it requires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Map<String, Value>>,
    /// Start a subagent with this prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// With `subagent`: its type, `self` by default.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// With `subagent`: its job title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// With `subagent`: the model's replies in the subagent's conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replies: Option<Vec<Reply>>,
    /// Among a subagent's replies: send this message to the agent that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    /// Finish with this object, for `--json-schema`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish: Option<Map<String, Value>>,
    /// Fail with this HTTP error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
    /// Never answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hang: Option<bool>,
    /// Lose the connection before any answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disconnect: Option<bool>,
    /// Make these calls in one reply, after the text of `say` if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<WrittenReply>>,
    /// With a call, in a script: its tool does not run, and this is the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// With a call, in a script: its tool does not run, and this is the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// What the model thinks first. Only `agy acp` shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub think: Option<String>,
    /// With a call, in a script: its tool does not run, and its step never ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<bool>,
    /// With `result`, `failure` or `unfinished`: the call gets the approval that it needs, or needs one and does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    /// The tokens that the reply counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<TokenCounts>,
    /// Wait this many seconds before the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<Seconds>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`say` takes a text, or a list of texts")]
pub(super) enum Text {
    Whole(String),
    Deltas(Vec<String>),
}

impl Text {
    pub fn pieces_mut(&mut self) -> &mut [String] {
        match self {
            Self::Whole(text) => std::slice::from_mut(text),
            Self::Deltas(deltas) => deltas,
        }
    }
}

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
        "a reply needs one of say, echo, run, read, write, fetch, mcp, ask, call, tool, calls, subagent, \
         report, finish, error, hang = true and disconnect = true"
    )]
    NoAction,
    #[error(
        "`{0}` does not go with the rest of this reply; a reply does one thing, or lists its `calls`"
    )]
    StrayKey(String),
    #[error("`{0}` is an empty list")]
    EmptyList(&'static str),
    #[error("`{0}` does not go with {1}")]
    Clash(&'static str, &'static str),
    #[error("it is no tool call; text goes into a `say` beside `calls`")]
    NotACall,
    #[error("entry {number} of `calls`: {mistake}")]
    InCall { number: usize, mistake: Box<Self> },
    #[error("a subagent's `replies` cannot start another subagent")]
    NestedSubagent,
    #[error("`usage`: {0}")]
    Usage(&'static str),
}

/// An action, and for a call perhaps what it comes to.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Part {
    pub action: Action,
    pub canned: Option<Canned>,
}

/// Each method takes away the keys that it understands, so whatever is left over is a mistake.
impl WrittenReply {
    /// At least one. Text comes first.
    pub fn into_parts(mut self) -> Result<Vec<Part>, InvalidReply> {
        self.delay = None;
        let parts = match self.calls.take() {
            Some(calls) => self.take_text_and_calls(calls)?,
            None => vec![self.take_part()?],
        };
        let has_content = parts.iter().all(|part| part.action.has_content());
        let no_content = "a reply that never begins or is an error";
        if let Some(usage) = self.usage.take() {
            usage.check().map_err(InvalidReply::Usage)?;
            if !has_content {
                return Err(InvalidReply::Clash("usage", no_content));
            }
        }
        if self.think.take().is_some() && !has_content {
            return Err(InvalidReply::Clash("think", no_content));
        }
        self.refuse_leftovers()?;
        Ok(parts)
    }

    fn take_text_and_calls(&mut self, calls: Vec<Self>) -> Result<Vec<Part>, InvalidReply> {
        if calls.is_empty() {
            return Err(InvalidReply::EmptyList("calls"));
        }
        if self.then.is_some() {
            return Err(InvalidReply::Clash("then", "`calls`"));
        }
        let mut parts = Vec::new();
        if let Some(text) = self.say.take() {
            parts.push(Part {
                action: self.take_say(text)?,
                canned: None,
            });
        }
        for (call, number) in calls.into_iter().zip(1..) {
            let part = call.into_call().map_err(|mistake| InvalidReply::InCall {
                number,
                mistake: Box::new(mistake),
            })?;
            parts.push(part);
        }
        Ok(parts)
    }

    fn into_call(mut self) -> Result<Part, InvalidReply> {
        let part = self.take_part()?;
        if !part.action.calls_a_tool() {
            return Err(InvalidReply::NotACall);
        }
        self.refuse_leftovers()?;
        Ok(part)
    }

    fn take_part(&mut self) -> Result<Part, InvalidReply> {
        let action = self.take_action()?;
        if !action.calls_a_tool() || matches!(action, Action::Finish(_)) {
            return Ok(Part {
                action,
                canned: None,
            });
        }
        let is_unfinished = self.unfinished.take() == Some(true);
        let end = match (self.result.take(), self.failure.take()) {
            (Some(_), Some(_)) => return Err(InvalidReply::Clash("result", "`failure`")),
            (None, None) => is_unfinished.then_some(CannedEnd::Unfinished),
            _ if is_unfinished => {
                return Err(InvalidReply::Clash("unfinished", "`result` or `failure`"));
            }
            (Some(output), None) => Some(CannedEnd::Output(output)),
            (None, Some(error)) => Some(CannedEnd::Failure(error)),
        };
        let end = match (&action, end) {
            (
                Action::Run {
                    background: true, ..
                },
                Some(CannedEnd::Output(output)),
            ) => Some(CannedEnd::Task(Some(output))),
            (
                Action::Run {
                    background: true, ..
                },
                Some(CannedEnd::Unfinished),
            ) => Some(CannedEnd::Task(None)),
            (_, end) => end,
        };
        let approved = self.approved.take();
        if approved.is_some() && end.is_none() {
            return Err(InvalidReply::Clash("approved", "a call that really runs"));
        }
        let canned = end.map(|end| Canned { end, approved });
        Ok(Part { action, canned })
    }

    fn take_say(&mut self, text: Text) -> Result<Action, InvalidReply> {
        let text = match text {
            Text::Whole(text) => text,
            Text::Deltas(deltas) if deltas.is_empty() => {
                return Err(InvalidReply::EmptyList("say"));
            }
            Text::Deltas(_) if self.repeat.is_some() => {
                return Err(InvalidReply::Clash("repeat", "a list of deltas"));
            }
            Text::Deltas(deltas) => deltas.concat(),
        };
        let times = self.repeat.take().unwrap_or(1);
        if text.len().saturating_mul(times) > TEXT_LIMIT {
            return Err(InvalidReply::TooLong);
        }
        Ok(Action::Say {
            text: text.repeat(times),
            then: self.then.take(),
        })
    }

    fn take_subagent(&mut self, prompt: String) -> Result<Action, InvalidReply> {
        let replies = self.replies.take().unwrap_or_default();
        if replies.iter().flat_map(Reply::subagents).next().is_some() {
            return Err(InvalidReply::NestedSubagent);
        }
        Ok(Action::Subagent(Subagent {
            prompt,
            type_name: self.type_name.take().unwrap_or("self".into()),
            role: self.role.take().unwrap_or("Helper".into()),
            replies,
        }))
    }

    fn take_action(&mut self) -> Result<Action, InvalidReply> {
        let action = if let Some(text) = self.say.take() {
            self.take_say(text)?
        } else if let Some(part) = self.echo.take() {
            Action::Echo(part)
        } else if let Some(command) = self.run.take() {
            Action::Run {
                command,
                background: self.background.take().unwrap_or(false),
            }
        } else if let Some(path) = self.read.take() {
            Action::Read { path }
        } else if let Some(path) = self.write.take() {
            Action::Write {
                path,
                content: self.content.take().ok_or(InvalidReply::NoContent)?,
            }
        } else if let Some(url) = self.fetch.take() {
            Action::Fetch { url }
        } else if let Some(name) = self.mcp.take() {
            let (server, tool) = name.split_once('/').ok_or(InvalidReply::McpName)?;
            let arguments = self.arguments.take().unwrap_or_default();
            Action::Mcp {
                server: server.into(),
                tool: tool.into(),
                arguments,
            }
        } else if let Some(question) = self.ask.take() {
            Action::Ask { question }
        } else if let Some(name) = self.call.take() {
            Action::Call {
                name,
                arguments: self.arguments.take().unwrap_or_default(),
            }
        } else if let Some(name) = self.tool.take() {
            Action::Tool {
                name,
                arguments: self.arguments.take().unwrap_or_default(),
            }
        } else if let Some(prompt) = self.subagent.take() {
            self.take_subagent(prompt)?
        } else if let Some(message) = self.report.take() {
            Action::Report { message }
        } else if let Some(object) = self.finish.take() {
            Action::Finish(object)
        } else if let Some(error) = self.error.take() {
            if !(400..600).contains(&error.code) {
                return Err(InvalidReply::ErrorCode(error.code));
            }
            Action::Fail(error)
        } else if self.hang.take() == Some(true) {
            Action::Hang
        } else if self.disconnect.take() == Some(true) {
            Action::Disconnect
        } else {
            return Err(InvalidReply::NoAction);
        };
        Ok(action)
    }

    fn refuse_leftovers(&self) -> Result<(), InvalidReply> {
        let left = serde_json::to_value(self).unwrap_or_default();
        match left.as_object().and_then(|left| left.keys().next()) {
            Some(key) => Err(InvalidReply::StrayKey(key.clone())),
            None => Ok(()),
        }
    }
}
