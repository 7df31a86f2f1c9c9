//! What a plugin's folder holds, kind by kind, as `install` and `list` tell it.

use std::path::Path;

use agy_common::mcp::config::SERVERS_KEY;
use serde_json::Value;

use crate::customisation::skills;
use crate::discovery::{self, Plugin};
use crate::release::Release;

/// All that a plugin has of one kind.
pub struct Components {
    /// The kind, as `install` names it.
    pub kind: &'static str,
    /// One of the kind, as `list` names it.
    pub noun: &'static str,
    pub names: Vec<String>,
}

/// Every kind, in the order of `install`. An agent counts even if it will not load.
pub fn of(plugin: &Plugin, release: Release) -> [Components; 5] {
    let folder = &plugin.folder;
    let skills = discovery::children(&folder.join("skills"));
    let skills = skills.iter().filter_map(|path| skills::read(path, release));
    let servers = plugin
        .mcp_file()
        .map(|file| read(&file))
        .unwrap_or_default();
    let hooks = read(&folder.join("hooks.json"));
    [
        ("skills", "skill", skills.map(|skill| skill.name).collect()),
        ("agents", "agent", stems(&folder.join("agents"))),
        ("commands", "command", Vec::new()),
        ("mcpServers", "MCP server", keys(&servers[SERVERS_KEY])),
        ("hooks", "hook", keys(&hooks)),
    ]
    .map(|(kind, noun, names)| Components { kind, noun, names })
}

fn read(file: &Path) -> Value {
    discovery::read_json(file, true).unwrap_or_default()
}

fn keys(object: &Value) -> Vec<String> {
    let entries = object.as_object().into_iter().flatten();
    entries.map(|(key, _)| key.clone()).collect()
}

fn stems(folder: &Path) -> Vec<String> {
    let mut paths = discovery::children(folder);
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|end| end == "md"));
    let stems = paths.iter().filter_map(|path| path.file_stem());
    stems.map(|stem| stem.to_string_lossy().into()).collect()
}
