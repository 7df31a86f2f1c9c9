//! Keeps out of an entry whatever is not known to be harmless, since records get published.
//!
//! The runner judges a scenario on what it really saw, and then calls [`Privacy::apply`] before the
//! entry is shown or stored. Known to be harmless are the words of a bundled scenario, and of a user's
//! own the model's replies and the checks. The user's configuration is taken to be secret.

use std::path::{Component, Path};

use agy_common::script::{Action, Reply};
use serde_json::{Value, json};

use super::{RunRecord, ScenarioEntry};
use crate::suite::observation::cut_mark;
use crate::suite::scenario::sandbox_path;
use crate::support::secrets::Redactor;

/// What stands for a whole value that is left out.
const HIDDEN: &str = "{hidden}";
/// The keys of agy's configuration whose values are names, rules or paths.
const HARMLESS_KEYS: [&str; 17] = [
    "agentMode",
    "allow",
    "artifactReviewPolicy",
    "ask",
    "colorScheme",
    "cwd",
    "deny",
    "disabledTools",
    "enabledTools",
    "matcher",
    "model",
    "modelProvider",
    "required",
    "securityPreset",
    "toolPermission",
    "trustedWorkspaces",
    "type",
];
/// The longest file, prompt, tool result or request that is kept whole, and what is kept of a longer one.
const LONGEST_TEXT: usize = 256 << 10;
const KEPT_OF_A_LONGER: usize = 4 << 10;

pub struct Privacy {
    redactor: Redactor,
    /// The scenario is a bundled one, so its inputs are public already.
    is_public: bool,
}

impl Privacy {
    /// For a scenario that is not known to be a bundled one.
    pub fn of_entry(entry: &ScenarioEntry) -> Self {
        let mut privacy = Self::allowing_replies_and_checks(entry);
        for run in &entry.runs {
            run.env
                .values()
                .for_each(|value| privacy.redactor.hide(value));
            privacy.hide_configuration(&json!(run.settings));
            for text in run.args.iter().chain(run.files.values()) {
                privacy.hide_configuration(&serde_json::from_str(text).unwrap_or_default());
            }
        }
        privacy
    }

    pub fn of_bundled_entry(entry: &ScenarioEntry) -> Self {
        let mut privacy = Self::allowing_replies_and_checks(entry);
        privacy.is_public = true;
        for run in &entry.runs {
            let texts = run
                .args
                .iter()
                .chain(run.files.values())
                .chain(run.env.values());
            texts
                .chain([&run.stdin])
                .for_each(|text| privacy.redactor.allow(text));
            privacy.redactor.allow(&json!(run.settings).to_string());
        }
        privacy
    }

    fn allowing_replies_and_checks(entry: &ScenarioEntry) -> Self {
        let mut redactor = Redactor::new().with_digests();
        redactor.allow(crate::suite::fixtures::SECRET_WORD);
        for run in &entry.runs {
            for_each_string(&mut json!(run.model), &mut |_, text| redactor.allow(text));
            run.findings
                .checks()
                .for_each(|check| redactor.allow(&check.expected));
            run.observed
                .hooks
                .iter()
                .for_each(|call| redactor.allow(&call.name));
        }
        Self {
            redactor,
            is_public: false,
        }
    }

    fn hide_configuration(&mut self, configuration: &Value) {
        if configuration.is_object() {
            for_each_string(&mut configuration.clone(), &mut |key, text| {
                if !HARMLESS_KEYS.contains(&key) {
                    self.redactor.hide(text);
                }
            });
        }
    }

    pub fn apply(&self, entry: &mut ScenarioEntry) {
        entry.file = without_private_folders(&entry.file);
        entry.note.iter_mut().for_each(|note| self.redact(note));
        for run in &mut entry.runs {
            if !self.is_public {
                self.redact_inputs(run);
            }
            self.redact_results(run);
        }
        entry.summarise();
    }

    fn redact_inputs(&self, run: &mut RunRecord) {
        run.args
            .iter_mut()
            .chain([&mut run.stdin])
            .for_each(|text| self.redact(text));
        run.env
            .values_mut()
            .for_each(|value| *value = HIDDEN.into());
        if let Some(settings) = &mut run.settings {
            let mut all = Value::Object(std::mem::take(settings));
            for_each_string(&mut all, &mut |key, text| {
                *text = if HARMLESS_KEYS.contains(&key) {
                    self.redactor.text(text)
                } else {
                    HIDDEN.into()
                };
            });
            *settings = all.as_object().cloned().unwrap_or_default();
        }
        // What the model reads shows in the output anyway, and `diff` looks for it there.
        let is_read = |name: &String| {
            run.model
                .iter()
                .flat_map(Reply::actions).any(|action| matches!(action, Action::Read { path } if sandbox_path(path).as_ref() == Ok(name)))
        };
        for (name, content) in &mut run.files {
            *content = if is_read(name) {
                self.redactor.text(content)
            } else {
                HIDDEN.into()
            };
        }
    }

    fn redact_results(&self, run: &mut RunRecord) {
        self.redact(&mut run.observed.stdout);
        self.redact(&mut run.observed.stderr);
        run.observed
            .side_texts_mut()
            .for_each(|text| self.redact(text));
        run.findings
            .faults
            .iter_mut()
            .for_each(|fault| self.redact(fault));
        for check in run
            .findings
            .expectations
            .iter_mut()
            .flat_map(|checked| &mut checked.checks)
        {
            check
                .actual
                .iter_mut()
                .for_each(|actual| self.redact(actual));
        }
    }

    fn redact(&self, text: &mut String) {
        *text = self.redactor.text(text);
    }
}

impl ScenarioEntry {
    /// Keeps the record small. A cut text ends with a digest of the whole, so `diff` still sees any change.
    pub fn cut_long_texts(&mut self) {
        for text in self
            .runs
            .iter_mut()
            .flat_map(|run| run.observed.side_texts_mut())
        {
            if text.len() > LONGEST_TEXT {
                let mark = cut_mark(text.as_bytes());
                text.replace_range(text.floor_char_boundary(KEPT_OF_A_LONGER).., &mark);
            }
        }
    }
}

/// Calls `visit` with each string of `value` and the key under which it stands.
fn for_each_string(value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
    fn walk(key: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
        match value {
            Value::String(text) => visit(key, text),
            Value::Array(items) => items.iter_mut().for_each(|item| walk(key, item, visit)),
            // A variable or a header may have any name, a harmless key's too.
            Value::Object(members) if matches!(key, "env" | "headers") => {
                members
                    .values_mut()
                    .for_each(|member| walk(key, member, visit));
            }
            Value::Object(members) => members
                .iter_mut()
                .for_each(|(key, member)| walk(key, member, visit)),
            _ => {}
        }
    }
    walk("", value, visit);
}

/// A path as it is, if it stays below the working folder. Of any other, the file and its folder.
pub(super) fn without_private_folders(file: &str) -> String {
    let working_folder = std::env::current_dir().unwrap_or_default();
    let path = Path::new(file);
    let path = path
        .strip_prefix(&working_folder)
        .ok()
        .filter(|_| working_folder.parent().is_some())
        .unwrap_or(path);
    let stays_below = path
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if stays_below && !file.contains(":\\") {
        return path.display().to_string();
    }
    let parts: Vec<_> = file.rsplit(['/', '\\']).take(2).collect();
    parts.into_iter().rev().collect::<Vec<_>>().join("/")
}
