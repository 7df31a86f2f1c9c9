//! An agent: one conversation with its tools and its policy, from turn to turn.

use std::collections::HashMap;
use std::thread;
use std::time::Duration;

use super::front::Front;
use super::inbox::Inbox;
use super::outcome::{Stop, TurnOutcome};
use super::subagent::{self, Parent, Subagent};
use super::tasks::{Background, KilledTask};
use super::turn::Turn;
use crate::clock::Clock;
use crate::conversation::{Conversation, FunctionCall};
use crate::customisation::{AgentDefinition, Customisation};
use crate::hooks::Hooks;
use crate::model::Model;
use crate::permission::Policy;
use crate::tools::{McpServers, Toolbox};

/// What the agents of a process share. An agent owns none of it, and borrows it for a turn.
#[derive(Clone, Copy)]
pub struct Services<'a> {
    pub clock: &'a Clock,
    pub model: &'a dyn Model,
    pub servers: McpServers<'a>,
}

/// Dropping it ends its background tasks.
pub struct Agent {
    pub(super) conversation: Conversation,
    pub(super) toolbox: Toolbox,
    pub(super) policy: Policy,
    pub(super) background: Background,
    pub(super) hooks: Option<Hooks>,
    /// By step: the calls that go on in the background, whose hooks have yet to hear of their end.
    pub(super) background_calls: HashMap<usize, FunctionCall>,
    pub(super) customisation: Customisation,
    pub(super) inbox: Inbox,
    /// For a subagent.
    pub(super) parent: Option<Parent>,
    pub(super) subagents: Vec<Subagent>,
    /// What the model has added with `define_subagent`, oldest first.
    pub(super) defined_types: Vec<AgentDefinition>,
    /// The subagents that were still at work when the latest turn ended.
    pub(super) interrupted: Vec<KilledTask>,
    /// Whether the model has yet to hear that the conversation was resumed.
    pub(super) is_newly_resumed: bool,
}

impl Agent {
    pub fn new(conversation: Conversation, toolbox: Toolbox, policy: Policy) -> Self {
        Self {
            is_newly_resumed: !conversation.is_empty(),
            background: Background::new(toolbox.release),
            hooks: None,
            background_calls: HashMap::new(),
            customisation: Customisation::default(),
            inbox: Inbox::default(),
            parent: None,
            subagents: Vec::new(),
            defined_types: Vec::new(),
            interrupted: Vec::new(),
            conversation,
            toolbox,
            policy,
        }
    }

    /// The model has changed to the one with this id.
    pub fn name_model_to_hooks(&mut self, id: &str) {
        self.hooks.iter_mut().for_each(|hooks| hooks.name_model(id));
    }

    pub fn with_hooks(mut self, hooks: Hooks) -> Self {
        self.hooks = Some(hooks);
        self
    }

    /// Gives it the user's skills and rules, and the instructions and tools of a custom agent.
    pub fn customised(mut self, customisation: Customisation) -> Self {
        let definition = customisation.definition.as_ref();
        self.toolbox.selection = definition.map(|definition| definition.tools.clone());
        self.customisation = customisation;
        self
    }

    pub fn customisation(&self) -> &Customisation {
        &self.customisation
    }

    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Answers one prompt, within `limit` if there is one.
    pub fn run_turn(
        &mut self,
        prompt: &str,
        limit: Option<Duration>,
        services: Services,
        front: &mut dyn Front,
    ) -> TurnOutcome {
        self.take_turn(prompt, limit, services, front, |turn| turn.answer())
    }

    /// Answers `prompt` by summarising the conversation, in place of a turn's usual work.
    pub fn compact(
        &mut self,
        prompt: &str,
        limit: Option<Duration>,
        services: Services,
        front: &mut dyn Front,
    ) -> TurnOutcome {
        self.take_turn(prompt, limit, services, front, |turn| turn.compact())
    }

    fn take_turn(
        &mut self,
        prompt: &str,
        limit: Option<Duration>,
        services: Services,
        front: &mut dyn Front,
        work: fn(&mut Turn) -> Result<(), Stop>,
    ) -> TurnOutcome {
        self.inbox.read_on_this_thread();
        thread::scope(|scope| {
            let launcher = subagent::launcher(scope, services);
            Turn::new(self, limit, services, front, &launcher).run(prompt, work)
        })
    }

    /// How many daemons would end with the agent.
    pub fn daemon_count(&self) -> usize {
        self.background.daemons_to_end().len()
    }

    /// agy counts a subagent among the tasks.
    pub fn kill_tasks(&mut self, clock: &Clock) -> Vec<KilledTask> {
        let mut killed = self.background.kill_tasks(clock);
        killed.append(&mut self.interrupted);
        killed
    }

    /// Stops tracking the background tasks, which run on.
    pub fn leave_tasks(&mut self) {
        self.background.leave_tasks();
    }
}
