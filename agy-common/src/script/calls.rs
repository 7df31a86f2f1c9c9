//! Spells a script's calls in the tools that a request declares, which differ between releases.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::action::Action;
use super::request::{conversation_id, first_message, latest_subagent, parameters, required};

/// The two fields that agy adds to a caller's schema, with what a model writes in them.
pub const FINISH_NOTES: [(&str, &str); 2] = [
    ("toolAction", "Completing task"),
    ("toolSummary", "Task completion"),
];

/// The part of a response that makes this call. `None` for an action that is no call.
pub(super) fn call_part(action: &Action, request: &Value, workspace: &Path) -> Option<Value> {
    // agy knows `~` for the home.
    let located = |path: &str| match path.starts_with("~/") {
        true => path.to_owned(),
        false => workspace.join(path).to_string_lossy().into_owned(),
    };
    let call = |spellings: &[(&str, Value)]| call_declared(request, spellings);
    let part = match action {
        Action::Run {
            command,
            background,
        } => {
            let wait = if *background { 500 } else { 10_000 };
            let folder = workspace.to_string_lossy();
            call(&[(
                "run_command",
                json!({"CommandLine": command, "Cwd": folder, "WaitMsBeforeAsync": wait}),
            )])
        }
        Action::Read { path } => call(&[
            ("read_file", json!({"Path": located(path)})),
            ("view_file", json!({"AbsolutePath": located(path)})),
        ]),
        Action::Write { path, content } => call(&[
            (
                "write_file",
                json!({"Path": located(path), "Content": content, "Overwrite": true}),
            ),
            (
                "write_to_file",
                json!({"TargetFile": located(path), "CodeContent": content, "Overwrite": true}),
            ),
        ]),
        Action::Fetch { url } => call(&[("read_url_content", json!({"Url": url}))]),
        Action::Mcp {
            server,
            tool,
            arguments,
        } => call(&[
            (
                &format!("mcp_{server}_{tool}"),
                Value::Object(arguments.clone()),
            ),
            (
                "call_mcp_tool",
                json!({"ServerName": server, "ToolName": tool, "Arguments": arguments}),
            ),
        ]),
        Action::Ask { question } => call(&[(
            "ask_question",
            json!({"questions": [{"question": question, "options": ["Yes", "No"]}]}),
        )]),
        Action::Call { name, arguments } => function_call(name, arguments.clone()),
        Action::Tool { name, arguments } => call(&[(name, with_ids(arguments, request))]),
        Action::Subagent(subagent) => {
            let mut fields = json!({
                "TypeName": subagent.type_name, "Role": subagent.role, "Prompt": subagent.prompt,
            });
            // Older releases take a list of subagents, and newer ones the fields of one.
            fields["Subagents"] = json!([fields]);
            call(&[("invoke_subagent", fields)])
        }
        Action::Report { message } => {
            let parent = first_message(request).map_or("", |message| message.sender);
            call(&[(
                "send_message",
                json!({"Recipient": parent, "Message": message}),
            )])
        }
        Action::Finish(object) => finish_part(request, object.clone()),
        Action::Say { .. }
        | Action::Echo(_)
        | Action::Fail(_)
        | Action::Hang
        | Action::Disconnect => return None,
    };
    Some(part)
}

/// Fills in the ids that no script knows beforehand. A background task's starts with that of its conversation.
fn with_ids(arguments: &Map<String, Value>, request: &Value) -> Value {
    let fill = |value: &mut Value| {
        if let Value::String(text) = value {
            *text = text
                .replace(
                    "{conversation}",
                    conversation_id(request).unwrap_or_default(),
                )
                .replace("{subagent}", latest_subagent(request).unwrap_or_default());
        }
    };
    let mut arguments = arguments.clone();
    for value in arguments.values_mut() {
        match value {
            Value::Array(items) => items.iter_mut().for_each(fill),
            other => fill(other),
        }
    }
    arguments.into()
}

/// The object goes out as written, so that a script can break the caller's schema.
pub(super) fn finish_part(request: &Value, mut object: Map<String, Value>) -> Value {
    let schema = parameters(request, "finish").unwrap_or(&Value::Null);
    for (key, text) in FINISH_NOTES {
        if required(schema).any(|name| name == key) {
            object.entry(key).or_insert(text.into());
        }
    }
    function_call("finish", object)
}

/// Calls the first spelling that the request declares, or else the last, with the declared fields.
fn call_declared(request: &Value, spellings: &[(&str, Value)]) -> Value {
    let declared = spellings
        .iter()
        .find(|(name, _)| parameters(request, name).is_some());
    let (name, arguments) = declared.unwrap_or(&spellings[spellings.len() - 1]);
    let mut arguments = arguments.as_object().cloned().unwrap_or_default();
    let schema = parameters(request, name).unwrap_or(&Value::Null);
    if let Some(fields) = schema["properties"].as_object() {
        arguments.retain(|key, _| fields.contains_key(key));
    }
    for key in required(schema) {
        let kind = schema["properties"][key]["type"]
            .as_str()
            .unwrap_or_default()
            .to_ascii_lowercase();
        arguments.entry(key).or_insert(match kind.as_str() {
            "integer" | "number" => json!(1),
            "boolean" => json!(false),
            "object" => json!({}),
            "array" => json!([]),
            _ => json!("Scripted step"),
        });
    }
    function_call(name, arguments)
}

fn function_call(name: &str, arguments: Map<String, Value>) -> Value {
    json!({"functionCall": {"name": name, "args": arguments}})
}
