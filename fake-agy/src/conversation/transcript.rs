//! The log as agy's transcripts, in which some wrappers look for the answer.
//!
//! agy cuts long values in `transcript.jsonl`, and keeps them in `transcript_full.jsonl`. Its limit is not known, so
//! the fake writes the same lines to both.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::step::{CallKind, CallResult, CallStep, Content, FunctionCall, ModelReply, Step};
use crate::{go, home, stamp};

#[derive(Debug)]
pub(super) struct Transcript {
    files: [File; 2],
}

impl Transcript {
    pub fn open(conversation_folder: &Path) -> io::Result<Self> {
        let logs = conversation_folder.join("logs");
        let files = [
            home::append_to(&logs.join("transcript.jsonl"))?,
            home::append_to(&logs.join("transcript_full.jsonl"))?,
        ];
        Ok(Self { files })
    }

    pub fn add(&mut self, step: &Step) -> io::Result<()> {
        let Some(line) = line(step) else {
            return Ok(());
        };
        let mut bytes = serde_json::to_vec(&line)?;
        bytes.push(b'\n');
        for file in &mut self.files {
            file.write_all(&bytes)?;
        }
        Ok(())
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
