//! What comes back from subagents: their messages, which a turn waits for, and the ends of their turns.

use std::time::Duration;

use super::agent::Agent;
use super::inbox::TRANSIT;
use super::outcome::Stop;
use super::subagent::{self, Subagent};
use super::tasks::KilledTask;
use super::turn::Turn;
use crate::abort::Abort;
use crate::conversation::{Output, message};

/// agy said nothing of a wait of half a second, and did announce longer ones. The bound is our guess.
const QUIET_WAIT: Duration = Duration::from_secs(2);

impl Turn<'_> {
    /// Takes back the subagents whose turns have ended, and starts those that have a message.
    pub(super) fn collect_subagents(&mut self) -> Result<(), Stop> {
        for subagent in &mut self.agent.subagents {
            match subagent.collect() {
                Some(stop) if subagent::is_fatal(&stop) => return Err(stop),
                Some(Stop::Denied(_)) if self.feed.front.can_approve() => {
                    let feature = "asking the user to approve a subagent's call";
                    return Err(Abort::NotEmulated(feature.into()).into());
                }
                Some(Stop::ModelFailed(error)) => {
                    let error = error.text(self.release);
                    let Subagent {
                        id,
                        role,
                        type_name,
                        ..
                    } = subagent;
                    let notice = format!(
                        "The subagent {role} ({type_name}) with id \"{id}\" encountered an error and has either \
                         stopped or failed to start execution: {error}"
                    );
                    self.agent.inbox.post_about(id, &notice);
                    subagent.error = Some(error);
                }
                _ => {}
            }
            subagent.wake(self.launcher)?;
        }
        Ok(())
    }

    /// Waits for a message, and tells the model. False when none can come, or when a task has ended first.
    pub(super) fn await_message(&mut self) -> Result<bool, Stop> {
        let mut quiet_wait = Some(QUIET_WAIT);
        loop {
            self.collect_subagents()?;
            if let Some(message) = self.agent.inbox.take() {
                self.let_sender_finish(&message.sender)?;
                self.deliver(&message.text)?;
                return Ok(true);
            }
            let working = self.agent.working_subagents().count();
            if working == 0 || self.agent.background.has_news() {
                return Ok(false);
            }
            let agent = &mut *self.agent;
            let has_news = || {
                let has_ended = agent.subagents.iter_mut().any(Subagent::has_ended);
                (has_ended || agent.inbox.has_message() || agent.background.has_news())
                    .then_some(())
            };
            match self.waiter.wait(quiet_wait, has_news) {
                Ok(Some(())) => {}
                Ok(None) => {
                    quiet_wait = None;
                    let count = working + self.agent.background.task_count();
                    self.feed.front.show_waiting_for_subagents(count, None);
                }
                Err(Abort::Deadline) => return Err(Stop::TasksOutlasted),
                Err(abort) => return Err(abort.into()),
            }
        }
    }

    /// A subagent mostly has one more reply to give after its report. Whether the parent's hooks then find it
    /// still at work should not be left to chance.
    fn let_sender_finish(&mut self, sender: &str) -> Result<(), Stop> {
        let mut subagents = self.agent.subagents.iter_mut();
        if let Some(subagent) = subagents.find(|it| it.id == sender && it.is_working()) {
            self.waiter
                .wait(Some(TRANSIT), || subagent.has_ended().then_some(()))?;
        }
        self.collect_subagents()
    }

    /// A message to a busy agent joins its next tool result.
    pub(super) fn with_waiting_messages(&mut self, mut output: Output) -> Output {
        while let Some(message) = self.agent.inbox.take_waiting() {
            output.for_model = message::after_result(&output.for_model, &message.text);
        }
        output
    }

    /// Stops the subagents that outlast the turn.
    pub(super) fn interrupt_subagents(&mut self) -> Result<(), Stop> {
        let now = self.services.clock.seconds();
        let describe = |subagent: &Subagent| KilledTask {
            id: subagent.id.clone(),
            description: subagent.role.clone(),
            elapsed_seconds: (now - subagent.since) as u64,
            log_uri: self.agent.log_uri_of(subagent),
        };
        self.agent.interrupted = self.agent.working_subagents().map(describe).collect();
        let mut ending = Ok(());
        for subagent in &mut self.agent.subagents {
            if let Some(stop) = subagent.interrupt(self.services).filter(subagent::is_fatal) {
                ending = Err(stop);
            }
        }
        ending
    }
}

impl Agent {
    /// Whether nothing can wake it once its model is done.
    pub(super) fn is_idle(&self) -> bool {
        self.background.is_idle()
            && self.working_subagents().next().is_none()
            && !self.inbox.has_message()
    }

    fn working_subagents(&self) -> impl Iterator<Item = &Subagent> {
        self.subagents
            .iter()
            .filter(|subagent| subagent.is_working())
    }
}
