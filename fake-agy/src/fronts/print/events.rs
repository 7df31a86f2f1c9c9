//! The objects of agy's JSON output. Fields stand in the order in which agy prints them.

use serde::Serialize;
use serde_json::{Value, json};

use crate::conversation::{CallKind, CallResult, CallStep, Content, Step, Usage};
use crate::engine::DeniedAction;

#[derive(Debug, Serialize)]
pub struct Init<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub model: &'a str,
    pub cwd: &'a str,
    pub tools: Vec<&'static str>,
    pub permission_mode: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expanded_commands: Option<Value>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub agent: &'a str,
}

/// A step of the conversation, as the stream shows it.
#[derive(Debug, Clone, Serialize)]
pub struct StepUpdate<'a> {
    pub conversation_id: &'a str,
    pub step_index: usize,
    pub state: &'static str,
    pub step_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub text_delta: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_info: Option<ToolInfo<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent_info: Option<Value>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ToolInfo<'a> {
    name: &'a str,
    parameters: &'a Value,
    #[serde(skip_serializing_if = "str::is_empty")]
    output: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

impl<'a> StepUpdate<'a> {
    pub fn of(conversation_id: &'a str, step: &'a Step, text_delta: &'a str) -> Self {
        let mut update = Self {
            conversation_id,
            step_index: step.index,
            state: step.state(),
            step_type: step_type(&step.content),
            tool_name: None,
            text_delta,
            duration_seconds: step.duration,
            usage: None,
            tool_info: None,
            subagent_info: None,
        };
        match &step.content {
            Content::Reply(reply) if !step.is_active => update.usage = Some(reply.usage),
            Content::Call(call) if call.kind == CallKind::Tool => {
                update.tool_name = Some(&call.name);
                match &call.subagents {
                    Some(subagents) => update.subagent_info = Some(json!({"subagents": subagents})),
                    None => update.tool_info = Some(ToolInfo::of(call)),
                }
            }
            _ => {}
        }
        update
    }
}

fn step_type(content: &Content) -> &'static str {
    match content {
        Content::Prompt(_) => "user_input",
        Content::Checkpoint => "checkpoint",
        Content::Reply(_) => "agent_response",
        Content::Notice(_) => "system_message",
        Content::Error { .. } => "error_message",
        Content::Call(call) => match call.kind {
            CallKind::Tool if call.subagents.is_some() => "subagent",
            CallKind::Tool => "tool",
            CallKind::Finish => "finish",
            CallKind::Question => "unknown",
        },
    }
}

impl<'a> ToolInfo<'a> {
    fn of(call: &'a CallStep) -> Self {
        let mut info = Self {
            name: &call.name,
            parameters: &call.shown_arguments,
            output: "",
            error: None,
        };
        match &call.result {
            Some(CallResult::Done(output)) => info.output = &output.for_front,
            Some(CallResult::Failed(message)) if message.is_empty() => {}
            Some(CallResult::Failed(message)) => {
                info.error = Some(json!({"type": "TOOL_ERROR", "message": message}))
            }
            None => {}
        }
        info
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    #[default]
    Success,
    Error,
    Canceled,
}

/// All of `--output-format json`, and the payload of a `result` event.
#[derive(Debug, Default, Serialize)]
pub struct Envelope {
    pub conversation_id: String,
    pub status: Status,
    pub response: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error: String,
    pub duration_seconds: f64,
    pub num_turns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured_output: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json_schema: Option<Value>,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied_actions: Vec<DeniedAction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_reason: Option<&'static str>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    Init {
        conversation_id: &'a str,
        init: Init<'a>,
    },
    StepUpdate {
        step_update: &'a StepUpdate<'a>,
    },
    CommandResult {
        command: &'a Value,
    },
    Result {
        result: &'a Envelope,
    },
}
