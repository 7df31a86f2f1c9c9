//! What a tool is made of, and what its body gets and gives.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::command::RunningCommand;
use super::delegation::Delegation;
use super::servers::McpServers;
use super::signature::Signature;
use crate::abort::Abort;
use crate::clock::Waiter;
use crate::conversation::{CallKind, Conversation, Output};
use crate::home::{self, Home};
use crate::permission::{Policy, Request};
use crate::release::{Behaviour, Release};

/// All that there is to know about one tool.
pub struct Tool {
    /// Its name and fields, once for each generation of tools that has it.
    pub signatures: &'static [Signature],
    pub kind: CallKind,
    /// Its name in `denied_actions`.
    pub display_name: fn(Release) -> &'static str,
    /// The permission that a call needs, if any.
    pub permission: fn(&ToolRun) -> Option<Request>,
    pub run: fn(&ToolRun) -> Result<Effect, ToolError>,
    /// The output when a script gives the tool's result, and `run` is left out.
    pub canned: fn(&ToolRun, &str) -> Output,
}

/// One valid call, with all that its tool may use.
pub struct ToolRun<'a> {
    pub arguments: &'a Map<String, Value>,
    pub release: Release,
    pub home: &'a Home,
    /// Where commands and relative paths start.
    pub folder: &'a Path,
    pub conversation: &'a Conversation,
    pub policy: &'a Policy,
    /// The commands that have gone to the background, whether or not they still run.
    pub background: &'a [RunningCommand],
    pub step_index: usize,
    pub servers: McpServers<'a>,
    pub waiter: &'a Waiter<'a>,
}

/// What a tool's body has done.
pub enum Effect {
    Done(Output),
    /// The model gets these fields in place of the output's text.
    Structured(Output, Map<String, Value>),
    /// The command goes on, and its step with it. The model hears of its end.
    Task(RunningCommand),
    /// The command goes on, and nobody waits for it.
    Daemon(RunningCommand),
    /// The engine does the rest.
    Delegated(Delegation),
    /// The turn has its structured output.
    Finished(Value),
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The step fails with this text, and the model gets it.
    #[error("{0}")]
    Failed(String),
    /// The arguments have the right types, and still make no sense to the tool.
    #[error("model output error: invalid tool call error (invalid_args) {0}")]
    InvalidArguments(String),
    /// An argument that the call needs is empty, left out or of another type.
    #[error("model output error: invalid tool call error (invalid_signature) {0}")]
    MissingArgument(String),
    #[error(transparent)]
    Aborted(#[from] Abort),
}

impl ToolError {
    /// A failure that agy reports with the type of its step.
    pub fn in_step(step_type: &str, why: impl Display) -> Self {
        Self::Failed(format!(
            "error executing cascade step: CORTEX_STEP_TYPE_{step_type}: {why}"
        ))
    }
}

impl ToolRun<'_> {
    /// Whether the release has the older tools, whose every text Google's engine shows us.
    pub fn is_first_generation(&self) -> bool {
        !self.release.has(Behaviour::SecondToolGeneration)
    }

    /// The text in a field, under whichever of its `names` the call has. Empty if it was left out.
    pub fn text(&self, names: &[&str]) -> &str {
        let value = names.iter().find_map(|name| self.arguments.get(*name));
        value.and_then(Value::as_str).unwrap_or_default()
    }

    /// Like [`text`](Self::text), as an absolute path without `..`.
    pub fn path(&self, names: &[&str]) -> PathBuf {
        locate(self.folder, self.text(names))
    }

    /// The items of an array. None if it was left out.
    pub fn items(&self, name: &str) -> &[Value] {
        match self.arguments.get(name) {
            Some(Value::Array(items)) => items,
            _ => &[],
        }
    }

    /// The texts in an array.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        self.items(name).iter().filter_map(Value::as_str).collect()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.arguments.get(name) == Some(&Value::Bool(true))
    }

    /// A negative number counts as 0.
    pub fn count(&self, name: &str) -> Option<usize> {
        Some(self.arguments.get(name)?.as_f64()? as usize)
    }
}

/// A path as the model wrote it, made absolute.
pub fn locate(folder: &Path, written: &str) -> PathBuf {
    path_clean::clean(
        match (Path::new(written).strip_prefix("~"), home::user_home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => folder.join(written),
        },
    )
}
