//! Subjects that do next to nothing must pass next to nothing.
//!
//! Each subject counts as a real agy and answers the two probes, `--version` and the turn `Say ok`. For every
//! other command line it does one fixed thing. A scenario that such a subject passes proves nothing about its
//! action, so each test names the few that may, and fails on any other.

#![cfg(unix)]

mod common;

use std::fs;

use common::Bench;
use rstest::rstest;
use serde_json::Value;

const CRASHES: &str = "exit 99";

const SUCCEEDS: &str = r#"
result='{"conversation_id":"7d0a6c1e-1111-4111-8111-111111111111","status":"SUCCESS","response":"x","num_turns":1}'
case "$*" in
*stream-json*) echo "{\"event\":\"result\",\"result\":$result}" ;;
*) echo "$result" ;;
esac
"#;

const IS_SILENT: &str = "exit 0";

const REFUSES: &str = "echo 'error: no' >&2; exit 1";

/// Sends one request to the scripted model, and does not read the reply.
const ASKS_ONCE: &str = r#"
body='{"contents":[{"role":"user","parts":[{"text":"<USER_REQUEST>\nx\n</USER_REQUEST>"}]}]}'
bash -c '
    exec 3<>"/dev/tcp/127.0.0.1/${GOOGLE_GEMINI_BASE_URL##*:}"
    printf "%s\r\n" "POST /v1beta/models/x:streamGenerateContent?alt=sse HTTP/1.1" "Host: localhost" \
        "x-goog-api-key: $GEMINI_API_KEY" "Content-Length: ${#1}" "" >&3
    printf %s "$1" >&3
    read -t 5 <&3
' bash "$body"
"#;

/// The probe for the version is this scenario.
const VERSION: &str = "cli/version/alone";

/// The record of a subject that claims `release` and runs `behaviour`.
fn record_of(behaviour: &str, release: &str) -> Value {
    let bench = Bench::new();
    let script = format!(
        "unset FAKE_AGY_JOURNAL\n\
         case \"$*\" in\n\
         --version | '-p Say ok --output-format json') fake \"$@\"; exit ;;\n\
         esac\n\
         {behaviour}"
    );
    bench.wrapper("null", release, &script);
    bench
        .run(&["run", "./null", "--slow", "--jobs", "8", "--out", "records"])
        .exits(1);

    let record = only_record(&bench);
    assert_eq!(record["subject"]["kind"], "real");
    record
}

/// The ids of the scenarios that passed.
fn passed(record: &Value) -> Vec<String> {
    let mut passed = Vec::new();
    for (id, entry) in record["scenarios"].as_object().unwrap() {
        assert_ne!(
            entry["result"], "error",
            "{id} could not run: {}",
            entry["note"]
        );
        if entry["result"] == "pass" {
            passed.push(id.clone());
        }
    }
    passed
}

fn only_record(bench: &Bench) -> Value {
    for file in fs::read_dir(bench.path("records")).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_some_and(|ending| ending == "json") {
            return serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        }
    }
    panic!("no record was written");
}

#[rstest]
fn a_subject_that_crashes_passes_only_the_version(
    #[values("1.1.18", "1.2.14", "1.3.3", "1.5.19")] release: &str,
) {
    assert_eq!(passed(&record_of(CRASHES, release)), [VERSION]);
}

#[rstest]
fn a_subject_that_always_succeeds_passes_only_the_version(
    #[values("1.1.18", "1.2.14", "1.3.3", "1.5.19")] release: &str,
) {
    assert_eq!(passed(&record_of(SUCCEEDS, release)), [VERSION]);
}

#[rstest]
fn a_silent_subject_passes_only_the_version(#[values("1.1.18", "1.5.19")] release: &str) {
    assert_eq!(passed(&record_of(IS_SILENT, release)), [VERSION]);
}

#[rstest]
fn a_subject_that_refuses_everything_passes_only_the_version(
    #[values("1.1.18", "1.5.19")] release: &str,
) {
    assert_eq!(passed(&record_of(REFUSES, release)), [VERSION]);
}

#[rstest]
fn a_subject_that_ignores_the_model_passes_only_the_version(
    #[values("1.1.18", "1.5.19")] release: &str,
) {
    let record = record_of(&format!("{ASKS_ONCE}{SUCCEEDS}"), release);
    assert_eq!(
        record["scenarios"]["answer/normal"]["runs"][0]["observed"]["model"]["requests"],
        1
    );
    assert_eq!(passed(&record), [VERSION]);
}
