//! A conversation in print mode: `init`, then a result for each prompt.

use std::collections::BTreeMap;

use serde_json::json;

use super::input::{self, Message};
use super::setup::Setup;
use super::{direction, quirks, slash};
use crate::agent::{Agent, Host, Stop, Turn};
use crate::clock::{self, Clock, Cut};
use crate::event::{Envelope, Event, Init, Step};
use crate::go::{duration, quote};
use crate::home::{Conversation, Log};
use crate::journal::{Outcome, Recorder};
use crate::mcp::Hub;
use crate::model::{Entry, Model};
use crate::output::{Circumstances, Printer, Verdict, note};
use crate::permission::Mode;
use crate::refusal::Refusal;
use crate::release::Behaviour;
use crate::schema::Schema;
use crate::script::{self, Fault, Player};
use crate::tools::{Toolbox, declarations};

pub struct Session<'a> {
    setup: &'a Setup<'a>,
    entry: &'a Entry,
    mode: Mode,
    agent: Agent,
    front: Front<'a>,
    journal: &'a mut Recorder,
    log: Log,
    /// Of the latest turn.
    fault: Option<Fault>,
    response: String,
    is_marked_latest: bool,
}

/// The caller's side of a turn.
struct Front<'a> {
    setup: &'a Setup<'a>,
    printer: Printer,
}

impl Host for Front<'_> {
    fn step(&mut self, step: &Step) {
        self.printer.step(step);
    }

    fn idle(&mut self, tasks: usize) {
        match self.setup.args.timeout.map(duration::format) {
            _ if self.setup.args.stream_input => {}
            Some(limit) => note(&format!("root agent idle; waiting up to {limit} for {tasks} background task(s)")),
            None => note(&format!("root agent idle; waiting for {tasks} background task(s) to finish")),
        }
    }
}

impl<'a> Session<'a> {
    /// Starts the MCP servers, finds the conversation, and prints `init`.
    pub fn open(
        setup: &'a Setup,
        entry: &'a Entry,
        mode: Mode,
        schema: Option<Schema>,
        clock: Clock,
        log: Log,
        journal: &'a mut Recorder,
    ) -> Result<Self, Refusal> {
        let Setup { args, release, home, .. } = setup;
        let policy = setup.policy(mode);
        let hub = Hub::start(&home.gemini, &home.app_data, &setup.folders(), quirks::mcp(*release), &|| {
            clock.check().is_err()
        });
        if let Some(refusal) = hub.machine_refusal() {
            return Err(Refusal::set_up(refusal));
        }
        hub.dropped().iter().for_each(|line| log.error(line));
        let resumed = find_conversation(setup);
        let is_new = resumed.is_none();
        let stored = Conversation::open(home, resumed)?;
        log.conversation(&stored.0.id, is_new);
        journal.call.conversation_id = Some(stored.0.id.clone());

        let folder = policy.workspaces.first().cloned().unwrap_or(home.app_data.join("scratch"));
        if policy.workspaces.is_empty() {
            fs_err::create_dir_all(&folder)?;
        }
        let model = match &setup.role.sequence.script.model[..] {
            [] => setup.unscripted_model(entry),
            replies => {
                Model::Scripted { player: Player::new(replies.to_vec(), setup.cwd.clone()), expires_deadline: false }
            }
        };
        let stand_ins = BTreeMap::new();
        let tools = Toolbox { release: *release, home: home.clone(), policy, folder, hub, stand_ins };
        let agent = Agent::new(clock, stored, (model, entry), tools, schema);
        let front = Front { setup, printer: Printer::new(args.format, *release) };
        let (fault, response, is_marked_latest) = Default::default();
        let session = Self { setup, entry, mode, agent, front, journal, log, fault, response, is_marked_latest };
        session.announce();
        Ok(session)
    }

    fn expands_plan(&self) -> bool {
        let Setup { args, release, .. } = self.setup;
        self.mode == Mode::Plan
            && !args.stream_input
            && release.has(Behaviour::SlashExpansion)
            && self.setup.takes_slash_commands()
    }

    fn announce(&self) {
        let init = Init {
            model: &self.setup.args.model,
            cwd: &self.setup.cwd.to_string_lossy(),
            tools: declarations::listed(self.setup.release),
            permission_mode: self.agent.tools.policy.name(),
            json_schema: self.agent.schema.as_ref().map(|schema| &schema.written),
            expanded_commands: self.expands_plan().then(|| json!([{"name": "plan", "type": "system"}])),
            agent: &self.setup.args.agent,
        };
        self.front.printer.event(&Event::Init { conversation_id: &self.agent.conversation.id, init });
    }

    pub fn answer(mut self, prompt: &str, step: Option<&script::Step>) -> Result<u8, Refusal> {
        let (exit, _) = self.turn(prompt, step)?;
        self.end(exit)
    }

