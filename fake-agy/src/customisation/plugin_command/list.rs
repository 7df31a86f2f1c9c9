//! `plugin list`. Older releases print their list of imports, which lacks the plugins that were copied in by hand.

use serde_json::json;

use super::{Plugins, components};
use crate::discovery::Plugin;
use crate::release::Behaviour;

const SOURCE: &str = "antigravity";

impl Plugins<'_> {
    pub(super) fn list_as_text(&self) -> String {
        if !self.release.has(Behaviour::PluginListIsText) {
            return self.list_imports();
        }
        let entries: String = self
            .installed()
            .iter()
            .map(|plugin| self.entry(plugin))
            .collect();
        if entries.is_empty() {
            return "No plugins installed.\n".into();
        }
        format!("Installed plugins:\n{entries}")
    }

    /// The keys of an entry are recorded, and what holds the entries is not.
    pub(super) fn list_as_json(&self) -> String {
        if !self.release.has(Behaviour::PluginListIsText) {
            return self.list_imports();
        }
        let mut entries = Vec::new();
        for plugin in self.installed() {
            let mut entry = json!({
                "name": plugin.name, "enabled": plugin.is_enabled, "version": plugin.version, "source": SOURCE,
                "path": plugin.folder.to_string_lossy(),
            });
            for components in components::of(&plugin, self.release) {
                if !components.names.is_empty() {
                    entry[components.kind] = components.names.into();
                }
            }
            entries.push(entry);
        }
        format!("{:#}\n", json!(entries))
    }

    fn list_imports(&self) -> String {
        let imports = self.imports();
        if imports.is_empty() {
            return "No imported plugins.\n".into();
        }
        format!("{:#}\n", json!({"imports": imports}))
    }

    fn entry(&self, plugin: &Plugin) -> String {
        let mut state = String::from(if plugin.is_enabled {
            "enabled"
        } else {
            "disabled"
        });
        if !plugin.version.is_empty() {
            state += &format!(", {}", plugin.version);
        }
        let mut counts = Vec::new();
        for components in components::of(plugin, self.release) {
            match components.names.len() {
                0 => {}
                1 => counts.push(format!("1 {}", components.noun)),
                count => counts.push(format!("{count} {}s", components.noun)),
            }
        }
        let mut entry = format!("- {} ({state})\n    Source:     {SOURCE}\n", plugin.name);
        if !counts.is_empty() {
            entry += &format!("    Components: {}\n", counts.join(", "));
        }
        entry
    }
}
