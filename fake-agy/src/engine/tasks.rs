//! The commands that go on in the background: tasks, which a turn waits for, and daemons, which it does not.
//!
//! A task's step ends with its command. A daemon's step never ends.

use std::io;
use std::time::Duration;

use serde::Serialize;

use super::outcome::Stop;
use super::steps::OpenStep;
use super::turn::Turn;
use crate::abort::Abort;
use crate::clock::Clock;
use crate::conversation::{CallResult, CallStep, Content, Output, message};
use crate::release::{Behaviour, Release};
use crate::tools::{CommandState, RunningCommand};

/// How long releases wait for tasks once the model is done, oldest first.
const GRACE: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);

pub(super) struct Background {
    release: Release,
    /// All that ever went to the background. The other fields hold positions in it.
    commands: Vec<RunningCommand>,
    /// Those whose steps are still open.
    tasks: Vec<Task>,
    daemons: Vec<usize>,
}

struct Task {
    open: OpenStep,
    call: CallStep,
    command: usize,
}

/// A task that was killed, as `AGY_ERROR` lists it.
#[derive(Debug, Serialize)]
pub struct KilledTask {
    pub id: String,
    pub description: String,
    pub elapsed_seconds: u64,
    pub log_uri: String,
}

impl Background {
    pub fn new(release: Release) -> Self {
        Self {
            release,
            commands: Vec::new(),
            tasks: Vec::new(),
            daemons: Vec::new(),
        }
    }

    pub fn commands(&self) -> &[RunningCommand] {
        &self.commands
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
    }

    /// Whether nothing runs here.
    pub fn is_idle(&self) -> bool {
        !self.has_tasks()
            && !self
                .daemons
                .iter()
                .any(|&daemon| self.commands[daemon].is_running())
    }

    pub fn task_count(&self) -> usize {
        self.tasks.len()
    }

    /// Whether a task has ended that the model is to hear of.
    pub fn has_news(&self) -> bool {
        self.release.has(Behaviour::AwaitsTasks) && self.ended_task().is_some()
    }

    pub fn add_task(&mut self, open: OpenStep, call: CallStep, command: RunningCommand) {
        self.tasks.push(Task {
            open,
            call,
            command: self.commands.len(),
        });
        self.commands.push(command);
    }

    pub fn add_daemon(&mut self, command: RunningCommand) {
        self.daemons.push(self.commands.len());
        self.commands.push(command);
    }

    /// The daemons that still run, if the release ends them when it exits.
    pub fn daemons_to_end(&self) -> Vec<&RunningCommand> {
        if !self.release.has(Behaviour::DaemonsEnd) {
            return Vec::new();
        }
        let daemons = self.daemons.iter().map(|&daemon| &self.commands[daemon]);
        daemons.filter(|daemon| daemon.is_running()).collect()
    }

    pub fn kill_tasks(&mut self, clock: &Clock) -> Vec<KilledTask> {
        let mut killed = Vec::new();
        for task in self.tasks.drain(..) {
            let command = &self.commands[task.command];
            killed.push(KilledTask {
                id: command.id.clone(),
                description: command.line.clone(),
                elapsed_seconds: (clock.seconds() - task.open.since) as u64,
                log_uri: command.log_uri(),
            });
            command.kill();
        }
        killed
    }

    pub fn leave_tasks(&mut self) {
        self.tasks.clear();
    }

    /// The position and exit code of a task that has ended by itself.
    fn ended_task(&self) -> Option<(usize, i32)> {
        for (position, task) in self.tasks.iter().enumerate() {
            if let Some(code) = self.commands[task.command].exit_code() {
                return Some((position, code));
            }
        }
        None
    }

    fn killed_task(&self) -> Option<usize> {
        self.tasks
            .iter()
            .position(|task| self.commands[task.command].state() == CommandState::Killed)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        for task in &self.tasks {
            self.commands[task.command].kill();
        }
        for daemon in self.daemons_to_end() {
            daemon.kill();
        }
    }
}

impl Turn<'_> {
    /// Waits for a task to end, and tells the model. False when there is none to wait for.
    pub(super) fn await_task(&mut self) -> Result<bool, Stop> {
        let background = &self.agent.background;
        if background.has_tasks() && self.release.has(Behaviour::AwaitsTasks) {
            let longest = self.task_wait();
            // Under ACP the prompt gets its reply now, and the client may list the sessions at once.
            self.agent.conversation.save_summary()?;
            self.feed
                .front
                .show_waiting(background.tasks.len(), longest);
            let mut commands = background
                .tasks
                .iter()
                .map(|task| &background.commands[task.command]);
            if self.services.model.expires_deadline() && commands.all(|command| command.never_ends)
            {
                return Err(Stop::TasksOutlasted);
            }
            match self.waiter.wait(longest, || background.ended_task()) {
                Ok(Some((position, code))) => {
                    self.end_task(position, code)?;
                    return Ok(true);
                }
                Ok(None) => self.outcome.abandoned_tasks = background.tasks.len(),
                Err(Abort::Deadline) => return Err(Stop::TasksOutlasted),
                Err(abort) => return Err(abort.into()),
            }
        }
        self.agent.background.kill_tasks(self.services.clock);
        self.feed.show_held();
        Ok(false)
    }

    /// Ends the steps of the tasks that the model has killed.
    pub(super) fn close_killed_tasks(&mut self) -> io::Result<()> {
        while let Some(position) = self.agent.background.killed_task() {
            self.close_task(position, Output::default())?;
        }
        Ok(())
    }

    fn task_wait(&self) -> Option<Duration> {
        if self.release.has(Behaviour::UnboundedTaskWait) {
            None
        } else if self.release.has(Behaviour::AwaitsTasksToDeadline) {
            Some(LONGEST_WAIT)
        } else {
            Some(GRACE)
        }
    }

    fn end_task(&mut self, position: usize, code: i32) -> Result<(), Stop> {
        let review =
            self.report_background_end(self.agent.background.tasks[position].open.index)?;
        let background = &self.agent.background;
        let command = &background.commands[background.tasks[position].command];
        if let Some(prompt) = &command.timer_prompt {
            let message = message::from_sender(&command.id, "HIGH", prompt);
            self.close_task(position, Output::default())?;
            return Ok(self.deliver(&message)?);
        }
        let mut output = command.output(code, self.release);
        if let Some(result) = review.result {
            output.replace_for_model(result);
        }
        let message = command.end_message("HIGH", "finished", &output.for_model);
        self.close_task(position, output)?;
        Ok(self.deliver(&message)?)
    }

    fn close_task(&mut self, position: usize, output: Output) -> io::Result<()> {
        let task = self.agent.background.tasks.remove(position);
        let call = CallStep {
            result: Some(CallResult::Done(output)),
            ..task.call
        };
        let step = self.close_step(task.open, Content::Call(call));
        // It goes ahead of the steps that were held back behind it.
        self.feed.show(self.agent.conversation.record(step)?, "");
        if !self.agent.background.has_tasks() {
            self.feed.show_held();
        }
        Ok(())
    }
}
