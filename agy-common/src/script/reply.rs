//! One answer of the model, checked: its actions, and the form in which a scenario or script wrote it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::action::{Action, Subagent};
use super::quantities::TokenCounts;
use super::written::{InvalidReply, Part, Text, WrittenReply};

/// What the model does in answer to one request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenReply", into = "WrittenReply")]
pub struct Reply {
    /// At least one.
    parts: Vec<Part>,
    written: Box<WrittenReply>,
}

impl Reply {
    pub fn say(text: impl Into<String>) -> Self {
        let text = text.into();
        let written = WrittenReply {
            say: Some(Text::Whole(text.clone())),
            ..WrittenReply::default()
        };
        Self::of(Action::Say { text, then: None }, written)
    }

    /// A call of `finish` that takes this reply's place, with its delay and its usage.
    pub fn as_finish(&self, object: Map<String, Value>) -> Self {
        let written = WrittenReply {
            finish: Some(object.clone()),
            usage: self.written.usage,
            delay: self.written.delay,
            ..WrittenReply::default()
        };
        Self::of(Action::Finish(object), written)
    }

    fn of(action: Action, written: WrittenReply) -> Self {
        Self {
            parts: vec![Part {
                action,
                canned: None,
            }],
            written: Box::new(written),
        }
    }

    /// All that it does: its text first, then its calls.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.parts.iter().map(|part| &part.action)
    }

    /// The last of its [actions](Self::actions), which decides how it ends.
    pub fn action(&self) -> &Action {
        &self.parts[self.parts.len() - 1].action
    }

    /// The subagents that it starts.
    pub fn subagents(&self) -> impl Iterator<Item = &Subagent> {
        self.actions().filter_map(|action| match action {
            Action::Subagent(subagent) => Some(subagent),
            _ => None,
        })
    }

    /// Itself, and then the replies of the subagents that it starts.
    pub fn with_subagents(&self) -> impl Iterator<Item = &Self> {
        let theirs = self.subagents().flat_map(|subagent| &subagent.replies);
        std::iter::once(self).chain(theirs)
    }

    /// Whether a call has a `result` or a `failure`, which only the fake can play.
    pub fn has_canned_result(&self) -> bool {
        self.parts.iter().any(|part| part.canned.is_some())
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The pieces of its text, if they were given.
    pub(super) fn deltas(&self) -> Option<&[String]> {
        match &self.written.say {
            Some(Text::Deltas(deltas)) => Some(deltas),
            _ => None,
        }
    }

    /// What `say` holds, as written.
    pub(super) fn texts(&self) -> &[String] {
        match &self.written.say {
            Some(Text::Whole(text)) => std::slice::from_ref(text),
            Some(Text::Deltas(deltas)) => deltas,
            None => &[],
        }
    }

    pub(super) fn usage(&self) -> Option<TokenCounts> {
        self.written.usage
    }

    pub(super) fn thought(&self) -> Option<&str> {
        self.written.think.as_deref()
    }

    pub(super) fn delay(&self) -> Duration {
        self.written.delay.unwrap_or_default().into()
    }

    /// The same reply, with each text of its `say` put through `rewrite`.
    pub(super) fn rewritten(&self, rewrite: impl Fn(&str) -> String) -> Result<Self, InvalidReply> {
        let mut written = (*self.written).clone();
        if let Some(text) = &mut written.say {
            for piece in text.pieces_mut() {
                *piece = rewrite(piece);
            }
        }
        written.try_into()
    }
}

impl TryFrom<WrittenReply> for Reply {
    type Error = InvalidReply;

    fn try_from(written: WrittenReply) -> Result<Self, InvalidReply> {
        Ok(Self {
            parts: written.clone().into_parts()?,
            written: Box::new(written),
        })
    }
}

impl From<Reply> for WrittenReply {
    fn from(reply: Reply) -> Self {
        *reply.written
    }
}
