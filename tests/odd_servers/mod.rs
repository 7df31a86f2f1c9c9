//! Plays the MCP servers of `servers.toml`, each of which bends the protocol in one way.
//!
//! `tests/mcp_check.rs` holds `mcp-check` to the table, and `tests/interop_mcp_engine.rs` holds Google's client to it.

#![allow(dead_code, reason = "each test file uses a part")]

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::thread;

use serde::Deserialize;
use serde_json::{Value, json};

/// Answers each request with the file that is named after its method.
const STDIO_SERVER: &str = r#"
while read -r line; do
    case $line in
        *'"server/discover"'*) step=discover ;;
        *'"initialize"'*) step=initialize ;;
        *'"tools/list"'*) step=list ;;
        *) continue ;;
    esac
    id=${line#*'"id":'}
    sed "s/@ID@/${id%%[!0-9]*}/g" "$(dirname "$0")/$step"
done
"#;
const GREETING: &str = r#"{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"odd","version":"1"}}"#;
const TOOL: &str = r#"{"name":"one","inputSchema":{"type":"object"}}"#;

/// The names of the tools that a client offers to the model, or `None` if it does not connect.
pub type Offered = Option<Vec<String>>;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OddServer {
    /// What Google's client makes of it.
    pub offers: Offered,
    http: bool,
    /// Fields that replace those of the answer to `initialize`, as JSON. A null removes one.
    greeting: Option<String>,
    /// The same for a second tool, `two`.
    tool: Option<String>,
    /// Redirect with this status.
    redirect: Option<u16>,
    to_other_origin: bool,
    /// What every step does, unless it says otherwise.
    all: Step,
    discover: Step,
    initialize: Step,
    initialized: Step,
    list: Step,
    /// The request for a stream of the server's own messages.
    get: Step,
    /// The request for a description of the server's sign-in.
    metadata: Step,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    result: Option<String>,
    /// The bytes to send, in which `@MESSAGE@` is the usual answer and `@ID@` the request's id.
    text: Option<String>,
    status: Option<u16>,
    content_type: Option<String>,
    session: Option<String>,
    /// Send nothing, not even a status.
    hangs: bool,
    /// Leave the response open.
    stays: bool,
}

pub fn load() -> BTreeMap<String, OddServer> {
    let table = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/odd_servers/servers.toml"
    ));
    toml::from_str(&table.unwrap()).unwrap()
}

/// What a report of `mcp-check --json` says that each server offers.
pub fn offered_in(report: &Value) -> BTreeMap<String, Offered> {
    let mut offered = BTreeMap::new();
    for server in report["servers"].as_array().unwrap() {
        let tools =
            (server["state"] == "connected").then(|| Vec::deserialize(&server["tools"]).unwrap());
        offered.insert(server["name"].as_str().unwrap().to_owned(), tools);
    }
    offered
}

