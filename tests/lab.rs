//! The scripted model and the proxy, over HTTP.

use agy_common::script::Player;
use agy_conform::running::lab::{Lab, REQUEST_CAP, ServedScript};
use rstest::rstest;
use serde_json::{Value, json};

const STREAM: &str = "streamGenerateContent?alt=sse";

fn play(lab: &Lab, replies: Value) -> ServedScript {
    lab.play(
        Player::new(serde_json::from_value(replies).unwrap(), "/work".into()),
        || (),
    )
}

fn turn(length: usize, declarations: Value) -> Value {
    let prompt =
        json!({"role": "user", "parts": [{"text": "<USER_REQUEST>\nhi\n</USER_REQUEST>"}]});
    json!({"contents": vec![prompt; length], "tools": [{"functionDeclarations": declarations}]})
}

fn simple_turn(length: usize) -> Value {
    turn(length, json!([{"name": "run_command"}]))
}

fn post(lab: &Lab, key: &str, method: &str, request: &Value) -> (u16, String) {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .build()
        .new_agent();
    let url = format!("{}/v1beta/models/any-model:{method}", lab.url());
    let mut response = agent
        .post(url)
        .header("x-goog-api-key", key)
        .send(request.to_string())
        .unwrap();
    (
        response.status().as_u16(),
        response.body_mut().read_to_string().unwrap(),
    )
}

fn first_part(lab: &Lab, script: &ServedScript, request: &Value) -> Value {
    let (_, body) = post(lab, script.api_key(), STREAM, request);
    let event: Value = serde_json::from_str(
        body.strip_prefix("data: ")
            .unwrap()
            .strip_suffix("\n\n")
            .unwrap(),
    )
    .unwrap();
    event["candidates"][0]["content"]["parts"][0].clone()
}

#[rstest]
#[case::old_tools(
    json!({"name": "write_to_file", "parametersJsonSchema": {
        "properties": {"TargetFile": {}, "CodeContent": {}, "Overwrite": {}, "toolAction": {"type": "string"}, "Append": {}},
        "required": ["TargetFile", "toolAction"]}}),
    &["TargetFile", "CodeContent", "Overwrite", "toolAction"],
)]
#[case::new_tools_in_the_other_spelling(
    json!({"name": "write_file", "parameters": {"properties": {"Path": {"type": "STRING"}, "Content": {"type": "STRING"}}, "required": ["Path"]}}),
    &["Path", "Content"],
)]
fn a_call_has_the_declared_name_and_only_declared_fields(
    #[case] declaration: Value,
    #[case] fields: &[&str],
) {
    let lab = Lab::start().unwrap();
    let script = play(&lab, json!([{"write": "a.txt", "content": "hi"}]));
    let call = first_part(&lab, &script, &turn(1, json!([declaration])))["functionCall"].take();
    assert_eq!(call["name"], declaration["name"]);
    assert_eq!(
        call["args"].as_object().unwrap().keys().collect::<Vec<_>>(),
        fields
    );
}

#[rstest]
#[case::title(STREAM, json!({"systemInstruction": {"parts": [{"text": "You are a conversation title generator"}]}, "contents": simple_turn(1)["contents"]}))]
#[case::search("generateContent", json!({"tools": [{"googleSearch": {}}], "contents": simple_turn(1)["contents"]}))]
#[case::safety_review(STREAM, json!({"contents": [{"parts": [{"text": "<USER_REQUEST>\nhi\n</USER_REQUEST> <PENDING_TOOL_CALL>"}]}]}))]
fn a_side_request_is_answered_and_uses_up_no_reply(#[case] method: &str, #[case] request: Value) {
    let lab = Lab::start().unwrap();
    let script = play(&lab, json!([{"say": "first"}, {"say": "second"}]));
    let (status, body) = post(&lab, script.api_key(), method, &request);
    assert_eq!(
        (status, body.starts_with("data: ")),
        (200, method == STREAM),
        "{body}"
    );
    assert_eq!(first_part(&lab, &script, &simple_turn(1))["text"], "first");
    assert_eq!(script.traffic().usage.requests, 1);
}

#[test]
fn replies_follow_the_history_and_the_attempts() {
    let lab = Lab::start().unwrap();
    let script = play(
        &lab,
        json!([{"error": {"code": 503, "status": "UNAVAILABLE", "message": "Busy."}}, {"say": "one"}, {"say": "two"}]),
    );
    let other = play(&lab, json!([{"say": "other"}]));
    assert_eq!(post(&lab, script.api_key(), STREAM, &simple_turn(1)).0, 503);
    assert_eq!(first_part(&lab, &other, &simple_turn(1))["text"], "other");
    let said =
        [1, 1, 3, 5].map(|length| first_part(&lab, &script, &simple_turn(length))["text"].take());
    assert_eq!(said, ["one", "one", "two", "two"]);
}

#[test]
fn deltas_are_events_and_the_last_has_the_calls_and_the_usage() {
    let lab = Lab::start().unwrap();
    let usage = json!({"input_tokens": 900, "output_tokens": 47, "thinking_tokens": 7, "cache_read_tokens": 300});
    let script = play(
        &lab,
        json!([{"say": ["a", "b"], "calls": [{"run": "x"}, {"run": "y"}], "usage": usage}]),
    );
    let (_, body) = post(&lab, script.api_key(), STREAM, &simple_turn(1));
    let events: Vec<Value> = body
        .split_terminator("\n\n")
        .map(|event| serde_json::from_str(event.strip_prefix("data: ").unwrap()).unwrap())
        .collect();
    assert_eq!(events.len(), 2);
    assert_eq!(
        events[0],
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "a"}]}}]})
    );
    let parts = &events[1]["candidates"][0]["content"]["parts"];
    assert_eq!(parts[0]["text"], "b");
    assert_eq!(parts[2]["functionCall"]["args"]["CommandLine"], "y");
    assert_eq!(
        events[1]["usageMetadata"],
        json!({"promptTokenCount": 1200, "cachedContentTokenCount": 300, "candidatesTokenCount": 40, "thoughtsTokenCount": 7, "totalTokenCount": 1247})
    );

    let (_, whole) = post(&lab, script.api_key(), "generateContent", &simple_turn(1));
    assert!(whole.contains(r#"[{"text":"a"},{"text":"b"},"#), "{whole}");
}

#[test]
fn a_client_that_never_stops_asking_is_refused() {
    let lab = Lab::start().unwrap();
    let script = play(&lab, json!([{"say": ""}]));
    let statuses: Vec<_> = (0..=REQUEST_CAP)
        .map(|_| post(&lab, script.api_key(), STREAM, &simple_turn(1)).0)
        .collect();
    assert_eq!(statuses, [vec![200; REQUEST_CAP], vec![400]].concat());
    assert_eq!(post(&lab, "another key", STREAM, &simple_turn(1)).0, 403);
}

#[rstest]
#[case("CONNECT telemetry.invalid:443 HTTP/1.1")]
#[case("GET http://updates.invalid/ HTTP/1.1")]
fn the_proxy_refuses(#[case] request: &str) {
    use std::io::{BufRead, BufReader, Write};
    let lab = Lab::start().unwrap();
    let mut proxy =
        std::net::TcpStream::connect(lab.proxy_url().trim_start_matches("http://")).unwrap();
    write!(proxy, "{request}\r\nHost: any.invalid\r\n\r\n").unwrap();
    assert_eq!(
        BufReader::new(proxy).lines().next().unwrap().unwrap(),
        "HTTP/1.1 403 Forbidden"
    );
}
