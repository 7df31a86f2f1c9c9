//! The item of a plugin, and the root that it is for the items in it.

use std::path::Path;

use agy_common::roots::global_root;
use anyhow::Result;
use serde_json::{Value, json};

use super::search::{Root, Search};
use super::{Cause, Kind};
use crate::real_agy::own_usage::set_up::document::{BOM, emptied};
use crate::real_agy::own_usage::set_up::mask::harmless_words;

pub(super) const MANIFESTS: [&str; 2] = ["plugin.json", ".antigravity-plugin/plugin.json"];
const OUR_SKILL: &str =
    "---\nname: probe\ndescription: Shows that its plugin is loaded\n---\nWork.\n";

impl Search<'_> {
    /// A plugin that is turned off has no items.
    pub(super) fn add_plugin(&mut self, folder: &Path, outer: &Root) -> Result<()> {
        let mut root = Root {
            path: folder.into(),
            plugin: Some(harmless_words(
                &folder.file_name().unwrap_or_default().to_string_lossy(),
            )),
            setting: outer.setting.clone(),
        };
        let manifest = self.add_manifest(&mut root)?;
        let given_name = manifest["name"].as_str().filter(|name| !name.is_empty());
        let own_name = given_name
            .or(folder.file_name().and_then(|name| name.to_str()))
            .unwrap_or_default();
        let name = harmless_words(own_name);
        root.plugin = Some(name.clone());
        let choice = self
            .config()?
            .and_then(|config| config["plugins"][own_name]["enabled"].as_bool());
        if !choice.unwrap_or(manifest["disabled"] != true) {
            return Ok(());
        }
        if choice.is_some() {
            let config = json!({"plugins": {&name: {"enabled": true}}});
            root.setting
                .files
                .insert("{gemini}/config/config.json".into(), config.to_string());
        }
        if ["mcp_config.json", "mcp.json"]
            .iter()
            .any(|file| folder.join(file).is_file())
        {
            self.not_checked
                .push(format!("the MCP servers of the plugin `{name}`"));
        }

        let skill = self.layout.place(&folder.join("skills").join("probe"));
        let setting = root
            .setting
            .with_file(format!("{skill}/SKILL.md"), OUR_SKILL.into());
        self.add(&name, folder, Kind::Plugin { folder: skill }, setting);
        let misplaced = folder.join("hooks").join("hooks.json");
        if !folder.join("hooks.json").exists() {
            self.add_hook_file(
                &misplaced,
                &root,
                Some("a plugin's hooks.json belongs at its top"),
            )?;
        }
        self.add_root(&root)
    }

    /// Gives the manifest as it is written, or null.
    fn add_manifest(&mut self, root: &mut Root) -> Result<Value> {
        let file = MANIFESTS
            .iter()
            .map(|name| root.path.join(name))
            .find(|file| file.is_file());
        let text = file
            .as_deref()
            .map(|file| self.read(file))
            .transpose()?
            .flatten();
        let (Some(file), Some(text)) = (file, text) else {
            root.setting
                .causes
                .push(Cause::always("the plugin has no plugin.json"));
            return Ok(Value::Null);
        };
        let unmarked = text.trim_start_matches(BOM);
        let manifest: Value = serde_json::from_str(unmarked).unwrap_or_default();
        let mut stand_in = emptied(&manifest);
        for (key, value) in manifest.as_object().into_iter().flatten() {
            stand_in[harmless_words(key)] = match value.as_str() {
                Some(name) if key == "name" => harmless_words(name).into(),
                _ => emptied(value),
            };
        }
        let bom = &text[..text.len() - unmarked.len()];
        let causes = &mut root.setting.causes;
        if !manifest.is_object() {
            causes.push(Cause::always(
                "the plugin's plugin.json is not a valid JSON object",
            ));
        }
        if !bom.is_empty() {
            causes.push(Cause::on(
                "<1.3.1",
                "a byte order mark hides the plugin's plugin.json before 1.3.1",
            ));
        }
        if file.ends_with(MANIFESTS[1]) {
            causes.push(Cause::on(
                "<1.3.2",
                "the plugin's plugin.json must be at its top before 1.3.2",
            ));
        }
        let content = if manifest.is_object() {
            format!("{bom}{stand_in}")
        } else {
            "{".into()
        };
        root.setting.files.insert(self.layout.place(&file), content);
        Ok(manifest)
    }

    fn config(&mut self) -> Result<Option<Value>> {
        let text = self.read(&global_root(self.gemini).join("config.json"))?;
        Ok(text.and_then(|text| serde_json::from_str(text.trim_start_matches(BOM)).ok()))
    }
}
