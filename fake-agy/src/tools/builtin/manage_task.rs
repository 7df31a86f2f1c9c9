//! `manage_task`: lists the commands that run in the background, reads or types to one, or kills it.

use serde_json::json;

use crate::abort::Abort;
use crate::conversation::{CallKind, Output, message};
use crate::go::quote;
use crate::tools::canned;
use crate::tools::command::{CommandState, RunningCommand};
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::Text;
use crate::tools::signature::{Offered, Signature, optional, required};

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "manage_task",
        offered: Offered::Always,
        fields: &[
            required("Action", Text).shown(),
            optional("TaskId", Text).shown(),
            optional("Input", Text),
        ],
    }],
    kind: CallKind::Tool,
    display_name: |_| "ManageTask",
    permission: |_| None,
    run,
    canned: canned::shown,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let text = match call.text(&["Action"]) {
        "list" => list(call),
        "status" => status(call, named_task(call)?),
        "send_input" => send_input(call, named_task(call)?)?,
        "kill" => return kill(call, named_task(call)?).map(Effect::Done),
        other => {
            return Err(ToolError::InvalidArguments(format!(
                "Unknown action '{other}'. Valid actions: list, kill, status, send_input"
            )));
        }
    };
    Ok(Effect::Done(Output::for_both(text)))
}

fn named_task<'a>(call: &ToolRun<'a>) -> Result<&'a RunningCommand, ToolError> {
    let id = call.text(&["TaskId"]);
    if id.is_empty() {
        return Err(ToolError::MissingArgument("TaskId is required".into()));
    }
    let step = id
        .rsplit_once("/task-")
        .map(|(_, step)| step.parse::<usize>());
    let Some(Ok(index)) = step else {
        return Err(failure(format!("invalid task ID format: {}", quote(id))));
    };
    if let Some(task) = call.background.iter().find(|task| task.id == id) {
        return Ok(task);
    }
    if index <= call.step_index {
        return Err(Abort::NotEmulated(format!(
            "managing {id}, which is no background task of this process,"
        ))
        .into());
    }
    Err(failure(format!(
        "task {} refers to a non-existent step index {index} (total steps: {})",
        quote(id),
        call.step_index + 1
    )))
}

fn list(call: &ToolRun) -> String {
    let mut entries = Vec::new();
    for task in call.background.iter().filter(|task| task.is_running()) {
        let entry = json!({
            "taskId": task.id,
            "toolName": if task.timer_prompt.is_some() { "schedule" } else { "run_command" },
            "toolSummary": task.summary,
            "description": task.line,
            "startTime": task.created,
            "stepIndex": task.step_index,
            "logUri": task.log_uri(),
        });
        entries.push(format!("{entry:#}"));
    }
    if entries.is_empty() {
        return "No background tasks are currently running.".into();
    }
    format!(
        "You have {} background task(s) currently running:\n{}",
        entries.len(),
        entries.join("\n")
    )
}

fn status(call: &ToolRun, task: &RunningCommand) -> String {
    let last_output = task.log.metadata().and_then(|log| log.modified());
    let quiet_for = last_output
        .ok()
        .and_then(|time| time.elapsed().ok())
        .unwrap_or_default();
    format!(
        "Task: {}\nStatus: {}\nLog: {}\nLog output:\n{}\nLast progress: {}s ago\n",
        task.id,
        status_name(task),
        task.log.display(),
        task.printed(call.release),
        quiet_for.as_secs()
    )
}

fn send_input(call: &ToolRun, task: &RunningCommand) -> Result<String, ToolError> {
    require_running(task, "send input to")?;
    let Some(keyboard) = task.keyboard.clone() else {
        return Err(Abort::NotEmulated("sending input to a task on this system".into()).into());
    };
    let input = call.text(&["Input"]).to_owned();
    let sent = call.waiter.run(move || keyboard.send(&input))?;
    sent.map_err(|error| failure(error.to_string()))?;
    Ok(format!("Input sent to task {}.", quote(&task.id)))
}

/// The model also gets the task's last message here, so no notice follows.
fn kill(call: &ToolRun, task: &RunningCommand) -> Result<Output, ToolError> {
    require_running(task, "kill")?;
    task.kill();
    let mut result = "Step was canceled: context canceled by manage_task".to_owned();
    let printed = task.printed(call.release);
    if !printed.is_empty() {
        result += &format!(
            "\nThe following output was generated before the cancellation.\nOutput:\n{printed}"
        );
    }
    let cancelled = format!("Task {} cancelled.", quote(&task.id));
    let last_message = task.end_message("LOW", "was canceled", &result);
    let for_model = message::after_result(&cancelled, &last_message);
    Ok(Output {
        for_front: cancelled,
        for_model,
    })
}

fn require_running(task: &RunningCommand, verb: &str) -> Result<(), ToolError> {
    if task.is_running() {
        return Ok(());
    }
    Err(failure(format!(
        "cannot {verb} task {}: task is not running (status: {})",
        quote(&task.id),
        status_name(task)
    )))
}

fn status_name(task: &RunningCommand) -> &'static str {
    match task.state() {
        CommandState::Running => "RUNNING",
        CommandState::Exited(_) => "DONE",
        CommandState::Killed => "CANCELED",
    }
}

fn failure(why: String) -> ToolError {
    ToolError::in_step("GENERIC", why)
}
