//! The agent's tools: what a call means, which permission it needs, and how it runs.

pub mod command;
pub mod declarations;
mod files;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

pub use files::FileAction;

use crate::event::DeniedAction;
use crate::home::Home;
use crate::mcp::Hub;
use crate::permission::{Policy, Request};
use crate::release::{Behaviour, Release};
use crate::script::FINISH_NOTES;

/// What a valid call asks for.
#[derive(Debug)]
pub enum Job {
    Command { line: String, folder: PathBuf, patience: Duration, daemon: bool },
    File { path: PathBuf, action: FileAction },
    Fetch { url: String },
    Mcp { server: String, tool: String, arguments: Map<String, Value>, ruled: bool },
    Question,
}

/// Why a call cannot become a [`Job`].
#[derive(Debug)]
pub enum Misfit {
    Invalid(String),
    NotEmulated(String),
}

/// A tool's result, as the stream shows it and as the model gets it.
#[derive(Debug, Default)]
pub struct Output {
    pub shown: String,
    pub told: String,
}

impl Output {
    pub fn both(text: String) -> Self {
        Self { shown: text.clone(), told: text }
    }
}

pub struct Toolbox {
    pub release: Release,
    pub home: Home,
    pub policy: Policy,
    /// Where commands start.
    pub folder: PathBuf,
    pub hub: Hub,
    /// The results of MCP tools that a script stands in for, by `server/tool`.
    pub stand_ins: BTreeMap<String, String>,
}

impl Toolbox {
    pub fn declarations(&self) -> Vec<Value> {
        let mut all = declarations::built_in(self.release, self.hub.is_configured() || !self.stand_ins.is_empty());
        let eager = self.hub.eager_tools().iter();
        all.extend(eager.map(|tool| declarations::declaration(&tool.name, &tool.description, tool.schema.clone())));
        all
    }

    /// Reads a call, given the declarations that the model saw.
    pub fn job(&self, name: &str, arguments: &Map<String, Value>, declared: &[Value]) -> Result<Job, Misfit> {
        if let Some(eager) = self.hub.eager_tools().iter().find(|tool| tool.name == name) {
            let (server, tool) = (eager.server.clone(), eager.tool.clone());
            return Ok(Job::Mcp { server, tool, arguments: without_notes(arguments), ruled: eager.ruled });
        }
        let not_emulated = || Misfit::NotEmulated(format!("the tool {name}"));
        let Some(tool) = declared.iter().find(|tool| tool["name"] == name) else {
            let is_real = declarations::NOT_EMULATED.contains(&name);
            return Err(if is_real { not_emulated() } else { Misfit::Invalid(format!("unknown tool '{name}'")) });
        };
        declarations::validate(&tool["parametersJsonSchema"], arguments).map_err(Misfit::Invalid)?;
        // The two generations name the same thing differently.
        let field = |names: &[&str]| names.iter().find_map(|name| arguments.get(*name)).unwrap_or(&Value::Null);
        let text = |names: &[&str]| field(names).as_str().unwrap_or_default().to_owned();
        let on = |name| field(&[name]) == true;
        let number = |name| field(&[name]).as_f64().map(|number| number as usize);
        let file = |action| Job::File { path: self.locate(&text(&PATH_FIELDS)), action };
        Ok(match name {
            "run_command" => Job::Command {
                line: text(&["CommandLine"]),
                folder: self.locate(&text(&["Cwd"])),
                patience: Duration::from_millis(number("WaitMsBeforeAsync").unwrap_or(0).clamp(500, 10_000) as u64),
                daemon: on("IsDaemon"),
            },
            "view_file" | "read_file" => file(FileAction::Read { first: number("StartLine"), last: number("EndLine") }),
            "list_dir" => file(FileAction::List),
            "write_to_file" | "write_file" => file(FileAction::Write {
                content: text(&["Content", "CodeContent"]),
                overwrite: on("Overwrite"),
                append: on("Append"),
            }),
            "replace_file_content" | "edit_file" => file(FileAction::Edit {
                target: text(&["Target", "TargetContent"]),
                replacement: text(&["Replacement", "ReplacementContent"]),
                everywhere: on("AllowMultiple"),
            }),
            "read_url_content" => Job::Fetch { url: text(&["Url"]) },
            "call_mcp_tool" => Job::Mcp {
                server: text(&["ServerName"]),
                tool: text(&["ToolName"]),
                arguments: field(&["Arguments"]).as_object().cloned().unwrap_or_default(),
                ruled: true,
            },
            "ask_question" => Job::Question,
            _ => return Err(not_emulated()),
        })
    }

    fn locate(&self, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), crate::home::user_home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(path),
        }
    }
}

const PATH_FIELDS: [&str; 4] = ["Path", "AbsolutePath", "TargetFile", "DirectoryPath"];

fn without_notes(arguments: &Map<String, Value>) -> Map<String, Value> {
    let mut arguments = arguments.clone();
    arguments.retain(|key, _| !FINISH_NOTES.iter().any(|(note, _)| note == key));
    arguments
}

/// The few arguments that the stream shows, sorted.
pub fn shown_parameters(name: &str, arguments: &Map<String, Value>) -> Value {
    let others = ["CommandLine", "Url", "Arguments", "ServerName", "ToolName"];
    let mut shown = without_notes(arguments);
    shown.retain(|key, _| name.starts_with("mcp_") || PATH_FIELDS.iter().chain(&others).any(|field| field == key));
    crate::go::json::sorted(json!(shown))
}

impl Job {
    /// The permission that it needs, if any.
    pub fn request(&self) -> Option<Request> {
        match self {
            Self::Command { line, .. } => Some(Request::command(line)),
            Self::File { path, action } if action.writes() => Some(Request::write_file(path)),
            Self::File { path, .. } => Some(Request::read_file(path)),
            Self::Fetch { url } => Some(Request::read_url(url)),
            Self::Mcp { server, tool, ruled, .. } => ruled.then(|| Request::mcp(server, tool)),
            Self::Question => None,
        }
    }

    pub fn as_denied(&self, request: &Request, release: Release) -> DeniedAction {
        let renamed = release.has(Behaviour::BashAndEditNames);
        let display_name = match self {
            Self::Command { .. } if renamed => "Bash",
            Self::Command { .. } => "RunCommand",
            Self::File { action: FileAction::List, .. } => "ListDir",
            Self::File { action: FileAction::Read { .. }, .. } => "ViewFile",
            Self::File { .. } if renamed => "Edit",
            Self::File { action: FileAction::Write { .. }, .. } => "WriteToFile",
            Self::File { .. } => "ReplaceFileContent",
            Self::Fetch { .. } => "ReadUrlContent",
            Self::Mcp { .. } => "CallMcpTool",
            Self::Question => "AskQuestion",
        };
        DeniedAction { action: request.action.name(), display_name }
    }
}
