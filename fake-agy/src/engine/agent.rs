//! An agent: one conversation with its tools and its policy, from turn to turn.

use std::collections::HashMap;
use std::time::Duration;

use super::front::Front;
use super::outcome::TurnOutcome;
use super::tasks::{Background, KilledTask};
use super::turn::Turn;
use crate::clock::Clock;
use crate::conversation::{Conversation, FunctionCall};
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
    /// Whether the model has yet to hear that the conversation was resumed.
    pub(super) is_newly_resumed: bool,
}

impl Agent {
    pub fn new(mut conversation: Conversation, toolbox: Toolbox, policy: Policy) -> Self {
        let roots: Vec<_> = policy
            .workspaces
            .iter()
            .map(|root| root.to_string_lossy())
            .collect();
        let system_prompt = format!(
            "You are a coding agent.\nActive Workspaces:\n{}\nCommand Working Directory: {}\nConversation ID: {}",
            roots.join("\n"),
            toolbox.folder.display(),
            conversation.id
        );
        conversation.request.instruct(&system_prompt);
        Self {
            is_newly_resumed: !conversation.is_empty(),
            background: Background::new(toolbox.release),
            hooks: None,
            background_calls: HashMap::new(),
            conversation,
            toolbox,
            policy,
        }
    }

    pub fn with_hooks(mut self, hooks: Hooks) -> Self {
        self.hooks = Some(hooks);
        self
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
        Turn::new(self, limit, services, front).run(prompt, Turn::answer)
    }

    /// Answers `prompt` by summarising the conversation, in place of a turn's usual work.
    pub fn compact(
        &mut self,
        prompt: &str,
        limit: Option<Duration>,
        services: Services,
        front: &mut dyn Front,
    ) -> TurnOutcome {
        Turn::new(self, limit, services, front).run(prompt, Turn::compact)
    }

    /// How many daemons would end with the agent.
    pub fn daemon_count(&self) -> usize {
        self.background.daemons_to_end().len()
    }

    pub fn kill_tasks(&mut self, clock: &Clock) -> Vec<KilledTask> {
        self.background.kill_tasks(clock)
    }

    /// Stops tracking the background tasks, which run on.
    pub fn leave_tasks(&mut self) {
        self.background.leave_tasks();
    }
}
