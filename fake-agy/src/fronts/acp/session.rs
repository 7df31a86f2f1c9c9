//! A session's thread: a turn for each prompt, inside the faults of the script's step, until the session is closed.

use std::sync::Arc;
use std::thread;

use agy_common::journal::CallOutcome;
use agy_common::script::{ExtraLines, Fault, ScriptStep};
use serde_json::json;

use super::front::AcpFront;
use super::link::{Closing, Link, Work};
use super::opening::OpeningRequest;
use super::process::{Ending, Process};
use super::rpc::RpcError;
use super::title;
use crate::abort::Abort;
use crate::clock::Cancellation;
use crate::engine::{Agent, Services, Stop, TurnOutcome};
use crate::faults::{self, TurnModel};
use crate::mcp::Hub;
use crate::model::{Model, Pace, ScriptedModel, is_compact_command};
use crate::refusal::Refusal;
use crate::setup::Setup;
use crate::tools::McpServers;

pub struct Session<'s, 'a> {
    pub(super) process: &'s Process<'a>,
    pub(super) link: &'s Link<'s>,
    pub(super) setup: Setup<'s>,
    pub(super) agent: Agent,
    pub(super) hub: Hub,
    pub(super) pace: Pace,
    pub(super) scripted_model: Option<Arc<ScriptedModel>>,
    pub(super) front: AcpFront<'s, 'a>,
    /// Of the latest turn, until its prompt has had its reply.
    pub(super) step: Option<&'a ScriptStep>,
}

/// Runs a session from its opening to its end. What the fake cannot do ends the whole process.
pub fn run<'a>(
    process: &Process<'a>,
    link: &Link,
    of_process: Setup<'a>,
    request: &OpeningRequest,
) {
    let args = request.args(&of_process);
    let mut setup = of_process;
    setup.args = &args;
    let served = match Session::open(process, link, setup, request) {
        Ok(session) => session.serve(),
        Err(refusal) => {
            link.wire
                .reply_error(&request.id, &RpcError::Fake(refusal.message.clone()));
            Err(refusal.into())
        }
    };
    match served {
        Ok(Closing { request: Some(id) }) => link.wire.reply(&id, json!({})),
        Ok(Closing { request: None }) => {}
        Err(ending) => {
            let error = match &ending {
                Ending::Refused(refusal) => Some(RpcError::Fake(refusal.message.clone())),
                _ => None,
            };
            link.abandon(error.as_ref());
            process.end(ending);
        }
    }
}

