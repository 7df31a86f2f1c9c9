//! A wrapper author's script: steps that match prompts, and what the model or the process does in each.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;

use super::error::{ScriptError, ScriptMistake, StepMistake};
use super::playback::{Playback, Recorded};
use super::reply::Reply;
use crate::files;

const SIZE_LIMIT: u64 = 64 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// The account is not signed in. A run with an API key does not notice.
    #[serde(default)]
    pub signed_out: bool,
    /// The replies of a whole process, for a script without steps.
    #[serde(default)]
    pub model: Vec<Reply>,
    #[serde(default, rename = "step")]
    pub steps: Vec<ScriptStep>,
    /// Changes with the script's text.
    #[serde(skip)]
    pub fingerprint: u64,
}

/// What happens at one prompt.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ScriptStep {
    prompt: Option<String>,
    prompt_matches: Option<String>,
    pub times: Option<usize>,
    pub model: Vec<Reply>,
    pub files: BTreeMap<PathBuf, String>,
    pub gate: Option<PathBuf>,
    pub fault: Option<Fault>,
    pub expire_deadline: bool,
    pub auto_refuses: bool,
    pub fit_schema: bool,
    pub mcp_tools: BTreeMap<String, String>,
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
        let mut script: Self = match is_json {
            true => serde_json::from_str(text)?,
            false => toml::from_str(text)?,
        };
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
}

impl ScriptStep {
    fn prepare(&mut self, folder: &Path) -> Result<(), StepMistake> {
        self.pattern = self.prompt_matches.as_deref().map(Regex::new).transpose()?;
        self.gate = self.gate.take().map(|gate| folder.join(gate));
        let is_raw = self.stdout.is_some()
            || self.stdout_hex.is_some()
            || self.stderr.is_some()
            || self.exit.is_some();
        let has_turn =
            !self.model.is_empty() || self.fault.is_some_and(|fault| fault != Fault::SplitUtf8);
        let mistakes = [
            (self.times == Some(0), "`times` must be at least 1"),
            (
                self.stdout.is_some() && self.stdout_hex.is_some(),
                "give `stdout` or `stdout_hex`, not both",
            ),
            (
                is_raw && self.replay.is_some(),
                "`replay` does not go with `stdout`, `stderr` or `exit`",
            ),
            (
                (is_raw || self.replay.is_some()) && has_turn,
                "raw output and `replay` do not go with `model` or `fault`",
            ),
            (
                self.expire_deadline && !self.model.iter().any(|reply| reply.action().hangs()),
                "`expire_deadline` needs a reply that hangs",
            ),
            (
                self.mcp_tools.keys().any(|name| !name.contains('/')),
                "name each of `mcp_tools` as \"server/tool\"",
            ),
        ];
        if let Some((_, why)) = mistakes.into_iter().find(|(made, _)| *made) {
            return Err(StepMistake::Keys(why));
        }
        if let Some(recorded) = &self.replay {
            self.playback = Some(recorded.load(folder)?);
        } else if is_raw {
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
