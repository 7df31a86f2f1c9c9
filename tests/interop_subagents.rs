//! The fake's subagents and timers against those of Google's engine. Both play the same script from the lab's model,
//! which shows that a script reaches a real subagent, and must tell the model the same.

#![cfg(target_os = "linux")]

mod common;
mod google_engine;

use std::process::Command;
use std::time::Duration;

use agy_common::script::{Player, result_text};
use agy_conform::running::lab::Lab;
use agy_conform::running::shim::copy_as_agy;
use agy_conform::support::process::{Plan, Running};
use common::{Bench, OWN_EXE};
use regex::Regex;
use serde_json::{Value, json};

#[test]
#[ignore = "installs from PyPI"]
fn the_model_hears_the_same_of_subagents_and_timers() {
    common::loopback_only(google_engine::install, compare);
}

fn scripts() -> Vec<Value> {
    let tool = |name: &str, arguments: Value| json!({"tool": name, "arguments": arguments});
    let manage = |action: &str| tool("manage_subagents", json!({"Action": action}));
    let waits = json!({"say": "Waiting."});
    let done = json!({"say": "All done."});
    vec![
        json!([{"subagent": "Name a fruit.", "replies": [{"report": "Pear", "delay": 2}]}, waits, done]),
        json!([{"subagent": "Name a fruit.", "replies": [{"say": "Pear", "delay": 2}]}, waits, manage("list"), done]),
        json!([
            tool("define_subagent", json!({"name": "grocer", "description": "Knows fruit", "system_prompt": "Be brief."})),
            {"subagent": "Name a fruit.", "type": "grocer", "replies": [{"hang": true}]},
            {"run": "sleep 1"},
            manage("list"),
            manage("kill_all"),
            manage("list"),
            done,
        ]),
        json!([
            {"subagent": "Name a fruit.", "type": "nobody"},
            tool("send_message", json!({"Recipient": "nobody", "Message": "Hello"})),
            manage("kill_all"),
            tool("manage_subagents", json!({"Action": "kill", "ConversationIds": ["nobody"]})),
            manage("kill"),
            tool("schedule", json!({"Prompt": "Wake up."})),
            done,
        ]),
        json!([
            tool(
                "schedule",
                json!({"Prompt": "Wake up.", "DurationSeconds": 2})
            ),
            tool("manage_task", json!({"Action": "list"})),
            waits,
            done,
        ]),
        json!([{"subagent": "Name a fruit.", "replies": [{"report": "Pear", "delay": 1}]}, {"run": "sleep 3"}, done]),
        json!([
            {"subagent": "Name a fruit.", "replies": [{"report": "Pear", "delay": 1}, waits, {"say": "Plum", "delay": 1}]},
            waits,
            {"run": "sleep 1"},
            tool("send_message", json!({"Recipient": "{subagent}", "Message": "One more."})),
            waits,
            tool("manage_subagents", json!({"Action": "kill", "ConversationIds": ["{subagent}"]})),
            done,
        ]),
        json!([{"run": "sleep 2", "background": true}, waits, done]),
    ]
}

fn compare() {
    let bench = Bench::new();
    let agy = copy_as_agy(OWN_EXE.as_ref(), &bench.path("bin")).unwrap();
    bench.write(
        "home/.gemini/antigravity-cli/settings.json",
        r#"{"modelProvider": "gemini"}"#,
    );
    let mut differences = Vec::new();
    for script in scripts() {
        let engine = google_engine::client("sdk_client.py", &bench.path("home"));
        let mut fake = Command::new(&agy);
        fake.args(["-p", "Do it.", "--dangerously-skip-permissions"])
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", bench.path("home"))
            .env("FAKE_AGY_VERSION", "1.3.1");
        let expected = told_to_model(&script, engine);
        let got = told_to_model(&script, fake);
        if got != expected {
            differences.push(format!("{script}\nengine: {expected:#?}\nfake: {got:#?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

/// The results and messages in the last request of the agent, and then in that of its subagent.
fn told_to_model(script: &Value, mut agent: Command) -> Vec<String> {
    let workspace = tempfile::Builder::new()
        .prefix("subagents")
        .tempdir()
        .unwrap();
    let lab = Lab::start().unwrap();
    let replies = serde_json::from_value(script.clone()).unwrap();
    let served = lab.play(Player::new(replies, workspace.path().into()), || ());
    agent
        .current_dir(workspace.path())
        .env("GOOGLE_GEMINI_BASE_URL", lab.url())
        .env("GEMINI_API_KEY", served.api_key());
    let finished = Running::default()
        .finish(agent, Plan::without_input(Duration::from_secs(40)))
        .unwrap();
    assert!(
        finished.stdout.contains("All done"),
        "{script}: {}{}",
        finished.stdout,
        finished.stderr
    );

    let usage = served.traffic().usage;
    let request = usage.request.unwrap();
    let (_, body) = request.split_once('\n').unwrap();
    let mut told = Vec::new();
    for body in [Some(body), usage.subagent_bodies.last().map(String::as_str)]
        .into_iter()
        .flatten()
    {
        let request: Value = serde_json::from_str(body).unwrap();
        for content in request["contents"].as_array().unwrap() {
            for part in content["parts"].as_array().unwrap() {
                if let Some(response) = part["functionResponse"].get("response") {
                    told.push(comparable(&result_text(response)));
                } else if content["role"] == "user" {
                    told.extend(part["text"].as_str().map(comparable));
                }
            }
        }
    }
    told
}

/// Without times, ids and paths, and without the second space that Go's protobuf puts into JSON by chance.
fn comparable(text: &str) -> String {
    let variable = r#"\d{4}-\d\d-\d\dT[\d:.]+Z|file://[^\s"]+|[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"#;
    Regex::new(variable)
        .unwrap()
        .replace_all(text, "…")
        .replace("\":  ", "\": ")
}
