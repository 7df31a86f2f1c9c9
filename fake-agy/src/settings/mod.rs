//! `settings.json`, the `--settings` overlay, and the grants that other files add.
//!
//! A run calls [`Settings::load`], then [`Settings::overlay`] for `--settings`, and reads values through the methods
//! named after them. Only [`Settings::tidy_file`] writes.

mod keys;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use agy_common::files;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::go::{decoder, json};
use crate::permission::{self, Mode, Preset, Rules};
use crate::release::{Behaviour, Release};
use crate::sys;

type Object = Map<String, Value>;

const BOM: &[u8] = b"\xef\xbb\xbf";

/// What is wrong with the value of `--settings`.
#[derive(Debug, thiserror::Error)]
pub enum OverlayError {
    #[error("--settings: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("--settings must be a JSON object of settings.json keys: {0}")]
    Unparsable(NotAnObject),
    #[error("--settings: unknown setting {0:?}")]
    UnknownKey(String),
    #[error("--settings: invalid value {value} for setting {key:?}")]
    InvalidValue { key: String, value: Value },
}

#[derive(Debug, thiserror::Error)]
pub enum NotAnObject {
    #[error(transparent)]
    Syntax(#[from] decoder::SyntaxError),
    #[error("it holds a JSON {0}")]
    Other(&'static str),
}

/// The settings of one run.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The known keys that were given a valid value.
    values: Object,
    shared_rules: Rules,
    project_rules: Rules,
    /// `--settings` gave `agentMode`.
    pub is_mode_pinned: bool,
    /// What start-up should write to `settings.json`, when that differs from what it holds.
    tidied: Option<(PathBuf, String)>,
    /// `settings.json` does not parse.
    pub is_broken: bool,
    release: Release,
}

impl Settings {
    /// Reads the files, and changes none. One that is missing or broken counts as empty.
    pub fn load(
        gemini_dir: &Path,
        app_data: &Path,
        project: Option<&str>,
        release: Release,
    ) -> Self {
        let [shared, project] = grant_files(gemini_dir, project);
        let mut settings = Self {
            values: Object::new(),
            shared_rules: read_grants(shared, release),
            project_rules: read_grants(project, release),
            is_mode_pinned: false,
            tidied: None,
            is_broken: false,
            release,
        };
        let path = app_data.join("settings.json");
        if let Ok(bytes) = std::fs::read(&path) {
            settings.tidied = settings
                .take_file(&bytes)
                .filter(|text| text.as_bytes() != bytes)
                .map(|text| (path, text));
        }
        settings
    }

    /// Takes the file's valid values, and gives its tidy form unless it must be left alone.
    fn take_file(&mut self, bytes: &[u8]) -> Option<String> {
        let Ok(mut written) = parse(bytes, self.release.has(Behaviour::SettingsTakeBom)) else {
            self.is_broken = true;
            return self
                .release
                .has(Behaviour::OverwritesBrokenFile)
                .then(|| "{}\n".into());
        };
        // In the file an empty choice is one that was not made. `--settings` refuses it.
        written.retain(|key, value| !keys::kind(key).is_some_and(|kind| kind.is_blank(value)));
        let count = written.len();
        written.retain(|key, value| keys::kind(key).is_none_or(|kind| kind.accepts(value)));
        let rewritable =
            written.len() == count || self.release.has(Behaviour::OverwritesUnknownValue);
        written.retain(|key, value| {
            key != "enableTelemetry" && self.default(key).as_ref() != Some(value)
        });
        self.values = written.clone();
        self.drop_late_provider(bytes);
        let mut tidy = Value::Object(written);
        drop_unknown_rules(&mut tidy);
        tidy.sort_all_objects();
        rewritable.then(|| format!("{tidy:#}\n"))
    }

    fn drop_late_provider(&mut self, bytes: &[u8]) {
        if bytes.starts_with(BOM) && !self.release.has(Behaviour::ProviderHoldsAfterBom) {
            self.values.remove("modelProvider");
        }
    }

    /// Rewrites `settings.json` as agy does at start-up: sorted, private, and without default values.
    pub fn tidy_file(&self) {
        // A read-only home does not stop a run.
        if let Some((path, text)) = &self.tidied
            && files::write_atomically(path, text.as_bytes()).is_ok()
        {
            let _ = sys::make_private(path);
        }
    }

    /// Lays the value of `--settings`, JSON or a path, over the file. An error follows `Error: ` and exits 1.
    pub fn overlay(&mut self, argument: &str) -> Result<(), OverlayError> {
        let bytes = if argument
            .trim_start_matches('\u{feff}')
            .trim_start()
            .starts_with(['{', '['])
        {
            argument.into()
        } else {
            fs_err::read(argument)?
        };
        let given = parse(&bytes, self.release.has(Behaviour::SettingsTakeBom))
            .map_err(OverlayError::Unparsable)?;
        for (key, value) in given {
            let kind = keys::kind(&key).ok_or_else(|| OverlayError::UnknownKey(key.clone()))?;
            if !kind.accepts(&value) {
                return Err(OverlayError::InvalidValue { key, value });
            }
            self.is_mode_pinned |= key == "agentMode" && !value.is_null();
            let is_provider = key == "modelProvider";
            match (self.values.get_mut(&key), value) {
                // Each list of `permissions` is replaced when given, and kept when left out.
                (Some(Value::Object(saved)), Value::Object(given)) => saved.extend(given),
                (_, value) => drop(self.values.insert(key, value)),
            }
            if is_provider {
                self.drop_late_provider(&bytes);
            }
        }
        Ok(())
    }

