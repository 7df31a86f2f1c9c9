//! `mcp-check` against the MCP client that agy has: that of Google's engine, on the servers of `odd_servers`.

#![cfg(target_os = "linux")]

mod common;
mod google_engine;
mod odd_servers;

use std::collections::BTreeMap;
use std::time::Duration;

use agy_conform::support::process::{Plan, Running};
use common::Bench;
use serde_json::json;

use odd_servers::Offered;

const CONFIG: &str = ".agents/mcp_config.json";

#[test]
#[ignore = "installs from PyPI"]
fn mcp_check_and_googles_engine_agree_on_every_odd_server() {
    common::loopback_only(google_engine::install, compare);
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
    let mut client = google_engine::client("engine_mcp_client.py", home.path());
    client.arg(bench.path(CONFIG));
    let finished = Running::default()
        .finish(client, Plan::without_input(Duration::from_secs(600)))
        .unwrap();
    serde_json::from_str(&finished.stdout)
        .unwrap_or_else(|_| panic!("{}: {}", finished.ending, finished.stderr))
}
