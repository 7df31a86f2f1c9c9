//! Carries out the calls that define, start, reach, list and kill subagents, and waits for their reports.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::agent::Agent;
use super::calls::Pending;
use super::inbox::TRANSIT;
use super::outcome::Stop;
use super::subagent::{self, Parent, Subagent};
use super::tasks::KilledTask;
use super::turn::Turn;
use crate::abort::Abort;
use crate::conversation::{Output, message};
use crate::customisation::{AgentDefinition, Customisation};
use crate::go::quote;
use crate::home::file_uri;
use crate::hooks::Hooks;
use crate::tools::{
    Delegation, Effect, READING_TOOLS, SubagentOrder, ToolError, Toolbox, subagent_log_uri,
};

/// agy said nothing of a wait of half a second, and did announce longer ones. The bound is our guess.
const QUIET_WAIT: Duration = Duration::from_secs(2);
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

    fn log_uri_of(&self, subagent: &Subagent) -> String {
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
