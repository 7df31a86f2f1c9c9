//! Skills: a folder with a `SKILL.md`, which the model is told of and which `/name` puts into a prompt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{front_matter, within_limit};
use crate::discovery::{self, Discovery, Kind};
use crate::home::{self, Home};
use crate::release::{Behaviour, Release};

/// The skills that every release has. Their words are ours, and their files are not written.
const BUILT_IN: [(&str, &str); 2] = [
    (
        "agy-customizations",
        "How to write skills, rules, agents, hooks and plugins",
    ),
    ("antigravity-guide", "How to use Antigravity"),
];

#[derive(Debug, Clone)]
pub struct Skill {
    /// `PLUGIN:SKILL` for a plugin's.
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    pub is_built_in: bool,
    pub is_model_invocable: bool,
    /// Whether the model's request lists it.
    pub(super) is_offered: bool,
    pub is_command: bool,
    pub(super) body: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Keys {
    name: Option<String>,
    description: Option<String>,
    disable_model_invocation: bool,
    disable_slash_command: bool,
}

/// Sorted by name. Of two with one name, the first that is found wins.
pub fn load(discovery: &Discovery, home: &Home, release: Release) -> Vec<Skill> {
    let mut found: Vec<_> = in_folder(&home.app_data, release).collect();
    // `/skills` lists these, and the model was seen not to get them.
    found.extend(in_folder(&home.gemini, release).map(|skill| Skill {
        is_offered: false,
        ..skill
    }));
    for item in discovery.items(Kind::Skills) {
        let Some(mut skill) = read(&item.path, release) else {
            continue;
        };
        if let Some(plugin) = &item.root.plugin {
            skill.name = format!("{}:{}", plugin.name, skill.name);
        }
        found.push(skill);
    }
    if let Some(root) = root_in_home(home, release) {
        found.extend(in_folder(&root, release));
    }
    found.extend(BUILT_IN.map(|(name, description)| built_in(name, description, home)));

    let mut by_name = BTreeMap::new();
    for skill in found {
        by_name.entry(skill.name.clone()).or_insert(skill);
    }
    by_name.into_values().collect()
}

/// `~/.agents`, unless that is the user's real home, whose skills are no part of a test.
fn root_in_home(home: &Home, release: Release) -> Option<PathBuf> {
    let folder = home::user_home().filter(|_| release.has(Behaviour::SkillsInHomeAgents))?;
    let root = folder.join(".agents");
    (root.is_dir() && !home.protects(&folder.join(".gemini"))).then_some(root)
}

fn in_folder(parent: &Path, release: Release) -> impl Iterator<Item = Skill> {
    let folders = discovery::children(&parent.join("skills")).into_iter();
    folders.filter_map(move |folder| read(&folder, release))
}

pub(super) fn read(folder: &Path, release: Release) -> Option<Skill> {
    // A byte order mark never hid a skill.
    let (path, text) = ["SKILL.md", "skill.md"].into_iter().find_map(|name| {
        let path = folder.join(name);
        let text = discovery::read_text(&path, true)?;
        Some((path, text))
    })?;
    let document = front_matter::parse::<Keys>(&text, release)?;
    let keys = document.keys;
    let fallback = if release.has(Behaviour::SkillNamedAfterFolder) {
        folder.file_name()?
    } else {
        path.file_stem()?
    };
    let name = keys.name.filter(|name| !name.is_empty());
    Some(Skill {
        name: name.unwrap_or_else(|| fallback.to_string_lossy().into()),
        description: keys.description.unwrap_or_default(),
        is_built_in: false,
        is_model_invocable: !keys.disable_model_invocation,
        is_offered: !keys.disable_model_invocation,
        is_command: !(keys.disable_slash_command && release.has(Behaviour::SkillsHideCommands)),
        body: within_limit(document.body).into(),
        path,
    })
}

fn built_in(name: &str, description: &str, home: &Home) -> Skill {
    let folder = home.app_data.join("builtin").join("skills").join(name);
    Skill {
        name: name.into(),
        description: description.into(),
        path: folder.join("SKILL.md"),
        is_built_in: true,
        is_model_invocable: true,
        is_offered: true,
        is_command: true,
        body: format!("{description}."),
    }
}
