//! Carries out the calls that define, start, reach, list and kill subagents.

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::agent::Agent;
use super::calls::Pending;
use super::subagent::{Parent, Subagent};
use super::turn::Turn;
use crate::abort::Abort;
use crate::conversation::Output;
use crate::customisation::{AgentDefinition, Customisation};
use crate::go::quote;
use crate::home::file_uri;
use crate::hooks::Hooks;
use crate::tools::{
    Delegation, Effect, READING_TOOLS, SubagentOrder, ToolError, Toolbox, subagent_log_uri,
};

/// Each is a thread and a few open files here.
const MOST_SUBAGENTS: usize = 100;
/// Types that need tools which the fake lacks.
const LACKING_TYPES: [&str; 2] = ["browser", "image-generator"];

impl Turn<'_> {
    pub(super) fn delegate(
        &mut self,
        what: Delegation,
        pending: &mut Pending,
    ) -> Result<Effect, ToolError> {
        let text = match what {
            Delegation::Define(definition) => self.define(definition),
            Delegation::Start(orders) => self.start(orders, pending)?,
            Delegation::Send { recipient, message } => self.send(&recipient, &message)?,
            Delegation::List => self.list(),
            Delegation::Kill(ids) => self.kill(ids.as_deref())?,
        };
        Ok(Effect::Done(Output::for_both(text)))
    }

    fn define(&mut self, definition: AgentDefinition) -> String {
        let name = quote(&definition.name);
        self.agent.defined_types.push(definition);
        format!("Subagent {name} defined successfully. It can now be invoked via invoke_subagent.")
    }

    /// Starts all of them, or none.
    fn start(
        &mut self,
        orders: Vec<SubagentOrder>,
        pending: &mut Pending,
    ) -> Result<String, ToolError> {
        if self.agent.parent.is_some() {
            return Err(Abort::NotEmulated("a subagent of a subagent".into()).into());
        }
        if self.agent.subagents.len() + orders.len() > MOST_SUBAGENTS {
            let feature = format!("having more than {MOST_SUBAGENTS} subagents");
            return Err(Abort::NotEmulated(feature).into());
        }
        let mut definitions = Vec::new();
        for order in &orders {
            definitions.push(self.agent.subagent_type(&order.type_name)?);
        }
        let mut text = String::from("Created the following subagents:\n");
        for (order, definition) in orders.into_iter().zip(definitions) {
            let child = self.agent.open_subagent(definition).map_err(Abort::from)?;
            child.inbox.post(&self.agent.conversation.id, &order.prompt);
            let since = self.services.clock.seconds();
            let subagent = Subagent::new(child, order.type_name, order.role, since);
            text += &format!("{:#}\n", self.agent.places_of(&subagent));
            pending.subagent_ids.push(subagent.id.clone());
            self.agent.subagents.push(subagent);
        }
        Ok(text
            + "The subagents will send you a message when they have completed their task or require guidance. There is \
               no need to poll for their responses.")
    }

    fn send(&mut self, recipient: &str, message: &str) -> Result<String, ToolError> {
        let agent = &mut *self.agent;
        let is_for_parent = agent.conversation.parent_id.as_deref() == Some(recipient);
        let inbox = if let Some(parent) = agent.parent.as_mut().filter(|_| is_for_parent) {
            parent.has_report = true;
            &parent.inbox
        } else if let Some(subagent) = agent.subagents.iter().find(|it| it.id == recipient) {
            &subagent.inbox
        } else {
            return Err(failure(format!("recipient {} not found", quote(recipient))));
        };
        inbox.post(&agent.conversation.id, message);
        Ok(format!("Message sent to {}.", quote(recipient)))
    }

    fn list(&self) -> String {
        let mut entries = Vec::new();
        for subagent in &self.agent.subagents {
            let mut entry = json!({
                "role": subagent.role,
                "type": subagent.type_name,
                "conversationId": subagent.id,
                "transcript": self.agent.log_uri_of(subagent),
                "state": if subagent.is_working() { "running" } else { "idle" },
            });
            if let Some(error) = &subagent.error {
                entry["state"] = "errored".into();
                entry["stateDetail"] = error.as_str().into();
            }
            entries.push(entry);
        }
        format!(
            "You have {} active subagent(s):\n{}",
            entries.len(),
            json!(entries)
        )
    }

    fn kill(&mut self, ids: Option<&[String]>) -> Result<String, ToolError> {
        let subagents = &mut self.agent.subagents;
        let is_known = |id: &&String| subagents.iter().any(|subagent| subagent.id == **id);
        if let Some(unknown) = ids.into_iter().flatten().find(|id| !is_known(id)) {
            return Err(failure(format!(
                "manage_subagents kill: conversation {} is not a known active subagent",
                quote(unknown)
            )));
        }
        let mut roles = Vec::new();
        for mut killed in subagents.extract_if(.., |it| ids.is_none_or(|ids| ids.contains(&it.id)))
        {
            killed.interrupt(self.services);
            roles.push(killed.role);
        }
        Ok(match roles.len() {
            0 => "No active subagents to kill.".into(),
            count => format!(
                "Successfully killed {count} subagent(s) and their descendants.\nKilled roles: {}",
                roles.join(", ")
            ),
        })
    }
}

