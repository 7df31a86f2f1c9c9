//! The MCP servers of a script's `mcp_tools`. The fake needs none, but a real agy calls only what a server lists.
//!
//! Each is the shim itself, started by agy with [`FLAG`] and the tools' results as JSON.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::path::Path;

use agy_common::script::Script;
use anyhow::Result;
use serde_json::{Value, json};

use super::home::change_json;

const FLAG: &str = "--agy-conform-mcp-server";
const METHOD_NOT_FOUND: i32 = -32601;

/// The result of each tool, by its name.
type Tools = BTreeMap<String, String>;

/// Adds the script's servers to the configuration in a throw-away `gemini`.
pub fn register(script: &Script, gemini: &Path) -> Result<()> {
    let mut servers = BTreeMap::<&str, Tools>::new();
    for (name, result) in script.steps.iter().flat_map(|step| &step.mcp_tools) {
        let (server, tool) = name.split_once('/').unwrap_or_default();
        servers
            .entry(server)
            .or_default()
            .insert(tool.into(), result.clone());
    }
    if servers.is_empty() {
        return Ok(());
    }
    let shim = std::env::current_exe()?;
    let file = agy_common::roots::global_root(gemini).join("mcp_config.json");
    change_json(&file, &file, |config| {
        let entries = config.entry("mcpServers").or_insert(Value::Null);
        if !entries.is_object() {
            *entries = json!({});
        }
        for (server, tools) in servers {
            entries[server] = json!({"command": shim.to_string_lossy(), "args": [FLAG, json!(tools).to_string()]});
        }
    })
}

/// Never returns in a shim that was started as a server.
pub fn serve_if_asked(args: &[OsString]) {
    let [flag, tools] = args else { return };
    if flag != FLAG {
        return;
    }
    let tools: Tools = serde_json::from_str(&tools.to_string_lossy()).unwrap_or_default();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap_or_default();
        let Some(id) = request.get("id") else {
            continue;
        };
        let response = match result(&request, &tools) {
            Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}})
            }
        };
        let _ = writeln!(io::stdout(), "{response}");
    }
    std::process::exit(0)
}

fn result(request: &Value, tools: &Tools) -> Option<Value> {
    let parameters = &request["params"];
    Some(match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": parameters["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "agy-conform", "version": env!("CARGO_PKG_VERSION")},
        }),
        "tools/list" => {
            let listed = |name| json!({"name": name, "description": "A scripted tool.", "inputSchema": {"type": "object"}});
            json!({"tools": Vec::from_iter(tools.keys().map(listed))})
        }
        "tools/call" => {
            json!({"content": [{"type": "text", "text": tools.get(parameters["name"].as_str()?)?}]})
        }
        "ping" => json!({}),
        _ => return None,
    })
}
