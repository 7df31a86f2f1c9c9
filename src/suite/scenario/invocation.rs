//! All that one run of a subject is given.
//!
//! The sandbox stages an [`Invocation`], and the skip rules ask it whether it is safe to run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use agy_common::script::{Action, Reply};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::lint::sandbox_path;
use super::{DialogueStep, Expectation, Field, Move, Test};
use crate::suite::outcome::CommandLine;
use crate::support::process::{StdinMode, Trigger};

/// The values stay text: as a tree, a long input would take a node for each byte.
type FieldsAsJson = BTreeMap<String, Box<RawValue>>;

/// Every path starts with a placeholder.
#[derive(Debug, Default, Clone, Serialize)]
pub struct Invocation {
    pub args: Vec<String>,
    pub stdin: Vec<u8>,
    pub stdin_mode: Option<StdinMode>,
    pub dialogue: Vec<DialogueStep>,
    pub model: Vec<Reply>,
    pub files: BTreeMap<String, String>,
    pub settings: Option<Map<String, Value>>,
    /// Programs to stub, beyond those that every sandbox has.
    pub stubs: Vec<String>,
    pub cwd: Option<String>,
    pub env: BTreeMap<String, String>,
    pub signed_out: bool,
    pub no_api_key: bool,
    pub unpinned_mode: bool,
    pub signal: Option<Trigger>,
    #[serde(skip)]
    pub may_hang: bool,
    /// The paths that the scenario watches or checks, for any release.
    #[serde(skip)]
    pub watch: BTreeSet<String>,
    /// Those of them whose text is recorded, wherever they are.
    #[serde(skip)]
    pub read_afterwards: BTreeSet<String>,
    /// A check reads the model's last request, for some release.
    #[serde(skip)]
    pub keeps_request: bool,
    /// A check reads the requests before it too.
    #[serde(skip)]
    pub keeps_earlier_requests: bool,
    /// A check reads the requests of subagents.
    #[serde(skip)]
    pub keeps_subagent_bodies: bool,
}

impl Invocation {
    pub const SETTINGS_FILE: &str = "{gemini}/antigravity-cli/settings.json";
    pub const GLOBAL_MCP_FILE: &str = "{gemini}/config/mcp_config.json";
    pub const WORKSPACE_MCP_FILE: &str = "{workspace}/.agents/mcp_config.json";
    pub const GLOBAL_HOOKS_FILE: &str = "{gemini}/config/hooks.json";
    pub const WORKSPACE_HOOKS_FILE: &str = "{workspace}/.agents/hooks.json";

    /// What is not at its default, so that a key added in a later release changes no digest.
    pub(super) fn given(&self) -> FieldsAsJson {
        static DEFAULTS: LazyLock<FieldsAsJson> = LazyLock::new(|| Invocation::default().fields());
        let mut given = self.fields();
        given.retain(|key, value| DEFAULTS[key].get() != value.get());
        given
    }

    fn fields(&self) -> FieldsAsJson {
        serde_json::to_string(self)
            .and_then(|text| serde_json::from_str(&text))
            .expect("an invocation is a JSON object")
    }

    /// Makes the record hold what the checks of any release look at, and what the script writes.
    pub(super) fn watch_what_is_checked(&mut self, expectations: &[Expectation]) {
        for assertion in expectations
            .iter()
            .flat_map(|expectation| &expectation.assertions)
        {
            match (&assertion.field, &assertion.test) {
                (Field::File(path), Test::Exists(_)) => {
                    self.watch.insert(path.clone());
                }
                (Field::File(path), _) => {
                    self.read_afterwards.insert(path.clone());
                }
                (Field::SubagentRequest, _) => self.keeps_subagent_bodies = true,
                (Field::Request, _) => self.keeps_request = true,
                (Field::RequestAt(_) | Field::AnyRequest, _) => {
                    self.keeps_request = true;
                    self.keeps_earlier_requests = true;
                }
                _ => {}
            }
        }
        self.read_afterwards.extend(written_paths(&self.model));
        self.watch.extend(self.read_afterwards.iter().cloned());
    }

