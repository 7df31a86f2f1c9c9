//! One connection to one server, opened as agy opens it.
//!
//! [`Client::connect`] offers `server/discover`. If that is refused it sends `initialize`, over HTTP asks for the
//! server's own stream, and sends `notifications/initialized`. It then lists the tools, if the server says that it has
//! any. Dropping the client ends the server.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::config::Server;
use super::error::{ClientError, ConnectError};
use super::http::HttpTransport;
use super::message::{self, STATELESS_PROTOCOL};
use super::stdio::StdioTransport;
use super::tool::McpTool;
use super::transport::{ConnectOptions, Event, ShouldStop, Wait};

const OFFERED_PROTOCOL: &str = "2025-11-25";
const SUPPORTED_PROTOCOLS: [&str; 5] = [
    STATELESS_PROTOCOL,
    OFFERED_PROTOCOL,
    "2025-06-18",
    "2025-03-26",
    "2024-11-05",
];
const PAGE_LIMIT: usize = 1000;

enum Transport {
    Stdio(StdioTransport),
    Http(HttpTransport),
}

pub struct Client {
    transport: Transport,
    events: Receiver<Event>,
    last_id: u64,
    is_stateless: bool,
    roots: Value,
    /// Whether the server has the capability `tools`. Without it, it is never asked for any.
    pub declares_tools: bool,
    /// All that the server lists. See [`McpTool::defect`] for those that agy leaves out.
    pub tools: Vec<McpTool>,
    pub instructions: Option<String>,
}

impl Client {
    /// Starts or reaches the server, shakes hands and lists its tools.
    pub fn connect(server: &Server, options: &ConnectOptions) -> Result<Self, ConnectError> {
        // Bounded, so that a server that floods us waits instead of filling memory.
        let (sender, events) = mpsc::sync_channel(4);
        let transport = match server.address() {
            Some(address) => Transport::Http(HttpTransport::new(
                address,
                &server.headers,
                options.agent_for,
                sender,
            )?),
            None if server.command.is_empty() => return Err(ClientError::NoTransport.into()),
            None => Transport::Stdio(StdioTransport::start(server, options, sender)?),
        };
        let root = url::Url::from_directory_path(options.workspace)
            .map(|root| json!({ "uri": root.as_str() }));
        let mut client = Self {
            transport,
            events,
            last_id: 0,
            is_stateless: true,
            roots: json!({ "roots": Vec::from_iter(root) }),
            declares_tools: false,
            tools: Vec::new(),
            instructions: None,
        };
        let Err(mut error) = client.open(Wait::new(options.limit, options.stop)) else {
            return Ok(client);
        };
        if let Transport::Stdio(process) = client.transport {
            process.end_and_explain(&mut error);
        }
        Err(error)
    }

    fn open(&mut self, wait: Wait) -> Result<(), ConnectError> {
        let greeting = match self.request("server/discover", json!({}), wait) {
            Ok(greeting) if speaks_stateless(&greeting) => greeting,
            Err(error) if !error.is_refusal() => {
                return Err(ConnectError::during("server/discover")(error));
            }
            _ => self.initialize(wait)?,
        };
        if let Transport::Http(http) = &self.transport {
            http.ask_for_sign_in_metadata(wait)
                .map_err(ConnectError::during(
                    "GET /.well-known/oauth-protected-resource",
                ))?;
        }
        self.instructions = greeting["instructions"].as_str().map(String::from);
        self.declares_tools = !greeting["capabilities"]["tools"].is_null();
        if self.declares_tools {
            self.list_tools(wait)
                .map_err(ConnectError::during("tools/list"))?;
        }
        Ok(())
    }

    fn initialize(&mut self, wait: Wait) -> Result<Value, ConnectError> {
        self.is_stateless = false;
        let in_initialize = ConnectError::during("initialize");
        let params = json!({ "clientInfo": client_info(), "protocolVersion": OFFERED_PROTOCOL, "capabilities": capabilities() });
        let greeting = self
            .request("initialize", params, wait)
            .map_err(&in_initialize)?;
        message::GREETING
            .check(&greeting, "result")
            .map_err(&in_initialize)?;
        let version = greeting["protocolVersion"].as_str().unwrap_or_default();
        let Some(version) = SUPPORTED_PROTOCOLS
            .into_iter()
            .find(|supported| *supported == version)
        else {
            return Err(in_initialize(ClientError::UnsupportedVersion(
                version.into(),
            )));
        };
        if let Transport::Http(http) = &mut self.transport {
            http.agree_on(version);
            http.ask_for_stream(wait)
                .map_err(ConnectError::during("GET for the server's own stream"))?;
        }
        let initialized =
            json!({ "jsonrpc": "2.0", "method": "notifications/initialized", "params": {} });
        self.notify(&initialized, wait)
            .map_err(ConnectError::during("notifications/initialized"))?;
        Ok(greeting)
    }

