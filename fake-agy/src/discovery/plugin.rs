//! What makes a folder a plugin, and whether it is enabled.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::root::{Scope, read_json};
use crate::release::{Behaviour, Release};

#[derive(Debug, Clone)]
pub struct Plugin {
    pub name: String,
    /// Empty if the manifest has none.
    pub version: String,
    pub folder: PathBuf,
    pub scope: Scope,
    pub is_enabled: bool,
    /// Whether `config.json` says that, and not the manifest.
    pub is_chosen: bool,
}

impl Plugin {
    /// `None` without a manifest that parses.
    pub fn read(folder: PathBuf, scope: Scope, release: Release) -> Option<Self> {
        let mut file = folder.join("plugin.json");
        if release.has(Behaviour::ManifestInSubfolder) && !file.exists() {
            file = folder.join(".antigravity-plugin").join("plugin.json");
        }
        let manifest: Map<String, Value> =
            read_json(&file, release.has(Behaviour::PluginsTakeBom))?;
        let text = |key: &str| {
            manifest
                .get(key)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        let name = match text("name") {
            "" => folder.file_name()?.to_string_lossy().into_owned(),
            name => name.into(),
        };
        Some(Self {
            name,
            version: text("version").into(),
            folder,
            scope,
            is_enabled: manifest.get("disabled") != Some(&Value::Bool(true)),
            is_chosen: false,
        })
    }

    pub(super) fn apply_choice(&mut self, choices: &Value) {
        if let Some(is_enabled) = choices[&self.name]["enabled"].as_bool() {
            self.is_enabled = is_enabled;
            self.is_chosen = true;
        }
    }

    /// The file that names its MCP servers.
    pub fn mcp_file(&self) -> Option<PathBuf> {
        let files = ["mcp_config.json", "mcp.json"].map(|name| self.folder.join(name));
        files.into_iter().find(|file| file.is_file())
    }

    /// Where it may keep files. Only an installed plugin has such a folder.
    pub fn data_folder(&self, app_data: &Path) -> Option<PathBuf> {
        // A manifest may give any name, and the folder must stay in agy's own.
        let name = Path::new(&self.name).file_name().unwrap_or_default();
        (self.scope == Scope::Global).then(|| app_data.join("plugin_data").join(name))
    }
}

/// The `plugins` of the user's `config.json`.
pub(super) fn read_choices(global_root: &Path, release: Release) -> Value {
    let file = global_root.join("config.json");
    let config: Option<Map<String, Value>> =
        read_json(&file, release.has(Behaviour::ConfigTakesBom));
    config
        .and_then(|mut config| config.remove("plugins"))
        .unwrap_or_default()
}
