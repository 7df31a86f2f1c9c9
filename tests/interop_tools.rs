//! The fake's tools against those of Google's engine. Both get the calls of `interop/tool_calls.toml` from the same
//! scripted model, in the same workspace, and must give it the same results and leave the same files.

#![cfg(target_os = "linux")]

mod common;
mod google_engine;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use agy_common::script::Player;
use agy_conform::running::lab::Lab;
use agy_conform::running::shim::copy_as_agy;
use agy_conform::support::process::{Plan, Running};
use common::{Bench, OWN_EXE};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Calls {
    files: BTreeMap<String, String>,
    turn: Vec<Turn>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Turn {
    tool: String,
    /// Arguments that each call has, unless it gives its own.
    #[serde(default)]
    usual: serde_json::Map<String, Value>,
    calls: Vec<serde_json::Map<String, Value>>,
}

/// What a turn came to.
struct Observed {
    results: Vec<String>,
    files: BTreeMap<PathBuf, String>,
}

#[test]
#[ignore = "installs from PyPI"]
fn the_model_gets_the_same_results_from_the_fake_and_from_googles_engine() {
    common::loopback_only(google_engine::install, compare);
}

fn compare() {
    let calls: Calls = toml::from_str(include_str!("interop/tool_calls.toml")).unwrap();
    let bench = Bench::new();
    let agy = copy_as_agy(OWN_EXE.as_ref(), &bench.path("bin")).unwrap();
    bench.write(
        "home/.gemini/antigravity-cli/settings.json",
        r#"{"modelProvider": "gemini"}"#,
    );
    let parent = tempfile::Builder::new().prefix("tools").tempdir().unwrap();
    let workspace = parent.path().join("workspace");

    let mut differences = Vec::new();
    for turn in &calls.turn {
        let mut engine = google_engine::client("sdk_client.py", &bench.path("home"));
        engine.current_dir(&workspace);
        let by_engine = play(turn, &calls.files, &workspace, engine);
        let by_fake = play(
            turn,
            &calls.files,
            &workspace,
            fake(&agy, &bench, &workspace),
        );

        assert_eq!(by_engine.results.len(), turn.calls.len(), "{}", turn.tool);
        assert_eq!(by_fake.results.len(), turn.calls.len(), "{}", turn.tool);
        for (position, call) in turn.calls.iter().enumerate() {
            let expected = &by_engine.results[position];
            let got = &by_fake.results[position];
            if got != expected {
                differences.push(format!(
                    "{} {}\n  engine: {expected:?}\n  fake:   {got:?}",
                    turn.tool,
                    json!(call)
                ));
            }
        }
        if by_fake.files != by_engine.files {
            differences.push(format!(
                "{} leaves other files\n  engine: {:?}\n  fake:   {:?}",
                turn.tool, by_engine.files, by_fake.files
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn fake(agy: &Path, bench: &Bench, workspace: &Path) -> Command {
    let mut fake = Command::new(agy);
    fake.args(["-p", "Do it.", "--dangerously-skip-permissions"])
        .current_dir(workspace)
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", bench.path("home"))
        .env("FAKE_AGY_VERSION", "1.3.1");
    fake
}

fn play(
    turn: &Turn,
    files: &BTreeMap<String, String>,
    workspace: &Path,
    mut agent: Command,
) -> Observed {
    for (name, content) in files {
        let path = workspace.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    fs::create_dir(workspace.join("empty")).unwrap();

    let lab = Lab::start().unwrap();
    let replies = serde_json::from_str(&replies(turn, workspace)).unwrap();
    let script = lab.play(Player::new(replies, workspace.into()), || ());
    agent
        .env("GOOGLE_GEMINI_BASE_URL", lab.url())
        .env("GEMINI_API_KEY", script.api_key());
    let finished = Running::default()
        .finish(agent, Plan::without_input(Duration::from_secs(300)))
        .unwrap();
    assert!(
        finished.stdout.contains("All done"),
        "{}: {}{}",
        turn.tool,
        finished.stdout,
        finished.stderr
    );

    let results = script.traffic().usage.results;
    let observed = Observed {
        results: results.iter().map(|result| comparable(result)).collect(),
        files: files_in(workspace),
    };
    fs::remove_dir_all(workspace).unwrap();
    observed
}

/// The turn's calls as JSON, one in each reply.
fn replies(turn: &Turn, workspace: &Path) -> String {
    let mut replies = Vec::new();
    for call in &turn.calls {
        let mut arguments = turn.usual.clone();
        arguments.insert("toolAction".into(), "Testing".into());
        arguments.insert("toolSummary".into(), "A test".into());
        arguments.extend(call.clone());
        arguments.retain(|_, value| value != "{absent}");
        replies.push(json!({"call": turn.tool, "arguments": arguments}));
    }
    replies.push(json!({"say": "All done."}));
    json!(replies)
        .to_string()
        .replace("{workspace}", &workspace.to_string_lossy())
}

/// Without the times, and with the matches of a search in order: the engine gives them as it finds them.
fn comparable(result: &str) -> String {
    if let Ok(Value::Object(mut fields)) = serde_json::from_str(result) {
        if let Some(Value::Array(matches)) = fields.get_mut("results") {
            matches.sort_by_key(Value::to_string);
        }
        fields.sort_keys();
        return Value::Object(fields).to_string();
    }
    let times = Regex::new(r"(?m)^(Created|Completed) At: .*$").unwrap();
    times.replace_all(result, "$1 At: TIME").into_owned()
}

fn files_in(workspace: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(workspace) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let content = fs::read_to_string(&path).unwrap();
            files.insert(path, content);
        }
    }
    files
}
