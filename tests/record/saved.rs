//! `record --from`: a script from saved output.

use rstest::rstest;
use serde_json::{Value, json};

use crate::common::{self, Bench};
use crate::{REVIEW, SKIP, record_from};

/// What the fake prints as `version`, with `script`.
fn play(bench: &Bench, version: &str, script: &str, flags: &[&str]) -> common::Ran {
    let start = [
        "exec", "--as", version, "--script", script, "--", "agy", "-p", "Review",
    ];
    bench.run(&[&start, flags].concat())
}

fn stream_of(bench: &Bench, version: &str, script: &str, flags: &[&str]) -> String {
    bench.write("source.toml", script);
    let flags = [&["--output-format", "stream-json"], flags].concat();
    play(bench, version, "source.toml", &flags).stdout
}

/// A stream whose one reply has these deltas.
fn stream_saying(deltas: &[&str]) -> String {
    let step = |index: u8, state: &str, kind: &str| json!({"step_index": index, "state": state, "step_type": kind});
    let mut updates = vec![step(0, "DONE", "user_input")];
    for (index, delta) in deltas.iter().enumerate() {
        let is_last = index + 1 == deltas.len();
        let mut update = step(1, if is_last { "DONE" } else { "ACTIVE" }, "agent_response");
        update["text_delta"] = json!(delta);
        updates.push(update);
    }
    let mut events = vec![json!({"event": "init", "init": {"cwd": "/work"}})];
    events.extend(
        updates
            .iter()
            .map(|update| json!({"event": "step_update", "step_update": update})),
    );
    let result = json!({"status": "SUCCESS", "response": deltas.concat(), "num_turns": 1});
    events.push(json!({"event": "result", "result": result}));
    events.iter().map(|event| format!("{event}\n")).collect()
}

#[test]
fn a_recording_of_one_release_plays_on_another_in_any_format() {
    let bench = Bench::new();
    let stream = stream_of(&bench, "1.5.13", REVIEW, &[SKIP]);
    record_from(&bench, stream, &["--check", "--as", "1.5.13"])
        .exits(0)
        .says("The fake as 1.5.13 does the same");
    insta::assert_snapshot!(bench.read("run.toml"));

    let text = play(&bench, "1.2.14", "run.toml", &[SKIP]).exits(0);
    assert_eq!(text.stdout, "I will look.\nOne test fails: 사과.\n");
    play(
        &bench,
        "1.2.14",
        "run.toml",
        &[SKIP, "--output-format", "stream-json"],
    )
    .says(r#""tool_name":"view_file""#)
    .never_says(r#""tool_name":"read_file""#);
    // The flag is the wrapper's business, and a test must notice when it is dropped.
    play(&bench, "1.2.14", "run.toml", &[]).says("no output produced");
}

#[test]
fn a_recorded_call_keeps_its_approval_or_its_refusal_and_never_runs() {
    let bench = Bench::new();
    let script = r#"
        [[step]]
        model = [{ run = "echo made > made.txt", result = "", approved = true }, { run = "echo refused > refused.txt" }]
    "#;
    let stream = stream_of(&bench, "1.3.3", script, &[]);
    record_from(&bench, stream, &["--check", "--as", "1.3.3"]).exits(0);

    // Auto mode would approve both on this release, and the default mode neither on the other.
    for version in ["1.2.14", "1.5.19"] {
        let stream = play(
            &bench,
            version,
            "run.toml",
            &["--output-format", "stream-json"],
        );
        stream.says("echo refused").says("denied_actions");
    }
    play(&bench, "1.5.19", "run.toml", &[SKIP])
        .exits(0)
        .says("Done.");
    assert!(!bench.path("made.txt").exists() && !bench.path("refused.txt").exists());
}

#[rstest]
fn each_way_of_ending_is_reproduced(
    #[values(
        "denied",
        "denied-mcp",
        "timeout-empty",
        "timeout-partial",
        "model-error",
        "error-after-text",
        "quota",
        "recovered-retry",
        "signed-out"
    )]
    situation: &str,
    #[values("1.3.3", "1.5.19")] version: &str,
    #[values("json", "stream-json")] format: &str,
) {
    let bench = Bench::new();
    let agy = [
        "agy",
        "-p",
        "hi",
        "--print-timeout",
        "1m",
        "--output-format",
        format,
    ];
    let ran = bench.run(
        &[
            &["exec", "--as", version, "--situation", situation, "--"],
            &agy[..],
        ]
        .concat(),
    );
    record_from(&bench, &ran.stdout, &["--check", "--as", version]).exits(0);
}

