//! The commands at the start of a prompt: `/plan`, and the names of skills.
//!
//! The prompt itself stays as it was typed, and nothing in a skill is substituted.

use serde::Serialize;

use super::Customisation;

const PLAN: &str = "<PLAN>Before you change anything, write a plan into a file among this conversation's \
    artifacts, and ask the user to review it.</PLAN>";

/// What a prompt's leading commands come to.
#[derive(Debug, Default)]
pub struct Expansion {
    pub commands: Vec<ExpandedCommand>,
    /// Lines for the prompt's `<ADDITIONAL_METADATA>`.
    pub metadata: String,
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
