//! Makes the agent of a conversation, in the same way for every front.

use std::path::PathBuf;

use super::Setup;
use crate::conversation::{Conversation, Host};
use crate::engine::Agent;
use crate::hooks::{HookSource, Hooks};
use crate::model::ListedModel;
use crate::permission::Policy;
use crate::refusal::Refusal;
use crate::schema::Schema;
use crate::tools::Toolbox;

/// What a front settles about an agent.
pub struct AgentChoices<'a> {
    pub model: &'a ListedModel,
    pub policy: Policy,
    /// Where commands and relative paths start.
    pub folder: PathBuf,
    pub schema: Option<Schema>,
}

impl Setup<'_> {
    pub fn open_agent(
        &self,
        mut conversation: Conversation,
        choices: AgentChoices,
    ) -> Result<Agent, Refusal> {
        self.choose_model(&mut conversation, choices.model, &choices.policy.workspaces)?;
        let hooks = Hooks::new(HookSource {
            places: self.places(),
            model: choices.model.id.clone(),
            cwd: choices.folder.clone(),
            app_data: self.home.app_data.clone(),
            log: self.log(),
        });
        let toolbox = Toolbox {
            release: self.release,
            home: self.home.clone(),
            folder: choices.folder,
            schema: choices.schema,
        };
        Ok(Agent::new(conversation, toolbox, choices.policy).with_hooks(hooks))
    }

    /// Names the model in the conversation's store, and its level in the requests from now on.
    pub fn choose_model(
        &self,
        conversation: &mut Conversation,
        model: &ListedModel,
        workspaces: &[PathBuf],
    ) -> Result<(), Refusal> {
        conversation.request.think(model.thinking(self.release));
        Ok(conversation.set_host(&Host {
            release: self.release,
            workspaces,
            model: &model.base,
            model_label: &model.label,
        })?)
    }
}
