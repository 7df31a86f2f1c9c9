//! `call_mcp_tool`: calls a tool of an MCP server.
//!
//! A tool that is declared under its own name runs through it too.

use std::io;

use serde_json::{Map, Value};

use crate::abort::Abort;
use crate::conversation::{CallKind, Output};
use crate::mcp;
use crate::permission::Request;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::{Object, Text};
use crate::tools::signature::{Offered, Signature, required};

pub const NAME: &str = "call_mcp_tool";
const SERVER: &str = "ServerName";
const SERVER_TOOL: &str = "ToolName";
const ARGUMENTS: &str = "Arguments";

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: NAME,
        offered: Offered::WithMcpServers,
        fields: &[
            required(SERVER, Text).shown(),
            required(SERVER_TOOL, Text).shown(),
            required(ARGUMENTS, Object).shown(),
        ],
    }],
    kind: CallKind::Tool,
    display_name: |_| "CallMcpTool",
    permission: |call| {
        Some(Request::mcp(
            call.text(&[SERVER]),
            call.text(&[SERVER_TOOL]),
        ))
    },
    run,
    canned: canned::shown,
};

/// The arguments with which this tool calls `server`'s `tool`.
pub fn arguments(server: &str, tool: &str, arguments: Map<String, Value>) -> Map<String, Value> {
    Map::from_iter([
        (SERVER.into(), server.into()),
        (SERVER_TOOL.into(), tool.into()),
        (ARGUMENTS.into(), arguments.into()),
    ])
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let server = call.text(&[SERVER]);
    let tool = call.text(&[SERVER_TOOL]);
    if let Some(text) = call.servers.canned_results.get(&format!("{server}/{tool}")) {
        return Ok(Effect::Done(Output::for_both(text.clone())));
    }
    let request = mcp::McpCall {
        server,
        tool,
        arguments: call.arguments[ARGUMENTS]
            .as_object()
            .cloned()
            .unwrap_or_default(),
        conversation_id: &call.conversation.id,
        root_conversation_id: (call.conversation.parent_id.as_ref())
            .unwrap_or(&call.conversation.id),
        step: call.step_index,
    };
    let waiter = call.waiter;
    let result = call.servers.hub.call(request, &|| waiter.check().is_err());
    if let Some(refusal) = call.servers.hub.machine_refusal() {
        return Err(Abort::Machine(io::Error::other(refusal)).into());
    }
    waiter.check()?;
    let text = result.map_err(|error| ToolError::Failed(error.to_string()))?;
    Ok(Effect::Done(Output::for_both(text)))
}
