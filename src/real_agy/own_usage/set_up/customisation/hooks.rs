//! The items of a `hooks.json`. Its stand-in has the same shape, with other commands.

use std::path::Path;

use agy_common::hooks::{Event, FileMistake, HookFile};
use anyhow::Result;
use serde_json::{Map, Value};

use super::search::{Root, Search};
use super::{Cause, Item, Kind, Setting, tools};
use crate::real_agy::own_usage::set_up::document::{BOM, emptied};
use crate::real_agy::own_usage::set_up::mask::harmless_words;

/// Stands for the command of the handlers that are probed.
pub const STUB_MARK: &str = "{stub}";
/// The command of all others. It does nothing, in `sh` and in `cmd`.
const IDLE: &str = "exit 0";
/// A short timeout would make a probe depend on the machine's load.
const TIMEOUT_SECONDS: u8 = 60;

impl Search<'_> {
    /// `misplaced` says why agy does not look at `file`.
    pub(super) fn add_hook_file(
        &mut self,
        file: &Path,
        root: &Root,
        misplaced: Option<&str>,
    ) -> Result<()> {
        let Some(text) = self.read(file)? else {
            return Ok(());
        };
        let unmarked = text.trim_start_matches(BOM);
        if unmarked.trim().is_empty() {
            return Ok(());
        }
        let origin = harmless_words(&self.folders.shown(file));
        let path = self.layout.place(file);
        let mut setting = root.setting.clone();
        let bom = &text[..text.len() - unmarked.len()];
        if !bom.is_empty() {
            setting.causes.push(root.bom_cause());
        }
        if root.plugin.is_some() {
            setting
                .causes
                .push(Cause::on("<1.1.25", "old releases run no hooks of plugins"));
        }

        let written = serde_json::from_str::<Value>(unmarked);
        let whole = match &written {
            Ok(written) => stand_in(written, |_, _| true),
            Err(_) => "{".into(),
        };
        let mistake = match &written {
            Err(_) if text.contains('\0') => Some("it is UTF-16; save it as UTF-8".into()),
            Err(error) => Some(format!("it is not valid JSON: {error}")),
            Ok(_) => misplaced.map(String::from).or_else(|| mistake_in(&whole)),
        };
        if let Some(mistake) = mistake {
            setting.causes.insert(0, Cause::always(mistake));
            self.items.push(Item {
                name: origin.clone(),
                origin,
                kind: Kind::HookFile,
                setting: setting.with_file(path, format!("{bom}{whole}")),
            });
            return Ok(());
        }
        self.add_hooks(&written?, &origin, |stand_in| {
            (
                setting.with_file(path.clone(), format!("{bom}{stand_in}")),
                None,
            )
        });
        Ok(())
    }

    /// Other agents keep their hooks there.
    pub(super) fn add_hooks_of_settings(&mut self, hooks: &Value, origin: &str) {
        let setting = Setting {
            causes: vec![Cause::always("agy reads hooks only from a hooks.json")],
            ..Setting::default()
        };
        let has_no_names = Event::ALL
            .iter()
            .any(|event| hooks[event.to_string()].is_array());
        let named = if has_no_names {
            &serde_json::json!({ "hooks": hooks })
        } else {
            hooks
        };
        self.add_hooks(named, origin, |stand_in| (setting.clone(), Some(stand_in)));
    }

    /// `stage` puts a stand-in into a file, or into the settings.
    fn add_hooks(
        &mut self,
        written: &Value,
        origin: &str,
        stage: impl Fn(String) -> (Setting, Option<String>),
    ) {
        for (name, keys) in members(written).filter(|(_, keys)| keys["enabled"] != false) {
            if self.is_full_of_hooks() {
                return;
            }
            let shown = harmless_words(name);
            for (event, entries) in
                members(keys).filter(|(_, entries)| entries.to_string().contains("\"command\":"))
            {
                let trials = trials_of(event, entries);
                if trials.is_empty() {
                    self.unprobed_hooks.push(format!("`{shown}`"));
                }
                for (tool, causes) in trials {
                    let (mut setting, in_settings) =
                        stage(stand_in(written, |hook, key| hook == name && key == event));
                    setting.causes.extend(causes);
                    self.items.push(Item {
                        name: shown.clone(),
                        origin: origin.into(),
                        kind: Kind::Hook {
                            event: harmless_words(event),
                            tool,
                            in_settings,
                        },
                        setting,
                    });
                }
            }
            if keys.to_string().contains(r#""type":"prompt""#) {
                self.not_checked
                    .push(format!("the prompt hook `{shown}` in {origin}"));
            }
        }
    }
}

