//! A conversation in print mode: a turn and a result for each prompt, and the exit.
//!
//! `opening.rs` makes a [`PrintSession`]. It then gets one prompt, or `stream.rs` feeds it many.

use std::time::Duration;

use agy_common::journal::CallOutcome;
use agy_common::script::{Fault, ScriptStep};

use super::events::Envelope;
use super::front::PrintFront;
use super::prompt::Prompt;
use super::report::{Reporter, TurnReport, terminating};
use crate::abort::Abort;
use crate::clock::Clock;
use crate::conversation::{Conversation, latest};
use crate::engine::{Agent, DeniedAction, KilledTask, Services, Stop, TurnOutcome};
use crate::faults::{self, TurnModel};
use crate::home::Log;
use crate::journal::Recorder;
use crate::mcp::Hub;
use crate::model::{ListedModel, Model, Pace};
use crate::output::note;
use crate::permission::Mode;
use crate::refusal::Refusal;
use crate::release::Behaviour;
use crate::setup::Setup;
use crate::tools::McpServers;

/// A shorter deadline ends before the turn begins. That was seen at 1 ms; the bound is our guess.
const SHORTEST_DEADLINE: Duration = Duration::from_millis(10);

pub struct PrintSession<'a> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) chosen: &'a ListedModel,
    pub(super) agent: Agent,
    pub(super) clock: Clock,
    pub(super) pace: Pace,
    pub(super) usual_model: Box<dyn Model>,
    pub(super) hub: Hub,
    pub(super) front: PrintFront<'a>,
    pub(super) journal: &'a mut Recorder,
    pub(super) log: Log,
    pub(super) latest_step: Option<&'a ScriptStep>,
    /// Of all the turns of this process. Each result repeats them.
    pub(super) denied: Vec<DeniedAction>,
    pub(super) latest_response: String,
    pub(super) is_marked_latest: bool,
}

/// Where a session stands after a result.
pub(super) struct Progress {
    pub exit: u8,
    /// Whether another prompt may follow.
    pub goes_on: bool,
}

impl<'a> PrintSession<'a> {
    pub fn answer(mut self, prompt: &Prompt, step: Option<&'a ScriptStep>) -> Result<u8, Refusal> {
        let progress = self.turn(prompt, step)?;
        self.end(progress.exit)
    }

    pub(super) fn turn(
        &mut self,
        prompt: &Prompt,
        step: Option<&'a ScriptStep>,
    ) -> Result<Progress, Refusal> {
        let setup = self.setup;
        if let Some(step) = step {
            if step.replaces_process() {
                let waiter = self.clock.waiter(None, self.front.signals.clone());
                let exit = faults::replace_process(step, setup, &waiter, self.journal)?;
                return Ok(Progress {
                    exit,
                    goes_on: false,
                });
            }
            faults::write_files(step, setup)?;
            if step.fault == Some(Fault::IgnoreSigterm) {
                faults::ignore_signals(self.journal);
            }
            self.front.printer.write = faults::writer(step.fault);
        }
        self.latest_step = step;
        let earlier_error = self.agent.conversation().totals.last_error.clone();
        let mut outcome = self.run_agent(prompt, step)?;
        if step.is_some_and(|step| step.fault == Some(Fault::Crash)) {
            self.hub.shutdown();
            faults::crash(self.journal);
        }
        for denied in &outcome.denied {
            if !self.denied.contains(denied) {
                self.denied.push(denied.clone());
            }
        }
        let killed = self.settle_tasks(&outcome);
        let report = self.reporter(&earlier_error, &killed).report(&outcome)?;
        if report.outcome == CallOutcome::TimedOut
            && !setup.release.has(Behaviour::TimeoutKeepsOutput)
        {
            outcome.response.clear();
        }
        if setup.args.stream_input {
            self.latest_response.clone_from(&outcome.response);
        }
        let mut progress = self.print_result(outcome, report);
        if let Some(step) = step {
            faults::print_lines(&step.after);
            if let Some(exit) = step.exit_after_turn {
                progress = Progress {
                    exit,
                    goes_on: false,
                };
            }
        }
        Ok(progress)
    }

