//! `manage_subagents`: lists the agent's subagents, or kills them.

use crate::conversation::CallKind;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::delegation::Delegation;
use crate::tools::signature::FieldType::{Array, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "manage_subagents",
        offered: Offered::Always,
        fields: &[
            required("Action", Text).shown(),
            optional("ConversationIds", Array).shown(),
        ],
    }],
    kind: CallKind::Tool,
    display_name: |_| "ManageSubagents",
    permission: |_| None,
    run,
    canned: canned::shown,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let ids = call.texts("ConversationIds");
    Ok(Effect::Delegated(match call.text(&["Action"]) {
        "list" => Delegation::List,
        "kill" if ids.is_empty() => {
            return Err(ToolError::MissingArgument(
                "ConversationIds is required for kill action".into(),
            ));
        }
        "kill" => Delegation::Kill(Some(ids.into_iter().map(String::from).collect())),
        "kill_all" => Delegation::Kill(None),
        other => {
            return Err(ToolError::InvalidArguments(format!(
                "Unknown action '{other}'. Valid actions: list, kill, kill_all"
            )));
        }
    }))
}
