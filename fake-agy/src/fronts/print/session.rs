//! A conversation in print mode: `init`, then a result for each prompt.

use std::time::Duration;

use agy_common::journal::CallOutcome;
use agy_common::script::{Fault, ScriptStep};
use serde_json::json;

use super::events::{Envelope, Event, Init};
use super::front::PrintFront;
use super::input::{self, Message};
use super::printer::Printer;
use super::prompt::Prompt;
use super::report::{Reporter, TurnReport};
use super::slash::{self, SlashAnswer};
use crate::abort::Abort;
use crate::clock::{Cancellation, Clock};
use crate::conversation::{self, Conversation, latest};
use crate::engine::{Agent, DeniedAction, KilledTask, Services, Stop, TurnOutcome};
use crate::faults::{self, TurnModel};
use crate::go::quote;
use crate::home::Log;
use crate::journal::Recorder;
use crate::mcp::Hub;
use crate::model::{ListedModel, Model, Pace};
use crate::output::note;
use crate::permission::Mode;
use crate::refusal::Refusal;
use crate::release::Behaviour;
use crate::schema::Schema;
use crate::setup::Setup;
use crate::tools::{self, McpServers, Toolbox};

/// A shorter deadline ends before the turn begins. That was seen at 1 ms; the bound is our guess.
const SHORTEST_DEADLINE: Duration = Duration::from_millis(10);

/// What start-up has settled.
pub struct Started<'a> {
    pub setup: &'a Setup<'a>,
    pub chosen: &'a ListedModel,
    pub mode: Mode,
    pub schema: Option<Schema>,
    pub clock: Clock,
    pub pace: Pace,
    pub signals: Cancellation,
    pub log: Log,
}

pub struct PrintSession<'a> {
    setup: &'a Setup<'a>,
    chosen: &'a ListedModel,
    agent: Agent,
    clock: Clock,
    pace: Pace,
    usual_model: Box<dyn Model>,
    hub: Hub,
    front: PrintFront<'a>,
    journal: &'a mut Recorder,
    log: Log,
    latest_step: Option<&'a ScriptStep>,
    /// Of all the turns of this process. Each result repeats them.
    denied: Vec<DeniedAction>,
    latest_response: String,
    is_marked_latest: bool,
}

/// Where a session stands after a result.
struct Progress {
    exit: u8,
    /// Whether another prompt may follow.
    goes_on: bool,
}

impl<'a> PrintSession<'a> {
    /// Starts the MCP servers, finds the conversation, and prints `init`.
    pub fn open(
        started: Started<'a>,
        prompt: Option<&Prompt>,
        journal: &'a mut Recorder,
    ) -> Result<Self, Refusal> {
        let Started {
            setup,
            chosen,
            mode,
            schema,
            clock,
            pace,
            signals,
            log,
        } = started;
        let hub = setup.start_servers(&clock.waiter(None, signals.clone()))?;
        for line in hub.dropped() {
            log.error(line);
        }

        let resumed = find_conversation(setup);
        let is_new = resumed.is_none();
        let mut conversation = Conversation::open(&setup.home, resumed)?;
        log.conversation(&conversation.id, is_new);
        journal.call.conversation_id = Some(conversation.id.clone());

        let policy = setup.policy(mode);
        conversation.set_host(&conversation::Host {
            release: setup.release,
            workspaces: &policy.workspaces,
            model: &chosen.base,
            model_label: &chosen.label,
        })?;
        let folder = setup.command_folder(&policy)?;
        let toolbox = Toolbox {
            release: setup.release,
            home: setup.home.clone(),
            folder,
            schema,
        };
        let printer = Printer::new(setup.args.format, setup.release);
        let session = Self {
            setup,
            chosen,
            front: PrintFront {
                args: setup.args,
                release: setup.release,
                printer,
                conversation_id: conversation.id.clone(),
                signals,
            },
            agent: Agent::new(conversation, toolbox, policy, chosen.thinking_budget()),
            clock,
            pace,
            usual_model: setup.usual_model(chosen),
            hub,
            journal,
            log,
            latest_step: None,
            denied: Vec::new(),
            latest_response: String::new(),
            is_marked_latest: false,
        };
        session.print_init(prompt);
        Ok(session)
    }

    pub fn answer(mut self, prompt: &Prompt, step: Option<&'a ScriptStep>) -> Result<u8, Refusal> {
        let progress = self.turn(prompt, step)?;
        self.end(progress.exit)
    }