    /// A turn for each message on standard input. The exit code is that of the last.
    pub fn serve_stream(mut self) -> Result<u8, Refusal> {
        let input = input::read(self.journal.stdin())?;
        let (mut exit, mut goes_on) = (0, true);
        while goes_on {
            let verdict = match self.agent.clock.receive(&input) {
                Ok(None) => break,
                Ok(Some(Message::Unknown(event))) => {
                    note(&format!("warning: ignoring unsupported stream input message event {}", quote(&event)));
                    continue;
                }
                Ok(Some(Message::Prompt(prompt))) => match slash::run(self.setup, self.entry, &prompt) {
                    Some(Err(verdict)) => *verdict,
                    _ => {
                        self.journal.hear(&prompt);
                        (exit, goes_on) = self.turn(&prompt, self.setup.role.sequence.step_for(&prompt)?)?;
                        continue;
                    }
                },
                Ok(Some(Message::Bad(exit, error))) => Verdict::failure(Outcome::Refused, exit, error),
                Err(_) => self.circumstances("").interrupted(),
            };
            let repeats = self.setup.release.has(Behaviour::BadLineRepeatsAnswer);
            let response = if repeats { std::mem::take(&mut self.response) } else { String::new() };
            (exit, goes_on) = (self.conclude(Turn { response, ..Turn::default() }, verdict), false);
        }
        self.end(exit)
    }

    /// Returns the exit code so far, and whether another prompt may follow.
    fn turn(&mut self, prompt: &str, step: Option<&script::Step>) -> Result<(u8, bool), Refusal> {
        let setup = self.setup;
        if let Some(step) = step {
            if step.replaces_process() {
                return Ok((direction::replace_process(step, setup, &self.agent.clock, self.journal)?, false));
            }
            self.direct(step)?;
        }
        if !std::mem::replace(&mut self.is_marked_latest, true) {
            self.agent.conversation.mark_latest(&setup.home, &setup.cwd)?;
        }
        let conversation = &self.agent.conversation;
        self.log.info("printmode.go:232", &format!("Print mode: conversation={}, sending message", conversation.id));
        let earlier_error = conversation.totals.last_error.clone();
        let prompt = format!("{}{prompt}", if self.expands_plan() { "/plan " } else { "" });
        let mut turn = self.agent.turn(&prompt, setup.args.timeout, &mut self.front);
        if self.fault == Some(Fault::Crash) {
            self.agent.tools.hub.shutdown();
            direction::crash(self.journal);
        }
        let abandoned = match turn.stop {
            Some(Stop::Cut(Cut::Deadline) | Stop::TasksOutlasted) if !setup.args.stream_input => {
                self.agent.kill_tasks()
            }
            Some(Stop::Cut(_) | Stop::TasksOutlasted) => {
                self.agent.leave_tasks();
                Vec::new()
            }
            _ => Vec::new(),
        };
        let verdict = Circumstances { abandoned: &abandoned, ..self.circumstances(&earlier_error) }.judge(&turn)?;
        if verdict.outcome == Outcome::TimedOut && !setup.release.has(Behaviour::TimeoutKeepsOutput) {
            turn.response.clear();
        }
        if setup.args.stream_input {
            self.response.clone_from(&turn.response);
        }
        let goes_on = verdict.goes_on;
        Ok((self.conclude(turn, verdict), goes_on))
    }

    fn direct(&mut self, step: &script::Step) -> Result<(), Refusal> {
        direction::write_files(step, self.setup)?;
        (self.fault, self.front.printer.splits_utf8) = (step.fault, step.fault == Some(Fault::SplitUtf8));
        if step.fault == Some(Fault::IgnoreSigterm) {
            self.journal.reach(Outcome::Hung);
            clock::hang();
        }
        self.agent.tools.policy.mode = self.mode;
        self.agent.model = self.setup.unscripted_model(self.entry);
        self.agent.gate = step.gate.clone();
        direction::brief(&mut self.agent, step, self.setup, self.journal);
        Ok(())
    }

    fn circumstances<'b>(&self, earlier_error: &'b str) -> Circumstances<'b> {
        Circumstances {
            release: self.setup.release,
            stream_input: self.setup.args.stream_input,
            limit: self.setup.args.timeout,
            wants_structure: self.agent.schema.is_some(),
            last_step: self.agent.conversation.totals.steps.saturating_sub(1),
            earlier_error,
            abandoned: &[],
        }
    }

    fn conclude(&mut self, turn: Turn, verdict: Verdict) -> u8 {
        match &turn.stop {
            Some(Stop::Model(failure)) => self.log.error(&failure.logged(self.setup.release)),
            _ if !verdict.error.is_empty() => self.log.error(&verdict.error),
            _ => {}
        }
        self.journal.reach(verdict.outcome);
        let Conversation { id, totals, .. } = &self.agent.conversation;
        let result = Envelope {
            conversation_id: id.clone(),
            response: turn.response,
            duration_seconds: totals.duration,
            num_turns: totals.turns,
            structured_output: turn.structured_output,
            json_schema: self.agent.schema.as_ref().map(|schema| schema.written.clone()),
            usage: totals.usage,
            denied_actions: if self.setup.release.has(Behaviour::DeniedActions) { turn.denied } else { Vec::new() },
            ..Envelope::default()
        };
        self.front.printer.conclude(result, verdict)
    }

    fn end(self, exit: u8) -> Result<u8, Refusal> {
        self.agent.tools.hub.shutdown();
        direction::linger(self.fault, &self.agent.clock)?;
        Ok(exit)
    }
}

fn find_conversation(setup: &Setup) -> Option<String> {
    let Setup { args, home, release, cwd, .. } = setup;
    if args.conversation.is_empty() {
        let relatives = release.has(Behaviour::ContinueFromRelatives);
        return args.resume_latest.then(|| Conversation::latest(home, cwd, relatives)).flatten();
    }
    let exists = Conversation::exists(home, &args.conversation);
    if !exists {
        setup.warn(&format!("conversation {} not found", quote(&args.conversation)));
    }
    exists.then(|| args.conversation.clone())
}
