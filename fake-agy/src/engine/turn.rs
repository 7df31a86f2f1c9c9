//! One turn, from its prompt to its outcome. The other files of the engine add methods to [`Turn`].

use std::io;
use std::time::Duration;

use super::agent::{Agent, Services};
use super::execution::HookCounts;
use super::front::Front;
use super::outcome::{Stop, TurnOutcome};
use super::steps::Feed;
use super::subagent::Launcher;
use crate::abort::Abort;
use crate::clock::Waiter;
use crate::conversation::Content;
use crate::release::{Behaviour, Release};

/// How often a model is reminded to call `finish`.
const REMINDERS: usize = 3;
const REMINDER: &str = "Call the finish tool with the result.";

pub(super) struct Turn<'a> {
    pub agent: &'a mut Agent,
    pub services: Services<'a>,
    pub release: Release,
    pub waiter: Waiter<'a>,
    pub feed: Feed<'a>,
    pub launcher: &'a Launcher<'a>,
    pub outcome: TurnOutcome,
    pub failed_finishes: usize,
    /// How many calls in a row had arguments that made no sense to their tools.
    pub senseless_calls: usize,
    /// The error of the latest call that failed.
    pub tool_error: Option<String>,
    pub hook_counts: HookCounts,
}

impl<'a> Turn<'a> {
    pub fn new(
        agent: &'a mut Agent,
        limit: Option<Duration>,
        services: Services<'a>,
        front: &'a mut dyn Front,
        launcher: &'a Launcher<'a>,
    ) -> Self {
        Self {
            release: agent.toolbox.release,
            waiter: services.clock.waiter(limit, front.cancellation()),
            feed: Feed::new(front),
            agent,
            services,
            launcher,
            outcome: TurnOutcome::default(),
            failed_finishes: 0,
            senseless_calls: 0,
            tool_error: None,
            hook_counts: HookCounts::default(),
        }
    }

    /// Records the prompt, does `work`, and ends the turn whatever came of that.
    pub fn run(mut self, prompt: &str, work: fn(&mut Self) -> Result<(), Stop>) -> TurnOutcome {
        let worked = self.begin(prompt).and_then(|()| work(&mut self));
        let worked = worked.and(self.interrupt_subagents());
        // A cancellation loses the steps that were held back; any other ending shows them.
        if !matches!(worked, Err(Stop::Aborted(Abort::Cancelled))) {
            self.feed.show_held();
        }
        let saved = self.agent.conversation.end_turn().map_err(Stop::from);
        TurnOutcome {
            response: self.feed.response,
            stop: worked.and(saved).err(),
            ..self.outcome
        }
    }

    fn begin(&mut self, prompt: &str) -> Result<(), Stop> {
        self.agent.conversation.begin_turn(&self.waiter)?;
        let declarations = self
            .agent
            .toolbox
            .declarations(self.services.servers, &self.agent.policy);
        self.agent.conversation.request.offer_tools(declarations);

        let totals = &mut self.agent.conversation.totals;
        let is_first = totals.turns == 0;
        totals.turns += 1;
        if is_first {
            totals.started = self.services.clock.seconds();
        }
        let opening = self.agent.take_in(prompt)?;
        self.add_step(opening, None)?;
        if is_first && self.release.has(Behaviour::CheckpointStep) {
            self.add_instant_step(Content::Checkpoint)?;
        }
        if self.agent.is_newly_resumed {
            self.agent.is_newly_resumed = false;
            self.notify("The conversation was resumed in a new process.")?;
        }
        self.start_hooks(prompt, is_first)
    }

    /// The work of an ordinary turn. Older releases fail it for any tool's error, once it is done.
    pub fn answer(&mut self) -> Result<(), Stop> {
        self.work()?;
        match self.tool_error.take() {
            Some(error) if self.release.has(Behaviour::ToolErrorsAreFatal) => {
                Err(Stop::ToolFailed(error))
            }
            _ => Ok(()),
        }
    }

    /// Asks the model and runs its calls, until nothing is left to do.
    fn work(&mut self) -> Result<(), Stop> {
        let mut reminders_left = if self.insists_on_finish() {
            REMINDERS
        } else {
            0
        };
        loop {
            if self.execute()?.is_break() {
                return Ok(());
            } else if self.await_message()? || self.await_task()? {
                // The model gets a subagent's report or hears of a task's end, and answers again.
            } else if reminders_left > 0 {
                reminders_left -= 1;
                self.remind()?;
            } else {
                return Ok(());
            }
        }
    }

    fn remind(&mut self) -> io::Result<()> {
        if !self.release.has(Behaviour::ReminderIsATurn) {
            return self.notify(REMINDER);
        }
        self.agent.conversation.totals.turns += 1;
        self.add_step(Content::Prompt(REMINDER.into()), Some(0.0))
    }

    fn insists_on_finish(&self) -> bool {
        let is_first = self.agent.conversation.totals.turns == 1;
        self.agent.toolbox.schema.is_some()
            && (is_first || self.release.has(Behaviour::SchemaOnLaterTurns))
    }
}
