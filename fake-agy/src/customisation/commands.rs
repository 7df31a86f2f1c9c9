//! The commands at the start of a prompt: `/plan`, and the names of skills.
//!
//! The prompt itself stays as it was typed, and nothing in a skill is substituted.

use std::path::PathBuf;

use serde::Serialize;

use super::Customisation;
use crate::discovery;

const PLAN: &str = "<PLAN>Before you change anything, write a plan into a file among this conversation's \
    artifacts, and ask the user to review it.</PLAN>";

/// What a prompt's leading commands come to.
#[derive(Debug, Default)]
pub struct Expansion {
    pub commands: Vec<ExpandedCommand>,
    /// Lines for the prompt's `<ADDITIONAL_METADATA>`.
    pub metadata: String,
    /// The file of a workflow that the next word names. What agy makes of it in print mode is not known.
    pub workflow: Option<PathBuf>,
}

/// An entry of `init.expanded_commands`.
#[derive(Debug, Serialize)]
pub struct ExpandedCommand {
    name: String,
    /// No capture shows it for a skill, so `skill` is our guess.
    #[serde(rename = "type")]
    kind: &'static str,
}

impl Customisation {
    /// Commands stack, up to the first word that is none.
    pub fn expand(&self, prompt: &str) -> Expansion {
        let mut expansion = Expansion::default();
        if !self.expands_commands {
            return expansion;
        }
        for name in prompt
            .split_whitespace()
            .map_while(|word| word.strip_prefix('/'))
        {
            if expansion.commands.iter().any(|known| known.name == name) {
                continue;
            }
            let Some((kind, block)) = self.command(name) else {
                expansion.workflow = self.workflow(name);
                break;
            };
            expansion.metadata += &format!("/{name} is a [Slash Command]:\n{block}\n");
            expansion.commands.push(ExpandedCommand {
                name: name.into(),
                kind,
            });
        }
        expansion
    }

    /// agy loads none from a plugin.
    fn workflow(&self, name: &str) -> Option<PathBuf> {
        let roots = self.discovery.as_ref()?.roots().iter();
        roots
            .filter(|root| root.plugin.is_none())
            .flat_map(|root| ["workflows", "global_workflows"].map(|folder| root.path.join(folder)))
            .flat_map(|folder| discovery::children(&folder))
            .find(|file| file.file_name() == Some(format!("{name}.md").as_ref()))
    }

    /// Its type, and what the model gets for it.
    fn command(&self, name: &str) -> Option<(&'static str, String)> {
        if name == "plan" {
            return Some(("system", PLAN.into()));
        }
        let mut skills = self.skills.iter();
        let skill = skills.find(|skill| skill.is_command && skill.name == name)?;
        let block = format!(
            "<SKILL>The user has explicitly invoked the ({name}) skill. Follow its instructions:\n{}\n</SKILL>",
            skill.body
        );
        Some(("skill", block))
    }
}
