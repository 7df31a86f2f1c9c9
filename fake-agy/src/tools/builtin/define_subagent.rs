//! `define_subagent`: adds a type of subagent for the rest of the process.

use crate::conversation::CallKind;
use crate::customisation::AgentDefinition;
use crate::release::Behaviour;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::delegation::{Delegation, READING_TOOLS};
use crate::tools::signature::FieldType::{Boolean, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "define_subagent",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("name", Text).shown(),
                required("description", Text).shown(),
                required("system_prompt", Text).shown(),
                optional("enable_write_tools", Boolean).shown(),
                optional("enable_mcp_tools", Boolean).shown(),
                optional("enable_subagent_tools", Boolean).shown(),
            ],
        },
        Signature {
            name: "define_subagent",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("Name", Text).shown(),
                required("Description", Text).shown(),
                required("SystemPrompt", Text).shown(),
                optional("EnableWriteTools", Boolean).shown(),
                optional("EnableMCPTools", Boolean).shown(),
                optional("EnableSubagentTools", Boolean).shown(),
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name: |_| "DefineSubagent",
    permission: |_| None,
    run,
    canned: canned::shown,
};

/// A switch under its two names, and the tools that it adds.
const SWITCHES: [([&str; 2], &[&str]); 3] = [
    (
        ["enable_write_tools", "EnableWriteTools"],
        &["replace_file_content", "run_command", "write_to_file"],
    ),
    (["enable_mcp_tools", "EnableMCPTools"], &["call_mcp_tool"]),
    (
        ["enable_subagent_tools", "EnableSubagentTools"],
        &["define_subagent", "invoke_subagent", "manage_subagents"],
    ),
];

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let mut tools = READING_TOOLS.to_vec();
    for (names, added) in SWITCHES {
        if names.iter().any(|name| call.is_set(name)) {
            tools.extend(added);
        }
    }
    Ok(Effect::Delegated(Delegation::Define(AgentDefinition {
        name: call.text(&["name", "Name"]).into(),
        description: call.text(&["description", "Description"]).into(),
        instructions: call.text(&["system_prompt", "SystemPrompt"]).into(),
        tools: tools.into_iter().map(String::from).collect(),
        is_subagent: true,
        // Such a subagent was seen to run without the user's hooks.
        inherits: false,
        ..AgentDefinition::default()
    })))
}
