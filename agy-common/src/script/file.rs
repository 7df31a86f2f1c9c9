//! A wrapper author's script: steps that match prompts, and what the model or the process does in each.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;

use super::error::{ScriptError, ScriptMistake, StepMistake};
use super::groups;
use super::playback::{Playback, Recorded};
use super::quantities::Seconds;
use super::reply::Reply;
use super::written::InvalidReply;
use crate::files;
use crate::hooks::Event;

const SIZE_LIMIT: u64 = 64 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// The account is not signed in. A run with an API key does not notice.
    #[serde(default)]
    pub signed_out: bool,
    /// Models that the account has besides those of its release.
    #[serde(default)]
    pub extra_models: Vec<ExtraModel>,
    /// The replies of a whole process, for a script without steps.
    #[serde(default)]
    pub model: Vec<Reply>,
    #[serde(default, rename = "step")]
    pub steps: Vec<ScriptStep>,
    /// Changes with the script's text.
    #[serde(skip)]
    pub fingerprint: u64,
}

/// A row of `agy models`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExtraModel {
    /// With its level, if it has one: `gemini-5-pro-high`.
    pub id: String,
    pub label: String,
}

/// What happens at one prompt.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ScriptStep {
    prompt: Option<String>,
    prompt_matches: Option<String>,
    pub times: Option<usize>,
    expand_groups: bool,
    pub model: Vec<Reply>,
    pub refused_step: Option<RefusedStep>,
    /// Printed ahead of the turn, and of `init` where the prompt is known by then.
    pub before: ExtraLines,
    /// Printed after the turn's result.
    pub after: ExtraLines,
    /// The process ends with this code after the turn, whatever input is left.
    pub exit_after_turn: Option<u8>,
    /// The wait between the last result and the exit.
    pub exit_delay: Option<Seconds>,
    pub files: BTreeMap<PathBuf, String>,
    pub gate: Option<PathBuf>,
    pub fault: Option<Fault>,
    pub expire_deadline: bool,
    pub auto_refuses: bool,
    pub fit_schema: bool,
    pub mcp_tools: BTreeMap<String, String>,
    /// What a hook answers to each of these events, ahead of the user's own hooks.
    pub hooks: BTreeMap<Event, serde_json::Map<String, serde_json::Value>>,
    stdout: Option<String>,
    stdout_hex: Option<String>,
    stderr: Option<String>,
    exit: Option<u8>,
    replay: Option<Recorded>,
    #[serde(skip)]
    pattern: Option<Regex>,
    /// From `replay`, or from the keys for raw output.
    #[serde(skip)]
    pub playback: Option<Playback>,
}

/// The state in which a step ends that nobody could approve. agy chooses by chance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RefusedStep {
    #[serde(alias = "DONE")]
    Done,
    #[serde(alias = "ERROR")]
    Error,
}

/// Lines beside a turn's own output, each without its line feed.
#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ExtraLines {
    pub stdout: Vec<String>,
    pub stderr: Vec<String>,
}

/// What the process does wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Hang,
    IgnoreSigterm,
    HangAfterResult,
    ChildHoldsPipe,
    SplitUtf8,
    Crash,
}

impl Script {
    /// Reads and checks a script: JSON if the name ends in `.json`, else TOML. An error names the file.
    pub fn load(path: &Path) -> Result<Self, ScriptError> {
        let text = files::read_text(path, SIZE_LIMIT)?;
        if text.trim().is_empty() {
            return Err(ScriptError::Empty(path.into()));
        }
        let is_json = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let folder = std::path::absolute(path)?.with_file_name("");
        Self::parse(&text, is_json, &folder).map_err(|mistake| ScriptError::Invalid {
            path: path.into(),
            mistake: Box::new(mistake),
        })
    }

    /// The paths of gates and records start at `folder`.
    pub(super) fn parse(text: &str, is_json: bool, folder: &Path) -> Result<Self, ScriptMistake> {
        let mut script: Self = if is_json {
            serde_json::from_str(text)?
        } else {
            toml::from_str(text)?
        };
        script.check_extra_models()?;
        if !script.model.is_empty() && !script.steps.is_empty() {
            return Err(ScriptMistake::ModelAndSteps);
        }
        let mut takes_all = None;
        for (step, number) in script.steps.iter_mut().zip(1..) {
            if let Some(earlier) = takes_all {
                return Err(ScriptMistake::Unreachable { number, earlier });
            }
            step.prepare(folder)
                .map_err(|mistake| ScriptMistake::InStep { number, mistake })?;
            takes_all = (step.takes_any_prompt() && step.times.is_none()).then_some(number);
        }
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        script.fingerprint = hasher.finish();
        Ok(script)
    }

