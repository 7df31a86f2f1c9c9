//! `schedule`: sets a timer, which is a background task that ends with a message to the model.

use std::time::Duration;

use crate::abort::Abort;
use crate::conversation::CallKind;
use crate::tools::canned;
use crate::tools::command::RunningCommand;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::{Boolean, Integer, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "schedule",
        offered: Offered::Always,
        fields: &[
            required("Prompt", Text).shown(),
            optional("DurationSeconds", Integer).shown(),
            optional("CronExpression", Text).shown(),
            optional("TimerCondition", Text).shown(),
            optional("MaxIterations", Integer).shown(),
            optional("IsDaemon", Boolean).shown(),
            // It came with 1.4.5 or so, and changes nothing for a single timer.
            optional("ExactTiming", Boolean).shown(),
        ],
    }],
    kind: CallKind::Tool,
    display_name: |_| "Schedule",
    permission: |_| None,
    run,
    canned: canned::shown,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let seconds = call.count("DurationSeconds").unwrap_or(0);
    let is_cron = !call.text(&["CronExpression"]).is_empty();
    if (seconds > 0) == is_cron {
        return Err(ToolError::MissingArgument(
            "exactly one of DurationSeconds (a positive integer) or CronExpression is required"
                .into(),
        ));
    }
    let lacking = if is_cron {
        "a `schedule` with a CronExpression"
    } else if call.is_set("IsDaemon") {
        "a `schedule` with IsDaemon"
    } else if !matches!(call.text(&["TimerCondition"]), "" | "never") {
        "a `schedule` with a TimerCondition"
    } else {
        let length = Duration::from_secs(seconds as u64);
        let timer = RunningCommand::timer(call, length, call.text(&["Prompt"]))?;
        return Ok(Effect::Task(timer));
    };
    Err(Abort::NotEmulated(lacking.into()).into())
}
