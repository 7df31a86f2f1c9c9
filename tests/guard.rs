//! `guard` around the fake, and around stand-ins that misbehave.

mod common;

use common::{Bench, OWN_EXE, Ran};
use rstest::rstest;

const ANSWER: &str = r#"{ say = "Blue" }"#;

/// Runs the fake as `version` under guard, with a model that gives `reply`.
fn guard_fake(version: &str, reply: &str, args: &[&str]) -> Ran {
    let bench = Bench::new();
    let agy =
        agy_conform::running::shim::copy_as_agy(OWN_EXE.as_ref(), &bench.path("bin")).unwrap();
    bench.write(
        "home/.gemini/antigravity-cli/settings.json",
        r#"{"agentMode":""}"#,
    );
    let script = bench.write("script.toml", format!("model = [{reply}]"));
    let mut command = bench.command(&["guard", agy.to_str().unwrap(), "-p", "Go."]);
    command
        .args(args)
        .env("FAKE_AGY_VERSION", version)
        .env("FAKE_AGY_SCRIPT", script)
        .output()
        .unwrap()
        .into()
}

#[rstest]
fn an_answer_passes_and_each_failure_fails_on_every_format(
    #[values("1.1.18", "1.2.14", "1.4.12", "1.5.13")] version: &str,
    #[values("text", "json", "stream-json")] format: &str,
) {
    let run = |reply, timeout| {
        guard_fake(
            version,
            reply,
            &["--output-format", format, "--print-timeout", timeout],
        )
    };
    run(ANSWER, "5m").exits(0).says("Blue").never_says("guard:");
    run(r#"{ run = "echo hi" }"#, "5m")
        .exits(1)
        .says("agy-conform guard: denied: ");
    let timed_out = run(r#"{ say = "Half", then = "hang" }"#, "200ms");
    timed_out
        .exits(if version == "1.5.13" { 3 } else { 1 })
        .says("agy-conform guard: timed-out: ");
}

#[rstest]
#[case::no_object(ANSWER, 1, "no structured_output")]
#[case::object("{ finish = { major = 2 } }", 0, r#""structured_output":{"major":2}"#)]
fn a_schema_wants_its_object(#[case] reply: &str, #[case] code: i32, #[case] words: &str) {
    let schema = r#"{"type":"object","properties":{"major":{"type":"integer"}}}"#;
    guard_fake(
        "1.3.3",
        reply,
        &["--output-format", "json", "--json-schema", schema],
    )
    .exits(code)
    .says(words);
}

#[test]
fn an_answer_may_quote_agy() {
    guard_fake(
        "1.3.3",
        r#"{ say = "It said:\n[agy] print timeout after 1s\nCLI error: bubbletea" }"#,
        &[],
    )
    .exits(0);
}

#[rstest]
#[case::nothing_to_list("/skills", ANSWER)]
#[case::answer_about_agys_error("Go.", r#"{ say = "CLI error: bubbletea: no TTY." }"#)]
fn a_good_run_in_text_passes(#[case] prompt: &str, #[case] reply: &str) {
    guard_fake("1.5.19", reply, &["-p", prompt]).exits(0);
}

#[rstest]
#[case::text(&[], "PROMPT")]
#[case::stream(&["--input-format", "stream-json", "--output-format", "stream-json"], r#"{"event":"user","message":{"content":"PROMPT"}}"#)]
#[case::blocks(&["--input-format=stream-json", "--output-format=stream-json"], r#"{"event":"user","message":{"content":[{"type":"text","text":"PROMPT"}]}}"#)]
fn a_prompt_that_agy_cuts_fails(#[case] args: &[&str], #[case] input: &str) {
    let bench = Bench::new();
    let agy =
        agy_conform::running::shim::copy_as_agy(OWN_EXE.as_ref(), &bench.path("bin")).unwrap();
    let run = |letters: usize| {
        let mut command = bench.command(&["guard", agy.to_str().unwrap()]);
        Ran::from(
            command
                .args(args)
                .write_stdin(input.replace("PROMPT", &"사".repeat(letters)))
                .output()
                .unwrap(),
        )
    };
    run(63_000).exits(0);
    run(65_000)
        .exits(1)
        .says("guard: prompt-cut: the prompt has 195000 bytes");
}

#[test]
fn a_usage_error_keeps_its_code_and_help_is_agys() {
    guard_fake("1.3.3", ANSWER, &["--no-such-flag"])
        .exits(2)
        .says("flags provided but not defined");
    guard_fake("1.3.3", ANSWER, &["--help"])
        .exits(0)
        .says("Usage of agy");
}

#[test]
fn a_missing_program_is_named() {
    Bench::new()
        .run(&["guard", "--", "no-such-agy", "-p", "hi"])
        .exits(2)
        .says("no-such-agy is not an executable");
}

#[cfg(unix)]
mod stand_ins {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::process::{Child, Stdio};

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    use super::*;

    /// The arguments that make guard run `script` as an agy that prints `format`.
    fn guarded<'a>(script: &'a str, format: &'a str) -> [&'a str; 8] {
        [
            "guard",
            "--",
            "sh",
            "-c",
            script,
            "agy",
            "--output-format",
            format,
        ]
    }

    fn spawn(bench: &Bench, args: &[&str]) -> Child {
        bench
            .process(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    #[rstest]
    #[case::error_with_exit_0(
        r#"printf %s '{"status":"ERROR","response":"a","error":"one\ntwo","num_turns":1}'"#,
        1,
        "model-error: status ERROR: one"
    )]
    #[case::blank(
        r#"printf '{"status":"SUCCESS","response":" \\n"}'"#,
        1,
        "empty: the response is empty"
    )]
    #[case::nothing("printf unfinished >&2", 1, "empty: there is no JSON result")]
    #[case::own_code("exit 42", 42, "crashed: exit 42")]
    #[case::killed("kill -KILL $$", 137, "crashed: killed by signal 9")]
    fn the_cause_is_the_last_line(#[case] script: &str, #[case] code: i32, #[case] cause: &str) {
        let ran = Bench::new().run(&guarded(script, "json")).exits(code);
        assert_eq!(
            ran.stderr.lines().last().unwrap(),
            format!("agy-conform guard: {cause}")
        );
    }

    #[rstest]
    fn a_failure_is_seen_when_stderr_is_merged(
        #[values("denied", "timeout-empty", "timeout-partial")] situation: &str,
        #[values("text", "json", "stream-json")] format: &str,
        #[values("2>&1", r"2>&1 | sed 's/$/\r/'")] merge: &str,
    ) {
        let bench = Bench::new();
        bench.wrapper("merged", "1.3.3", &format!(r#"fake "$@" {merge}"#));
        let args = [
            "guard",
            "./merged",
            "-p",
            "hi",
            "--print-timeout",
            "1m",
            "--output-format",
            format,
        ];
        let ran = Ran::from(
            bench
                .command(&args)
                .env("FAKE_AGY_SITUATION", situation)
                .output()
                .unwrap(),
        );
        ran.exits(1).says(if situation == "denied" {
            "guard: denied"
        } else {
            "guard: timed-out"
        });
    }

    #[rstest]
    #[case::word_of_a_prompt(&["./ask", "update", "the", "docs"], 1)]
    #[case::flag_in_a_prompt(&["./ask", "explain", "--help"], 1)]
    #[case::value_of_a_new_flag(&["./agy", "--new-flag", "agent", "-p", "hi"], 1)]
    #[case::listing_with_nothing_in_it(&["./agy", "agents"], 0)]
    fn only_a_subcommand_of_agys_may_print_nothing(#[case] command: &[&str], #[case] code: i32) {
        let bench = Bench::new();
        bench.wrapper("ask", "1.3.3", "");
        bench.wrapper("agy", "1.3.3", "");
        bench.run(&[&["guard", "--"], command].concat()).exits(code);
    }

    #[rstest]
    #[case::answer("Blue", 0)]
    #[case::no_answer("", 1)]
    fn a_process_that_stays_after_its_result_is_ended_and_the_result_decides(
        #[case] answer: &str,
        #[case] code: i32,
    ) {
        let script = format!(
            r#"trap 'echo "AGY_ERROR: {{}}" >&2; exit 3' TERM; echo '{{"status":"SUCCESS","response":"{answer}"}}'
            sleep 3600 & wait"#
        );
        Bench::new()
            .run(&guarded(&script, "json"))
            .exits(code)
            .never_says("hung");
    }

    #[test]
    fn input_that_is_not_a_prompt_is_left_for_the_next_reader() {
        let bench = Bench::new();
        bench.wrapper("ask", "1.3.3", "echo Blue");
        let mut loop_over_lines = assert_cmd::Command::new("sh");
        loop_over_lines.args([
            "-c",
            r#"while read word; do "$0" guard ./ask "$word"; done"#,
            OWN_EXE,
        ]);
        loop_over_lines
            .current_dir(bench.root())
            .write_stdin("a\nb\nc\n")
            .assert()
            .stdout("Blue\n".repeat(3));
    }

    #[test]
    fn bytes_pass_untouched() {
        let bytes = b"\xff\x00 \xec\x82\xac\r\nno line end";
        let mut command = Bench::new().command(&guarded("tee /dev/stderr", "text"));
        command
            .current_dir("/")
            .write_stdin(&bytes[..])
            .assert()
            .success()
            .stdout(&bytes[..])
            .stderr(&bytes[..]);
    }

    #[test]
    fn half_a_line_arrives_while_agy_waits() {
        let bench = Bench::new();
        let mut guard = spawn(
            &bench,
            &guarded("printf half; read rest; echo $rest", "text"),
        );
        let mut half = [0; 4];
        guard
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut half)
            .unwrap();
        guard.stdin.take().unwrap().write_all(b"way\n").unwrap();
        assert_eq!(
            (
                &half,
                Ran::from(guard.wait_with_output().unwrap())
                    .exits(0)
                    .stdout
                    .as_str()
            ),
            (b"half", "way\n")
        );
    }

    #[rstest]
    fn a_signal_reaches_agy(
        #[values(Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP)] signal: Signal,
    ) {
        let bench = Bench::new();
        let script = format!(
            "trap 'exit 7' {}; echo ready; while :; do sleep 0.01; done",
            signal as i32
        );
        let mut guard = spawn(&bench, &guarded(&script, "text"));
        guard
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut [0; 6])
            .unwrap();
        kill(Pid::from_raw(guard.id().cast_signed()), signal).unwrap();
        Ran::from(guard.wait_with_output().unwrap()).exits(7);
    }

    /// The child keeps the inherited stdin open, so a write to it fails only once the child is gone.
    #[test]
    fn the_deadline_ends_a_tree_that_ignores_term() {
        let bench = Bench::new();
        let script = "trap '' TERM; echo partial; exec 3<&0; sleep 3600 & wait";
        let mut guard = spawn(
            &bench,
            &["guard", "--deadline", "500ms", "sh", "-c", script],
        );
        let mut stdin = guard.stdin.take().unwrap();
        Ran::from(guard.wait_with_output().unwrap())
            .exits(1)
            .says("hung: still running at the deadline of 500ms");
        assert!(stdin.write_all(&[0; 2 << 20]).is_err());
    }

    #[test]
    fn a_child_that_holds_the_pipes_neither_stalls_guard_nor_dies() {
        let bench = Bench::new();
        nix::unistd::mkfifo(&bench.path("fifo"), nix::sys::stat::Mode::S_IRWXU).unwrap();
        bench
            .run(&guarded("echo alive > fifo & echo Blue", "text"))
            .exits(0)
            .says("Blue");
        assert_eq!(bench.read("fifo"), "alive\n");
    }

    #[test]
    fn output_that_cannot_be_delivered_is_a_failure() {
        let bench = Bench::new();
        let mut guard = spawn(&bench, &guarded("read go; echo Blue", "text"));
        drop(guard.stdout.take());
        Ran::from(guard.wait_with_output().unwrap())
            .exits(2)
            .says("cannot pass the output on");
    }

    #[test]
    fn agy_can_read_the_terminal() {
        let bench = Bench::new();
        let command = bench.process(&guarded("test -t 0 && read word && echo got $word", "text"));
        let (_tree, mut guard, mut terminal) =
            agy_conform::support::process::ChildTree::spawn_on_terminal(command).unwrap();
        terminal.write_all(b"Blue\n").unwrap();
        assert!(
            BufReader::new(&terminal)
                .lines()
                .map_while(Result::ok)
                .any(|line| line == "got Blue")
        );
        assert!(guard.wait().unwrap().success());
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_line_of_100_mb_is_judged_in_little_memory() {
        const LENGTH: u64 = 100_000_000;
        let script = format!(
            r#"printf '{{"status":"SUCCESS","response":"'; head -c {LENGTH} /dev/zero | tr '\0' x
            echo '","denied_actions":[{{"action":"mcp"}}]}}'; read done || :"#
        );
        let bench = Bench::new();
        let mut guard = spawn(&bench, &guarded(&script, "json"));
        std::io::copy(
            &mut guard.stdout.as_mut().unwrap().take(LENGTH),
            &mut std::io::sink(),
        )
        .unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", guard.id())).unwrap();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap();
        assert!(
            peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 40_000,
            "{peak}"
        );
        Ran::from(guard.wait_with_output().unwrap())
            .exits(1)
            .says("guard: denied: ");
    }
}
