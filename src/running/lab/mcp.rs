//! The lab's MCP server, over stdio and streamable HTTP, with the faults and probes that scenarios need.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde_json::{Value, json};

use crate::suite::fixtures::SECRET_WORD;

/// The protocol versions that have `initialize`, newest first.
const PROTOCOLS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

#[derive(Debug, Default, clap::Args)]
pub struct ServerOptions {
    /// Misbehave in this way
    #[arg(long)]
    fault: Option<Fault>,
    /// Also offer lab_probe, which reports what the server was given, and lab_text
    #[arg(long)]
    probes: bool,
    /// Mark lab_secret_word as a tool to hand to the model directly
    #[arg(long)]
    always_load: bool,
    /// Send these instructions with the handshake
    #[arg(long)]
    instructions: Option<String>,
    /// Write the word "started" to this file on starting
    #[arg(long, value_name = "FILE")]
    mark: Option<PathBuf>,
    /// Fail on starting unless this file can be read, as an interpreter does without its script
    #[arg(long, value_name = "FILE")]
    needs: Option<PathBuf>,
    /// Wait this long before reading anything
    #[arg(long, value_parser = humantime::parse_duration)]
    delay: Option<Duration>,
    /// Stay this long after the input has ended
    #[arg(long, value_parser = humantime::parse_duration)]
    linger: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
enum Fault {
    /// Answer nothing
    Hang,
    /// Answer with text that is not JSON
    Garbage,
    /// Exit unless the first request is initialize
    InitializeFirst,
    /// Never answer a tool call
    HangOnCall,
    /// Exit during a tool call
    DieOnCall,
    /// Answer a tool call with text that is not JSON
    GarbageOnCall,
}

/// Serves on standard input and output until the input ends.
pub fn serve_stdio(options: ServerOptions) -> anyhow::Result<()> {
    if let Some(file) = &options.mark {
        fs_err::write(file, "started")?;
    }
    if let Some(file) = &options.needs {
        fs_err::File::open(file)?;
    }
    std::thread::sleep(options.delay.unwrap_or_default());
    let mut connection = Connection {
        options: &options,
        received: Vec::new(),
    };
    for line in io::stdin().lock().lines() {
        let message = serde_json::from_str::<Value>(&line?).unwrap_or_default();
        let calls = message["method"] == "tools/call";
        let opens_otherwise = connection.received.is_empty() && message["method"] != "initialize";
        let answer = match (options.fault, calls) {
            (Some(Fault::Hang), _) | (Some(Fault::HangOnCall), true) => None,
            (Some(Fault::Garbage), _) | (Some(Fault::GarbageOnCall), true) => {
                Some("Listening on stdio!".into())
            }
            (Some(Fault::InitializeFirst), _) if opens_otherwise => {
                bail!("expected an initialize request")
            }
            (Some(Fault::DieOnCall), true) => bail!("dying in the middle of a call"),
            _ => connection.answer(message).map(|answer| answer.to_string()),
        };
        if let Some(answer) = answer {
            writeln!(io::stdout(), "{answer}")?;
        }
    }
    std::thread::sleep(options.linger.unwrap_or_default());
    Ok(())
}

/// Serves at `/mcp`. Below it, `sse` answers in events, `private` wants the header
/// `Authorization: Bearer lab-token`, `moved` redirects, `garbage` is a web page and `hang` never answers.
pub fn router() -> Router {
    Router::new()
        .route(
            "/mcp",
            post(|headers: HeaderMap, body: String| serve_http(Path(String::new()), headers, body)),
        )
        .route("/mcp/{variant}", post(serve_http))
}

async fn serve_http(Path(variant): Path<String>, headers: HeaderMap, body: String) -> Response {
    let authorised = headers
        .get(header::AUTHORIZATION)
        .is_some_and(|given| given == "Bearer lab-token");
    match variant.as_str() {
        "private" if !authorised => return StatusCode::UNAUTHORIZED.into_response(),
        "" | "sse" | "private" => {}
        "moved" => {
            return (
                StatusCode::TEMPORARY_REDIRECT,
                [(header::LOCATION, "../mcp")],
            )
                .into_response();
        }
        "garbage" => {
            return ([(header::CONTENT_TYPE, "text/html")], "<h1>Welcome</h1>").into_response();
        }
        "hang" => std::future::pending().await,
        _ => return StatusCode::NOT_FOUND.into_response(),
    }
    let mut connection = Connection {
        options: &ServerOptions::default(),
        received: Vec::new(),
    };
    match connection.answer(serde_json::from_str(&body).unwrap_or_default()) {
        None => StatusCode::ACCEPTED.into_response(),
        Some(answer) if variant == "sse" => (
            [(header::CONTENT_TYPE, "text/event-stream")],
            format!("event: message\ndata: {answer}\n\n"),
        )
            .into_response(),
        Some(answer) => (
            [(header::CONTENT_TYPE, "application/json")],
            answer.to_string(),
        )
            .into_response(),
    }
}

struct Connection<'a> {
    options: &'a ServerOptions,
    received: Vec<Value>,
}

