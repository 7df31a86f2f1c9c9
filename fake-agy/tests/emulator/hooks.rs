//! What no scenario can ask of a real agy: where the fake finds hooks, and the bounds that it puts on them.

use std::io::Write;
use std::time::Duration;

use agy_common::journal::CallOutcome;
use agy_common::launch::NOT_EMULATED;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rstest::rstest;
use serde_json::{Value, json};

use crate::bench::{Bench, EVENTS, Ran, STREAM, finish, user};

const GLOBAL_FILE: &str = "home/.gemini/config/hooks.json";
const WRITES: &str = "model = [{ write = 'made.txt', content = '' }, { echo = 'result' }]";
const SKIP: &str = "--dangerously-skip-permissions";

fn guard(handler: Value) -> String {
    json!({"guard": {"PreToolUse": [{"hooks": [handler]}]}}).to_string()
}

fn guarded_by(handler: Value) -> Bench {
    let bench = Bench::script(WRITES);
    bench.write(GLOBAL_FILE, guard(handler));
    bench
}

fn run_skipping(bench: &Bench) -> Ran {
    bench.run(&[&EVENTS[..], &[SKIP]].concat())
}

fn tool_error(ran: &Ran) -> String {
    let step = ran.steps("tool").pop().unwrap_or_else(|| panic!("{ran:?}"));
    let message = step["tool_info"]["error"]["message"].as_str();
    message.unwrap_or_default().into()
}

fn wait_until(is_so: impl Fn() -> bool) {
    while !is_so() {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Waits for the end of the process whose id a hook has left in `~/pid`. It would live for a day.
fn await_death(bench: &Bench) {
    let pid = bench.read("home/pid");
    wait_until(|| {
        let listed = std::process::Command::new("ps")
            .args(["-o", "stat=", "-p", pid.trim()])
            .output();
        let state = listed.unwrap().stdout;
        state.is_empty() || state.starts_with(b"Z")
    });
}

#[rstest]
#[case("home/.gemini/config", true)]
#[case("home/.gemini/config/plugins/p", true)]
#[case("work/.agents", true)]
#[case("work/src/.agent", true)]
#[case("work/_agents/plugins/p", true)]
#[case("work/src/deep/_agent", true)]
#[case("added/.agents", true)]
#[case::above_the_repository(".agents", false)]
#[case::in_a_sibling("work/other/.agents", false)]
#[case::a_plugin_too_deep("work/.agents/plugins/group/p", false)]
fn a_hook_runs_in_any_root(#[case] root: &str, #[case] runs: bool) {
    let bench = Bench::script(WRITES);
    bench.write("work/.git/HEAD", "");
    bench.write("work/src/deep/file", "");
    bench.write(&format!("{root}/plugin.json"), "{}");
    bench.write(
        &format!("{root}/hooks.json"),
        guard(json!({"command": "echo >> fired; echo {}"})),
    );
    let added = bench.path("added");
    let mut command = bench.command(&[
        "-p",
        "hi",
        SKIP,
        "--add-dir",
        added.to_str().unwrap(),
        "--add-dir",
        ".",
    ]);
    finish(
        command
            .current_dir(bench.path("work/src/deep"))
            .spawn()
            .unwrap(),
    );

    let fired = std::fs::read_to_string(bench.path(&format!("{root}/fired")));
    assert_eq!(fired.ok().as_deref(), runs.then_some("\n"));
    assert_eq!(bench.path("work/src/deep/made.txt").exists(), !runs);
}

#[rstest]
#[case::hangs("wait", 0.5)]
#[case::floods("yes", 86400.0)]
#[case::floods_and_ignores_the_pipe(
    "trap '' PIPE; while :; do head -c 99999 /dev/zero; done",
    86400.0
)]
fn a_hook_that_never_ends_is_killed_with_its_children(#[case] work: &str, #[case] timeout: f64) {
    let command = format!("sleep 86400 & echo $! > ~/pid; {work}");
    let bench = guarded_by(json!({"command": command, "timeout": timeout}));
    assert_eq!(
        tool_error(&run_skipping(&bench)),
        r#"JSON hook "jsonhook__guard_PreToolUse_0_0" failed: command failed: signal: killed"#
    );
    assert_eq!(bench.last_call().outcome, CallOutcome::HookBlocked);
    // A busy machine may not have got that far before the timeout.
    if bench.path("home/pid").exists() {
        await_death(&bench);
    }
}

#[rstest]
fn a_child_that_a_hook_leaves_ends_with_the_run(
    #[values("", ">/dev/null 2>&1")] redirection: &str,
) {
    let command = format!(
        r#"sleep 86400 {redirection} & echo $! > ~/pid; echo '{{"decision":"deny","reason":"no"}}'"#
    );
    let bench = guarded_by(json!({"command": command, "timeout": 86400}));
    assert_eq!(
        tool_error(&run_skipping(&bench)),
        "tool call denied by pre-tool hook: no"
    );
    await_death(&bench);
}

