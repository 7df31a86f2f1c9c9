//! `finish`: hands in the structured output. Its fields are the caller's `--json-schema`.

use serde_json::{Map, Value};

use super::canned;
use super::definition::{Effect, Tool, ToolError, ToolRun};
use super::signature::described;
use crate::conversation::CallKind;
use crate::schema::Schema;

pub const NAME: &str = "finish";
const OUTPUT: &str = "output";

pub const TOOL: Tool = Tool {
    signatures: &[],
    kind: CallKind::Finish,
    display_name: |_| "Finish",
    permission: |_| None,
    run,
    canned: canned::hidden,
};

pub fn declaration(schema: &Schema) -> Value {
    described(NAME, "Hand in the result.", &schema.parameters())
}

/// The body's arguments, for an output that fits the schema.
pub fn arguments(output: Value) -> Map<String, Value> {
    Map::from_iter([(OUTPUT.into(), output)])
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    Ok(Effect::Finished(call.arguments[OUTPUT].clone()))
}