    /// A turn for each message on standard input. The exit code is that of the last.
    pub fn serve_stream(mut self) -> Result<u8, Refusal> {
        let input = input::read(self.journal.stdin())?;
        let mut progress = Progress {
            exit: 0,
            goes_on: true,
        };
        while progress.goes_on {
            let message = self
                .clock
                .waiter(None, self.front.signals.clone())
                .receive(&input);
            progress = match message {
                Ok(None) => break,
                Ok(Some(Message::Unknown(event))) => {
                    note(&format!(
                        "warning: ignoring unsupported stream input message event {}",
                        quote(&event)
                    ));
                    continue;
                }
                Ok(Some(Message::Prompt(prompt))) => self.take_prompt(&Prompt::given(prompt))?,
                Ok(Some(Message::Bad(error))) => self.stop_stream(TurnReport::failure(
                    CallOutcome::Refused,
                    error.exit(),
                    error.to_string(),
                )),
                Err(_) => self.cancel_stream(),
            };
        }
        self.end(progress.exit)
    }

    fn take_prompt(&mut self, prompt: &Prompt) -> Result<Progress, Refusal> {
        if let Some(SlashAnswer::Refused(report)) =
            slash::run(self.setup, self.chosen, prompt.text())
        {
            return Ok(self.stop_stream(*report));
        }
        self.journal.hear(prompt.text());
        let step = self.setup.emulation.sequence.step_for(prompt.text())?;
        if let Some(step) = step.filter(|step| !step.replaces_process()) {
            faults::print_lines(&step.before);
        }
        self.turn(prompt, step)
    }

    /// Ends stream input between two turns.
    fn stop_stream(&mut self, report: TurnReport) -> Progress {
        let mut outcome = TurnOutcome::default();
        if self.setup.release.has(Behaviour::BadLineRepeatsAnswer) {
            outcome.response = std::mem::take(&mut self.latest_response);
        }
        self.print_result(outcome, report)
    }

    /// Ends stream input after a signal between two turns.
    fn cancel_stream(&mut self) -> Progress {
        let outcome = TurnOutcome {
            response: std::mem::take(&mut self.latest_response),
            ..TurnOutcome::default()
        };
        let error = "stream input cancelled: context canceled";
        self.print_result(
            outcome,
            TurnReport::failure(CallOutcome::Interrupted, 1, error),
        )
    }

    fn turn(&mut self, prompt: &Prompt, step: Option<&'a ScriptStep>) -> Result<Progress, Refusal> {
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
        let command = if self.expands_plan() { "/plan " } else { "" };
        Ok(self.agent.run_turn(
            &format!("{command}{}", prompt.whole),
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

    fn expands_plan(&self) -> bool {
        self.agent.policy().mode == Mode::Plan
            && !self.setup.args.stream_input
            && self.setup.release.has(Behaviour::SlashExpansion)
            && self.setup.takes_slash_commands()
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

    fn compacts(&self, prompt: &Prompt) -> bool {
        prompt.is_compact_command()
            && self.setup.release.has(Behaviour::SlashExpansion)
            && self.setup.takes_slash_commands()
    }

    fn print_init(&self, prompt: Option<&Prompt>) {
        let expanded = if prompt.is_some_and(|prompt| self.compacts(prompt)) {
            Some("compact")
        } else {
            self.expands_plan().then_some("plan")
        };
        let init = Init {
            model: &self.setup.args.model,
            cwd: &self.setup.cwd.to_string_lossy(),
            tools: tools::listed_names(self.setup.release),
            permission_mode: self.agent.policy().name(),
            json_schema: self
                .agent
                .toolbox()
                .schema
                .as_ref()
                .map(|schema| &schema.written),
            expanded_commands: expanded.map(|name| json!([{"name": name, "type": "system"}])),
            agent: &self.setup.args.agent,
        };
        self.front.printer.event(&Event::Init {
            conversation_id: &self.front.conversation_id,
            init,
        });
    }

    fn print_result(&mut self, outcome: TurnOutcome, report: TurnReport) -> Progress {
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

    fn end(self, exit: u8) -> Result<u8, Refusal> {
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

fn find_conversation(setup: &Setup) -> Option<String> {
    let Setup {
        args,
        home,
        release,
        cwd,
        ..
    } = setup;
    if args.conversation.is_empty() {
        if !args.resume_latest {
            return None;
        }
        return latest::find(home, cwd, release.has(Behaviour::ContinueFromRelatives));
    }
    if !conversation::exists(home, &args.conversation) {
        setup.warn(&format!(
            "conversation {} not found",
            quote(&args.conversation)
        ));
        return None;
    }
    Some(args.conversation.clone())
}
