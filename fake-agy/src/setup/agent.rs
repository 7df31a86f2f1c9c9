//! Makes the agent of a conversation, in the same way for every front.

use std::path::PathBuf;

use super::Setup;
use crate::conversation::{Conversation, Host};
use crate::customisation::{AgentDefinition, Customisation, agents, plugin_command};
use crate::discovery::Discovery;
use crate::engine::Agent;
use crate::go::quote;
use crate::hooks::{HookSource, Hooks};
use crate::model::ListedModel;
use crate::permission::Policy;
use crate::refusal::Refusal;
use crate::release::Behaviour;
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

#[derive(Debug, thiserror::Error)]
#[error("unknown agent {} ({choice})", quote(name))]
pub struct UnknownAgent {
    name: String,
    choice: String,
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
            selection: None,
        };
        let agent = Agent::new(conversation, toolbox, choices.policy);
        Ok(agent.with_hooks(hooks).customised(self.customisation()?))
    }

    /// The names that `--agent` takes, sorted.
    pub fn agent_names(&self) -> Vec<String> {
        let agents = self.main_agents(&self.discovery());
        agents.map(|agent| agent.name).collect()
    }

    /// Older releases run their default agent in place of an unknown one.
    pub fn check_agent(&self) -> Result<(), UnknownAgent> {
        let name = &self.args.agent;
        if matches!(name.as_str(), "" | "default")
            || !self.release.has(Behaviour::UnknownAgentFails)
        {
            return Ok(());
        }
        let known = self.agent_names();
        if known.contains(name) {
            return Ok(());
        }
        let choice = if known.is_empty() {
            "no custom agents are available".into()
        } else {
            format!("available: {}", known.join(", "))
        };
        Err(UnknownAgent {
            name: name.clone(),
            choice,
        })
    }

    fn main_agents(&self, discovery: &Discovery) -> impl Iterator<Item = AgentDefinition> + use<> {
        let agents = agents::load(discovery, self.release);
        agents.into_iter().filter(|agent| agent.is_main)
    }

    fn customisation(&self) -> Result<Customisation, Refusal> {
        let discovery = self.discovery();
        plugin_command::note_first_run(&discovery, &self.home, self.release);
        let definition = match self.args.agent.as_str() {
            "" => None,
            name => self
                .main_agents(&discovery)
                .find(|agent| agent.name == name),
        };
        if let Some(definition) = &definition {
            definition.require_emulated().map_err(Refusal::set_up)?;
        }
        let mut customisation =
            Customisation::load(definition, Some(discovery), &self.home, self.release);
        customisation.expands_commands = self.expands_commands();
        Ok(customisation)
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
