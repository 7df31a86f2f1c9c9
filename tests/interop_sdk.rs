//! The scripted model against a client that we did not write: Google's SDK, which holds agy's agent core.

#![cfg(target_os = "linux")]

mod common;
mod google_engine;

use std::time::Duration;

use agy_common::script::Player;
use agy_conform::running::lab::Lab;
use agy_conform::support::process::{Plan, Running};
use serde_json::{Value, json};

#[test]
#[ignore = "installs from PyPI"]
fn googles_agent_completes_an_answer_a_command_and_an_error() {
    common::loopback_only(google_engine::install, three_turns);
}

fn three_turns() {
    assert_eq!(turn(json!([{"say": "Blue"}])), (json!({"text": "Blue"}), 1));

    let (result, requests) = turn(json!([{"run": "echo sum-$((40+2))"}, {"echo": "result"}]));
    assert!(
        result["text"]
            .as_str()
            .is_some_and(|text| text.contains("sum-42")),
        "{result}"
    );
    assert_eq!(requests, 2);

    let (result, requests) = turn(
        json!([{"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "No such luck."}}]),
    );
    assert!(
        result["error"]
            .as_str()
            .is_some_and(|text| text.contains("No such luck.")),
        "{result}"
    );
    assert_eq!(requests, 1);
}

/// What the SDK made of these replies, and how many requests it took.
fn turn(replies: Value) -> (Value, usize) {
    let lab = Lab::start().unwrap();
    let home = tempfile::tempdir().unwrap();
    let script = lab.play(
        Player::new(serde_json::from_value(replies).unwrap(), home.path().into()),
        || (),
    );
    let mut client = google_engine::client("sdk_client.py", home.path());
    client
        .env("GOOGLE_GEMINI_BASE_URL", lab.url())
        .env("GEMINI_API_KEY", script.api_key());
    let finished = Running::default()
        .finish(client, Plan::without_input(Duration::from_secs(120)))
        .unwrap();
    let result = serde_json::from_str(&finished.stdout)
        .unwrap_or_else(|_| panic!("{}: {}", finished.ending, finished.stderr));
    (result, script.traffic().usage.requests)
}