    fn check_extra_models(&self) -> Result<(), ScriptMistake> {
        let mut seen = BTreeSet::new();
        for ExtraModel { id, .. } in &self.extra_models {
            if id.is_empty() || id.contains(char::is_whitespace) {
                return Err(ScriptMistake::ModelId(id.clone()));
            }
            if !seen.insert(id) {
                return Err(ScriptMistake::ModelTwice(id.clone()));
            }
        }
        Ok(())
    }
}

impl ScriptStep {
    fn has_raw_output(&self) -> bool {
        self.stdout.is_some()
            || self.stdout_hex.is_some()
            || self.stderr.is_some()
            || self.exit.is_some()
    }

    /// The first rule that its keys break.
    fn broken_rule(&self) -> Option<&'static str> {
        let plays_back = self.has_raw_output() || self.replay.is_some();
        let has_turn =
            !self.model.is_empty() || self.fault.is_some_and(|fault| fault != Fault::SplitUtf8);
        let never_ends_a_turn = matches!(
            self.fault,
            Some(Fault::Hang | Fault::IgnoreSigterm | Fault::Crash)
        );
        let follows_a_turn = self.after != ExtraLines::default()
            || self.exit_after_turn.is_some()
            || self.exit_delay.is_some();
        if self.times == Some(0) {
            Some("`times` must be at least 1")
        } else if self.stdout.is_some() && self.stdout_hex.is_some() {
            Some("give `stdout` or `stdout_hex`, not both")
        } else if self.has_raw_output() && self.replay.is_some() {
            Some("`replay` does not go with `stdout`, `stderr` or `exit`")
        } else if plays_back && has_turn {
            Some(
                "raw output and `replay` do not go with `model` or `fault`; beside a turn, use `before`, `after` and `exit_after_turn`",
            )
        } else if (plays_back || never_ends_a_turn) && follows_a_turn {
            Some(
                "`after`, `exit_after_turn` and `exit_delay` need a turn that ends, which raw output, `replay` and this `fault` rule out",
            )
        } else if plays_back && self.refused_step.is_some() {
            Some("raw output and `replay` do not go with `refused_step`")
        } else if plays_back && !self.hooks.is_empty() {
            Some("raw output and `replay` do not go with `hooks`")
        } else if self.expire_deadline && !self.model.iter().any(|reply| reply.action().hangs()) {
            Some("`expire_deadline` needs a reply that hangs")
        } else if self.expand_groups && self.prompt_matches.is_none() {
            Some("`expand_groups` needs `prompt_matches`")
        } else if self.mcp_tools.keys().any(|name| !name.contains('/')) {
            Some("name each of `mcp_tools` as \"server/tool\"")
        } else {
            None
        }
    }

    fn prepare(&mut self, folder: &Path) -> Result<(), StepMistake> {
        self.pattern = self.prompt_matches.as_deref().map(Regex::new).transpose()?;
        self.gate = self.gate.take().map(|gate| folder.join(gate));
        if let Some(rule) = self.broken_rule() {
            return Err(StepMistake::Keys(rule));
        }
        if self.expand_groups
            && let Some(pattern) = &self.pattern
        {
            groups::check(&self.model, pattern)?;
        }
        if let Some(recorded) = &self.replay {
            self.playback = Some(recorded.load(folder)?);
        } else if self.has_raw_output() {
            let stdout = match &self.stdout_hex {
                Some(digits) => hex::decode(digits.split_whitespace().collect::<String>())?,
                None => self.stdout.take().unwrap_or_default().into_bytes(),
            };
            self.playback = Some(Playback::raw(
                stdout,
                self.stderr.take().unwrap_or_default(),
                self.exit.unwrap_or(0),
            ));
        }
        Ok(())
    }

    /// The model's replies to a prompt that the step [matches](Self::matches).
    pub fn replies_to(&self, prompt: &str) -> Result<Vec<Reply>, InvalidReply> {
        match &self.pattern {
            Some(pattern) if self.expand_groups => groups::expand(&self.model, pattern, prompt),
            _ => Ok(self.model.clone()),
        }
    }

    pub fn takes_any_prompt(&self) -> bool {
        self.prompt.is_none() && self.pattern.is_none()
    }

    pub fn matches(&self, prompt: &str) -> bool {
        self.prompt
            .as_ref()
            .is_none_or(|part| prompt.contains(part))
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(prompt))
    }

    /// Whether it stands in for the whole process, `init` event included.
    pub fn replaces_process(&self) -> bool {
        self.playback.is_some() || self.fault == Some(Fault::Hang)
    }
}
