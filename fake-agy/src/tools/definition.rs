//! What a tool is made of, and what its body gets and gives.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::servers::McpServers;
use super::shell::RunningCommand;
use super::signature::Signature;
use crate::abort::Abort;
use crate::clock::Waiter;
use crate::conversation::{CallKind, Conversation, Output};
use crate::home::{self, Home};
use crate::permission::Request;
use crate::release::Release;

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
}

/// One valid call, with all that its tool may use.
pub struct ToolRun<'a> {
    pub arguments: &'a Map<String, Value>,
    pub release: Release,
    pub home: &'a Home,
    /// Where commands and relative paths start.
    pub folder: &'a Path,
    pub conversation: &'a Conversation,
    pub step_index: usize,
    pub servers: McpServers<'a>,
    pub waiter: &'a Waiter<'a>,
}

/// What a tool's body has done.
pub enum Effect {
    Done(Output),
    /// The command goes on, and its step with it. The model hears of its end.
    Task(RunningCommand),
    /// The command goes on, and nobody waits for it.
    Daemon(RunningCommand),
    /// The turn has its structured output.
    Finished(Value),
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The step fails with this text, and the model gets it.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Aborted(#[from] Abort),
}

impl ToolRun<'_> {
    /// The text in a field, under whichever of its `names` the call has. Empty if it was left out.
    pub fn text(&self, names: &[&str]) -> &str {
        let value = names.iter().find_map(|name| self.arguments.get(*name));
        value.and_then(Value::as_str).unwrap_or_default()
    }

    /// Like [`text`](Self::text), as an absolute path.
    pub fn path(&self, names: &[&str]) -> PathBuf {
        let written = Path::new(self.text(names));
        match (written.strip_prefix("~"), home::user_home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(written),
        }
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.arguments.get(name) == Some(&Value::Bool(true))
    }

    /// A negative number counts as 0.
    pub fn count(&self, name: &str) -> Option<usize> {
        Some(self.arguments.get(name)?.as_f64()? as usize)
    }
}