#[rstest]
#[case::ends("sleep 1; echo built; exit 3", "background = true\nresult = ")]
#[case::outlasts_the_deadline("sleep 600", "background = true\nunfinished = true")]
fn a_background_task_is_played_with_no_process(#[case] command: &str, #[case] keys: &str) {
    let bench = Bench::new();
    let script = format!(
        "[[step]]\nmodel = [{{ run = 'touch ran; {command}', background = true }}, {{ run = 'true' }}, \
         {{ say = 'I will wait.' }}, {{ say = 'It has ended.' }}]"
    );
    let deadline = if command.contains("600") { "5s" } else { "5m" };
    let stream = stream_of(
        &bench,
        "1.5.19",
        &script,
        &[SKIP, "--print-timeout", deadline],
    );
    std::fs::remove_file(bench.path("ran")).unwrap();
    record_from(&bench, stream, &["--check", "--as", "1.5.19"]).exits(0);
    assert!(
        bench
            .read("run.toml")
            .contains(&format!("{command}\"\n{keys}")),
        "{}",
        bench.read("run.toml")
    );
    play(
        &bench,
        "1.3.3",
        "run.toml",
        &[SKIP, "--print-timeout", "1h"],
    )
    .says("I will wait.");
    assert!(!bench.path("ran").exists());
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_of_an_old_release_finds_that_release() {
    let bench = Bench::new();
    let step = |index: u8, kind: &str| json!({"event": "step_update", "step_update": {"step_index": index, "state": "DONE", "step_type": kind}});
    let result =
        json!({"status": "ERROR", "response": "", "error": "context canceled", "num_turns": 1});
    let events = [
        json!({"event": "init"}),
        step(0, "user_input"),
        step(1, "checkpoint"),
        json!({"event": "result", "result": result}),
    ];
    let stream: String = events.iter().map(|event| format!("{event}\n")).collect();
    record_from(&bench, stream, &["--check"])
        .exits(0)
        .says("The fake as 1.1.");
}

#[test]
fn structured_output_is_handed_in_again_even_with_a_null() {
    let bench = Bench::new();
    let script = json!({"step": [{"model": [{"finish": {"verdict": "fine", "reason": null}}]}]});
    bench.write("source.json", script.to_string());
    let flags = [
        "--json-schema",
        r#"{"type":"object"}"#,
        "--output-format",
        "stream-json",
    ];
    let stream = play(&bench, "1.5.19", "source.json", &flags).stdout;
    record_from(&bench, stream, &["--check"])
        .exits(0)
        .says("run.toml.json");
    let played = play(
        &bench,
        "1.2.14",
        "run.toml.json",
        &[flags[0], flags[1], flags[2], "json"],
    );
    assert_eq!(
        played.json()["structured_output"],
        json!({"verdict": "fine", "reason": null})
    );
}

#[rstest]
#[case::tool_output("clean", "1.3.3", "turn 1, step 2")]
#[case::status(r#""status":"SUCCESS""#, "1.5.13", "turn 1, status")]
#[case::response(r#""response":"I"#, "1.5.13", "turn 1, response")]
fn the_check_says_where_the_fake_differs(
    #[case] piece: &str,
    #[case] version: &str,
    #[case] place: &str,
) {
    let bench = Bench::new();
    let changed = piece.replace("SUCCESS", "DONE").replace(":\"I", ":\"We");
    let stream = stream_of(&bench, "1.5.13", REVIEW, &[SKIP]).replace(piece, &changed);
    record_from(&bench, stream, &["--check", "--as", version])
        .exits(1)
        .says(place);
}

#[test]
fn no_secret_home_or_address_is_in_the_script() {
    let bench = Bench::new();
    let home = bench.path("home").display().to_string();
    let script = json!({"step": [{"model": [
        {"run": "curl -H 'Authorization: Bearer opensesame' /home/minji/x", "result": "DB_PASSWORD=hunter\nplain words\n"},
        {"read": "/Users/minji/notes.txt", "result": "the content of a file"},
        {"mcp": "db/query", "arguments": {"password": "tiger", "to": {"minji@example.com": 1}}, "failure": "C:\\Users\\minji\\a"},
        {"say": ["The key is ghp_a1B2c3", "D4e5F6g7H8i9J0, ask minji@exa", "mple.com or say swordfish in ", &home]},
    ]}]});
    bench.write("source.json", script.to_string());
    let stream = play(
        &bench,
        "1.5.13",
        "source.json",
        &[SKIP, "--output-format", "stream-json"],
    )
    .stdout;
    bench.write("run.out", stream);
    let mut record = bench.command(&[
        "record", "--from", "run.out", "--out", "run.toml", "--check",
    ]);
    let ran = common::Ran::from(record.env("MY_TOKEN", "swordfish").output().unwrap()).exits(0);
    let everything = bench.read("run.toml") + &ran.stderr;
    for private in [
        "opensesame",
        "hunter",
        "tiger",
        "minji",
        "ghp_",
        "D4e5",
        "mple.com",
        "swordfish",
        "bench",
        "content of",
    ] {
        assert!(!everything.contains(private), "{private} in\n{everything}");
    }
    assert!(
        everything.contains("plain words") && everything.contains(r#"read = "~/notes.txt""#),
        "{everything}"
    );
}

#[test]
fn a_word_that_looks_private_can_be_kept() {
    let bench = Bench::new();
    let stream = stream_saying(&["The commit is 9f86d081884c7d65\n"]);
    record_from(&bench, &stream, &[])
        .exits(0)
        .says("--keep WORD");
    record_from(&bench, &stream, &["--keep", "9f86d081884c7d65"]).exits(0);
    assert!(
        bench
            .read("run.toml")
            .contains("The commit is 9f86d081884c7d65")
    );
}

#[rstest]
#[case::bom(|text: &str| format!("\u{feff}{text}").into())]
#[case::crlf(|text: &str| text.replace('\n', "\r\n").into())]
#[case::powershell(|text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect())]
#[case::with_stderr(|text: &str| format!("warning: slow\n{text}jetski: a remark\n").into())]
#[case::pretty(|text: &str| text.lines().flat_map(|line| format!("{:#}\n", line.parse::<Value>().unwrap()).into_bytes()).collect())]
fn a_capture_as_people_save_it_gives_the_same_script(#[case] saved: fn(&str) -> Vec<u8>) {
    let bench = Bench::new();
    let stream = stream_saying(&["사과\n", "둘\n"]);
    record_from(&bench, &stream, &[]).exits(0);
    let clean = bench.read("run.toml");
    record_from(&bench, saved(&stream), &[]).exits(0);
    assert_eq!(bench.read("run.toml"), clean);
}

#[rstest]
#[case::empty(|_: &str| String::new(), "it is empty")]
#[case::cut_in_a_line(|text: &str| text[..text.len() - 9].into(), "line 4 breaks off")]
#[case::cut_at_the_end(|text: &str| text.split_inclusive('\n').take(3).collect(), "without a `result`")]
#[case::cut_at_the_start(|text: &str| text.split_inclusive('\n').skip(1).collect(), "no `init`")]
#[case::foreign(|_: &str| r#"{"type":"result","subtype":"success","result":"ok"}"#.into(), "not agy's")]
#[case::acp(|_: &str| r#"{"jsonrpc":"2.0","id":1,"result":{}}"#.into(), "`agy acp`")]
#[case::binary(|_: &str| "a\0b\0".into(), "not text")]
fn a_bad_capture_is_named_and_the_old_script_stays(
    #[case] spoilt: fn(&str) -> String,
    #[case] cause: &str,
) {
    let bench = Bench::new();
    bench.write("run.toml", "the old script");
    record_from(&bench, spoilt(&stream_saying(&["ok\n"])), &[])
        .exits(2)
        .says(cause);
    assert_eq!(bench.read("run.toml"), "the old script");
}

#[test]
fn the_capture_is_never_replaced_by_its_script() {
    let bench = Bench::new();
    bench.write("run.out", "An answer.\n");
    bench
        .run(&["record", "--from", "run.out", "--out", "./run.out"])
        .exits(2);
    assert_eq!(bench.read("run.out"), "An answer.\n");
}
