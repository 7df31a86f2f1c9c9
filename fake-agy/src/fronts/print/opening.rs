//! Opens a session once start-up has passed: its MCP servers, its conversation, its agent, and `init`.

use serde_json::{Value, json};

use super::events::{Event, Init};
use super::front::PrintFront;
use super::printer::Printer;
use super::prompt::Prompt;
use super::session::PrintSession;
use crate::clock::{Cancellation, Clock};
use crate::conversation::{self, Conversation, latest};
use crate::go::quote;
use crate::home::Log;
use crate::journal::Recorder;
use crate::model::{ListedModel, Pace};
use crate::permission::Mode;
use crate::refusal::Refusal;
use crate::release::Behaviour;
use crate::schema::Schema;
use crate::setup::{AgentChoices, Setup};
use crate::tools;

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

impl<'a> PrintSession<'a> {
    /// `prompt` is `None` under stream input, where `init` comes first.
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
        let conversation = Conversation::open(&setup.home, resumed)?;
        log.conversation(&conversation.id, is_new);
        journal.call.conversation_id = Some(conversation.id.clone());

        let policy = setup.policy(mode);
        let choices = AgentChoices {
            model: chosen,
            folder: setup.command_folder(&policy)?,
            policy,
            schema,
        };
        let printer = Printer::new(setup.args.format, setup.release);
        let session = Self {
            setup,
            chosen,
            front: PrintFront {
                args: setup.args,
                printer,
                conversation_id: conversation.id.clone(),
                signals,
            },
            agent: setup.open_agent(conversation, choices)?,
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

    fn print_init(&self, prompt: Option<&Prompt>) {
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
            expanded_commands: prompt.and_then(|prompt| self.expanded_commands(prompt)),
            agent: &self.setup.args.agent,
        };
        self.front.printer.event(&Event::Init {
            conversation_id: &self.front.conversation_id,
            init,
        });
    }

    fn expanded_commands(&self, prompt: &Prompt) -> Option<Value> {
        if self.compacts(prompt) {
            return Some(json!([{"name": "compact", "type": "system"}]));
        }
        let expansion = self
            .agent
            .customisation()
            .expand(&self.with_mode_command(prompt));
        (!expansion.commands.is_empty()).then(|| json!(expansion.commands))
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
