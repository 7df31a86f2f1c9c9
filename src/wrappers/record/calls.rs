//! A recorded tool call as a script writes it: in words that fit every release, and with its result, so that nothing runs.

use serde_json::{Map, Value, json};

use super::run::{Call, CallEnd};

/// The arguments of a transcript that no caller sees, and that only make a script longer.
const UNSEEN_ARGUMENTS: [&str; 15] = [
    "AllowMultiple",
    "ArtifactMetadata",
    "CodeContent",
    "Content",
    "Cwd",
    "Description",
    "Instruction",
    "IsDaemon",
    "Overwrite",
    "Replacement",
    "ReplacementChunks",
    "ReplacementContent",
    "Target",
    "TargetContent",
    "WaitMsBeforeAsync",
];

/// What became of a call's need for permission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// The user's rules or mode let it run, and a test has neither.
    Given,
    /// The flag that skips permissions let it run, and a test must pass that flag too.
    Skipped,
    Refused,
    /// A call before it in the same reply was refused.
    NotAsked,
}

/// `is_task` says that it is a command which went on in the background.
pub fn written(call: &Call, permission: Permission, is_task: bool) -> Map<String, Value> {
    let mut written = action(call);
    if is_task {
        written.insert("background".into(), true.into());
    }
    let (key, value) = match (&call.end, permission) {
        (_, Permission::Refused | Permission::NotAsked) => ("result", "".into()),
        (CallEnd::Unfinished, _) => ("unfinished", true.into()),
        (CallEnd::Failure(message), _) => ("failure", message.as_str().into()),
        (CallEnd::Output(output), _) => ("result", result(call, output).into()),
    };
    written.insert(key.into(), value);
    match permission {
        Permission::Given if !is_read_in_workspace(call) => {
            written.insert("approved".into(), true.into());
        }
        Permission::Refused => {
            written.insert("approved".into(), false.into());
        }
        _ => {}
    }
    written
}

/// The permission that a call needs, as `denied_actions` names it.
pub fn permission_name(call: &Call) -> &str {
    match call.name.as_str() {
        "run_command" => "command",
        "view_file" | "list_dir" | "grep_search" | "find_by_name" => "read_file",
        "write_to_file" | "edit_file" | "replace_file_content" => "write_file",
        "read_url_content" => "read_url",
        name if name == "call_mcp_tool" || name.starts_with("mcp_") => "mcp",
        name => name,
    }
}

/// A call that needs this permission, for a refusal of which nothing more is known.
pub fn needing(permission: &str) -> Call {
    let (name, arguments) = match permission {
        "read_file" => ("read_file", json!({"Path": "unknown.txt"})),
        "write_file" => ("write_file", json!({"Path": "unknown.txt"})),
        "read_url" => ("read_url_content", json!({"Url": "https://example.com/"})),
        "mcp" => (
            "call_mcp_tool",
            json!({"ServerName": "server", "ToolName": "unknown"}),
        ),
        _ => ("run_command", json!({"CommandLine": "unknown"})),
    };
    Call {
        name: name.into(),
        arguments: object(arguments),
        end: CallEnd::Output(String::new()),
        seconds: 0.0,
    }
}

fn is_read_in_workspace(call: &Call) -> bool {
    let is_relative = |path: &str| {
        !path.starts_with(['/', '\\', '~']) && !path.contains([':']) && !path.contains("..")
    };
    permission_name(call) == "read_file" && call.path().is_some_and(is_relative)
}

fn action(call: &Call) -> Map<String, Value> {
    let mut arguments = call.arguments.clone();
    if call.path().is_some() || call.name == "run_command" {
        arguments.retain(|name, _| !UNSEEN_ARGUMENTS.contains(&name.as_str()));
    }
    let text = |name: &str| call.arguments.get(name).and_then(Value::as_str);
    let portable = match call.name.as_str() {
        "run_command" => text("CommandLine").map(|line| json!({"run": line})),
        // `read` cannot name lines, which only the newer tool shows.
        "read_file" if arguments.len() > 1 => None,
        "read_file" | "view_file" => call.path().map(|path| json!({"read": path})),
        "write_file" | "write_to_file" => call
            .path()
            .map(|path| json!({"write": path, "content": ""})),
        "read_url_content" => text("Url").map(|url| json!({"fetch": url})),
        "call_mcp_tool" => mcp_action(call),
        _ => None,
    };
    object(portable.unwrap_or_else(|| json!({"call": call.name, "arguments": arguments})))
}

fn mcp_action(call: &Call) -> Option<Value> {
    let server = call.arguments.get("ServerName")?.as_str()?;
    let tool = call.arguments.get("ToolName")?.as_str()?;
    let mut action = json!({"mcp": format!("{server}/{tool}")});
    if let Some(arguments) = call.arguments.get("Arguments") {
        action["arguments"] = arguments.as_object()?.clone().into();
    }
    Some(action)
}

/// What a command printed, without the release's heading, which the fake puts back. A failure keeps its exit code.
fn result(call: &Call, output: &str) -> String {
    let heading = output.trim_start();
    let code = heading
        .strip_prefix("Command exited with code ")
        .or(heading.strip_prefix("The command exited with code "))
        .and_then(|rest| rest.split_once('.'));
    let Some((code, rest)) = code.filter(|_| call.name == "run_command") else {
        return output.into();
    };
    let rest = rest.trim_start();
    let printed = match rest.strip_prefix("Output:\n") {
        // The older tool adds a line feed for the model.
        Some(printed) => printed.strip_suffix('\n').unwrap_or(printed),
        None => rest.strip_prefix("Command output:\n").unwrap_or_default(),
    };
    if code == "0" {
        printed.into()
    } else {
        format!("Command exited with code {code}.\n{printed}")
    }
}

pub fn object(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}
