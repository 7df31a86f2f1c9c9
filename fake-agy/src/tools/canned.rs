//! Results that a script gives in place of running a tool, which may be one that the fake lacks.

use super::definition::{Effect, Tool, ToolError, ToolRun};
use crate::abort::Abort;
use crate::conversation::{CallKind, Output};

/// The tools that the fake lacks and whose steps have no `output` in agy.
const WITHOUT_OUTPUT: [&str; 2] = ["generate_image", "search_web"];

const STAND_IN: Tool = Tool {
    signatures: &[],
    kind: CallKind::Tool,
    display_name: |_| "",
    permission: |_| None,
    run,
    canned: shown,
};

const STAND_IN_WITHOUT_OUTPUT: Tool = Tool {
    canned: hidden,
    ..STAND_IN
};

/// What takes a canned result for a tool that the fake lacks.
pub fn stand_in(name: &str) -> &'static Tool {
    if WITHOUT_OUTPUT.contains(&name) {
        &STAND_IN_WITHOUT_OUTPUT
    } else {
        &STAND_IN
    }
}

/// For a tool whose step shows its result.
pub fn shown(_: &ToolRun, result: &str) -> Output {
    Output::for_both(result.into())
}

/// For a tool whose result only the model gets.
pub fn hidden(_: &ToolRun, result: &str) -> Output {
    Output::for_model_only(result)
}

fn run(_: &ToolRun) -> Result<Effect, ToolError> {
    Err(Abort::NotEmulated("this tool, without a canned result,".into()).into())
}