    /// Lends the agent the shared services, inside the faults of the script's step if there is one.
    fn run_agent(
        &mut self,
        prompt: &Prompt,
        step: Option<&ScriptStep>,
    ) -> Result<TurnOutcome, Refusal> {
        let setup = self.setup;
        let mut model = TurnModel::new(&*self.usual_model, &self.pace, setup);
        let mut servers = McpServers::of(&self.hub);
        if let Some(step) = step {
            let schema = self.agent.toolbox().schema.as_ref();
            model.follow(step, prompt.text(), setup, schema, self.journal)?;
            servers.canned_results = &step.mcp_tools;
        }
        let services = Services {
            clock: &self.clock,
            model: &model,
            servers,
        };

        let id = &self.front.conversation_id;
        if !self.is_marked_latest {
            self.is_marked_latest = true;
            latest::mark(&setup.home, &setup.cwd, id)?;
        }
        self.log.info(
            "printmode.go:232",
            &format!("Print mode: conversation={id}, sending message"),
        );
        if setup
            .args
            .timeout
            .is_some_and(|limit| limit < SHORTEST_DEADLINE)
        {
            return Ok(TurnOutcome {
                stop: Some(Abort::Deadline.into()),
                ..TurnOutcome::default()
            });
        }
        if self.compacts(prompt) {
            let limit = setup.args.timeout;
            return Ok(self
                .agent
                .compact(&prompt.whole, limit, services, &mut self.front));
        }
        Ok(self.agent.run_turn(
            &self.with_mode_command(prompt),
            setup.args.timeout,
            services,
            &mut self.front,
        ))
    }

    /// A deadline kills the background tasks. After a signal, or under stream input, they run on.
    fn settle_tasks(&mut self, outcome: &TurnOutcome) -> Vec<KilledTask> {
        let timed_out = matches!(
            outcome.stop,
            Some(Stop::Aborted(Abort::Deadline) | Stop::TasksOutlasted)
        );
        if timed_out && !self.setup.args.stream_input {
            return self.agent.kill_tasks(&self.clock);
        }
        if timed_out || matches!(outcome.stop, Some(Stop::Aborted(Abort::Cancelled))) {
            self.agent.leave_tasks();
        }
        Vec::new()
    }

    /// Plan mode is no more than a command before the prompt.
    pub(super) fn with_mode_command(&self, prompt: &Prompt) -> String {
        let plans = self.agent.policy().mode == Mode::Plan
            && !self.setup.args.stream_input
            && self.setup.expands_commands();
        let command = if plans { "/plan " } else { "" };
        format!("{command}{}", prompt.whole)
    }

    fn reporter<'b>(&'b self, earlier_error: &'b str, killed: &'b [KilledTask]) -> Reporter<'b> {
        Reporter {
            release: self.setup.release,
            stream_input: self.setup.args.stream_input,
            limit: self.setup.args.timeout,
            wants_structure: self.agent.toolbox().schema.is_some(),
            last_step: self.agent.conversation().totals.steps.saturating_sub(1),
            earlier_error,
            killed,
            denied: &self.denied,
        }
    }

    pub(super) fn compacts(&self, prompt: &Prompt) -> bool {
        prompt.is_compact_command() && self.setup.expands_commands()
    }

    pub(super) fn print_result(&mut self, outcome: TurnOutcome, report: TurnReport) -> Progress {
        let release = self.setup.release;
        if let Some(Stop::ModelFailed(error)) = &outcome.stop {
            self.log.error(&error.logged(release));
        } else if !report.error.is_empty() {
            self.log.error(&report.error);
        }
        self.journal.reach(report.outcome);
        let Conversation { id, totals, .. } = self.agent.conversation();
        let result = Envelope {
            conversation_id: id.clone(),
            response: outcome.response,
            duration_seconds: totals.duration,
            num_turns: totals.turns,
            structured_output: outcome.structured_output,
            json_schema: self
                .agent
                .toolbox()
                .schema
                .as_ref()
                .map(|schema| schema.written.clone()),
            usage: totals.usage,
            denied_actions: if release.has(Behaviour::DeniedActions) {
                self.denied.clone()
            } else {
                Vec::new()
            },
            ..Envelope::default()
        };
        let goes_on = report.goes_on;
        Progress {
            exit: self.front.printer.conclude(result, report),
            goes_on,
        }
    }

    pub(super) fn end(self, exit: u8) -> Result<u8, Refusal> {
        let daemon_count = self.agent.daemon_count();
        if daemon_count > 0 {
            note(&terminating(daemon_count, "daemon"));
        }
        self.hub.shutdown();
        let waiter = self.clock.waiter(None, self.front.signals.clone());
        // A signal only cuts the wait short: the result is out.
        let _ = waiter.sleep(self.pace.exit());
        if let Some(step) = self.latest_step {
            faults::after_last_result(step, &waiter)?;
        }
        Ok(exit)
    }
}
