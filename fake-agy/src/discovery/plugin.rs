//! What makes a folder a plugin, and whether it is enabled.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::root::{Root, Scope, read_json};
use crate::release::{Behaviour, Release};

#[derive(Debug, Clone)]
pub struct Plugin {
    pub name: String,
    pub folder: PathBuf,
    pub scope: Scope,
    pub is_enabled: bool,
}

impl Plugin {
    /// `None` without a manifest that parses. `global` is the root whose `config.json` has the user's choice.
    pub(super) fn read(
        folder: PathBuf,
        scope: Scope,
        global: &Root,
        release: Release,
    ) -> Option<Self> {
        let takes_bom = release.has(Behaviour::PluginsTakeBom);
        let manifest: Map<String, Value> = read_json(&folder.join("plugin.json"), takes_bom)?;
        let name = match manifest.get("name").and_then(Value::as_str) {
            Some(name) if !name.is_empty() => name.to_owned(),
            _ => folder.file_name()?.to_string_lossy().into_owned(),
        };
        let config: Value = read_json(
            &global.path.join("config.json"),
            release.has(Behaviour::ConfigTakesBom),
        )
        .unwrap_or_default();
        let chosen = config["plugins"][&name]["enabled"].as_bool();
        let is_enabled = chosen.unwrap_or(manifest.get("disabled") != Some(&Value::Bool(true)));
        Some(Self {
            name,
            folder,
            scope,
            is_enabled,
        })
    }
}
