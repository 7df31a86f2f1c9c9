//! A timer of `schedule`. agy keeps it among the background commands, and so does the fake: as one with no process.

use std::cell::Cell;
use std::thread;
use std::time::Duration;

use super::{CommandState, RunningCommand, create_log, log_path, machine_error, task_id};
use crate::clock::Mailbox;
use crate::stamp;
use crate::tools::definition::{ToolError, ToolRun};

impl RunningCommand {
    /// Its time really passes, like that of a command.
    pub fn timer(call: &ToolRun, length: Duration, prompt: &str) -> Result<Self, ToolError> {
        let log = log_path(call);
        create_log(&log).map_err(machine_error)?;
        let exit = Mailbox::spawn(move |post| {
            thread::sleep(length);
            post(0);
        });
        Ok(Self {
            id: task_id(call),
            step_index: call.step_index,
            line: format!("Timer: {}s, Prompt: {prompt}", length.as_secs()),
            summary: call.text(&["toolSummary"]).into(),
            log,
            created: stamp::rfc3339(),
            keyboard: None,
            timer_prompt: Some(prompt.into()),
            never_ends: false,
            state: Cell::new(CommandState::Running),
            exit: exit.map_err(machine_error)?,
            tree: Cell::new(None),
        })
    }
}
