//! A step of the log as the protobuf [`Step`](proto::Step) that agy stores.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::proto::{self, Status, StepType};
use crate::conversation::step::{CallResult, CallStep, Content, FunctionCall, ModelReply, Step};
use crate::conversation::usage::Usage;
use crate::{go, stamp};

/// `call` is what the model asked for, if the step is a tool's.
pub fn of(step: &Step, call: Option<&FunctionCall>) -> proto::Step {
    let mut payload = proto::Step::default();
    let mut metadata = times(step);
    let step_type = match &step.content {
        Content::Prompt(wrapped) => {
            let prompt = crate::conversation::user_text(wrapped);
            payload.user_input = Some(proto::UserInput {
                text: prompt.into(),
                items: vec![text(prompt)],
            });
            StepType::UserInput
        }
        Content::Reply(reply) => {
            metadata.usage = Some(usage(reply.usage));
            payload.model_reply = Some(model_reply(reply));
            StepType::ModelReply
        }
        Content::Call(call_step) => {
            if let Some(call) = call {
                metadata.tool_call = Some(tool_call(call));
                let summary = call.arguments.get("toolSummary");
                metadata.tool_summary = summary.map(argument_text).unwrap_or_default();
            }
            if let Some(CallResult::Failed(error)) = &call_step.result {
                payload.error = Some(error_details(error));
            }
            payload.generic_tool = Some(generic_tool(call_step, call));
            StepType::GenericTool
        }
        Content::Notice(notice) => {
            payload.system_message = Some(text(notice));
            StepType::SystemMessage
        }
        Content::Error { text, .. } => {
            let details = Some(error_details(text));
            payload.error_step = Some(proto::ErrorStep { details });
            StepType::Error
        }
        Content::Checkpoint => {
            payload.checkpoint = Some(());
            StepType::Checkpoint
        }
    };
    let status = if step.is_active {
        Status::Running
    } else if payload.error.is_some() {
        Status::Error
    } else {
        Status::Done
    };
    payload.step_type = step_type as i32;
    payload.status = status as i32;
    payload.metadata = Some(metadata);
    payload
}

pub fn text(text: &str) -> proto::Text {
    proto::Text { text: text.into() }
}

/// A step is stored as it ends, so it began its duration ago.
fn times(step: &Step) -> proto::StepMetadata {
    let now = Timestamp::now();
    let duration = Duration::try_from_secs_f64(step.duration.unwrap_or_default());
    let created = now.checked_sub(duration.unwrap_or_default()).unwrap_or(now);
    proto::StepMetadata {
        created: Some(created.into()),
        completed: (!step.is_active).then(|| now.into()),
        ..Default::default()
    }
}

fn usage(usage: Usage) -> proto::Usage {
    proto::Usage {
        input: usage.input_tokens,
        output: usage.output_tokens,
        cache_read: usage.cache_read_tokens,
        thinking: usage.thinking_tokens,
        visible: usage.output_tokens.saturating_sub(usage.thinking_tokens),
        response_id: stamp::uuid(),
    }
}

fn model_reply(reply: &ModelReply) -> proto::ModelReply {
    proto::ModelReply {
        text: reply.text.clone(),
        tool_calls: reply.calls.iter().map(tool_call).collect(),
        text_again: reply.text.clone(),
    }
}

fn tool_call(call: &FunctionCall) -> proto::ToolCall {
    proto::ToolCall {
        id: call.id.clone(),
        name: call.name.clone(),
        arguments_json: go::json::sorted(call.arguments.clone().into()).to_string(),
    }
}

fn generic_tool(step: &CallStep, call: Option<&FunctionCall>) -> proto::GenericTool {
    let mut tool = proto::GenericTool::default();
    if let Some(call) = call {
        for (name, value) in &call.arguments {
            tool.arguments.push(proto::Argument {
                name: name.clone(),
                value: argument_text(value),
            });
        }
    }
    if let Some(CallResult::Done(output)) = &step.result {
        tool.result = Some(text(&output.for_model));
    }
    tool
}

fn argument_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn error_details(error: &str) -> proto::ErrorDetails {
    proto::ErrorDetails {
        summary: error.into(),
        for_user: error.into(),
    }
}