    fn list_tools(&mut self, wait: Wait) -> Result<(), ClientError> {
        let mut params = json!({});
        for _ in 0..PAGE_LIMIT {
            let page = self.request("tools/list", params, wait)?;
            message::TOOL_PAGE.check(&page, "result")?;
            let listed = page["tools"].as_array().into_iter().flatten();
            self.tools.extend(
                listed
                    .filter(|tool| !tool.is_null())
                    .map(McpTool::from_listed),
            );
            let Some(cursor) = page["nextCursor"]
                .as_str()
                .filter(|cursor| !cursor.is_empty())
            else {
                return Ok(());
            };
            params = json!({ "cursor": cursor });
        }
        Err(ClientError::EndlessList)
    }

    /// Calls a tool, and gives the result object.
    pub fn call(
        &mut self,
        tool: &str,
        arguments: Map<String, Value>,
        meta: Value,
        limit: Option<Duration>,
        stop: ShouldStop,
    ) -> Result<Value, ClientError> {
        let params = json!({ "_meta": meta, "name": tool, "arguments": arguments });
        self.request("tools/call", params, Wait::new(limit, stop))
    }

    /// Ends a stdio server's input, so that several can wind down at once before each is dropped.
    pub fn close_input(&mut self) {
        if let Transport::Stdio(process) = &mut self.transport {
            process.close_input();
        }
    }

    fn request(
        &mut self,
        method: &str,
        mut params: Value,
        wait: Wait,
    ) -> Result<Value, ClientError> {
        if self.is_stateless {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/clientCapabilities"] = capabilities();
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
            meta["io.modelcontextprotocol/protocolVersion"] = STATELESS_PROTOCOL.into();
        }
        self.last_id += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        match &self.transport {
            Transport::Stdio(process) => process.send(&request),
            Transport::Http(http) => http.request(&request, self.is_stateless, wait)?,
        }
        loop {
            match wait.receive(&self.events)? {
                Event::Message(message) if message::answers(&message, &request) => {
                    return message::result(message);
                }
                Event::Message(message) => self.answer(&message, wait),
                Event::RequestFailed(id, error) if id == request["id"] => return Err(error),
                Event::RequestFailed(..) => {}
                Event::ConnectionLost(error) => return Err(error),
            }
        }
    }

    /// Answers a message if it is a request of the server. Nobody is there to fill in a form.
    fn answer(&self, request: &Value, wait: Wait) {
        let Some(id) = request.get("id") else { return };
        let Some(method) = request["method"].as_str() else {
            return;
        };
        let mut response = json!({ "jsonrpc": "2.0", "id": id });
        match method {
            "ping" => response["result"] = json!({}),
            "roots/list" => response["result"] = self.roots.clone(),
            "elicitation/create" => response["result"] = json!({ "action": "cancel" }),
            _ => response["error"] = json!({ "code": -32601, "message": "method not found" }),
        }
        // If the server needed this answer, our own request fails.
        let _ = self.notify(&response, wait);
    }

    /// Sends a message that has no answer.
    fn notify(&self, message: &Value, wait: Wait) -> Result<(), ClientError> {
        match &self.transport {
            Transport::Stdio(process) => process.send(message),
            Transport::Http(http) => http.notify(message, self.is_stateless, wait)?,
        }
        Ok(())
    }
}

fn speaks_stateless(greeting: &Value) -> bool {
    let mut versions = greeting["supportedVersions"]
        .as_array()
        .into_iter()
        .flatten();
    versions.any(|version| version == STATELESS_PROTOCOL)
        && message::GREETING.check(greeting, "result").is_ok()
}

fn client_info() -> Value {
    json!({ "name": "antigravity-client", "version": "v1.0.0" })
}

fn capabilities() -> Value {
    json!({ "elicitation": { "form": {}, "url": {} }, "roots": { "listChanged": true } })
}
