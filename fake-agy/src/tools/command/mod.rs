//! A shell command that has been started, and may outlast its call in the background.
//!
//! `environment.rs` has the variables that it gets, `output.rs` the forms of what it printed, `timer.rs` timers, and
//! `canned.rs` those that a script stands in for.

pub mod canned;
mod environment;
pub mod output;
mod timer;

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use agy_common::machine;
use agy_common::process::ProcessTree;

use super::definition::{ToolError, ToolRun};
use crate::abort::Abort;
use crate::clock::Mailbox;
use crate::conversation::{Output, message};
use crate::release::Release;
use crate::sys::{Keyboard, Terminal};
use crate::{home, stamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommandState {
    Running,
    Exited(i32),
    Killed,
}

pub struct RunningCommand {
    /// `CONVERSATION/task-STEP`.
    pub id: String,
    pub step_index: usize,
    pub line: String,
    /// The model's own words for it.
    pub summary: String,
    /// All that it has printed.
    pub log: PathBuf,
    pub created: String,
    /// `None` on a system where commands get no input.
    pub keyboard: Option<Keyboard>,
    /// For a timer, what the model is told when it fires.
    pub timer_prompt: Option<String>,
    /// A script has said so.
    pub never_ends: bool,
    state: Cell<CommandState>,
    exit: Mailbox<i32>,
    tree: Cell<Option<ProcessTree>>,
}

impl RunningCommand {
    /// With `holds_stdout` the command keeps our own standard output open, without writing to it.
    pub fn start(
        call: &ToolRun,
        line: &str,
        folder: &Path,
        holds_stdout: bool,
    ) -> Result<Self, ToolError> {
        let step_index = call.step_index;
        let log = log_path(call);
        let log_file = create_log(&log).map_err(machine_error)?;
        let terminal = Terminal::open().map_err(machine_error)?;
        let mut command = Terminal::command(line);
        command.current_dir(folder);
        environment::add_to(&mut command, call);
        let shell = terminal
            .start(command, log_file, holds_stdout)
            .map_err(start_error)?;

        let tree = ProcessTree::of(&shell.child).map_err(machine_error)?;
        let keyboard = shell.keyboard();
        let exit = match Mailbox::spawn(move |post| post(shell.run_to_end().unwrap_or(-1))) {
            Ok(exit) => exit,
            Err(error) => {
                tree.kill();
                return Err(machine_error(error));
            }
        };
        Ok(Self {
            id: task_id(call),
            step_index,
            line: line.into(),
            summary: call.text(&["toolSummary"]).into(),
            log,
            created: stamp::rfc3339(),
            keyboard,
            timer_prompt: None,
            never_ends: false,
            state: Cell::new(CommandState::Running),
            exit,
            tree: Cell::new(Some(tree)),
        })
    }

    pub fn state(&self) -> CommandState {
        if self.state.get() == CommandState::Running
            && let Some(code) = self.exit.poll()
        {
            self.state.set(CommandState::Exited(code));
        }
        self.state.get()
    }

    pub fn is_running(&self) -> bool {
        self.state() == CommandState::Running
    }

    /// `None` unless it has ended by itself.
    pub fn exit_code(&self) -> Option<i32> {
        match self.state() {
            CommandState::Exited(code) => Some(code),
            CommandState::Running | CommandState::Killed => None,
        }
    }

    /// Does nothing to a command that has ended, whose process id may be another's by now.
    pub fn kill(&self) {
        if self.is_running() {
            if let Some(tree) = self.tree.take() {
                tree.kill();
            }
            self.state.set(CommandState::Killed);
        }
    }

    pub fn log_uri(&self) -> String {
        home::file_uri(&self.log)
    }

    /// The end of what it has printed so far.
    pub fn printed(&self, release: Release) -> String {
        output::read_log(&self.log, release)
    }

    pub fn output(&self, code: i32, release: Release) -> Output {
        let ended = output::Ended {
            code,
            printed: &self.printed(release),
            created: &self.created,
            log_uri: Some(self.log_uri()),
        };
        ended.output(release)
    }

    /// What the model is told of a command that goes on.
    pub fn background_notice(&self) -> String {
        format!(
            "Created At: {}\nTool is running as a background task with task id: {}\nTask Description: {}\n\
             Task logs are available at: {}\nYOU MUST TAKE ONE OF THE FOLLOWING TWO ACTIONS: A) either proceed to \
             other relevant work (if any) or, B) simply pause and end the turn to wait for the task to finish.\n \
             DO NOTHING ELSE.",
            self.created,
            self.id,
            self.line,
            self.log_uri()
        )
    }

    /// What the model is told when a command in the background has ended. `how` is a verb.
    pub fn end_message(&self, priority: &str, how: &str, result: &str) -> String {
        let id = &self.id;
        let result = result.strip_suffix('\n').unwrap_or(result);
        let content = format!(
            "Task id \"{id}\" {how} with result:\n{result}\n\nLog: {}",
            self.log_uri()
        );
        message::from_sender(id, priority, &content)
    }
}

fn task_id(call: &ToolRun) -> String {
    format!("{}/task-{}", call.conversation.id, call.step_index)
}

fn log_path(call: &ToolRun) -> PathBuf {
    let name = format!("task-{}.log", call.step_index);
    call.conversation.folder.join("tasks").join(name)
}

fn create_log(path: &Path) -> io::Result<File> {
    let log = home::append_to(path)?;
    // A run that was killed may have left a log under the same step.
    if log.metadata()?.len() > 0 {
        return File::create(path);
    }
    Ok(log)
}

fn machine_error(error: io::Error) -> ToolError {
    Abort::Machine(io::Error::other(format!("cannot start a command: {error}"))).into()
}

fn start_error(error: io::Error) -> ToolError {
    if machine::is_refusal(&error) {
        return machine_error(error);
    }
    ToolError::Failed(format!("failed to start the command: {error}"))
}
