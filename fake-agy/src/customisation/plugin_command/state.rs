//! What agy keeps about plugins beside their folders: the user's choices, and a list of what `install` has copied.

use std::io::ErrorKind;
use std::path::PathBuf;

use agy_common::files::{read_text, write_atomically};
use agy_common::roots::global_root;
use serde_json::{Map, Value, json};

use super::Plugins;
use crate::discovery::{Discovery, Scope};
use crate::home::Home;
use crate::refusal::Refusal;
use crate::release::Release;
use crate::stamp;

const CHOICES: &str = "config.json";
const IMPORTS: &str = "import_manifest.json";
const LONGEST_FILE: u64 = 16 << 20;

/// Gives each installed plugin its entry in `config.json`, as the first run after `install` does.
pub fn note_first_run(discovery: &Discovery, home: &Home, release: Release) {
    let plugins = Plugins { home, release };
    for plugin in discovery.plugins() {
        if plugin.scope == Scope::Global && !plugin.is_chosen {
            // A home that cannot be written stops no run.
            let _ = plugins.choose(&plugin.name, plugin.is_enabled);
        }
    }
}

impl Plugins<'_> {
    pub(super) fn choose(&self, name: &str, is_enabled: bool) -> Result<(), Refusal> {
        self.edit(CHOICES, |config| {
            let entry = object_at(object_at(config, "plugins"), name);
            entry.insert("enabled".into(), is_enabled.into());
        })
    }

    pub(super) fn note_installed(&self, name: &str, components: &[&str]) -> Result<(), Refusal> {
        self.edit(IMPORTS, |manifest| {
            let mut imports = imports_without(manifest, name);
            imports.push(json!({
                "name": name, "source": "antigravity", "importedAt": stamp::rfc3339(), "components": components,
            }));
            manifest.insert("imports".into(), imports.into());
        })
    }

    pub(super) fn forget(&self, name: &str) -> Result<(), Refusal> {
        self.edit(CHOICES, |config| {
            if let Some(Value::Object(choices)) = config.get_mut("plugins") {
                choices.shift_remove(name);
            }
        })?;
        self.edit(IMPORTS, |manifest| {
            if manifest.contains_key("imports") {
                manifest.insert("imports".into(), imports_without(manifest, name).into());
            }
        })
    }

    /// What `install` has copied.
    pub(super) fn imports(&self) -> Vec<Value> {
        let manifest = self.read(IMPORTS).unwrap_or_default();
        imports_in(&manifest).cloned().collect()
    }

    fn file(&self, name: &str) -> PathBuf {
        global_root(&self.home.gemini).join(name)
    }

    /// A missing or empty file is an empty object. One that does not parse is an error, so that it is never replaced.
    fn read(&self, name: &str) -> Result<Map<String, Value>, Refusal> {
        let file = self.file(name);
        let text = match read_text(&file, LONGEST_FILE) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read?,
        };
        if text.trim().is_empty() {
            return Ok(Map::new());
        }
        serde_json::from_str(&text)
            .map_err(|error| Refusal::set_up(format!("cannot edit {}: {error}", file.display())))
    }

    fn edit(
        &self,
        name: &str,
        change: impl FnOnce(&mut Map<String, Value>),
    ) -> Result<(), Refusal> {
        let before = self.read(name)?;
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            let file = self.file(name);
            self.require_own(&file)?;
            write_atomically(&file, format!("{:#}\n", Value::Object(after)).as_bytes())?;
        }
        Ok(())
    }
}

fn object_at<'a>(object: &'a mut Map<String, Value>, key: &str) -> &'a mut Map<String, Value> {
    let value = object.entry(key).or_insert(Value::Null);
    if !value.is_object() {
        *value = json!({});
    }
    value.as_object_mut().expect("it was just made an object")
}

fn imports_in(manifest: &Map<String, Value>) -> impl Iterator<Item = &Value> {
    let imports = manifest.get("imports").and_then(Value::as_array);
    imports.into_iter().flatten()
}

fn imports_without(manifest: &Map<String, Value>, name: &str) -> Vec<Value> {
    let others = imports_in(manifest).filter(|import| import["name"] != name);
    others.cloned().collect()
}
