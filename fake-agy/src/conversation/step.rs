//! One step of a conversation, with all that any view of it needs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::usage::Usage;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub index: usize,
    /// Whether it is still under way.
    pub is_active: bool,
    /// How long it took, in seconds, if agy reports that.
    pub duration: Option<f64>,
    pub content: Content,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// The user's prompt, in the wrapping in which the model gets it.
    Prompt(String),
    Checkpoint,
    Reply(ModelReply),
    Call(CallStep),
    /// What agy tells the model in its own name.
    Notice(String),
    /// A failed attempt to get a reply.
    Error {
        text: String,
        /// What the model is told before the next attempt.
        complaint: Option<String>,
    },
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct ModelReply {
    pub text: String,
    pub calls: Vec<FunctionCall>,
    pub usage: Usage,
    /// False for a reply that broke off or was blocked. The model never sees that one again.
    pub is_usable: bool,
}

/// A call of a tool, as the model made it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FunctionCall {
    pub id: String,
    pub name: String,
    pub arguments: Map<String, Value>,
}

/// What became of a [`FunctionCall`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallStep {
    pub id: String,
    pub name: String,
    pub kind: CallKind,
    /// The few arguments that a front shows.
    pub shown_arguments: Value,
    /// For a call that starts subagents: what a front shows of each, in place of the arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagents: Option<Vec<Value>>,
    /// `None` while the tool runs.
    pub result: Option<CallResult>,
    /// What the model gets with this record of the step. A background command is answered before its result.
    pub response: Option<FunctionResponse>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// Shown when it starts and when it ends. The other kinds are shown only at their end.
    Tool,
    Question,
    Finish,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallResult {
    Done(Output),
    /// The text is empty when a hook has failed after the tool, which only the model is told.
    Failed(String),
}

/// A tool's output, in its two forms.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Output {
    pub for_front: String,
    pub for_model: String,
}

/// Serialises as the `response` of a Gemini `functionResponse`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FunctionResponse {
    Output(String),
    Error(String),
    /// A tool's own fields, with no text.
    #[serde(untagged)]
    Structured(Map<String, Value>),
}

impl Content {
    pub fn system_message(message: &str) -> Self {
        Self::Notice(super::message::wrapped(message))
    }
}

impl Step {
    /// `ACTIVE`, `DONE` or `ERROR`. Only a tool's step can fail.
    pub fn state(&self) -> &'static str {
        match &self.content {
            _ if self.is_active => "ACTIVE",
            Content::Call(CallStep {
                result: Some(CallResult::Failed(_)),
                ..
            }) => "ERROR",
            _ => "DONE",
        }
    }
}

impl Output {
    pub fn for_both(text: String) -> Self {
        Self {
            for_front: text.clone(),
            for_model: text,
        }
    }

    /// A front that shows just what the model gets follows the change.
    pub fn replace_for_model(&mut self, text: String) {
        if let Some(head) = self.for_front.strip_suffix(&self.for_model)
            && !self.for_model.is_empty()
        {
            self.for_front = format!("{head}{text}");
        }
        self.for_model = text;
    }

    pub fn for_model_only(text: &str) -> Self {
        Self {
            for_front: String::new(),
            for_model: text.into(),
        }
    }
}
