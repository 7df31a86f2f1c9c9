//! The user's hooks, skills, rule files, agents and plugins, each as an [`Item`] that can be probed alone.
//!
//! A stand-in keeps what decides whether agy loads a file: its place, its shape and the quirks of its bytes. It holds
//! none of the user's prose, and no command of theirs. Whether an item works is then seen in a run. Its
//! [causes](Cause) only say why, if it does not.
//!
//! | File | Holds |
//! |---|---|
//! | `search.rs`, `contents.rs` | The walk over the roots, and over the folders and lists in each |
//! | `layout.rs` | Where each path stands in a sandbox |
//! | `hooks.rs`, `tools.rs` | Hook files, and the tools that a matcher means |
//! | `documents.rs`, `markdown.rs` | Skills, rules and agents, and the stand-in for their text |
//! | `plugins.rs` | Manifests, and the user's choice of plugins |

mod contents;
mod documents;
mod hooks;
mod layout;
mod markdown;
mod plugins;
mod search;
mod tools;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use semver::{Version, VersionReq};

pub use documents::LONGEST_RULE;
pub use hooks::STUB_MARK;
pub use layout::Layout;
pub use markdown::MARKER;
pub use search::read;
pub use tools::ToolUse;

/// Content by path in the sandbox.
pub type Files = BTreeMap<String, String>;

pub struct Customisations {
    pub layout: Layout,
    pub items: Vec<Item>,
    /// The stand-in for the agent that `--agent` names. Every probe stages it.
    pub chosen_agent: Option<String>,
    /// False if what was left out may hold more items.
    pub is_complete: bool,
    pub read_files: Vec<PathBuf>,
    pub not_checked: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Item {
    pub name: String,
    /// Its file or folder, as a report names it.
    pub origin: String,
    pub kind: Kind,
    pub setting: Setting,
}

/// What an item has from where it stands, and from its own file.
#[derive(Debug, Clone, Default)]
pub struct Setting {
    pub files: Files,
    /// The likeliest comes first.
    causes: Vec<Cause>,
    /// The user may well mean it not to load. Only a change is then a finding.
    pub is_optional: bool,
}

#[derive(Debug, Clone)]
pub enum Kind {
    /// The handlers of one hook for one event. In its file, [`STUB_MARK`] stands for their command.
    Hook {
        event: String,
        tool: Option<ToolUse>,
        /// It is written in `settings.json`, and this is the stand-in for it.
        in_settings: Option<String>,
    },
    /// A file that we expect agy to ignore. [`STUB_MARK`] stands for each command.
    HookFile,
    /// The model is to be told of a skill in this folder of the sandbox.
    Skill { folder: String },
    /// The user's prompt starts with its name, and the model is to get the [`MARKER`].
    Command,
    /// The model is to get the [`MARKER`], which ends the text.
    Rule { size: usize },
    /// Under `--agent` with its name, the model is to get the [`MARKER`].
    Agent,
    /// It has a skill of ours in this folder.
    Plugin { folder: String },
}

/// Why an item would not work on some releases, as a clause.
#[derive(Debug, Clone)]
pub struct Cause {
    releases: VersionReq,
    text: String,
}

impl Cause {
    fn always(text: impl Into<String>) -> Self {
        Self::on("*", text)
    }

    fn on(releases: &str, text: impl Into<String>) -> Self {
        Self {
            releases: releases.parse().expect("the range is a constant"),
            text: text.into(),
        }
    }
}

impl Setting {
    fn with_file(&self, path: String, content: String) -> Self {
        let mut setting = self.clone();
        setting.files.insert(path, content);
        setting
    }
}

impl Item {
    fn is_hook(&self) -> bool {
        matches!(self.kind, Kind::Hook { .. } | Kind::HookFile)
    }

    pub fn cause_on(&self, release: &Version) -> Option<&str> {
        let mut causes = self.setting.causes.iter();
        let cause = causes.find(|cause| cause.releases.matches(release))?;
        Some(&cause.text)
    }
}

/// Such as "hook `guard` in .agents/hooks.json".
impl fmt::Display for Item {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, origin, .. } = self;
        match self.kind {
            Kind::Hook { .. } => write!(out, "hook `{name}` in {origin}"),
            Kind::HookFile | Kind::Rule { .. } => write!(out, "{origin}"),
            Kind::Skill { .. } => write!(out, "skill `{name}` in {origin}"),
            Kind::Command => write!(out, "`/{name}` for the skill in {origin}"),
            Kind::Agent => write!(out, "agent `{name}` in {origin}"),
            Kind::Plugin { .. } => write!(out, "plugin `{name}` in {origin}"),
        }
    }
}
