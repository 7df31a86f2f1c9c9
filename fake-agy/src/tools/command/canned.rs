//! A command whose result a script gives. In the background it is a task with no process.

use std::cell::Cell;
use std::io::Write;

use super::{CommandState, RunningCommand, create_log, log_path, machine_error, task_id};
use crate::clock::Mailbox;
use crate::stamp;
use crate::tools::definition::{ToolError, ToolRun};

/// The exit code and what was printed. It succeeded, unless a first line gives its code.
pub fn split_result(result: &str) -> (i32, &str) {
    let stated = result
        .strip_prefix("Command exited with code ")
        .and_then(|rest| {
            let (code, printed) = rest.split_once(".\n")?;
            Some((code.parse().ok()?, printed))
        });
    stated.unwrap_or((0, result))
}

impl RunningCommand {
    /// It is found to have ended with `result` as soon as anyone looks. Without one it never ends.
    pub fn canned(call: &ToolRun, result: Option<&str>) -> Result<Self, ToolError> {
        let ended = result.map(split_result);
        let log = log_path(call);
        let printed = ended.map_or("", |(_, printed)| printed);
        create_log(&log)
            .and_then(|mut file| file.write_all(printed.as_bytes()))
            .map_err(machine_error)?;
        let state = ended.map_or(CommandState::Running, |(code, _)| {
            CommandState::Exited(code)
        });
        Ok(Self {
            id: task_id(call),
            step_index: call.step_index,
            line: call.text(&["CommandLine"]).into(),
            summary: call.text(&["toolSummary"]).into(),
            log,
            created: stamp::rfc3339(),
            keyboard: None,
            timer_prompt: None,
            never_ends: ended.is_none(),
            state: Cell::new(state),
            exit: Mailbox::spawn(|_| {}).map_err(machine_error)?,
            tree: Cell::new(None),
        })
    }
}
