//! The file `hooks.json`: its events, its handlers, and the mistakes for which agy ignores it.
//!
//! The fake runs what [`HookFile::parse`] finds. The harness reads a user's file with it, to say why a hook is silent.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const FILE_NAME: &str = "hooks.json";

/// In the order in which `/hooks` lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Event {
    SessionStart,
    PreInvocation,
    PostInvocation,
    PreToolUse,
    PostToolUse,
    Stop,
}

impl Event {
    pub const ALL: [Self; 6] = [
        Self::SessionStart,
        Self::PreInvocation,
        Self::PostInvocation,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::Stop,
    ];

    /// Such an event takes groups of handlers, each under a matcher. The others take handlers directly.
    pub fn is_about_a_tool(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PostToolUse)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

#[derive(Debug, Default)]
pub struct HookFile {
    pub hooks: Vec<Hook>,
}

/// One named member of the file.
#[derive(Debug)]
pub struct Hook {
    pub name: String,
    pub is_enabled: bool,
    /// By event, and then as written.
    pub handlers: Vec<Handler>,
}

#[derive(Debug, Clone)]
pub struct Handler {
    pub event: Event,
    /// Empty if none is given.
    pub matcher: String,
    /// The index of its group, which is 0 for an event without groups.
    pub group: usize,
    /// Its index in that group.
    pub position: usize,
    /// `command`, unless the file names another type.
    pub kind: String,
    pub command: String,
    pub timeout_seconds: Option<f64>,
}

/// Why no hook of a file fires.
#[derive(Debug, thiserror::Error)]
pub enum FileMistake {
    #[error("it is not a JSON object: {0}")]
    NotAnObject(serde_json::Error),
    #[error("invalid hook {name:?}: {why}")]
    Shape {
        name: String,
        why: serde_json::Error,
    },
    #[error("invalid hook {name:?}: command hook must specify 'command'")]
    NoCommand { name: String, event: Event },
    #[error("invalid hook {name:?}: unknown hook type {kind:?}")]
    UnknownType { name: String, kind: String },
}

#[derive(Deserialize)]
struct WrittenGroup {
    matcher: Option<String>,
    hooks: Option<Vec<WrittenHandler>>,
}

#[derive(Deserialize)]
struct WrittenHandler {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    timeout: Option<f64>,
}

impl HookFile {
    /// Unknown events and keys are ignored. A file that parses is listed, even if it has a [mistake](Self::mistake).
    pub fn parse(text: &str) -> Result<Self, FileMistake> {
        let written: Map<String, Value> =
            serde_json::from_str(text).map_err(FileMistake::NotAnObject)?;
        let mut hooks = Vec::new();
        for (name, keys) in written {
            match Hook::from_keys(&name, keys) {
                Ok(hook) => hooks.push(hook),
                Err(why) => return Err(FileMistake::Shape { name, why }),
            }
        }
        Ok(Self { hooks })
    }

    /// The first handler that makes agy ignore the whole file.
    pub fn mistake(&self) -> Option<FileMistake> {
        for hook in &self.hooks {
            for handler in &hook.handlers {
                match handler.kind.as_str() {
                    "command" if handler.command.is_empty() => {
                        return Some(FileMistake::NoCommand {
                            name: hook.name.clone(),
                            event: handler.event,
                        });
                    }
                    "command" | "prompt" => {}
                    kind => {
                        return Some(FileMistake::UnknownType {
                            name: hook.name.clone(),
                            kind: kind.into(),
                        });
                    }
                }
            }
        }
        None
    }
}

impl Hook {
    fn from_keys(name: &str, keys: Value) -> serde_json::Result<Self> {
        let keys: Value = Option::<Map<String, Value>>::deserialize(keys)?
            .unwrap_or_default()
            .into();
        let mut handlers = Vec::new();
        for event in Event::ALL {
            for (group, written) in groups_of(event, &keys[event.to_string()])?
                .into_iter()
                .enumerate()
            {
                for (position, handler) in written.hooks.into_iter().flatten().enumerate() {
                    handlers.push(Handler {
                        event,
                        matcher: written.matcher.clone().unwrap_or_default(),
                        group,
                        position,
                        kind: handler
                            .kind
                            .filter(|kind| !kind.is_empty())
                            .unwrap_or("command".into()),
                        command: handler.command.unwrap_or_default(),
                        timeout_seconds: handler.timeout.filter(|seconds| *seconds > 0.0),
                    });
                }
            }
        }
        Ok(Self {
            name: name.into(),
            is_enabled: Option::deserialize(&keys["enabled"])?.unwrap_or(true),
            handlers,
        })
    }
}

fn groups_of(event: Event, written: &Value) -> serde_json::Result<Vec<WrittenGroup>> {
    if event.is_about_a_tool() {
        return Ok(Option::deserialize(written)?.unwrap_or_default());
    }
    Ok(vec![WrittenGroup {
        matcher: None,
        hooks: Option::deserialize(written)?,
    }])
}