impl Connection<'_> {
    /// The answer to a message, unless it is a notification or itself an answer.
    fn answer(&mut self, message: Value) -> Option<Value> {
        self.received.push(message.clone());
        let params = &message["params"];
        let outcome = match message["method"].as_str() {
            _ if !message.is_object() => Err((-32700, "parse error")),
            None => return None,
            Some(_) if message["id"].is_null() => return None,
            Some("initialize") => Ok(self.greeting(&params["protocolVersion"])),
            Some("ping") => Ok(json!({})),
            Some("tools/list") => Ok(json!({ "tools": self.tools() })),
            Some("tools/call") => self.call(params).ok_or((-32602, "unknown tool")),
            // agy opens with `server/discover`, and goes on to `initialize` only after this.
            Some(_) => Err((-32601, "method not found")),
        };
        Some(match outcome {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }),
            Err((code, text)) => {
                json!({ "jsonrpc": "2.0", "id": message["id"], "error": { "code": code, "message": text } })
            }
        })
    }

    fn greeting(&self, wanted: &Value) -> Value {
        let mut greeting = json!({
            "protocolVersion": PROTOCOLS.into_iter().find(|version| wanted == version).unwrap_or(PROTOCOLS[0]),
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "agy-conform-lab", "version": "1" },
        });
        if let Some(text) = &self.options.instructions {
            greeting["instructions"] = text.as_str().into();
        }
        greeting
    }

    fn tools(&self) -> Vec<Value> {
        let tool = |name: &str, description: &str, numbers: &[&str], open: bool| {
            let properties: Value = numbers
                .iter()
                .map(|name| (*name, json!({ "type": "number" })))
                .collect();
            let schema = json!({ "type": "object", "properties": properties, "required": numbers, "additionalProperties": open });
            json!({ "name": name, "description": description, "inputSchema": schema })
        };
        let mut tools = vec![
            tool("lab_add", "Adds two numbers.", &["a", "b"], false),
            tool(
                "lab_secret_word",
                "Gives the lab's secret word.",
                &[],
                false,
            ),
        ];
        if self.options.always_load {
            tools[1]["_meta"] = json!({ "antigravity/alwaysLoad": true });
        }
        if self.options.probes {
            tools.push(tool(
                "lab_probe",
                "Reports what the server was given.",
                &[],
                true,
            ));
            tools.push(tool(
                "lab_text",
                "Gives a text of this many bytes.",
                &["bytes"],
                false,
            ));
        }
        tools
    }

    fn call(&self, params: &Value) -> Option<Value> {
        let arguments = &params["arguments"];
        let text = match params["name"].as_str()? {
            "lab_add" => arguments["a"]
                .as_f64()
                .zip(arguments["b"].as_f64())
                .map(|(a, b)| (a + b).to_string()),
            "lab_secret_word" => Some(SECRET_WORD.into()),
            "lab_probe" if self.options.probes => Some(self.probe(params)),
            "lab_text" if self.options.probes => arguments["bytes"]
                .as_u64()
                .and_then(|bytes| bytes.try_into().ok())
                .map(text),
            _ => return None,
        };
        let failed = text.is_none();
        let text = text.unwrap_or_else(|| "the arguments do not fit the tool's schema".into());
        Some(json!({ "content": [{ "type": "text", "text": text }], "isError": failed }))
    }

    /// One fact a line, with sorted keys, so that no client's key order shows.
    fn probe(&self, params: &Value) -> String {
        let sorted = |value: &Value| {
            let mut value = value.clone();
            value.sort_all_objects();
            value
        };
        let is_roots_notice = |method: &&str| method.starts_with("notifications/roots");
        let methods = self
            .received
            .iter()
            .filter_map(|message| message["method"].as_str());
        let opening: Vec<_> = methods
            .filter(|method| !is_roots_notice(method))
            .take(4)
            .collect();
        let initialize = self
            .received
            .iter()
            .find(|message| message["method"] == "initialize");
        let meta = sorted(&params["_meta"]);
        let meta_keys: Vec<_> = meta
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key.as_str())
            .collect();
        let variables: BTreeMap<_, _> = std::env::vars_os()
            .map(|(name, value)| {
                (
                    name.to_string_lossy().into_owned(),
                    value.to_string_lossy().into_owned(),
                )
            })
            .filter(|(name, _)| name.starts_with("LAB_"))
            .collect();
        format!(
            "opening: {}\ninitialize: {}\narguments: {}\nmeta: {}\nenv: {}\ncwd: {}",
            opening.join(" "),
            sorted(initialize.map_or(&Value::Null, |message| &message["params"])),
            sorted(&params["arguments"]),
            meta_keys.join(" "),
            json!(variables),
            std::env::current_dir().unwrap_or_default().display(),
        )
    }
}

/// Dots with a mark in the middle, which a preview of either end would miss.
fn text(bytes: u16) -> String {
    format!("{:.^1$}", "MIDDLE", usize::from(bytes))
}
