//! The log as agy's `transcript.jsonl`, in which some wrappers look for the answer.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::step::{CallKind, CallResult, CallStep, Content, FunctionCall, ModelReply, Step};
use crate::{go, home, stamp};

#[derive(Debug)]
pub(super) struct Transcript(File);

impl Transcript {
    pub fn open(conversation_folder: &Path) -> io::Result<Self> {
        home::append_to(&conversation_folder.join("logs").join("transcript.jsonl")).map(Self)
    }

    pub fn add(&mut self, step: &Step) -> io::Result<()> {
        match line(step) {
            Some(line) => self.0.write_all(format!("{line}\n").as_bytes()),
            None => Ok(()),
        }
    }
}

/// A tool's result under the two lines that agy puts on top of it.
pub fn with_times(created: &str, text: &str) -> String {
    format!(
        "Created At: {created}\nCompleted At: {}\n{text}",
        stamp::rfc3339()
    )
}

/// `None` for a step that agy leaves out.
fn line(step: &Step) -> Option<Value> {
    let head = |source: &str, kind: &str| {
        json!({
            "step_index": step.index, "source": source, "type": kind, "status": step.state(),
            "created_at": stamp::rfc3339(),
        })
    };
    let with_content = |mut line: Value, text: &str| {
        line["content"] = text.into();
        line
    };
    Some(match &step.content {
        Content::Prompt(text) => with_content(head("USER_EXPLICIT", "USER_INPUT"), text),
        Content::Reply(reply) => with_reply(head("MODEL", "PLANNER_RESPONSE"), reply),
        Content::Notice(text) => with_content(head("SYSTEM", "SYSTEM_MESSAGE"), text),
        Content::Error { text, .. } => with_content(head("SYSTEM", "ERROR_MESSAGE"), text),
        Content::Call(CallStep {
            kind: CallKind::Tool,
            result: Some(result),
            ..
        }) => {
            let text = match result {
                CallResult::Done(output) => &output.for_model,
                CallResult::Failed(error) => error,
            };
            with_content(
                head("MODEL", "GENERIC"),
                &with_times(&stamp::rfc3339(), text),
            )
        }
        Content::Call(_) | Content::Checkpoint => return None,
    })
}

fn with_reply(mut line: Value, reply: &ModelReply) -> Value {
    line["input_tokens"] = reply.usage.input_tokens.into();
    line["cache_read_tokens"] = reply.usage.cache_read_tokens.into();
    line["output_tokens"] = reply.usage.output_tokens.into();
    if !reply.text.is_empty() {
        line["content"] = reply.text.as_str().into();
    }
    if !reply.calls.is_empty() {
        line["tool_calls"] = reply.calls.iter().map(tool_call).collect();
    }
    line
}

/// Each argument is JSON inside a string.
fn tool_call(call: &FunctionCall) -> Value {
    let arguments = call
        .arguments
        .iter()
        .map(|(key, value)| (key, value.to_string()));
    json!({"name": call.name, "args": go::json::sorted(arguments.collect())})
}
