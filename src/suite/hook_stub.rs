//! What a scenario tells the hook stub, and what the stub writes down.
//!
//! A scenario's `hooks.json` names the command `lab-hook NAME`. The sandbox has that on its PATH, and
//! `running/lab/hook.rs` is the program behind it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub const COMMAND: &str = "lab-hook";
/// The stub's folder in a sandbox, and the file in it that holds the [`Answers`].
pub const FOLDER: &str = "{temp}/lab-hook";
pub const ANSWERS_FILE: &str = "answers.json";

/// By the stub's name, call by call. The last answer repeats, and a name without any prints nothing.
pub type Answers = BTreeMap<String, Vec<HookAnswer>>;

/// What the hook stub does at one call.
#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookAnswer {
    /// A reply to print.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Map<String, Value>>,
    /// Text to print, after that.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stdout: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    pub exit: u8,
    /// It does not end by itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hang: bool,
}

/// One run of the stub.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookCall {
    pub name: String,
    pub stdin: String,
    /// Its working folder.
    pub folder: String,
    /// Those of the variables that agy sets for hooks which it got.
    pub env: BTreeMap<String, String>,
}

impl HookCall {
    /// Null if it is not JSON.
    pub fn input(&self) -> Value {
        serde_json::from_str(&self.stdin).unwrap_or_default()
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.stdin, &mut self.folder]
            .into_iter()
            .chain(self.env.values_mut())
    }
}

/// The calls as checks see them: a list under each name.
pub fn by_name(calls: &[HookCall]) -> Value {
    let mut lists = BTreeMap::<&str, Vec<Value>>::new();
    for call in calls {
        let seen = json!({"input": call.input(), "stdin": call.stdin, "folder": call.folder, "env": call.env});
        lists.entry(&call.name).or_default().push(seen);
    }
    json!(lists)
}
