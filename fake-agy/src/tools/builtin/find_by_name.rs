//! `find_by_name`: declared as agy declares it, and refused by name when it is called.

use crate::abort::Abort;
use crate::conversation::CallKind;
use crate::release::Behaviour;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::Text;
use crate::tools::signature::{Offered, Signature, required};

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "find_by_name",
        offered: Offered::With(Behaviour::SearchTools),
        fields: &[required("SearchDirectory", Text), required("Pattern", Text)],
    }],
    kind: CallKind::Tool,
    display_name: |_| "FindByName",
    permission: |_| None,
    run,
};

fn run(_: &ToolRun) -> Result<Effect, ToolError> {
    Err(Abort::NotEmulated("the tool find_by_name".into()).into())
}
