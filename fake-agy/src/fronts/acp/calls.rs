//! A tool call as ACP shows it. Every update repeats all that is known of the call.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::conversation::{CallResult, FunctionCall};
use crate::go::json::sorted;
use crate::home::Home;
use crate::release::{Behaviour, Release};
use crate::tools::locate;

/// A larger file gets no diff.
const DIFF_LIMIT: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Execute,
    Read,
    Edit,
    Other,
}

pub struct ShownCall {
    pub call: FunctionCall,
    pub has_begun: bool,
    kind: Kind,
    file: Option<PathBuf>,
    /// What an edit found. `None` where there was no file.
    old_text: Option<String>,
}

impl ShownCall {
    pub fn new(call: FunctionCall, folder: &Path) -> Self {
        let kind = match call.name.as_str() {
            "run_command" => Kind::Execute,
            "read_file" => Kind::Read,
            "edit_file" | "write_file" => Kind::Edit,
            _ => Kind::Other,
        };
        let path = call.arguments.get("Path").and_then(Value::as_str);
        let file = path.filter(|_| matches!(kind, Kind::Read | Kind::Edit));
        Self {
            file: file.map(|path| locate(folder, path)),
            call,
            has_begun: false,
            kind,
            old_text: None,
        }
    }

    /// agy's ids are `call_` and a number of 64 bits.
    pub fn id(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.call.id.hash(&mut hasher);
        format!("call_{}", hasher.finish())
    }

    /// To be called just before the tool may run.
    pub fn remember_file(&mut self, home: &Home) {
        if self.kind == Kind::Edit {
            self.old_text = self.file_text(home);
        }
    }

    /// `update` is `tool_call` or `tool_call_update`.
    pub fn update(&self, update: &str, status: &str) -> Value {
        let arguments = sorted(self.call.arguments.clone().into());
        let kind = match self.kind {
            Kind::Execute => "execute",
            Kind::Read => "read",
            Kind::Edit => "edit",
            Kind::Other => "other",
        };
        let mut shown = json!({
            "sessionUpdate": update,
            "toolCallId": self.id(),
            "name": self.call.name,
            "kind": kind,
            "title": self.title(),
            "status": status,
            "args": arguments,
            "rawInput": arguments,
        });
        if let Some(file) = &self.file {
            shown["locations"] = json!([{"path": file.to_string_lossy()}]);
        }
        shown
    }

    /// The `toolCall` of a permission request. An edit shows only the piece that it changes.
    pub fn awaiting_permission(&self) -> Value {
        let mut shown = self.update("tool_call", "pending");
        if self.kind == Kind::Edit {
            let new = self.text("Replacement").or(self.text("Content"));
            shown["content"] = self.diff(self.text("Target"), new.unwrap_or_default());
        }
        shown
    }

    pub fn refused(&self) -> Value {
        self.with_output("failed", "")
    }

    pub fn ended(&self, result: &CallResult, home: &Home, release: Release) -> Value {
        let output = match result {
            CallResult::Failed(error) => return self.with_output("failed", error),
            CallResult::Done(output) => output,
        };
        let mut shown = self.update("tool_call_update", "completed");
        match self.kind {
            Kind::Execute => {
                shown = self.with_output("completed", &output.for_front);
                if let Some(code) = exit_code(&output.for_model) {
                    shown["rawOutput"] = json!({"exit_code": code, "output": output.for_front});
                }
            }
            Kind::Edit => {
                if let Some(new) = self.file_text(home) {
                    let extra = if release.has(Behaviour::AcpDiffsGainNewline) {
                        "\n"
                    } else {
                        ""
                    };
                    let old = self.old_text.as_ref().map(|old| format!("{old}{extra}"));
                    shown["content"] = self.diff(old.as_deref(), &(new + extra));
                }
                shown["rawOutput"] = json!({});
            }
            Kind::Other if !output.for_front.is_empty() => {
                shown = self.with_output("completed", &output.for_front);
            }
            Kind::Read | Kind::Other => {}
        }
        shown
    }

    fn with_output(&self, status: &str, text: &str) -> Value {
        let mut shown = self.update("tool_call_update", status);
        shown["content"] = json!([{"type": "content", "content": {"type": "text", "text": text}}]);
        shown["rawOutput"] = json!({"output": text});
        shown
    }

    fn diff(&self, old: Option<&str>, new: &str) -> Value {
        let path = self.file.as_ref().map(|file| file.to_string_lossy());
        let mut diff = json!({"type": "diff", "path": path});
        if let Some(old) = old {
            diff["oldText"] = old.into();
        }
        diff["newText"] = new.into();
        json!([diff])
    }

    fn title(&self) -> String {
        let file_name = self.file.as_ref().and_then(|file| file.file_name());
        match (self.text("CommandLine"), file_name) {
            (Some(line), _) if self.kind == Kind::Execute => line.into(),
            (_, Some(name)) => format!("File {}", name.display()),
            _ => format!("Run {}", self.call.name),
        }
    }

    fn text(&self, field: &str) -> Option<&str> {
        self.call.arguments.get(field)?.as_str()
    }

    fn file_text(&self, home: &Home) -> Option<String> {
        let file = self.file.as_ref().filter(|file| !home.protects(file))?;
        let metadata = file.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > DIFF_LIMIT {
            return None;
        }
        Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into())
    }
}

/// A command's step holds its exit code only as text.
fn exit_code(output: &str) -> Option<i64> {
    let (_, rest) = output.split_once("Command exited with code ")?;
    rest.split_once('.')?.0.parse().ok()
}