#[rstest]
fn a_signal_to_the_fake_alone_ends_its_hook(
    #[values(Signal::SIGINT, Signal::SIGKILL)] signal: Signal,
) {
    let command = "sleep 86400 & echo $! > ~/draft; mv ~/draft ~/pid; wait";
    let bench = guarded_by(json!({"command": command, "timeout": 86400}));
    let child = bench.start(&["-p", "hi", SKIP]);
    wait_until(|| bench.path("home/pid").exists());
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
    assert_ne!(finish(child).exit, Some(0));
    await_death(&bench);
}

#[test]
fn a_hook_may_ignore_a_large_input_and_log_much() {
    let content = "x".repeat(1 << 20);
    let bench = Bench::script(format!(
        "model = [{{ write = 'made.txt', content = '{content}' }}]"
    ));
    bench.write(
        GLOBAL_FILE,
        guard(json!({"command": "head -c 9000000 /dev/zero >&2"})),
    );
    assert_eq!(tool_error(&run_skipping(&bench)), "");
    assert_eq!(bench.read("work/made.txt").trim_end(), content);
}

#[rstest]
#[case("no-such-program 2>/dev/null", "exit status 127")]
#[case("echo why >&2; exit 2", "exit status 2, stderr: why")]
#[case("kill 0", "signal: terminated")]
fn a_failure_is_told_in_gos_words(#[case] command: &str, #[case] ending: &str) {
    let error = tool_error(&run_skipping(&guarded_by(json!({"command": command}))));
    assert_eq!(error.split_once("command failed: ").unwrap().1, ending);
}

#[rstest]
#[case("write_file|edit_file", true)]
#[case("write_.*", true)]
#[case("(?i)WRITE_FILE", true)]
#[case("write", false)]
#[case("write.", false)]
#[case("write_file(", false)]
fn a_matcher_must_match_the_whole_name(#[case] matcher: &str, #[case] blocks: bool) {
    let bench = Bench::script(WRITES);
    let file =
        json!({"guard": {"PreToolUse": [{"matcher": matcher, "hooks": [{"command": "echo {}"}]}]}});
    bench.write(GLOBAL_FILE, file.to_string());
    run_skipping(&bench);
    assert_eq!(bench.path("work/made.txt").exists(), !blocks);
}

#[rstest]
#[case("1.5.7", "", true)]
#[case("1.5.7", "\u{feff}", false)]
#[case("1.5.8", "\u{feff}", true)]
fn crlf_never_hides_a_file(#[case] version: &str, #[case] mark: &str, #[case] blocks: bool) {
    let bench = Bench::script(WRITES).with("FAKE_AGY_VERSION", version);
    let file: Value =
        serde_json::from_str(&guard(json!({"command": r#"printf '{}\r\n'"#}))).unwrap();
    bench.write(
        GLOBAL_FILE,
        format!("{mark}{file:#}\n").replace('\n', "\r\n"),
    );
    let expected = if blocks {
        "tool call denied by pre-tool hook:"
    } else {
        ""
    };
    assert_eq!(tool_error(&run_skipping(&bench)), expected);
}

#[test]
fn the_log_says_why_a_file_is_ignored() {
    let bench = Bench::new();
    bench.write(
        GLOBAL_FILE,
        r#"{"done":{"Stop":[{"hooks":[{"command":"true"}]}]}}"#,
    );
    assert_eq!(bench.run(&["-p", "ping"]).stderr, "");
    let log = bench.read("home/.gemini/antigravity-cli/cli.log");
    assert!(
        log.contains(r#"invalid hook "done": command hook must specify 'command'"#),
        "{log}"
    );
}

#[test]
fn the_files_are_read_again_for_each_turn() {
    let bench = Bench::script(format!("[[step]]\n{WRITES}"));
    let mut child = bench.start(&[&STREAM[..], &[SKIP]].concat());
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(user("one").as_bytes()).unwrap();
    bench.await_call(&mut child, |call| call.outcome == CallOutcome::Answered);
    bench.write(GLOBAL_FILE, guard(json!({"command": "echo {}"})));
    stdin.write_all(user("two").as_bytes()).unwrap();
    drop(stdin);
    let steps = finish(child).steps("tool");
    let states: Vec<_> = steps.iter().map(|step| &step["state"]).collect();
    assert_eq!(states, ["ACTIVE", "DONE", "ACTIVE", "ERROR"]);
}

#[test]
fn endless_forced_continuation_is_refused() {
    let bench = Bench::script(
        "[[step]]\nhooks.PostInvocation = { terminationBehavior = 'force_continue' }",
    );
    let ran = bench.run(&["-p", "ping"]);
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()));
    assert!(
        ran.stderr.contains("force_continue more than 100 times"),
        "{ran:?}"
    );
}

#[rstest]
fn a_prompt_hook_is_refused_by_name(#[values("hi", "/hooks")] prompt: &str) {
    let bench = guarded_by(json!({"type": "prompt", "prompt": "Is it safe?"}));
    let ran = bench.run(&["-p", prompt, SKIP]);
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()));
    assert!(
        ran.stderr
            .starts_with(r#"fake-agy: the prompt hook "guard" of "#),
        "{ran:?}"
    );
    assert!(!bench.path("work/made.txt").exists());
}