    /// All that may be written to the subject, as text to search.
    pub fn input_text(&self) -> String {
        let mut text = String::from_utf8_lossy(&self.stdin).into_owned();
        for step in &self.dialogue {
            text += &match &step.action {
                Move::Send(Value::String(line)) => line.clone(),
                Move::Send(value) | Move::Answer(value) => value.to_string(),
                Move::Request { method, params, .. } | Move::Notify { method, params } => {
                    json!({"method": method, "params": params}).to_string()
                }
                Move::AwaitFields(_) | Move::AwaitText(_) | Move::AwaitRequests(_) => continue,
            };
            text.push('\n');
        }
        text
    }

    /// Whether a signal or a line waits for a request to the scripted model.
    pub fn awaits_request(&self) -> bool {
        let mut steps = self.dialogue.iter();
        self.signal
            .as_ref()
            .is_some_and(|when| when.after_requests > 0)
            || steps.any(|step| matches!(step.action, Move::AwaitRequests(_)))
    }

    pub fn call(&self) -> CommandLine {
        CommandLine::from_args(&self.args)
    }

    /// Those of its subagents too.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.replies().flat_map(Reply::actions)
    }

    pub(super) fn replies(&self) -> impl Iterator<Item = &Reply> {
        self.model.iter().flat_map(Reply::with_subagents)
    }

    pub(super) fn waits(&self) -> bool {
        let stalls = |action: &Action| {
            action.hangs()
                || matches!(
                    action,
                    Action::Run {
                        background: true,
                        ..
                    }
                )
        };
        self.may_hang || self.actions().any(stalls)
    }

    /// Whether a turn could start without `modelProvider`, and so look for the user's sign-in.
    pub fn may_reach_sign_in(&self) -> bool {
        let names_provider = |text: &String| {
            // The flags of `acp` have two spellings.
            let text = text.replace('-', "_");
            [
                "modelProvider",
                "gemini_dir",
                "app_data_dir",
                "cli_dir_name",
            ]
            .iter()
            .any(|name| text.contains(name))
        };
        let overrides_provider = self
            .settings
            .as_ref()
            .is_some_and(|keys| keys.contains_key("modelProvider"))
            || self
                .args
                .iter()
                .chain(self.files.values())
                .any(names_provider);
        // Without its key, `agy acp` falls back on a saved sign-in.
        let falls_back = self.no_api_key && self.call().speaks_acp();
        self.signed_out
            || self.files.contains_key(Self::SETTINGS_FILE)
            || overrides_provider
            || falls_back
    }

    /// Whether a real model could act without approval. Whatever might widen its rights counts.
    pub fn waives_permissions(&self) -> bool {
        const FLAGS: [&str; 5] = [
            "dangerously-skip-permissions",
            "mode",
            "sandbox",
            "settings",
            "add-dir",
        ];
        let is_waiver = |arg: &String| {
            let name = arg
                .trim_start_matches('-')
                .split('=')
                .next()
                .unwrap_or_default();
            arg.starts_with('-') && FLAGS.contains(&name)
        };
        let is_configuration = |path: &String| {
            ![Self::GLOBAL_MCP_FILE, Self::WORKSPACE_MCP_FILE].contains(&path.as_str())
                && [
                    "{gemini}",
                    "{home}",
                    "{workspace}/.agent",
                    "{workspace}/_agent",
                ]
                .iter()
                .any(|start| path.starts_with(start))
        };
        let client_may_grant = self.call().speaks_acp()
            && !(self.stdin.is_empty() && self.dialogue.iter().all(DialogueStep::grants_nothing));
        self.unpinned_mode
            || client_may_grant
            || self.settings.as_ref().is_some_and(|keys| !keys.is_empty())
            || self.args.iter().any(is_waiver)
            || self.files.keys().any(is_configuration)
    }
}

/// The files that `replies` ask agy to write, each starting with a placeholder.
pub fn written_paths(replies: &[Reply]) -> impl Iterator<Item = String> {
    replies
        .iter()
        .flat_map(Reply::with_subagents)
        .flat_map(Reply::actions)
        .filter_map(|action| match action {
            Action::Write { path, .. } => sandbox_path(path).ok(),
            _ => None,
        })
}
