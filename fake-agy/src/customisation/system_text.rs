//! The system text of an agent's requests. The tags and the lists are agy's, and the sentences are ours.

use std::path::{Path, PathBuf};

use super::Customisation;

/// What the system text says of an agent besides its customisation.
pub struct Surroundings<'a> {
    pub workspaces: &'a [PathBuf],
    pub command_folder: &'a Path,
    pub conversation_id: &'a str,
    /// For a subagent, the conversation that started it.
    pub parent_id: Option<&'a str>,
}

impl Customisation {
    pub fn system_text(&self, surroundings: &Surroundings) -> String {
        let mut text = match &self.definition {
            Some(agent) => format!(
                "<System Prompt>\n{}\n</System Prompt>\n",
                agent.instructions
            ),
            None => "<identity>\nYou are a coding agent.\n</identity>\n".into(),
        };
        if self.definition.as_ref().is_none_or(|agent| !agent.is_bare) {
            text += &user_information(surroundings);
        }
        text += &self.rules.section();
        text += &self.skills_section();
        if self.definition.is_none() {
            text += &self.subagents_section();
        }
        if let Some(parent) = surroundings.parent_id {
            text += &format!(
                "<subagent_reminder>\nYou are a subagent. Report to {parent} with send_message.\n</subagent_reminder>\n"
            );
        }
        text
    }

    fn skills_section(&self) -> String {
        let mut rows = String::new();
        for skill in self.skills.iter().filter(|skill| skill.is_offered) {
            let path = skill.path.display();
            rows += &format!("- {} ({path}): {}\n", skill.name, skill.description);
        }
        if rows.is_empty() {
            return rows;
        }
        format!("<skills>\nAvailable skills:\n{rows}</skills>\n")
    }

    fn subagents_section(&self) -> String {
        let mut section = String::from(
            "<subagents>\n- self: Has your tools and instructions\n- research: Reads and searches\n",
        );
        for agent in self.subagent_types() {
            section += &format!("- {}: {}\n", agent.name, agent.description);
        }
        section + "</subagents>\n"
    }
}

fn user_information(surroundings: &Surroundings) -> String {
    let roots = surroundings.workspaces.iter();
    let roots: Vec<_> = roots.map(|root| root.to_string_lossy()).collect();
    format!(
        "<user_information>\nActive Workspaces:\n{}\nCommand Working Directory: {}\nConversation ID: {}\n\
         </user_information>\n",
        roots.join("\n"),
        surroundings.command_folder.display(),
        surroundings.conversation_id
    )
}
