//! `invoke_subagent`: starts subagents, and returns at once. Older releases take several in a call.

use serde_json::{Map, Value};

use crate::abort::Abort;
use crate::conversation::CallKind;
use crate::release::Behaviour;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::delegation::{Delegation, SubagentOrder};
use crate::tools::signature::FieldType::{Array, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

pub const NAME: &str = "invoke_subagent";

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: NAME,
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[required("Subagents", Array).shown()],
        },
        Signature {
            name: NAME,
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("TypeName", Text).shown(),
                required("Role", Text).shown(),
                required("Prompt", Text).shown(),
                optional("Model", Text).shown(),
                optional("Workspace", Text).shown(),
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name: |_| "InvokeSubagent",
    permission: |_| None,
    run,
    canned: canned::hidden,
};

/// The fields of each subagent that a call asks for, in either generation.
pub fn asked_for(arguments: &Map<String, Value>) -> Vec<&Map<String, Value>> {
    match arguments.get("Subagents") {
        Some(Value::Array(entries)) => entries.iter().filter_map(Value::as_object).collect(),
        _ => vec![arguments],
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let asked = asked_for(call.arguments);
    if asked.is_empty() {
        return Err(ToolError::MissingArgument("Subagents is required".into()));
    }
    let orders = asked.into_iter().map(order).collect::<Result<_, _>>()?;
    Ok(Effect::Delegated(Delegation::Start(orders)))
}

fn order(fields: &Map<String, Value>) -> Result<SubagentOrder, ToolError> {
    let text = |name: &str| fields.get(name).and_then(Value::as_str);
    let needed = |name: &str| match text(name) {
        Some(value) => Ok(value.to_owned()),
        None => Err(ToolError::MissingArgument(format!("{name} is required"))),
    };
    if let Some(kind) = text("Workspace").filter(|kind| !matches!(*kind, "" | "inherit")) {
        return Err(Abort::NotEmulated(format!("a subagent's Workspace `{kind}`")).into());
    }
    Ok(SubagentOrder {
        type_name: needed("TypeName")?,
        role: needed("Role")?,
        prompt: needed("Prompt")?,
    })
}
