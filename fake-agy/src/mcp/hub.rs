//! The servers of one run of the fake: started together, called by name, ended together.
//!
//! A server that does not connect is dropped in silence, as agy drops it. [`Hub::dropped`] keeps the reasons.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use agy_common::files::write_atomically;
use agy_common::mcp::config::Server;
use agy_common::mcp::{Client, ClientError, McpTool, ShouldStop, cache};
use serde_json::{Map, Value, json};

use super::connect::connect_all;
use super::enabled::{Enabled, EnabledServer};
use crate::discovery::Plugin;
use crate::go::duration;
use crate::release::{Behaviour, Release};

/// `timeoutSeconds` overrides it.
const CALL_LIMIT: Duration = Duration::from_secs(180);

/// A tool that is declared to the model under a name of its own.
#[derive(Debug, Clone)]
pub struct Eager {
    pub name: String,
    pub server: String,
    pub tool: String,
    pub description: String,
    pub schema: Value,
    /// Whether permission rules have a say in calling it.
    pub ruled: bool,
}

pub struct McpCall<'a> {
    pub server: &'a str,
    pub tool: &'a str,
    pub arguments: Map<String, Value>,
    pub conversation_id: &'a str,
    /// The same, or for a subagent its parent's.
    pub root_conversation_id: &'a str,
    /// The step's index, which names the file for a long result.
    pub step: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum McpCallError {
    #[error("MCP server {0:?} is not connected")]
    NotConnected(String),
    #[error("MCP server {server:?} has no tool {tool:?}")]
    NoSuchTool { server: String, tool: String },
    #[error("additional properties '{0}' not allowed")]
    UndeclaredArgument(String),
    #[error("MCP tool call to server {server:?} timed out after {}: context deadline exceeded", duration::format(*.limit))]
    TimedOut { server: String, limit: Duration },
    #[error("MCP tool call to server {server:?} failed: {error}")]
    Failed { server: String, error: ClientError },
    /// The tool's own result, marked as an error.
    #[error("{0}")]
    Reported(String),
    #[error(transparent)]
    NotSaved(#[from] std::io::Error),
}

struct Connection {
    name: String,
    server: Server,
    client: Client,
}

#[derive(Default)]
pub struct Hub {
    connections: Mutex<Vec<Connection>>,
    closing: AtomicBool,
    configured: bool,
    /// The names of the servers that the caller gave.
    given: HashSet<String>,
    eager: Vec<Eager>,
    dropped: Vec<String>,
    machine_refusal: OnceLock<String>,
    app_data: PathBuf,
    release: Release,
}

impl Hub {
    /// Starts every enabled server, and waits until each has connected or is dropped.
    ///
    /// A server that is `given` replaces a configured one of its name, and all its tools are declared to the model.
    pub fn start(
        gemini_dir: &Path,
        app_data: &Path,
        workspaces: &[PathBuf],
        plugins: &[Plugin],
        given: Vec<(String, Server)>,
        release: Release,
        stop: ShouldStop,
    ) -> Self {
        let mut hub = Self::default();
        hub.app_data = app_data.into();
        hub.release = release;
        hub.given = given.iter().map(|(name, _)| name.clone()).collect();
        let Enabled { servers, problems } =
            Enabled::find(gemini_dir, app_data, workspaces, plugins, given, release);
        hub.dropped = problems;
        hub.configured = !servers.is_empty();
        let clients = connect_all(&servers, release, stop);
        for (EnabledServer { name, server, .. }, client) in servers.into_iter().zip(clients) {
            match client {
                Ok(client) => hub.admit(Connection {
                    name,
                    server,
                    client,
                }),
                Err(error) => {
                    hub.note_machine_refusal(&error.cause);
                    hub.dropped.push(format!("MCP server {name:?}: {error}"));
                }
            }
        }
        hub
    }

    fn note_machine_refusal(&self, error: &ClientError) {
        if error.is_machine_refusal() {
            self.machine_refusal
                .get_or_init(|| format!("an MCP server: {error}"));
        }
    }

    /// The first thread or process that the machine refused us. The run then says nothing about agy.
    pub fn machine_refusal(&self) -> Option<String> {
        self.machine_refusal.get().cloned()
    }

    fn admit(&mut self, mut connection: Connection) {
        let Connection {
            name,
            server,
            client,
        } = &mut connection;
        client
            .tools
            .retain(|tool| server.offers(&tool.name) && tool.defect(name).is_none());
        if let Err(error) = cache::write(&cache::cache_folder(&self.app_data, name), client) {
            self.dropped.push(format!("MCP server {name:?}: {error}"));
        }
        let asks = |tool: &McpTool| {
            self.release.has(Behaviour::AlwaysLoadIsEager)
                && tool.meta["antigravity/alwaysLoad"] == true
        };
        let eager = client
            .tools
            .iter()
            .filter(|tool| self.given.contains(name) || server.is_eager(&tool.name) || asks(tool));
        self.eager.extend(eager.map(|tool| Eager {
            name: tool.full_name(name),
            server: name.clone(),
            tool: tool.name.clone(),
            description: tool.description.clone().unwrap_or_default(),
            schema: with_summary(&tool.schema),
            ruled: self.release.has(Behaviour::RulesGovernEagerTools),
        }));
        self.connections().push(connection);
    }

    /// Whether any server is enabled, connected or not.
    pub fn is_configured(&self) -> bool {
        self.configured
    }

    pub fn eager_tools(&self) -> &[Eager] {
        &self.eager
    }

    /// What went wrong at the start. agy says none of it on stdout or stderr.
    pub fn dropped(&self) -> &[String] {
        &self.dropped
    }

    /// Calls a tool, and gives the text for the model: its output, or an error.
    pub fn call(&self, call: McpCall, stop: ShouldStop) -> Result<String, McpCallError> {
        let McpCall {
            server: name,
            tool,
            mut arguments,
            conversation_id,
            root_conversation_id,
            step,
        } = call;
        let mut connections = self.connections();
        let Some(Connection { server, client, .. }) =
            connections.iter_mut().find(|known| known.name == name)
        else {
            return Err(McpCallError::NotConnected(name.into()));
        };
        let declared = client.tools.iter().find(|declared| declared.name == tool);
        let declared = declared.ok_or_else(|| McpCallError::NoSuchTool {
            server: name.into(),
            tool: tool.into(),
        })?;
        self.check_arguments(&mut arguments, &declared.schema)?;

        let mut meta = json!({ "antigravity.google/conversation_id": conversation_id });
        if self.release.has(Behaviour::SendsRootConversation) {
            meta["antigravity.google/root_conversation_id"] = root_conversation_id.into();
        }
        let limit = server.limit(CALL_LIMIT);
        let stop = || stop() || self.closing.load(Ordering::Relaxed);
        let result = client
            .call(tool, arguments, meta, limit, &stop)
            .inspect_err(|error| self.note_machine_refusal(error));
        let result = result.map_err(|error| match (error, limit) {
            (ClientError::TimedOut, Some(limit)) => McpCallError::TimedOut {
                server: name.into(),
                limit,
            },
            (error, _) => McpCallError::Failed {
                server: name.into(),
                error,
            },
        })?;
        let text = text_of(&result);
        if result["isError"] == true {
            Err(McpCallError::Reported(text))
        } else {
            self.inline_or_save(text, conversation_id, step)
        }
    }

    /// Drops or rejects the arguments that the tool does not declare.
    fn check_arguments(
        &self,
        arguments: &mut Map<String, Value>,
        schema: &Value,
    ) -> Result<(), McpCallError> {
        if self.release.has(Behaviour::OpenSchemasTakeAnyKey)
            && schema["additionalProperties"] != false
        {
            return Ok(());
        }
        let is_declared = |key: &String| schema["properties"].get(key).is_some();
        if let Some(key) = arguments
            .keys()
            .find(|key| self.release.has(Behaviour::RejectsUndeclaredKeys) && !is_declared(key))
        {
            return Err(McpCallError::UndeclaredArgument(key.clone()));
        }
        arguments.retain(|key, _| is_declared(key));
        Ok(())
    }

    /// A long result goes to a file, and the model gets its path.
    fn inline_or_save(
        &self,
        text: String,
        conversation_id: &str,
        step: usize,
    ) -> Result<String, McpCallError> {
        if text.len()
            <= if self.release.has(Behaviour::Inlines10Kb) {
                10 << 10
            } else {
                4 << 10
            }
        {
            return Ok(text);
        }
        let file = self.app_data.join(format!(
            "brain/{conversation_id}/.system_generated/steps/{step}/output.txt"
        ));
        write_atomically(&file, text.as_bytes())?;
        Ok(format!(
            "The output was large and was saved to: {}",
            file.display()
        ))
    }

    /// Ends every server. A call in progress on another thread fails.
    pub fn shutdown(&self) {
        self.closing.store(true, Ordering::Relaxed);
        let mut connections = self.connections();
        for connection in connections.iter_mut() {
            connection.client.close_input();
        }
        connections.clear();
    }

    fn connections(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.connections
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.shutdown();
    }
}

/// The tool's own schema, with the summary that agy asks of every call.
fn with_summary(schema: &Value) -> Value {
    let mut properties = schema["properties"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    properties.insert("toolSummary".into(), json!({ "type": "string" }));
    let mut required = schema["required"].as_array().cloned().unwrap_or_default();
    required.push("toolSummary".into());
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    schema.insert("required".into(), required.into());
    schema.into()
}

fn text_of(result: &Value) -> String {
    let text = |block: &Value| match block["text"]
        .as_str()
        .or(block["resource"]["text"].as_str())
    {
        Some(text) => text.to_owned(),
        None => format!("[{}]", block["type"].as_str().unwrap_or("content")),
    };
    match (
        result["content"]
            .as_array()
            .filter(|blocks| !blocks.is_empty()),
        result.get("structuredContent"),
    ) {
        (Some(blocks), _) => blocks.iter().map(text).collect::<Vec<_>>().join("\n"),
        (None, structured) => structured.map(Value::to_string).unwrap_or_default(),
    }
}
