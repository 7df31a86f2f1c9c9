//! What an agent's customisation does to a turn: the system text, and the expansion of the prompt.

use std::path::Path;

use super::agent::Agent;
use crate::abort::Abort;
use crate::conversation::{Content, message};
use crate::customisation::Surroundings;
use crate::model::wrap_prompt_with;
use crate::permission::{Action, Request};

impl Agent {
    /// Makes the system text for a turn that begins, and returns the turn's first step.
    pub(super) fn take_in(&mut self, prompt: &str) -> Result<Content, Abort> {
        let home = &self.toolbox.home;
        self.customisation
            .begin_turn(prompt, home, self.toolbox.release);
        self.instruct();
        // No user speaks to a subagent.
        if self.parent.is_some() {
            return Ok(Content::Notice(message::delivered(prompt)));
        }
        let expansion = self.customisation.expand(prompt);
        if let Some(file) = expansion.workflow {
            return Err(Abort::NotEmulated(format!(
                "the workflow {}",
                file.display()
            )));
        }
        Ok(Content::Prompt(wrap_prompt_with(
            prompt,
            &expansion.metadata,
        )))
    }

    /// Adds the rules for a file that a call reads or writes.
    pub(super) fn note_access(&mut self, request: &Request) {
        let file = Path::new(&request.target);
        if matches!(request.action, Action::ReadFile | Action::WriteFile)
            && self
                .customisation
                .note_touched(file, &self.policy.workspaces)
        {
            self.instruct();
        }
    }

    fn instruct(&mut self) {
        let text = self.customisation.system_text(&Surroundings {
            workspaces: &self.policy.workspaces,
            command_folder: &self.toolbox.folder,
            conversation_id: &self.conversation.id,
            parent_id: self.conversation.parent_id.as_deref(),
        });
        self.conversation.request.instruct(&text);
    }
}
