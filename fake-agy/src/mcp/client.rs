//! One connection to one server, opened as agy opens it.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::config::Server;
use super::http::Http;
use super::stdio::Stdio;

const PROTOCOL: &str = "2025-11-25";
/// The protocol without `initialize`, which agy offers first.
pub(super) const STATELESS_PROTOCOL: &str = "2026-07-28";
/// The longest message that a server may send, in bytes.
pub(super) const MESSAGE_LIMIT: u64 = 32 << 20;
const PAGE_LIMIT: usize = 1000;
const STOP_POLL: Duration = Duration::from_millis(20);

/// Says whether to give up waiting.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Setup<'a> {
    /// Where a stdio server starts, unless it has a `cwd`.
    pub workspace: &'a Path,
    /// Called only for a server that is reached over HTTP.
    pub agent: &'a (dyn Fn() -> ureq::Agent + Sync),
    /// The time to connect and list the tools.
    pub limit: Option<Duration>,
    /// Let a stdio server inherit our output and outlive the client.
    pub let_go: bool,
    pub stop: Stop<'a>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    #[serde(default, rename = "inputSchema")]
    pub schema: Value,
    #[serde(default, rename = "_meta")]
    pub meta: Value,
}

/// Why a server did not connect.
#[derive(Debug, Default)]
pub struct Failure {
    pub why: String,
    /// The end of what a stdio server wrote to its standard error.
    pub stderr: String,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("no answer in time")]
    TimedOut,
    #[error("interrupted")]
    Stopped,
    /// The server turned this request down, and may take another.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Broken(String),
}

/// What a transport's threads report.
pub(super) enum Event {
    Message(Value),
    /// No answer will come: to the request with this id, or to any.
    Failed(Option<Value>, Error),
}

enum Transport {
    Stdio(Stdio),
    Http(Http),
}

pub struct Client {
    transport: Transport,
    events: Receiver<Event>,
    last_id: u64,
    stateless: bool,
    roots: Value,
    pub tools: Vec<Tool>,
    pub instructions: Option<String>,
}

/// When to give up on a request.
#[derive(Clone, Copy)]
struct Patience<'a> {
    deadline: Option<Instant>,
    stop: Stop<'a>,
}

impl<'a> Patience<'a> {
    fn new(limit: Option<Duration>, stop: Stop<'a>) -> Self {
        Self { deadline: limit.and_then(|limit| Instant::now().checked_add(limit)), stop }
    }

    fn check(self) -> Result<(), Error> {
        match self.deadline {
            _ if (self.stop)() => Err(Error::Stopped),
            Some(deadline) if Instant::now() >= deadline => Err(Error::TimedOut),
            _ => Ok(()),
        }
    }
}

impl Client {
    /// Starts or reaches the server, shakes hands and lists its tools.
    pub fn connect(server: &Server, setup: &Setup) -> Result<Self, Failure> {
        // Bounded, so that a server that floods us waits instead of filling memory.
        let (sender, events) = mpsc::sync_channel(4);
        let transport = match server.address() {
            Some(address) => Http::new(address, &server.headers, (setup.agent)(), sender).map(Transport::Http),
            None if server.command.is_empty() => Err("it must have either command or serverUrl".into()),
            None => Stdio::start(server, setup, sender).map(Transport::Stdio),
        }
        .map_err(|why| Failure { why, ..Failure::default() })?;
        let root = url::Url::from_directory_path(setup.workspace).map(|root| json!({ "uri": root.as_str() }));
        let roots = json!({ "roots": Vec::from_iter(root) });
        let mut client =
            Self { transport, events, last_id: 0, stateless: false, roots, tools: Vec::new(), instructions: None };
        let Err(why) = client.open(Patience::new(setup.limit, setup.stop)) else { return Ok(client) };
        Err(match client.transport {
            Transport::Stdio(process) => process.abandon(why),
            Transport::Http(_) => Failure { why, ..Failure::default() },
        })
    }

    fn open(&mut self, patience: Patience) -> Result<(), String> {
        let at = |method: &'static str| move |error: Error| format!("{method}: {error}");
        let speaks_stateless = |found: &Value| {
            found["supportedVersions"].as_array().is_some_and(|versions| versions.contains(&STATELESS_PROTOCOL.into()))
        };
        self.stateless = true;
        let greeting = match self.request("server/discover", json!({}), patience) {
            Ok(found) if speaks_stateless(&found) => found,
            Ok(_) | Err(Error::Refused(_)) => self.initialize(patience).map_err(at("initialize"))?,
            Err(error) => return Err(at("server/discover")(error)),
        };
        self.instructions = greeting["instructions"].as_str().map(String::from);
        match self.list_tools(patience) {
            // A server may offer only prompts or resources.
            Err(Error::Refused(_)) if greeting["capabilities"]["tools"].is_null() => Ok(()),
            listed => listed.map_err(at("tools/list")),
        }
    }

