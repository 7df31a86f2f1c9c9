//! Our MCP client and server against the reference implementations from npm.
//!
//! Their programs run in a network namespace that has only loopback.

#![cfg(target_os = "linux")]

mod common;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Once};

use agy_conform::support::process::ChildTree;
use common::{Bench, OWN_EXE, Ran};
use rstest::rstest;
use serde_json::{Value, json};

const PACKAGES: [&str; 4] = [
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server@2.6.0",
];

static INSTALLED: LazyLock<PathBuf> =
    LazyLock::new(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("mcp-packages"));

fn isolated(test: impl FnOnce()) {
    static ONCE: Once = Once::new();
    let install = || {
        let mut npm = Command::new("npm");
        npm.args([
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--prefix",
        ])
        .arg(&*INSTALLED)
        .args(PACKAGES);
        Ran::from(npm.output().expect("npm is installed")).exits(0);
    };
    common::loopback_only(|| ONCE.call_once(install), test);
}

fn server(name: &str) -> PathBuf {
    INSTALLED.join(format!(
        "node_modules/@modelcontextprotocol/server-{name}/dist/index.js"
    ))
}

/// Has the fake call `tool` of `server`, and checks its answer, its cache and mcp-check's list of tools.
fn call(bench: &Bench, server: Value, tool: &str, arguments: &str, answer: &str) {
    bench.write(
        "home/.gemini/config/mcp_config.json",
        json!({ "mcpServers": { "theirs": server } }).to_string(),
    );
    bench.write(
        "home/.gemini/antigravity-cli/settings.json",
        r#"{"permissions":{"allow":["mcp(theirs/*)"]}}"#,
    );
    let model = format!(
        r#"model = [{{ mcp = "theirs/{tool}", arguments = {arguments} }}, {{ echo = "result" }}]"#
    );
    bench.write("script.toml", model);
    let agy = bench.wrapper("agy", "1.5.13", r#"FAKE_AGY_SCRIPT=script.toml fake "$@""#);
    bench
        .run(&["guard", agy.to_str().unwrap(), "-p", "Go."])
        .exits(0)
        .says(answer);
    let cached = bench.read(&format!(
        "home/.gemini/antigravity-cli/mcp/theirs/{tool}.json"
    ));
    assert_eq!(
        serde_json::from_str::<Value>(&cached).unwrap()["parameters"]["type"],
        "object"
    );
    bench.run(&["mcp-check"]).exits(0).says(tool);
}

/// Like [`call`], for a script that serves stdio, or HTTP when given a port.
fn call_script(script: &Path, over_http: bool, tool: &str, arguments: &str, answer: &str) {
    if !over_http {
        return call(
            &Bench::new(),
            json!({ "command": "node", "args": [script] }),
            tool,
            arguments,
            answer,
        );
    }
    let mut node = Command::new("node");
    node.arg(script)
        .arg("streamableHttp")
        .env("PORT", "3001")
        .stderr(Stdio::piped());
    let (_tree, mut child) = ChildTree::spawn(node).unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("listening")));
    call(
        &Bench::new(),
        json!({ "serverUrl": "http://127.0.0.1:3001/mcp" }),
        tool,
        arguments,
        answer,
    );
}

#[rstest]
#[ignore = "installs from npm"]
fn the_fake_calls_server_everything(#[values(false, true)] over_http: bool) {
    let answer = "The sum of 40 and 2 is 42.";
    isolated(|| {
        call_script(
            &server("everything"),
            over_http,
            "get-sum",
            "{ a = 40, b = 2 }",
            answer,
        )
    });
}

#[rstest]
#[ignore = "installs from npm"]
fn the_fake_calls_a_server_without_initialize(#[values(false, true)] over_http: bool) {
    isolated(|| {
        // Node looks for packages beside the script.
        let script = INSTALLED.join(format!("stateless-{over_http}.mjs"));
        std::fs::copy("tests/interop/stateless_server.mjs", &script).unwrap();
        call_script(&script, over_http, "word", "{}", "FIG-4");
    });
}

#[test]
#[ignore = "installs from npm"]
fn the_fake_reads_a_file_through_server_filesystem() {
    isolated(|| {
        let bench = Bench::new();
        let file = json!(bench.write("note.txt", "FIG-4"));
        let entry = json!({ "command": "node", "args": [server("filesystem"), bench.root()] });
        call(
            &bench,
            entry,
            "read_text_file",
            &format!("{{ path = {file} }}"),
            "FIG-4",
        );
    });
}

const SDK_CLIENT: &str = r#"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const target = process.argv[1];
const client = new Client({ name: "interop", version: "1" });
await client.connect(target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args: ["lab-mcp"] }));
await client.ping();
const { tools } = await client.listTools();
const sum = await client.callTool({ name: "lab_add", arguments: { a: 40, b: 2 } });
const word = await client.callTool({ name: "lab_secret_word" });
console.log(...tools.map(tool => tool.name), sum.content[0].text, word.content[0].text);
await client.close();
"#;

#[rstest]
#[ignore = "installs from npm"]
fn the_official_client_calls_the_lab(
    #[values(None, Some("/mcp"), Some("/mcp/sse"))] path: Option<&str>,
) {
    isolated(|| {
        let lab = agy_conform::running::lab::Lab::start().unwrap();
        let target = path.map_or(OWN_EXE.into(), |path| lab.url() + path);
        let mut node = Command::new("node");
        node.current_dir(&*INSTALLED)
            .args(["--input-type=module", "-e", SDK_CLIENT, &target]);
        assert_eq!(
            Ran::from(node.output().unwrap()).exits(0).stdout,
            "lab_add lab_secret_word 42 QUINCE-47\n"
        );
    });
}
