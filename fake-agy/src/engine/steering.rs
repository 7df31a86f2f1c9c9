//! What a caller who is present can do to a turn that is under way: add a prompt, change the mode, answer a question.

use super::agent::Agent;
use super::outcome::Stop;
use super::turn::Turn;
use crate::conversation::{CallKind, Conversation, FunctionCall, Output};
use crate::permission::Mode;
use crate::tools::{Effect, ValidCall, numbered_answers};

impl Agent {
    /// For what a caller changes between turns, such as the model.
    pub fn conversation_mut(&mut self) -> &mut Conversation {
        &mut self.conversation
    }

    /// Before a turn, since the mode has a say in which tools the model is offered.
    pub fn set_mode(&mut self, mode: Mode) {
        self.policy.mode = mode;
    }
}

impl Turn<'_> {
    /// Adds the prompts that have come since the latest request.
    pub(super) fn take_steering_prompts(&mut self) -> Result<(), Stop> {
        while let Some(prompt) = self.feed.front.next_steering_prompt() {
            self.agent.conversation.totals.turns += 1;
            let content = self.agent.take_in(&prompt)?;
            self.add_step(content, None)?;
        }
        Ok(())
    }

    pub(super) fn take_chosen_mode(&mut self) {
        if let Some(mode) = self.feed.front.chosen_mode() {
            self.agent.set_mode(mode);
        }
    }

    /// The effect of a question that the user has answered. `None` leaves the call to its tool.
    pub(super) fn ask_user(&mut self, call: &FunctionCall, valid: &ValidCall) -> Option<Effect> {
        if valid.tool.kind != CallKind::Question {
            return None;
        }
        let answers = numbered_answers(&self.feed.front.answers(call)?);
        Some(Effect::Done(Output::for_model_only(&answers)))
    }
}