    fn initialize(&mut self, patience: Patience) -> Result<Value, Error> {
        self.stateless = false;
        let params =
            json!({ "clientInfo": client_info(), "protocolVersion": PROTOCOL, "capabilities": capabilities() });
        let greeting = self.request("initialize", params, patience)?;
        let version = greeting["protocolVersion"].as_str();
        let version = version.ok_or_else(|| Error::Broken("the answer names no protocol version".into()))?;
        if let Transport::Http(http) = &mut self.transport {
            http.protocol = Some(version.into());
        }
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized", "params": {} }), patience);
        Ok(greeting)
    }

    fn list_tools(&mut self, patience: Patience) -> Result<(), Error> {
        let mut params = json!({});
        for _ in 0..PAGE_LIMIT {
            let page = self.request("tools/list", params, patience)?;
            let tools = Vec::<Tool>::deserialize(&page["tools"]);
            self.tools.extend(tools.map_err(|_| Error::Broken("the answer is not a list of tools".into()))?);
            let Some(cursor) = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) else { return Ok(()) };
            params = json!({ "cursor": cursor });
        }
        Err(Error::Broken(format!("the list goes on after {PAGE_LIMIT} pages")))
    }

    /// Calls a tool, and gives the result object.
    pub(super) fn call(
        &mut self,
        tool: &str,
        arguments: Map<String, Value>,
        meta: Value,
        limit: Option<Duration>,
        stop: Stop,
    ) -> Result<Value, Error> {
        let params = json!({ "_meta": meta, "name": tool, "arguments": arguments });
        self.request("tools/call", params, Patience::new(limit, stop))
    }

    /// Ends a stdio server's input, so that several can wind down at once before each is dropped.
    pub(super) fn hang_up(&mut self) {
        if let Transport::Stdio(process) = &mut self.transport {
            process.hang_up();
        }
    }

    fn request(&mut self, method: &str, mut params: Value, patience: Patience) -> Result<Value, Error> {
        if self.stateless {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/clientCapabilities"] = capabilities();
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
            meta["io.modelcontextprotocol/protocolVersion"] = STATELESS_PROTOCOL.into();
        }
        self.last_id += 1;
        let id = Value::from(self.last_id);
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }), patience);
        loop {
            patience.check()?;
            match self.events.recv_timeout(STOP_POLL) {
                Ok(Event::Message(message)) if message["method"].is_string() => self.answer(&message, patience),
                Ok(Event::Message(message)) if message["id"] == id => return outcome(message),
                Ok(Event::Failed(failed, error)) if failed.as_ref().is_none_or(|failed| *failed == id) => {
                    return Err(error);
                }
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Broken("the connection is closed".into())),
            }
        }
    }

    /// Answers a request of the server. Nobody is there to fill in a form.
    fn answer(&mut self, request: &Value, patience: Patience) {
        let Some(id) = request.get("id") else { return };
        let (key, value) = match request["method"].as_str() {
            Some("ping") => ("result", json!({})),
            Some("roots/list") => ("result", self.roots.clone()),
            Some("elicitation/create") => ("result", json!({ "action": "cancel" })),
            _ => ("error", json!({ "code": -32601, "message": "method not found" })),
        };
        self.send(json!({ "jsonrpc": "2.0", "id": id, key: value }), patience);
    }

    fn send(&mut self, message: Value, patience: Patience) {
        match &self.transport {
            Transport::Stdio(process) => process.send(&message),
            Transport::Http(http) => {
                let awaits_answer = message.get("id").is_some() && message.get("method").is_some();
                let delivered = http.send(message, self.stateless, patience.deadline);
                // Separate posts could overtake each other.
                while !awaits_answer
                    && patience.check().is_ok()
                    && delivered.recv_timeout(STOP_POLL) == Err(RecvTimeoutError::Timeout)
                {}
            }
        }
    }
}

fn outcome(mut response: Value) -> Result<Value, Error> {
    match &response["error"] {
        Value::Null => Ok(response["result"].take()),
        error => Err(Error::Refused(format!("{} ({})", error["message"].as_str().unwrap_or("error"), error["code"]))),
    }
}

fn client_info() -> Value {
    json!({ "name": "antigravity-client", "version": "v1.0.0" })
}

fn capabilities() -> Value {
    json!({ "elicitation": { "form": {}, "url": {} }, "roots": { "listChanged": true } })
}

/// Reads one JSON-RPC message. The error quotes none of the text.
pub(super) fn decode(text: &[u8]) -> Option<Value> {
    serde_json::from_slice::<Value>(text).ok().filter(|message| message["jsonrpc"] == "2.0")
}
