//! `record` in front of an agy that is left as it is.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use rstest::rstest;

use crate::common::{self, Bench};
use crate::{REVIEW, SKIP, record_from};

/// The user's own agy, whose model does what `script` says.
fn with_agy(script: &str) -> Bench {
    let bench = Bench::new();
    bench.write("model.toml", script);
    bench.wrapper(
        "bin/agy",
        "1.5.13",
        r#"FAKE_AGY_SCRIPT="$BENCH/model.toml" fake "$@""#,
    );
    bench
}

fn record(bench: &Bench, args: &[&str]) -> std::process::Command {
    let mut command = bench.process(&[&["record", "--out", "run.toml"], args].concat());
    command.env(
        "PATH",
        format!("{}:/usr/bin:/bin", bench.path("bin").display()),
    );
    command
}

fn run(bench: &Bench, args: &[&str]) -> common::Ran {
    record(bench, args).output().unwrap().into()
}

#[rstest]
fn every_format_gives_the_calls(#[values("text", "json", "stream-json")] format: &str) {
    let bench = with_agy(REVIEW);
    run(
        &bench,
        &[
            "--check",
            "--",
            "agy",
            "-p",
            "Review",
            SKIP,
            "--output-format",
            format,
        ],
    )
    .exits(0)
    .says("The fake as 1.5.13 does the same");
    let script = bench.read("run.toml");
    for line in [
        r#"run = "make test""#,
        "code 2.",
        r#"read = "src/a.rs""#,
        r#"mcp = "notes/search""#,
    ] {
        assert!(script.contains(line), "no {line} in\n{script}");
    }
    assert!(common::eventually(|| bench.is_clean()));
}

#[test]
fn saved_json_finds_its_transcript_and_a_transcript_is_enough() {
    let bench = with_agy(REVIEW);
    let json = run(
        &bench,
        &["agy", "-p", "Review", SKIP, "--output-format", "json"],
    );
    record_from(&bench, &json.stdout, &[]).exits(0);
    assert!(bench.read("run.toml").contains("git status"));

    let id = json.json()["conversation_id"].as_str().unwrap().to_owned();
    let transcript =
        format!("home/.gemini/antigravity-cli/brain/{id}/.system_generated/logs/transcript.jsonl");
    record_from(&bench, bench.read(&transcript), &["--check"]).exits(0);
    assert!(bench.read("run.toml").contains("git status"));
    record_from(&bench, "Another answer.\n", &["--transcript", &transcript])
        .exits(2)
        .says("no turn of");
    record_from(&bench, "Another answer.\n", &[])
        .exits(0)
        .says("tool calls are not known");
}

#[test]
fn each_prompt_of_a_wrapper_gets_its_own_step() {
    let bench = with_agy("[[step]]\nmodel = [{ echo = 'prompt' }]");
    let wrapper = r#"agy --version; agy models; agy -p 'Name a fruit'; echo 'Name a city' | agy
        printf '{"event":"user","message":{"content":"%s"}}\n' 'First turn' 'Second turn' |
            agy --input-format stream-json --output-format stream-json"#;
    run(&bench, &["--check", "sh", "-c", wrapper])
        .exits(0)
        .says("Recorded 4 turns");
    let reversed = "agy -p 'Second turn'; agy -p 'Name a city'; agy -p 'Name a fruit'";
    let played = bench
        .run(&["exec", "--script", "run.toml", "sh", "-c", reversed])
        .exits(0);
    assert_eq!(played.stdout, "Second turn\nName a city\nName a fruit\n");
}

#[test]
fn the_caller_and_agy_see_what_they_would_without_it() {
    let bench = Bench::new();
    let agy = r#"env | grep -v '^_=' | sort; cat; printf 'a\377\r\n'; echo one >&2; echo two; echo three >&2; exit 7"#;
    bench.wrapper("bin/agy", "1.5.13", agy);
    for line in ["echo prompt | agy", "echo ignored | agy -p hi 2>&1"] {
        let recorded = record(&bench, &["sh", "-c", line]);
        let mut plain = std::process::Command::new("sh");
        plain.args(["-c", line]).current_dir(bench.root());
        plain.envs(
            recorded
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        let [recorded, plain] = [recorded, plain]
            .map(|mut command| command.env_remove("CLICOLOR_FORCE").output().unwrap());
        assert_eq!(recorded, plain);
        assert_eq!(plain.status.code(), Some(7));
    }
}

#[rstest]
fn a_signal_arrives_once_and_output_at_once(#[values(false, true)] to_group: bool) {
    // Tests that a shell starts in the background ignore INT, and so would their children. A handler is not inherited.
    let always = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(Signal::SIGINT as i32, always).unwrap();
    let bench = Bench::new();
    // USR1 follows INT on the same way, so a second INT would be printed before it.
    let agy = "trap 'echo got INT' INT; trap 'echo got USR1; trap - TERM; kill $$' USR1
        echo started; while :; do sleep 0.05; done 2>/dev/null";
    bench.wrapper("bin/agy", "1.5.13", agy);
    let mut command = record(&bench, &["agy", "-p", "hi"]);
    let mut child = command
        .process_group(0)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let id = Pid::from_raw(child.id().cast_signed());
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "started");
    if to_group {
        killpg(id, Signal::SIGINT)
    } else {
        kill(id, Signal::SIGINT)
    }
    .unwrap();
    assert_eq!(lines.next().unwrap(), "got INT");
    kill(id, Signal::SIGUSR1).unwrap();
    assert_eq!(lines.collect::<Vec<_>>(), ["got USR1"]);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
    assert!(bench.read("run.toml").contains(r#"then = "hang""#));
}

#[test]
fn a_kill_reaches_agy_and_leaves_no_copy() {
    let bench = Bench::new();
    bench.wrapper("bin/agy", "1.5.13", "echo $$; exec sleep 600");
    let mut child = record(&bench, &["agy", "-p", "hi"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    let mut agy = String::new();
    stdout.read_line(&mut agy).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    stdout.read_to_end(&mut Vec::new()).unwrap();
    let status = format!("/proc/{}/cmdline", agy.trim());
    assert!(common::eventually(|| std::fs::read(&status)
        .unwrap_or_default()
        .is_empty()
        && bench.is_clean()));
}

#[rstest]
#[case("true", "never ran the agy on PATH")]
#[case("agy --version", "no prompt")]
#[case("agy acp </dev/null; true", "only print mode can be recorded")]
fn a_command_with_nothing_to_record_is_told_why(#[case] line: &str, #[case] cause: &str) {
    let bench = with_agy(REVIEW);
    run(&bench, &["sh", "-c", line]).exits(2).says(cause);
    assert!(!bench.path("run.toml").exists());
}

#[test]
fn a_script_that_cannot_be_saved_costs_no_run() {
    let bench = with_agy(REVIEW);
    std::fs::create_dir(bench.path("run.toml")).unwrap();
    run(&bench, &["sh", "-c", "echo ran"])
        .exits(2)
        .says("is a folder")
        .never_says("ran\n");
}
