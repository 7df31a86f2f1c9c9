//! Commands, and the background tasks that slow ones become.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::calls::Told;
use super::steps::Open;
use super::{Agent, Run, Stop};
use crate::clock::Cut;
use crate::release::Behaviour;
use crate::tools::Output;
use crate::tools::command::Running;
use crate::{home, machine};

/// How long some releases wait for tasks once the model is done.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Task {
    open: Open,
    running: Running,
}

/// A task that was killed, as `AGY_ERROR` lists it.
#[derive(Debug, Serialize)]
pub struct Abandoned {
    pub id: String,
    pub description: String,
    pub elapsed_seconds: u64,
    pub log_uri: String,
}

impl Open {
    fn task_id(&self) -> String {
        format!("{}/task-{}", self.step.conversation_id, self.step.step_index)
    }
}

impl Agent {
    pub fn kill_tasks(&mut self) -> Vec<Abandoned> {
        let now = self.clock.seconds();
        let kill = |Task { open, running }| {
            let (description, log_uri) = (running.line.clone(), home::file_uri(&running.log));
            running.kill();
            Abandoned { id: open.task_id(), description, elapsed_seconds: (now - open.since) as u64, log_uri }
        };
        self.tasks.drain(..).map(kill).collect()
    }

    /// Stops tracking the tasks. They run on, as they do after a signal or a timeout under stream input.
    pub fn leave_tasks(&mut self) {
        self.tasks.clear();
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.kill_tasks();
        if self.release.has(Behaviour::DaemonsEnd) {
            self.daemons.drain(..).for_each(Running::kill);
        }
    }
}

impl Run<'_> {
    pub(super) fn command(
        &mut self,
        open: Open,
        line: &str,
        folder: &Path,
        patience: Duration,
        daemon: bool,
    ) -> Result<Told, Stop> {
        let conversation = &self.agent.conversation;
        let log = conversation.folder.join("tasks").join(format!("task-{}.log", open.step.step_index));
        let holds_stdout = daemon && !self.release.has(Behaviour::DaemonsEnd);
        let running = match Running::start(line, folder, log, &conversation.id, holds_stdout) {
            Ok(running) => running,
            Err(error) if machine::is_refusal(&error) => {
                return Err(std::io::Error::other(format!("cannot start a command: {error}")).into());
            }
            Err(error) => return Ok(self.end_tool(open, Err(format!("failed to start the command: {error}")))?),
        };
        let notice = format!("The command is running in the background as {}.", open.task_id());
        match self.agent.clock.wait(Some(patience), || running.poll()) {
            Ok(Some(code)) => Ok(self.end_tool(open, Ok(running.output(code, self.release)))?),
            Ok(None) if daemon => {
                self.agent.daemons.push(running);
                Ok(self.end_tool(open, Ok(Output::both(notice)))?)
            }
            Ok(None) => {
                self.agent.tasks.push(Task { open, running });
                Ok(Ok(notice))
            }
            Err(cut) => {
                running.kill();
                Err(cut.into())
            }
        }
    }

    /// Waits for a task to end, and tells the model. False when there is none to wait for.
    pub(super) fn await_task(&mut self) -> Result<bool, Stop> {
        let Agent { tasks, clock, .. } = &*self.agent;
        if tasks.is_empty() || !self.release.has(Behaviour::AwaitsTasks) {
            return Ok(self.cancel_tasks());
        }
        self.host.idle(tasks.len());
        let limit = (!self.release.has(Behaviour::AwaitsTasksToDeadline)).then_some(GRACE);
        let ended = || tasks.iter().enumerate().find_map(|(index, task)| Some((index, task.running.poll()?)));
        let (index, code) = match clock.wait(limit, ended) {
            Ok(Some(ended)) => ended,
            Ok(None) => return Ok(self.cancel_tasks()),
            Err(Cut::Deadline) => return Err(Stop::TasksOutlasted),
            Err(cut) => return Err(cut.into()),
        };
        let Task { open, running } = self.agent.tasks.remove(index);
        let id = open.task_id();
        let (step, Ok(text) | Err(text)) = self.close_tool(open, Ok(running.output(code, self.release)))?;
        self.publish(&step);
        if self.agent.tasks.is_empty() {
            self.release_held();
        }
        self.notify(&format!("{id} has ended.\n{text}"))?;
        Ok(true)
    }

    fn cancel_tasks(&mut self) -> bool {
        self.agent.kill_tasks();
        self.release_held();
        false
    }
}