/// What to try for one event of a hook, each with why it may fail.
fn trials_of(event: &str, entries: &Value) -> Vec<(Option<tools::ToolUse>, Vec<Cause>)> {
    let known = Event::ALL
        .into_iter()
        .find(|known| known.to_string() == event);
    let Some(event) = known else {
        return vec![(None, vec![Cause::always("agy has no such event")])];
    };
    if !event.is_about_a_tool() {
        let never_fires = Cause::on("<1.1.10", "old releases never reach that event");
        return vec![(
            None,
            Vec::from_iter((event == Event::Stop).then_some(never_fires)),
        )];
    }
    let entries = || entries.as_array().into_iter().flatten();
    let is_grouped = entries().any(|entry| entry["hooks"].is_array());
    let matchers: Vec<_> = entries()
        .filter(|entry| !is_grouped || entry["hooks"].is_array())
        .map(|entry| harmless_words(entry["matcher"].as_str().unwrap_or_default()))
        .collect();
    let mut trials = Vec::new();
    for (tool, mut causes) in tools::meant_by(&Vec::from_iter(matchers.iter().map(String::as_str)))
    {
        if !is_grouped {
            causes.insert(
                0,
                Cause::always(format!(
                    "`{event}` needs its handlers in a list `hooks`, beside the matcher"
                )),
            );
        }
        trials.push((Some(tool), causes));
    }
    trials
}

fn mistake_in(stand_in: &str) -> Option<String> {
    let mistake = match HookFile::parse(stand_in) {
        Ok(file) => file.mistake()?,
        Err(mistake) => mistake,
    };
    Some(match mistake {
        FileMistake::NoCommand { name, event } if event.is_about_a_tool() => {
            format!("a `{event}` handler of the hook `{name}` has no command")
        }
        FileMistake::NoCommand { name, event } => {
            format!(
                "the hook `{name}` has a `{event}` entry without a command; that event takes handlers, and no groups"
            )
        }
        FileMistake::NotAnObject(_) => "it is not a JSON object".into(),
        FileMistake::Shape { name, .. } => {
            format!("a value of the hook `{name}` has the wrong type")
        }
        FileMistake::UnknownType { name, kind } => {
            format!("the hook `{name}` has the unknown type `{kind}`")
        }
    })
}

/// `is_probed` gets the name of a hook and of an event.
fn stand_in(written: &Value, is_probed: impl Fn(&str, &str) -> bool) -> String {
    let file = map_members(written, |name, keys| {
        map_members(keys, |event, entries| {
            entries_stand_in(
                entries,
                if is_probed(name, event) {
                    STUB_MARK
                } else {
                    IDLE
                },
            )
        })
    });
    file.to_string()
}

/// A list of groups or of handlers. A prompt hook is left out, since it would ask a model.
fn entries_stand_in(entries: &Value, command: &str) -> Value {
    let Some(entries) = entries.as_array() else {
        return emptied(entries);
    };
    let entry_stand_in = |entry| {
        map_members(entry, |key, value| match (key, value) {
            ("hooks", _) => entries_stand_in(value, command),
            ("command", Value::String(line)) if !line.is_empty() => command.into(),
            ("matcher" | "type", Value::String(text)) => harmless_words(text).into(),
            ("timeout", Value::Number(_)) => TIMEOUT_SECONDS.into(),
            _ => emptied(value),
        })
    };
    entries
        .iter()
        .filter(|entry| entry["type"] != "prompt")
        .map(entry_stand_in)
        .collect()
}

/// An object with harmless keys and these values. Any other value is emptied.
fn map_members(object: &Value, value_of: impl Fn(&str, &Value) -> Value) -> Value {
    if !object.is_object() {
        return emptied(object);
    }
    let mapped = members(object).map(|(key, value)| (harmless_words(key), value_of(key, value)));
    mapped.collect::<Map<_, _>>().into()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
