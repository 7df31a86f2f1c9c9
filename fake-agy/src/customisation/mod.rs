//! What a user's skills, rules and custom agents tell the model, and the subcommand that manages plugins.
//!
//! A [`Customisation`] belongs to one agent. It reads the files that [`Discovery`] finds, anew for each turn, and
//! gives the agent its [system text](Customisation::system_text) and the [expansion](Customisation::expand) of a
//! prompt's leading commands.

pub mod agents;
mod commands;
mod front_matter;
mod includes;
pub mod plugin_command;
mod rules;
pub mod skills;
mod system_text;

use std::path::Path;

pub use agents::AgentDefinition;
pub use system_text::Surroundings;

use crate::discovery::Discovery;
use crate::home::Home;
use crate::release::Release;
use rules::Rules;
use skills::Skill;

/// No more of a skill or a rule reaches the model, in bytes.
const LONGEST_TEXT: usize = 24_000;

#[derive(Debug, Default)]
pub struct Customisation {
    /// `None` for agy's default agent.
    pub definition: Option<AgentDefinition>,
    /// Whether a prompt's leading `/name` is looked up.
    pub expands_commands: bool,
    /// `None` for an agent that has none of the user's files.
    discovery: Option<Discovery>,
    skills: Vec<Skill>,
    rules: Rules,
    custom_agents: Vec<AgentDefinition>,
    /// Whether the files were read after the latest turn began.
    is_fresh: bool,
}

impl Customisation {
    /// `discovery` is dropped if the definition does not inherit the user's files.
    pub fn load(
        definition: Option<AgentDefinition>,
        discovery: Option<Discovery>,
        home: &Home,
        release: Release,
    ) -> Self {
        let inherits = definition.as_ref().is_none_or(|agent| agent.inherits);
        let mut customisation = Self {
            definition,
            discovery: discovery.filter(|_| inherits),
            is_fresh: true,
            ..Self::default()
        };
        customisation.read_files(home, release);
        customisation
    }

    pub fn discovery(&self) -> Option<&Discovery> {
        self.discovery.as_ref()
    }

    /// Reads the files again, unless no turn has used them yet.
    pub fn begin_turn(&mut self, prompt: &str, home: &Home, release: Release) {
        if !std::mem::take(&mut self.is_fresh) {
            self.discovery = self.discovery.as_ref().map(Discovery::again);
            self.read_files(home, release);
        }
        self.rules.note_mentions(prompt);
    }

    /// Whether reading or writing `file` has brought a rule into the system text.
    pub fn note_touched(&mut self, file: &Path, workspaces: &[std::path::PathBuf]) -> bool {
        self.rules.note_touched(file, workspaces)
    }

    /// The custom agents that may be started as subagents.
    pub fn subagent_types(&self) -> impl Iterator<Item = &AgentDefinition> {
        self.custom_agents.iter().filter(|agent| agent.is_subagent)
    }

    fn read_files(&mut self, home: &Home, release: Release) {
        let Some(discovery) = &self.discovery else {
            return;
        };
        self.skills = skills::load(discovery, home, release);
        self.rules.read(discovery, home, release);
        self.custom_agents = agents::load(discovery, release);
    }
}

/// The lines of `text` that fit within [`LONGEST_TEXT`]. A first line that is longer is cut itself.
fn within_limit(text: &str) -> &str {
    if text.len() <= LONGEST_TEXT {
        return text;
    }
    let head = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    head.rsplit_once('\n').map_or(head, |(lines, _)| lines)
}
