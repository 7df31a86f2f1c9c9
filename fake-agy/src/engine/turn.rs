//! One turn, from its prompt to its outcome. The other files of the engine add methods to [`Turn`].

use std::ops::ControlFlow;
use std::time::Duration;

use super::agent::{Agent, Services};
use super::front::Front;
use super::outcome::{Stop, TurnOutcome};
use super::steps::Feed;
use crate::abort::Abort;
use crate::clock::Waiter;
use crate::conversation::Content;
use crate::release::{Behaviour, Release};
use crate::stamp;

/// How often a model is reminded to call `finish`.
const REMINDERS: usize = 3;

pub(super) struct Turn<'a> {
    pub agent: &'a mut Agent,
    pub services: Services<'a>,
    pub release: Release,
    pub waiter: Waiter<'a>,
    pub feed: Feed<'a>,
    pub outcome: TurnOutcome,
    pub failed_finishes: usize,
}

impl<'a> Turn<'a> {
    pub fn new(
        agent: &'a mut Agent,
        limit: Option<Duration>,
        services: Services<'a>,
        front: &'a mut dyn Front,
    ) -> Self {
        Self {
            release: agent.toolbox.release,
            waiter: services.clock.waiter(limit, front.cancellation()),
            feed: Feed::new(front),
            agent,
            services,
            outcome: TurnOutcome::default(),
            failed_finishes: 0,
        }
    }

    pub fn run(mut self, prompt: &str) -> TurnOutcome {
        let worked = self.begin(prompt).and_then(|()| self.work());
        // A cancellation loses the steps that were held back; any other ending shows them.
        if !matches!(worked, Err(Stop::Aborted(Abort::Cancelled))) {
            self.feed.show_held();
        }
        let saved = self.agent.conversation.save().map_err(Stop::from);
        TurnOutcome {
            response: self.feed.response,
            stop: worked.and(saved).err(),
            ..self.outcome
        }
    }

    fn begin(&mut self, prompt: &str) -> Result<(), Stop> {
        let declarations = self.agent.toolbox.declarations(self.services.servers);
        self.agent.conversation.request.offer_tools(declarations);

        let totals = &mut self.agent.conversation.totals;
        let is_first = totals.turns == 0;
        totals.turns += 1;
        if is_first {
            totals.started = self.services.clock.seconds();
        }
        self.add_step(Content::Prompt(wrapped(prompt)), None)?;
        if is_first && self.release.has(Behaviour::CheckpointStep) {
            self.add_instant_step(Content::Checkpoint)?;
        }
        if self.agent.is_newly_resumed {
            self.agent.is_newly_resumed = false;
            self.notify("The conversation was resumed in a new process.")?;
        }
        // A run that is killed still leaves its prompt behind.
        Ok(self.agent.conversation.save()?)
    }

    /// Asks the model and runs its calls, until nothing is left to do.
    fn work(&mut self) -> Result<(), Stop> {
        let mut reminders_left = if self.insists_on_finish() {
            REMINDERS
        } else {
            0
        };
        loop {
            let calls = self.generate()?;
            if !calls.is_empty() {
                if self.run_calls(&calls)? == ControlFlow::Break(()) {
                    return Ok(());
                }
            } else if self.await_task()? {
                // The model hears of the task's end, and answers again.
            } else if reminders_left > 0 {
                reminders_left -= 1;
                self.notify("Call the finish tool with the result.")?;
            } else {
                return Ok(());
            }
        }
    }

    fn insists_on_finish(&self) -> bool {
        let is_first = self.agent.conversation.totals.turns == 1;
        self.agent.toolbox.schema.is_some()
            && (is_first || self.release.has(Behaviour::SchemaOnLaterTurns))
    }
}

fn wrapped(prompt: &str) -> String {
    format!(
        "<USER_REQUEST>\n{prompt}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nThe current local time is: {}.\n\
         </ADDITIONAL_METADATA>",
        stamp::rfc3339()
    )
}