/// Fails with every server on which `offered` and the table disagree.
pub fn assert_agrees(
    servers: &BTreeMap<String, OddServer>,
    offered: &BTreeMap<String, Offered>,
    client: &str,
) {
    let mut disagreements = Vec::new();
    for (name, server) in servers {
        if offered[name] != server.offers {
            disagreements.push(format!(
                "{name}: the table has {:?}, {client} {:?}",
                server.offers, offered[name]
            ));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

/// Sets the servers up below `folder`, and gives the value of `mcpServers` that names them.
pub fn start_all(servers: &BTreeMap<String, OddServer>, folder: &Path) -> Value {
    servers
        .iter()
        .map(|(name, server)| (name, server.start(&folder.join(name))))
        .collect()
}

impl OddServer {
    /// Whether a client can only wait for this server until its time is up.
    pub fn never_answers(&self) -> bool {
        let steps = [&self.discover, &self.initialized, &self.get, &self.metadata];
        self.offers.is_none() && steps.iter().any(|step| step.hangs)
    }

    fn start(&self, folder: &Path) -> Value {
        if self.http {
            let target = if self.to_other_origin {
                self.listen(String::new())
            } else {
                String::new()
            };
            return json!({ "serverUrl": self.listen(target) + "/mcp" });
        }
        std::fs::create_dir_all(folder).unwrap();
        for (name, step) in [
            ("discover", &self.discover),
            ("initialize", &self.initialize),
            ("list", &self.list),
        ] {
            std::fs::write(folder.join(name), self.answer(name, step)).unwrap();
        }
        std::fs::write(folder.join("server.sh"), STDIO_SERVER).unwrap();
        json!({ "command": "sh", "args": [folder.join("server.sh")] })
    }

    fn answer(&self, name: &str, step: &Step) -> String {
        let result = match name {
            _ if step.hangs => return String::new(),
            _ if step.result.is_some() => step.result.clone(),
            "initialize" => Some(changed(GREETING, self.greeting.as_deref().unwrap_or("{}"))),
            "list" => Some(match &self.tool {
                Some(changes) => format!(
                    r#"{{"tools":[{TOOL},{}]}}"#,
                    changed(&TOOL.replace("one", "two"), changes)
                ),
                None => format!(r#"{{"tools":[{TOOL}]}}"#),
            }),
            "discover" => None,
            _ => return step.text.clone().unwrap_or_default(),
        };
        let message = match result {
            Some(result) => format!(r#"{{"jsonrpc":"2.0","id":@ID@,"result":{result}}}"#),
            None => r#"{"jsonrpc":"2.0","id":@ID@,"error":{"code":-32601,"message":"method not found"}}"#.to_owned(),
        };
        let text = step
            .text
            .as_deref()
            .or(self.all.text.as_deref())
            .unwrap_or("@MESSAGE@\n");
        text.replace("@MESSAGE@", &message)
    }

    /// Serves on a new port, whose origin it gives. A redirect leads to `target`.
    fn listen(&self, target: String) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let server = self.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                let target = target.clone();
                thread::spawn(move || server.serve(stream, &target));
            }
        });
        origin
    }

    fn serve(&self, mut stream: TcpStream, target: &str) -> io::Result<()> {
        let (head, body) = read_request(&stream)?;
        if let Some(status) = self.redirect.filter(|_| head.contains(" /mcp ")) {
            return write!(
                stream,
                "HTTP/1.1 {status} X\r\nlocation: {target}/moved\r\nconnection: close\r\n\r\n"
            );
        }
        let (name, step, usual_status) = match body["method"].as_str() {
            Some("server/discover") => ("discover", &self.discover, 200),
            Some("initialize") => ("initialize", &self.initialize, 200),
            Some("tools/list") => ("list", &self.list, 200),
            Some("notifications/initialized") => ("initialized", &self.initialized, 202),
            _ if head.starts_with("get /.well-known/") => ("metadata", &self.metadata, 404),
            _ if head.starts_with("get ") => ("get", &self.get, 405),
            _ => ("other", &Step::default(), 202),
        };
        if !step.hangs {
            write!(
                stream,
                "HTTP/1.1 {} X\r\nconnection: close\r\n",
                step.status.unwrap_or(usual_status)
            )?;
            let content_type = step
                .content_type
                .as_deref()
                .or(self.all.content_type.as_deref());
            let headers = [
                ("content-type", content_type.or(Some("application/json"))),
                ("mcp-session-id", step.session.as_deref()),
            ];
            for (header, value) in headers {
                if let Some(value) = value.filter(|value| !value.is_empty()) {
                    write!(stream, "{header}: {value}\r\n")?;
                }
            }
            write!(
                stream,
                "\r\n{}",
                self.answer(name, step)
                    .replace("@ID@", &body["id"].to_string())
            )?;
        }
        if step.hangs || step.stays {
            io::copy(&mut stream, &mut io::sink())?;
        }
        Ok(())
    }
}

/// The head of a request in lower case, and its JSON body.
pub fn read_request(stream: &TcpStream) -> io::Result<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head)? > 0 {}
    let head = head.to_lowercase();
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((head, serde_json::from_slice(&body).unwrap_or_default()))
}

fn changed(object: &str, changes: &str) -> String {
    let mut fields: serde_json::Map<String, Value> = serde_json::from_str(object).unwrap();
    fields.extend(serde_json::from_str::<serde_json::Map<String, Value>>(changes).unwrap());
    fields.retain(|_, value| !value.is_null());
    Value::Object(fields).to_string()
}