impl<'a> Session<'_, 'a> {
    /// Its tasks and its MCP servers have ended when this returns.
    fn serve(mut self) -> Result<Closing, Ending<'a>> {
        loop {
            match self.link.next_work() {
                None => thread::park(),
                Some(Work::Turn(prompt, cancellation)) => self.turn(&prompt, cancellation)?,
                Some(Work::Answered) => self.after_reply()?,
                Some(Work::StopTasks) => drop(self.agent.kill_tasks(&self.process.clock)),
                Some(Work::Close(closing)) => return Ok(closing),
            }
        }
    }

    fn turn(&mut self, prompt: &str, cancellation: Cancellation) -> Result<(), Ending<'a>> {
        self.front.begin_turn(prompt, cancellation.clone());
        self.step = self.process.sequence.step_for(prompt)?;
        self.process.script().latest_step = self.step;
        if let Some(step) = self.step {
            self.begin_step(step)?;
        }
        if self.agent.conversation().is_empty() {
            let title = title::for_prompt(prompt, &self.setup, &self.process.clock, cancellation);
            self.front.update(title::update(&title));
            self.agent.conversation_mut().title = Some(title);
        }
        let outcome = self.run_agent(prompt)?;
        if self
            .step
            .is_some_and(|step| step.fault == Some(Fault::Crash))
        {
            return Err(Ending::Crash);
        }
        self.front.end_turn();
        Ok(self.report(outcome)?)
    }

    fn begin_step(&self, step: &'a ScriptStep) -> Result<(), Ending<'a>> {
        if step.replaces_process() {
            return Err(Ending::Replaced(step));
        }
        self.print_lines(&step.before);
        faults::write_files(step, &self.setup)?;
        if step.fault == Some(Fault::IgnoreSigterm) {
            return Err(Ending::IgnoresSignals);
        }
        if step.expire_deadline {
            // The client may end the process without a cancel.
            self.front.foresee(CallOutcome::TimedOut);
        }
        self.link.wire.write_with(faults::writer(step.fault));
        Ok(())
    }

    fn run_agent(&mut self, prompt: &str) -> Result<TurnOutcome, Refusal> {
        let setup = &self.setup;
        let chosen = self.link.state().choices.model.clone();
        let workspaces = self.agent.policy().workspaces.clone();
        setup.choose_model(self.agent.conversation_mut(), &chosen, &workspaces)?;
        self.agent.name_model_to_hooks(&chosen.id);
        self.agent.set_mode(self.link.state().choices.mode);

        let unscripted = setup.unscripted_model(&chosen);
        let usual: &dyn Model = match &self.scripted_model {
            Some(scripted) => &**scripted,
            None => &*unscripted,
        };
        let mut model = TurnModel::new(usual, &self.pace, setup);
        model.caller_keeps_time = true;
        let mut servers = McpServers::of(&self.hub);
        if let Some(step) = self.step {
            model.follow(step, prompt, setup, None, &mut self.process.journal())?;
            servers.canned_results = &step.mcp_tools;
        }
        let services = Services {
            clock: &self.process.clock,
            model: &model,
            servers,
        };
        Ok(
            if is_compact_command(prompt) && setup.takes_slash_commands() {
                self.agent.compact(prompt, None, services, &mut self.front)
            } else {
                self.agent.run_turn(prompt, None, services, &mut self.front)
            },
        )
    }

    /// Tells the journal, the log and the client what the reply to the prompt will not.
    fn report(&mut self, turn: TurnOutcome) -> Result<(), Refusal> {
        let is_cancelled = self.link.state().is_cancelled();
        let by_hook = turn.by_hook();
        let outcome = match turn.stop {
            Some(Stop::Aborted(abort @ (Abort::NotEmulated(_) | Abort::Machine(_)))) => {
                return Err(Refusal::set_up(abort));
            }
            _ if is_cancelled && self.step.is_some_and(|step| step.expire_deadline) => {
                CallOutcome::TimedOut
            }
            _ if is_cancelled => CallOutcome::Interrupted,
            // A new prompt has ended the wait for background tasks. No turn has a deadline.
            Some(Stop::Aborted(Abort::Cancelled | Abort::Deadline) | Stop::TasksOutlasted) => {
                return Ok(());
            }
            None => by_hook.unwrap_or(CallOutcome::Answered),
            Some(Stop::Denied(_)) => CallOutcome::Denied,
            Some(Stop::ToolFailed(error)) => {
                self.front.warn(&error);
                by_hook.unwrap_or(CallOutcome::ToolError)
            }
            Some(Stop::ModelFailed(error)) => {
                self.process.log.error(&error.logged(self.setup.release));
                self.front.show_failure(&error);
                CallOutcome::ModelError
            }
        };
        self.front.reach(outcome);
        Ok(())
    }

    fn after_reply(&mut self) -> Result<(), Ending<'a>> {
        let Some(step) = self.step.take() else {
            return Ok(());
        };
        self.print_lines(&step.after);
        step.exit_after_turn
            .map_or(Ok(()), |exit| Err(Ending::Exit(exit)))
    }

    fn print_lines(&self, lines: &ExtraLines) {
        lines
            .stdout
            .iter()
            .for_each(|line| self.link.wire.send_text(line));
        lines
            .stderr
            .iter()
            .for_each(|line| crate::output::note(line));
    }
}
