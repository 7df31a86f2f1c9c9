//! The commands that go on in the background: tasks, which a turn waits for, and daemons, which it does not.

use std::time::Duration;

use serde::Serialize;

use super::outcome::Stop;
use super::steps::OpenStep;
use super::turn::Turn;
use crate::abort::Abort;
use crate::clock::Clock;
use crate::conversation::{CallResult, CallStep, Content};
use crate::home;
use crate::release::{Behaviour, Release};
use crate::tools::RunningCommand;

/// How long some releases wait for tasks once the model is done.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Background {
    release: Release,
    tasks: Vec<Task>,
    daemons: Vec<RunningCommand>,
}

struct Task {
    open: OpenStep,
    call: CallStep,
    command: RunningCommand,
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
            tasks: Vec::new(),
            daemons: Vec::new(),
        }
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
    }

    pub fn add_task(&mut self, open: OpenStep, call: CallStep, command: RunningCommand) {
        self.tasks.push(Task {
            open,
            call,
            command,
        });
    }

    pub fn add_daemon(&mut self, command: RunningCommand) {
        self.daemons.push(command);
    }

    pub fn kill_tasks(&mut self, clock: &Clock) -> Vec<KilledTask> {
        let mut killed = Vec::new();
        for Task { open, command, .. } in self.tasks.drain(..) {
            killed.push(KilledTask {
                id: command.id.clone(),
                description: command.line.clone(),
                elapsed_seconds: (clock.seconds() - open.since) as u64,
                log_uri: home::file_uri(&command.log),
            });
            command.kill();
        }
        killed
    }

    pub fn leave_tasks(&mut self) {
        self.tasks.clear();
    }

    /// The position and exit code of a task that has ended.
    fn poll(&self) -> Option<(usize, i32)> {
        self.tasks
            .iter()
            .enumerate()
            .find_map(|(position, task)| Some((position, task.command.poll()?)))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        for task in self.tasks.drain(..) {
            task.command.kill();
        }
        if self.release.has(Behaviour::DaemonsEnd) {
            self.daemons.drain(..).for_each(RunningCommand::kill);
        }
    }
}

impl Turn<'_> {
    /// Waits for a task to end, and tells the model. False when there is none to wait for.
    pub(super) fn await_task(&mut self) -> Result<bool, Stop> {
        let background = &self.agent.background;
        if background.has_tasks() && self.release.has(Behaviour::AwaitsTasks) {
            self.feed.front.show_waiting(background.tasks.len());
            let limit = if self.release.has(Behaviour::AwaitsTasksToDeadline) {
                None
            } else {
                Some(GRACE)
            };
            match self.waiter.wait(limit, || background.poll()) {
                Ok(Some((position, code))) => return self.end_task(position, code).map(|()| true),
                Ok(None) => {}
                Err(Abort::Deadline) => return Err(Stop::TasksOutlasted),
                Err(abort) => return Err(abort.into()),
            }
        }
        self.agent.background.kill_tasks(self.services.clock);
        self.feed.show_held();
        Ok(false)
    }

    fn end_task(&mut self, position: usize, code: i32) -> Result<(), Stop> {
        let Task {
            open,
            call,
            command,
        } = self.agent.background.tasks.remove(position);
        let output = command.output(code, self.release);
        let notice = format!("{} has ended.\n{}", command.id, output.for_model);
        let step = self.close_step(
            open,
            Content::Call(CallStep {
                result: Some(CallResult::Done(output)),
                ..call
            }),
        );
        // It goes ahead of the steps that were held back behind it.
        self.feed.show(self.agent.conversation.record(step)?, "");
        if !self.agent.background.has_tasks() {
            self.feed.show_held();
        }
        Ok(self.notify(&notice)?)
    }
}
