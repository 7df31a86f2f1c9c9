//! The account route for a program that might be real, tried on a wrapped fake.

#![cfg(unix)]

mod common;

use agy_conform::records::record::Grade;
use common::{Bench, Ran};

const LOGGED: &str = r#"echo "$* $(tr -d '\n' < "${1#--gemini_dir=}/antigravity-cli/settings.json")" >> "$BENCH/calls"
mkdir "$BENCH/busy" || touch "$BENCH/overlap"
fake "$@"; code=$?; rmdir "$BENCH/busy"; exit $code"#;

#[test]
fn nothing_runs_without_consent() {
    let bench = Bench::new();
    bench.wrapper("agy", "1.5.19", LOGGED);
    for answer in ["", "n\n"] {
        let mut run = bench.command(&[
            "run",
            "./agy",
            "--route",
            "account",
            "--filter",
            "{answer/normal,cli/help}",
        ]);
        Ran::from(run.write_stdin(answer).output().unwrap())
            .exits(2)
            .says("up to 1 model turn ")
            .says("nothing was run");
    }
    assert!(!bench.path("calls").exists());
}

#[test]
fn core_scenarios_run_one_at_a_time_in_the_default_mode_and_apart_from_the_user() {
    let bench = Bench::new();
    bench.wrapper("agy", "1.5.19", LOGGED);
    bench.write("home/.gemini/antigravity-cli/settings.json", "mine");
    let mut run = bench.command(&["run", "./agy", "--route", "account", "--out", "out"]);
    Ran::from(run.write_stdin("y\n").output().unwrap()).exits(0);

    let calls = bench.read("calls");
    assert!(
        calls
            .lines()
            .all(|call| call.starts_with("--gemini_dir=")
                && call.ends_with(r#"{  "agentMode": ""}"#)),
        "{calls}"
    );
    assert!(!calls.contains("--dangerously-skip-permissions") && !bench.path("overlap").exists());
    let scenarios = bench.records("out").remove(0).scenarios;
    assert_eq!(
        scenarios["permissions/command-denied"].result,
        Grade::Pass,
        "Auto would have run the command"
    );
    for reason in ["waives permissions", "not a core scenario"] {
        assert!(
            scenarios.values().any(|entry| entry
                .note
                .as_ref()
                .is_some_and(|note| note.starts_with(reason))),
            "{reason}"
        );
    }
    assert_eq!(
        bench.read("home/.gemini/antigravity-cli/settings.json"),
        "mine"
    );
    assert_eq!(
        walkdir::WalkDir::new(bench.path("home"))
            .into_iter()
            .count(),
        4
    );
}

#[test]
fn a_model_that_does_something_else_is_no_failure() {
    let bench = Bench::new();
    // Without its script, the fake's own model answers everything and calls no tool.
    bench.wrapper(
        "agy",
        "1.3.3",
        r#"unset FAKE_AGY_SCRIPT FAKE_AGY_JOURNAL; fake "$@""#,
    );
    let filter = "{answer/normal,permissions/command-denied}";
    let ran = bench
        .run(&[
            "run", "./agy", "--route", "account", "--yes", "--filter", filter, "--out", "out",
        ])
        .exits(0);
    ran.says("the model did something else: it called no tool")
        .says("1 passed, 0 failed, 1 observed");
    assert!(
        bench.records("out")[0]
            .measurements
            .overhead_tokens
            .is_some()
    );
}

#[test]
fn a_signed_out_agy_is_told_how_to_sign_in() {
    let bench = Bench::new();
    bench.wrapper(
        "agy",
        "1.3.3",
        r#"unset FAKE_AGY_SCRIPT; export FAKE_AGY_SITUATION=signed-out; fake "$@""#,
    );
    bench
        .run(&["run", "./agy", "--route", "account", "--yes"])
        .exits(2)
        .says("run `agy-conform sign-in ./agy` once");
    bench.wrapper("agy", "1.3.3", r#"echo "$* $AGY_CLI_DISABLE_AUTO_UPDATE""#);
    bench
        .run(&["sign-in", "./agy"])
        .exits(0)
        .says("--gemini_dir=")
        .says("/cache/account true");
}