    fn default(&self, key: &str) -> Option<Value> {
        if key == "agentMode" && self.release.has(Behaviour::AutoByDefault) {
            return Some("auto".into());
        }
        keys::kind(key).map(keys::Kind::default_value)
    }

    fn value(&self, key: &str) -> Value {
        let given = self.values.get(key).filter(|value| !value.is_null());
        given
            .cloned()
            .or_else(|| self.default(key))
            .unwrap_or_default()
    }

    fn get<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        serde_json::from_value(self.value(key)).unwrap_or_default()
    }

    /// The saved mode or the default one, which is Auto even where Auto is unavailable.
    pub fn mode(&self) -> Mode {
        self.get("agentMode")
    }

    pub fn preset(&self) -> Preset {
        self.get("toolPermission")
    }

    pub fn sandbox(&self) -> bool {
        self.get("enableTerminalSandbox")
    }

    pub fn outside_access(&self) -> bool {
        self.get("allowNonWorkspaceAccess")
    }

    pub fn slash_commands_disabled(&self) -> bool {
        self.get("disableSlashCommands")
    }

    /// Whether the run goes to a Gemini endpoint with an API key, and not to an account.
    pub fn uses_gemini_api(&self) -> bool {
        self.value("modelProvider") == "gemini"
    }

    /// The label of the saved model.
    pub fn model(&self) -> Option<String> {
        Some(self.get::<String>("model")).filter(|label| !label.is_empty())
    }

    /// The rules of each scope, under agy's name for it and in its order.
    pub fn rules_by_scope(&self) -> [(&'static str, Rules); 3] {
        [
            ("project", self.project_rules.clone()),
            ("shared", self.shared_rules.clone()),
            ("global", rules_in(self.values.get("permissions"))),
        ]
    }

    /// The rules of every scope.
    pub fn rules(&self) -> Rules {
        let mut all = Rules::default();
        for (_, rules) in self.rules_by_scope() {
            all.allow.extend(rules.allow);
            all.ask.extend(rules.ask);
            all.deny.extend(rules.deny);
        }
        all
    }

    /// The answer to `/config`: its rows of text, and the object at `command.data.config`.
    pub fn config(&self) -> (String, Value) {
        let config: Object = keys::KEYS
            .iter()
            .map(|(key, _)| (key.to_string(), self.value(key)))
            .collect();
        let row = |(key, value): (&String, &Value)| match value {
            Value::Null => format!("{key}\t\n"),
            Value::String(text) => format!("{key}\t{text}\n"),
            other => format!("{key}\t{other}\n"),
        };
        (config.iter().map(row).collect(), config.into())
    }
}

/// The shared and the project's file of grants, each with the JSON pointer to its lists.
pub fn grant_files(gemini_dir: &Path, project: Option<&str>) -> [(PathBuf, &'static str); 2] {
    let config = gemini_dir.join("config");
    let project_file = format!("{}.json", project.unwrap_or("default-cli-project"));
    [
        (
            config.join("config.json"),
            "/userSettings/globalPermissionGrants",
        ),
        (
            config.join("projects").join(project_file),
            "/permissionGrants/permissionGrants",
        ),
    ]
}

fn parse(bytes: &[u8], takes_bom: bool) -> Result<Object, NotAnObject> {
    let bytes = bytes
        .strip_prefix(BOM)
        .filter(|_| takes_bom)
        .unwrap_or(bytes);
    match decoder::parse(bytes)? {
        Value::Object(object) => Ok(object),
        other => Err(NotAnObject::Other(json::kind(&other))),
    }
}

fn read_grants((file, pointer): (PathBuf, &str), release: Release) -> Rules {
    let Ok(bytes) = std::fs::read(file) else {
        return Rules::default();
    };
    let object = parse(&bytes, release.has(Behaviour::ConfigTakesBom)).unwrap_or_default();
    rules_in(Value::Object(object).pointer(pointer))
}

fn rules_in(lists: Option<&Value>) -> Rules {
    let lists = lists.unwrap_or(&Value::Null);
    Rules {
        allow: strings_in(&lists["allow"]),
        ask: strings_in(&lists["ask"]),
        deny: strings_in(&lists["deny"]),
    }
}

fn strings_in(list: &Value) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).map(String::from).collect()
}

/// Takes a rule such as `url(*)` out of the file. The run that read it still lists it.
fn drop_unknown_rules(file: &mut Value) {
    for pointer in [
        "/permissions/allow",
        "/permissions/ask",
        "/permissions/deny",
    ] {
        if let Some(Value::Array(rules)) = file.pointer_mut(pointer) {
            rules.retain(|rule| !rule.as_str().is_some_and(permission::has_unknown_action));
        }
    }
}
