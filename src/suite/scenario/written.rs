//! A scenario file as it is written.
//!
//! These types are what TOML is parsed into, and their comments are the descriptions of the JSON Schema.

use std::collections::BTreeMap;

use agy_common::script::Reply;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use super::Need;
use super::dialogue::WrittenStep;
use super::expect::WrittenExpectation;
use crate::suite::hook_stub::Answers;
use crate::suite::scope::{Range, Route, System};
use crate::support::process::{StdinMode, Trigger};

/// A scenario of agy-conform, or a table of them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "agy-conform scenario")]
pub struct WrittenFile {
    /// The version of this format: 1.
    pub format: Option<u32>,
    /// What the scenario stages, in one line.
    pub title: String,
    /// Why it matters, or where the sources disagree.
    pub about: Option<String>,
    /// The releases that have the feature, such as ">=1.1.15".
    pub versions: Option<Range>,
    /// The only route on which it runs.
    pub route: Option<Route>,
    /// The only systems on which it runs.
    pub systems: Option<Vec<System>>,
    /// A real agy takes minutes.
    pub slow: Option<bool>,
    /// It runs by default on a real account.
    pub core: Option<bool>,
    /// What a real agy needs of the machine; it is skipped without.
    pub needs: Option<Vec<Need>>,
    /// Invocations that share one HOME and workspace.
    #[serde(default)]
    #[schemars(with = "Vec<WrittenRun>", skip_serializing)]
    pub run: Vec<Spanned<WrittenRun>>,
    /// Separate scenarios of one invocation each.
    #[serde(default)]
    #[schemars(with = "Vec<WrittenRun>", skip_serializing)]
    pub case: Vec<Spanned<WrittenRun>>,
}

/// A `[[run]]` or a `[[case]]`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Run")]
pub struct WrittenRun {
    /// For a case: the last part of its id.
    pub name: Option<String>,
    /// For a case, as for a file.
    pub title: Option<String>,
    /// For a case, as for a file.
    pub about: Option<String>,
    /// For a case, as for a file.
    pub versions: Option<Range>,
    /// For a case, as for a file.
    pub route: Option<Route>,
    /// For a case, as for a file.
    pub systems: Option<Vec<System>>,
    /// For a case, as for a file.
    pub slow: Option<bool>,
    /// For a case, as for a file.
    pub core: Option<bool>,
    /// For a case, as for a file.
    pub needs: Option<Vec<Need>>,
    /// agy's arguments.
    pub args: Vec<String>,
    /// Standard input, as text.
    pub stdin: Option<String>,
    /// Standard input, as hexadecimal bytes.
    pub stdin_hex: Option<String>,
    /// Give the input this many times over.
    pub stdin_repeat: Option<usize>,
    pub stdin_mode: Option<StdinMode>,
    /// In place of `stdin`: lines to send, and lines to wait for between them.
    pub dialogue: Vec<WrittenStep>,
    /// The model's replies, request by request.
    pub model: Vec<Reply>,
    /// Files to write first, by path. A path that ends in "/" is a folder.
    pub files: BTreeMap<String, String>,
    /// The keys of settings.json.
    pub settings: Option<Map<String, Value>>,
    /// The servers of the global mcp_config.json.
    pub mcp: Option<Map<String, Value>>,
    /// The servers of the workspace's .agents/mcp_config.json.
    pub workspace_mcp: Option<Map<String, Value>>,
    /// The content of the global hooks.json. The command `lab-hook NAME` is the hook stub.
    pub hooks: Option<Map<String, Value>>,
    /// The content of the workspace's .agents/hooks.json.
    pub workspace_hooks: Option<Map<String, Value>>,
    /// What the hook stub answers, by its name, call by call. The last answer repeats.
    pub hook_answers: Option<Answers>,
    /// More programs that only print their command line: names for PATH, or "./paths" in the workspace.
    pub stubs: Vec<String>,
    /// The folder to start in.
    pub cwd: Option<String>,
    /// More environment variables.
    pub env: BTreeMap<String, String>,
    /// No sign-in and no modelProvider.
    pub signed_out: bool,
    /// No GEMINI_API_KEY.
    pub no_api_key: bool,
    /// On the account route, leave agentMode unset.
    pub unpinned_mode: bool,
    pub signal: Option<Trigger>,
    /// Some releases may never end here, and that alone is no failure.
    pub may_hang: bool,
    /// Paths whose existence is recorded.
    pub watch: Vec<String>,
    #[schemars(with = "Vec<WrittenExpectation>", skip_serializing)]
    pub expect: Vec<Spanned<WrittenExpectation>>,
}
