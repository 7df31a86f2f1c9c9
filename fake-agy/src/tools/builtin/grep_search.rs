//! `grep_search`: declared as agy declares it, and refused by name when it is called.

use crate::abort::Abort;
use crate::conversation::CallKind;
use crate::release::Behaviour;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::Text;
use crate::tools::signature::{Offered, Signature, required};

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "grep_search",
        offered: Offered::With(Behaviour::SearchTools),
        fields: &[required("SearchPath", Text), required("Query", Text)],
    }],
    kind: CallKind::Tool,
    display_name: |_| "GrepSearch",
    permission: |_| None,
    run,
};

fn run(_: &ToolRun) -> Result<Effect, ToolError> {
    Err(Abort::NotEmulated("the tool grep_search".into()).into())
}
