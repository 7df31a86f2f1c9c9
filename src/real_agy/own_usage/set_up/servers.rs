//! Stand-ins for MCP files: each entry keeps its name and its shape, and starts the lab's server.

use agy_common::mcp::config::{self, SERVERS_KEY, ServerEntry, Syntax};
use anyhow::{Result, anyhow};
use serde_json::{Map, Value, json};

use super::document::{Document, emptied};
use super::mask::masked;

/// The keys of an entry that name tools.
pub const TOOL_KEYS: [&str; 3] = ["disabledTools", "enabledTools", "tools"];

#[derive(Debug, Clone)]
pub struct UserServer {
    pub name: String,
    pub origin: String,
    pub is_disabled: bool,
    /// A tool that the entry offers, if it names any.
    pub named_tool: Option<String>,
}

pub fn stand_in(origin: String, text: &str, servers: &mut Vec<UserServer>) -> Result<Document> {
    let parse = |takes_comments| {
        let syntax = Syntax {
            takes_bom: true,
            takes_comments,
        };
        config::parse(text, syntax)
    };
    let file = parse(true).map_err(|cause| {
        anyhow!("agy cannot use {origin}: {cause}; `agy-conform mcp-check` says more")
    })?;
    let mut kept = Map::new();
    for entry in &file.entries {
        let server = entry.server.clone().unwrap_or_default();
        let mut tools = server.enabled_tools.iter();
        let eager = entry.written["tools"]
            .as_object()
            .and_then(|tools| tools.keys().next());
        let named_tool = tools.find(|tool| server.offers(tool)).or(eager);
        kept.insert(masked(&entry.name), entry_stand_in(entry));
        servers.push(UserServer {
            name: masked(&entry.name),
            origin: origin.clone(),
            is_disabled: server.disabled,
            named_tool: named_tool.map(|tool| masked(tool)),
        });
    }
    Ok(Document {
        origin,
        content: json!({ SERVERS_KEY: kept }),
        has_bom: text.starts_with('\u{feff}'),
        is_loose: parse(false).is_err(),
    })
}

fn entry_stand_in(entry: &ServerEntry) -> Value {
    let Some(written) = entry.written.as_object() else {
        return emptied(&entry.written);
    };
    let mut kept = Map::new();
    if written.get("command").is_some_and(is_text) {
        kept.insert("args".into(), json!(["lab-mcp"]));
    }
    for (key, value) in written {
        let value = match key.as_str() {
            "command" if is_text(value) => "{lab}".into(),
            "serverUrl" | "url" | "httpUrl" if is_text(value) => "{lab_url}/mcp".into(),
            "timeoutSeconds" if value.is_number() => value.clone(),
            key if TOOL_KEYS.contains(&key) => tool_names(value),
            "args" | "env" | "headers" => match first_that_is_not_text(value) {
                Some(wrong) => wrong,
                None if value.is_array() && key == "args" => continue,
                None if value.is_null() => continue,
                None => emptied(value),
            },
            "cwd" | "disabled" => emptied(value),
            _ => continue,
        };
        kept.insert(key.clone(), value);
    }
    kept.into()
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

/// A list or an object with only that item, emptied. Such an item can make agy drop the entry.
fn first_that_is_not_text(value: &Value) -> Option<Value> {
    let is_other = |item: &&Value| !item.is_string();
    match value {
        Value::Array(items) => Some(json!([emptied(items.iter().find(is_other)?)])),
        Value::Object(items) => Some(json!({"NAME": emptied(items.values().find(is_other)?)})),
        _ => None,
    }
}

fn tool_names(value: &Value) -> Value {
    let name = |item: &Value| {
        item.as_str()
            .map_or_else(|| emptied(item), |it| masked(it).into())
    };
    match value {
        Value::Array(names) => names.iter().map(name).collect(),
        Value::Object(tools) => tools
            .iter()
            .map(|(tool, options)| (masked(tool), json!({"eager": options["eager"] == true})))
            .collect(),
        _ => emptied(value),
    }
}
