//! `mcp-check` against the MCP client that agy has: that of Google's engine, on the servers of `odd_servers`.

#![cfg(target_os = "linux")]

mod common;
mod odd_servers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use agy_conform::support::process::{Plan, Running};
use assert_cmd::assert::OutputAssertExt;
use common::Bench;
use serde_json::json;

use odd_servers::Offered;

const SDK: &str = "google-antigravity==0.1.22";
const CONFIG: &str = ".agents/mcp_config.json";

fn environment() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("google-sdk")
}

#[test]
#[ignore = "installs from PyPI"]
fn mcp_check_and_googles_engine_agree_on_every_odd_server() {
    common::loopback_only(install, compare);
}

fn install() {
    Command::new("python3")
        .args(["-m", "venv"])
        .arg(environment())
        .assert()
        .success();
    Command::new(environment().join("bin/pip"))
        .args(["install", "--quiet", SDK])
        .assert()
        .success();
}

fn compare() {
    let bench = Bench::new();
    let servers = odd_servers::load();
    let entries = odd_servers::start_all(&servers, &bench.path("servers"));
    bench.write(CONFIG, json!({ "mcpServers": entries }).to_string());
    odd_servers::assert_agrees(&servers, &offered_by_engine(&bench), "the engine");
    let report = bench
        .run(&["mcp-check", "--json", "--timeout", "15s"])
        .exits(1)
        .json();
    odd_servers::assert_agrees(&servers, &odd_servers::offered_in(&report), "mcp-check");
}

fn offered_by_engine(bench: &Bench) -> BTreeMap<String, Offered> {
    let home = tempfile::tempdir().unwrap();
    let mut client = Command::new(environment().join("bin/python"));
    client
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/interop/engine_mcp_client.py"
        ))
        .arg(bench.path(CONFIG));
    client
        .current_dir(&home)
        .env_clear()
        .env("HOME", home.path())
        .env("PATH", "/usr/bin:/bin");
    let finished = Running::default()
        .finish(client, Plan::without_input(Duration::from_secs(600)))
        .unwrap();
    serde_json::from_str(&finished.stdout)
        .unwrap_or_else(|_| panic!("{}: {}", finished.ending, finished.stderr))
}
