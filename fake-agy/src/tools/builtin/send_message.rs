//! `send_message`: passes a text from a subagent to the agent that started it, or the other way.

use crate::conversation::CallKind;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::delegation::Delegation;
use crate::tools::signature::FieldType::Text;
use crate::tools::signature::{Offered, Signature, required};

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "send_message",
        offered: Offered::Always,
        fields: &[
            required("Recipient", Text).shown(),
            required("Message", Text).shown(),
        ],
    }],
    kind: CallKind::Tool,
    display_name: |_| "SendMessage",
    permission: |_| None,
    run,
    canned: canned::shown,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    Ok(Effect::Delegated(Delegation::Send {
        recipient: call.text(&["Recipient"]).into(),
        message: call.text(&["Message"]).into(),
    }))
}
