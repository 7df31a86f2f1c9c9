//! Each ready-made situation comes about, on every kind of release.

use agy_common::journal::CallOutcome;
use agy_common::script::{situation, situations};
use rstest::rstest;

use crate::bench::{Bench, JSON};

/// Those that keep the caller waiting have tests of their own.
const LINGERING: [&str; 4] = [
    "hang",
    "hang-after-result",
    "ignores-sigterm",
    "child-holds-pipe",
];

#[rstest]
fn each_happens_and_delivers_its_answer(
    #[values("1.1.8", "1.1.18", "1.2.7", "1.3.3", "latest")] version: &str,
    #[values("text", "stream-json")] format: &str,
) {
    for situation in situations()
        .iter()
        .filter(|situation| !LINGERING.contains(&situation.name))
    {
        let bench = Bench::situation(situation.name).with("FAKE_AGY_VERSION", version);
        let mut args = vec![
            "-p",
            "hi",
            "--print-timeout",
            "10h",
            "--output-format",
            format,
        ];
        if situation.outcome == CallOutcome::NoStructuredOutput {
            args.extend([
                "--output-format",
                "json",
                "--json-schema",
                r#"{"type":"object"}"#,
            ]);
        }
        let ran = bench.run(&args);
        let call = bench.last_call();
        assert_eq!(
            (call.outcome, call.happened),
            (situation.outcome, true),
            "{}: {}",
            situation.name,
            ran.stderr
        );
        assert_eq!(situation.answer().is_some(), situation.is_success());
        if let Some(answer) = situation.answer() {
            let text = if format == "text" {
                ran.stdout.as_str().into()
            } else {
                ran.result()["response"].clone()
            };
            // agy joins all that the model says in a turn.
            let before = match situation.name {
                "subagent" => "I have started a subagent, and will wait for its report.\n",
                _ => "",
            };
            assert!(
                text == format!("{before}{answer}\n") && ran.exit == Some(0),
                "{}",
                situation.name
            );
        }
    }
}

#[rstest]
#[case("denied", &["--dangerously-skip-permissions"])]
#[case("denied-mcp", &["--settings", r#"{"permissions":{"allow":["mcp(notes/*)"]}}"#])]
#[case("timeout-empty", &[])]
#[case("timeout-partial", &["--print-timeout", "0"])]
#[case("no-structured-output", &[])]
#[case("signed-out", &["--settings", r#"{"modelProvider":"gemini"}"#])]
fn the_callers_flags_can_rule_one_out(#[case] name: &str, #[case] flags: &[&str]) {
    let bench = Bench::situation(name).with("GEMINI_API_KEY", "unused");
    let ran = bench.run(&[&JSON, flags].concat());
    let call = bench.last_call();
    assert_eq!(
        (ran.exit, call.outcome, call.happened),
        (Some(0), CallOutcome::Answered, false)
    );
    assert_eq!(call.note.is_some(), name.starts_with("timeout"));
}

#[test]
fn a_default_deadline_expires_too() {
    let ran = Bench::situation("timeout-partial")
        .with("FAKE_AGY_VERSION", "1.2.0")
        .run(&JSON);
    assert_eq!(
        ran.stderr,
        "[agy] print timeout after 5m0s with turn in progress; returning partial output\n"
    );
    assert_eq!(
        (ran.exit, &ran.result()["response"]),
        (Some(0), &"The first half of the answer is".into())
    );
}

#[test]
fn an_answer_takes_the_shape_of_the_callers_schema() {
    let schema =
        r#"{"type":"object","properties":{"text":{"type":"string"}},"additionalProperties":false}"#;
    let ran = Bench::situation("answer").run(&[&JSON[..], &["--json-schema", schema]].concat());
    assert_eq!(
        ran.result()["structured_output"],
        serde_json::json!({"text": situation("answer").unwrap().answer()})
    );
}

#[test]
fn compressed_waits_count_against_the_deadline() {
    let overloaded =
        "model = [{ error = { code = 503, status = 'UNAVAILABLE', message = 'Busy.' } }]";
    let ending = |limit| {
        Bench::script(overloaded)
            .run(&[&JSON[..], &["--print-timeout", limit]].concat())
            .result()
    };
    assert_eq!(ending("2m")["finished_reason"], "print_timeout");
    assert_eq!(ending("1h")["finished_reason"], "error");
}