impl Agent {
    /// `None` stands for agy's default agent.
    fn subagent_type(&self, name: &str) -> Result<Option<AgentDefinition>, ToolError> {
        let mut known =
            (self.defined_types.iter().rev()).chain(self.customisation.subagent_types());
        let mut definition = match known.find(|known| known.name == name) {
            Some(known) => Some(known.clone()),
            None if name == "self" => self.customisation.definition.clone(),
            None if name == "research" => Some(researcher()),
            None if LACKING_TYPES.contains(&name) => {
                return Err(Abort::NotEmulated(format!("the subagent type `{name}`")).into());
            }
            None => {
                let name = quote(name);
                return Err(ToolError::in_step(
                    "INVOKE_SUBAGENT",
                    format!("subagent {name} not found or not allowed to be invoked"),
                ));
            }
        };
        if let Some(definition) = &mut definition {
            definition.require_emulated()?;
            definition.tools.push("send_message".into());
        }
        Ok(definition)
    }

    /// It has this agent's folders and permission rules, and no schema.
    fn open_subagent(&self, definition: Option<AgentDefinition>) -> io::Result<Self> {
        let Toolbox {
            release,
            home,
            folder,
            ..
        } = &self.toolbox;
        let toolbox = Toolbox {
            release: *release,
            home: home.clone(),
            folder: folder.clone(),
            schema: None,
            selection: None,
        };
        let discovery = self.customisation.discovery().cloned();
        let customisation = Customisation::load(definition, discovery, home, *release);
        let conversation = self.conversation.open_child(home)?;
        let mut child =
            Self::new(conversation, toolbox, self.policy.clone()).customised(customisation);
        child.hooks = self.hooks.as_ref().map(Hooks::for_subagent);
        child.parent = Some(Parent {
            inbox: self.inbox.clone(),
            has_report: false,
        });
        Ok(child)
    }

    fn places_of(&self, subagent: &Subagent) -> Value {
        let workspaces = self.policy.workspaces.iter().map(PathBuf::as_path);
        json!({
            "conversationId": subagent.id,
            "logAbsoluteUri": self.log_uri_of(subagent),
            "workspaceUris": workspaces.map(file_uri).collect::<Vec<_>>(),
        })
    }

    pub(super) fn log_uri_of(&self, subagent: &Subagent) -> String {
        subagent_log_uri(&self.toolbox.home, &subagent.id)
    }
}

fn researcher() -> AgentDefinition {
    AgentDefinition {
        name: "research".into(),
        instructions: "You read and search, and change nothing.".into(),
        tools: READING_TOOLS.map(String::from).into(),
        inherits: true,
        ..AgentDefinition::default()
    }
}

fn failure(why: String) -> ToolError {
    ToolError::in_step("GENERIC", why)
}
