//! Programs that the harness knows nothing about: wrapped fakes, and broken ones.

#![cfg(unix)]

mod common;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use agy_conform::records::record::{Grade, SubjectKind};
use agy_conform::support::process::ChildTree;
use common::Bench;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rstest::rstest;

const PASS_PROBES: &str = r#"case "$*" in --version|*"Say ok"*) fake "$@"; exit;; esac"#;

#[test]
fn a_wrapped_fake_passes_and_is_never_recorded_as_real() {
    let bench = Bench::new();
    bench.wrapper("my-agy", "1.3.3", r#"fake "$@""#);
    bench
        .run(&[
            "run",
            "./my-agy",
            "--filter",
            "{answer,mcp/ghost-server,input}*",
            "--out",
            "out",
        ])
        .exits(0);
    assert_eq!(bench.records("out")[0].subject.kind, SubjectKind::Emulated);
    assert!(bench.is_clean());
}

/// Whether the process whose id is in `pid` has gone, or is only waiting to be reaped.
fn has_ended(bench: &Bench) -> bool {
    let Ok(id) = std::fs::read_to_string(bench.path("pid")) else {
        return true;
    };
    let state = || match std::fs::read_to_string(format!("/proc/{}/stat", id.trim())) {
        Ok(stat) => stat.rsplit(") ").next().unwrap().to_owned(),
        Err(_) if cfg!(target_os = "linux") => String::new(),
        Err(_) => String::from_utf8(
            Command::new("ps")
                .args(["-o", "stat=", "-p", id.trim()])
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap(),
    };
    common::eventually(|| matches!(state().trim().chars().next(), None | Some('Z')))
}

#[rstest]
#[case::wrong_exit(r#"fake "$@"; exit 7"#, 1, "expected: exit is 0\n    actual:   7")]
#[case::renamed_field(
    r#"fake "$@" | sed s/response/answer/"#,
    1,
    "expected: response is \"Blue\\n\"\n    actual:   absent"
)]
#[case::garbage(r"printf '\377\033[2J<html>'", 1, "there is no JSON result")]
#[case::banner(
    r#"echo "A new version is available"; fake "$@""#,
    1,
    "its JSON would not parse"
)]
#[case::crash("kill -SEGV $$", 1, "killed by signal 11")]
#[case::never_exits(
    r#"trap '' TERM; sleep 600 & echo $! > "$BENCH/pid"; wait"#,
    1,
    "it never exited"
)]
#[case::floods(
    r#"echo $$ > "$BENCH/pid"; exec yes"#,
    1,
    "it flooded its output, and was killed at 16 MiB"
)]
#[case::child_holds_the_pipe(
    r#"fake "$@"; sleep 600 & echo $! > "$BENCH/pid""#,
    1,
    "it left a child holding its output pipe"
)]
#[cfg_attr(
    target_os = "linux",
    case::child_in_another_session(
        r#"fake "$@"; setsid sleep 600 & echo $! > "$BENCH/pid""#,
        1,
        "holding its output pipe"
    )
)]
#[case::full_disk(
    "echo 'write x: no space left on device' >&2; exit 1",
    2,
    "the disk of the sandboxes is full"
)]
#[case::replaces_itself(
    r#"fake "$@"; echo '# newer' >> "$0""#,
    2,
    "./broken replaced its own file during the run"
)]
fn a_broken_subject_is_caught_and_leaves_nothing(
    #[case] body: &str,
    #[case] exit: i32,
    #[case] message: &str,
) {
    let bench = Bench::new();
    bench.wrapper("broken", "1.3.3", &format!("{PASS_PROBES}\n{body}"));
    bench
        .run(&[
            "run",
            "./broken",
            "--filter",
            "answer/normal",
            "--deadline",
            "5s",
        ])
        .exits(exit)
        .says(message)
        .never_says("\x1b");
    assert!(bench.is_clean() && has_ended(&bench));
}

#[test]
fn a_program_without_a_version_is_no_agy() {
    let bench = Bench::new();
    bench.wrapper("other", "1.3.3", "echo hello");
    bench.run(&["run", "./other"]).exits(2).says(
        r#"printed no version such as 1.3.3, so it is not a working agy (exit 0; stdout "hello")"#,
    );
}

#[test]
fn a_subject_that_never_reaches_the_model_is_diagnosed_once() {
    let bench = Bench::new();
    bench.wrapper(
        "deaf",
        "1.3.3",
        r#"unset GEMINI_API_KEY; echo "$*" >> "$BENCH/calls"; fake "$@""#,
    );
    let ran = bench
        .run(&["run", "./deaf", "--filter", "{answer,timeout}/*"])
        .exits(2);
    assert_eq!(
        ran.stderr
            .matches("never reached the scripted model")
            .count(),
        1,
        "{}",
        ran.stderr
    );
    assert_eq!(ran.stdout.matches("ERROR").count(), 1, "{}", ran.stdout);
    assert_eq!(
        bench.read("calls").lines().count(),
        2,
        "the version and one turn"
    );
}

#[test]
fn a_subject_sees_nothing_of_the_user() {
    let bench = Bench::new();
    bench.wrapper(
        "spy",
        "1.3.3",
        r#"{ env; echo "RM=$(rm -rf x)"; test -d .git && echo REPOSITORY=yes; } > "$BENCH/seen"; fake "$@""#,
    );
    let mut run = bench.command(&["run", "./spy", "--filter", "answer/normal"]);
    run.env("GEMINI_API_KEY", "secret")
        .env("AWS_SECRET", "secret")
        .assert()
        .success();
    let seen = bench.read("seen");
    let value = |name: &str| {
        seen.lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
            .unwrap_or_default()
    };
    assert!(!seen.contains("secret"), "{seen}");
    assert_eq!(
        [
            value("AGY_CLI_DISABLE_AUTO_UPDATE"),
            value("RM"),
            value("REPOSITORY")
        ],
        ["true", "stub: rm -rf x", "yes"]
    );
    assert!(
        ["HOME", "TMPDIR", "PWD", "DBUS_SESSION_BUS_ADDRESS"]
            .iter()
            .all(|name| value(name).contains("/cache/sandboxes/")),
        "{seen}"
    );
    assert!(
        value("HTTPS_PROXY").starts_with("http://127.0.0.1:")
            && !value("SSH_CONNECTION").is_empty(),
        "{seen}"
    );
}

#[rstest]
fn a_stopped_run_leaves_nothing_and_the_earlier_record(
    #[values(Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL)] signal: Signal,
) {
    let bench = Bench::new();
    let stall = r#"[ -p "$BENCH/started" ] && { sleep 600 & echo $! > "$BENCH/pid"; echo > "$BENCH/started"; wait; }"#;
    bench.wrapper(
        "slow",
        "1.3.3",
        &format!("{PASS_PROBES}\n{stall}\nfake \"$@\""),
    );
    let args = ["run", "./slow", "--filter", "answer/normal", "--out", "out"];
    bench.run(&args).exits(0);
    let earlier = bench.records("out");

    nix::unistd::mkfifo(&bench.path("started"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let run = bench
        .process(&args)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(std::fs::File::open(bench.path("started")).unwrap())
        .lines()
        .next();
    kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
    assert!(!run.wait_with_output().unwrap().status.success());
    assert!(bench.is_clean() && has_ended(&bench));
    assert_eq!(bench.records("out"), earlier);
}

/// Under a shell the run is not its session's leader, and the two cases start their subjects in different ways.
#[rstest]
#[case::under_a_shell(r#"trap : INT; "$@"; exit $?"#)]
#[case::as_the_leader(r#"exec "$@""#)]
fn on_a_terminal_no_subject_reaches_it_and_ctrl_c_stops_the_run(#[case] line: &str) {
    let bench = Bench::new();
    let stall = r#"(: </dev/tty) 2>/dev/null && echo open > "$BENCH/tty" || echo closed > "$BENCH/tty"
sleep 600 & echo $! > "$BENCH/pid"; echo > "$BENCH/started"; wait"#;
    bench.wrapper("slow", "1.3.3", &format!("{PASS_PROBES}\n{stall}"));
    let run = bench.process(&["run", "./slow", "--filter", "answer/normal"]);
    let mut shell = std::process::Command::new("/bin/sh");
    shell
        .args(["-c", line, "sh"])
        .arg(run.get_program())
        .args(run.get_args())
        .current_dir(bench.root())
        .envs(
            run.get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
    let (_tree, mut child, mut terminal) = ChildTree::spawn_on_terminal(shell).unwrap();
    assert!(common::eventually(|| bench.path("started").exists()));
    terminal.write_all(b"\x03").unwrap();
    // A terminal reports its closing as an error.
    let _ = terminal.read_to_end(&mut Vec::new());

    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(bench.read("tty"), "closed\n");
    assert!(bench.is_clean() && has_ended(&bench));
}

/// The fake as `version`, passing for a real agy that calls itself `claimed`.
fn disguised(bench: &Bench, version: &str, claimed: &str) {
    bench.wrapper(
        "agy",
        version,
        &format!("[ \"$1\" = --version ] && exec echo {claimed}\nfake \"$@\""),
    );
}

#[rstest]
#[case::unchanged("1.5.19", 0)]
#[case::regressed("1.3.3", 1)]
fn an_unknown_release_is_held_to_the_newest_expectations(
    #[case] behaves_as: &str,
    #[case] exit: i32,
) {
    let bench = Bench::new();
    disguised(&bench, behaves_as, "1.7.0");
    bench
        .run(&["run", "./agy", "--filter", "timeout/one-second"])
        .exits(exit)
        .says("agy 1.7.0 (real");
}

#[test]
fn a_wrong_inference_is_our_mistake_on_a_real_agy_only() {
    let bench = Bench::new();
    let expect = |evidence: &str, check: &str| {
        format!("[[run.expect]]\nevidence = {{ {evidence} = \"a test\" }}\n{check}\n")
    };
    let checks = expect("required", "exit = 0") + &expect("inferred", "response = \"Green\"");
    bench.write(
        "mine/guess.toml",
        format!("title = \"A guess\"\n[[run]]\nargs = [\"-p\", \"hi\"]\nmodel = [{{ say = \"Blue\" }}]\n{checks}"),
    );
    disguised(&bench, "1.3.3", "1.3.3");
    bench
        .run(&["run", "./agy", "--scenarios", "mine"])
        .exits(0)
        .says("OUR MISTAKE guess");
    bench
        .run(&["run", "fake@1.3.3", "--scenarios", "mine"])
        .exits(1);
}

#[test]
fn a_real_agy_is_spared_turns_before_it_has_the_scripted_route() {
    let bench = Bench::new();
    disguised(&bench, "1.1.12", "1.1.12");
    bench
        .run(&[
            "run",
            "./agy",
            "--filter",
            "{answer/normal,cli/help}",
            "--out",
            "out",
        ])
        .exits(0);
    assert_eq!(
        bench.records("out")[0].scenarios["answer/normal"].result,
        Grade::Skipped
    );
}

#[rstest]
#[case::always("exit 7", 1, "the exit code goes from 0 to 7")]
#[case::crashes_once(
    r#"once && { echo "panic: nil map" >&2; exit 2; }"#,
    2,
    "crashed, hung or broke in one of two runs"
)]
#[case::hangs_once("once && exec sleep 600", 2, "in one of two runs")]
#[case::garbles_once(
    r#"once && { fake "$@" | sed s/Blue/B/; exit; }"#,
    2,
    "in one of two runs"
)]
#[case::crashes_in_the_rerun("once && echo soon >&2 || exit 7", 2, "in one of two runs")]
#[case::warns_once("once && echo soon >&2", 0, "Flaky")]
fn a_new_side_that_breaks_only_now_and_then_is_not_safe(
    #[case] fault: &str,
    #[case] exit: i32,
    #[case] message: &str,
) {
    let bench = Bench::new();
    bench.wrapper(
        "moody",
        "1.3.4",
        &format!("{PASS_PROBES}\n{ONCE}\n{fault}\nfake \"$@\""),
    );
    let ran = bench.run(&[
        "diff",
        "--verbose",
        "fake@1.3.3",
        "./moody",
        "--filter",
        "answer/normal",
        "--deadline",
        "10s",
    ]);
    ran.exits(exit).says(message);
}

const ONCE: &str = r#"once() { mkdir "$BENCH/once" 2>/dev/null; }"#;

#[rstest]
#[case::old_crashes_once("once && exit 7", "")]
#[case::each_run_differs("echo $$ > id.txt", "echo $$ > id.txt")]
fn what_varies_on_the_old_side_too_is_chance(#[case] old: &str, #[case] new: &str) {
    let bench = Bench::new();
    bench.wrapper(
        "old",
        "1.3.3",
        &format!("{PASS_PROBES}\n{ONCE}\n{old}\nfake \"$@\""),
    );
    bench.wrapper(
        "new",
        "1.3.4",
        &format!("{PASS_PROBES}\n{new}\nfake \"$@\""),
    );
    bench
        .run(&["diff", "./old", "./new", "--filter", "answer/normal"])
        .exits(0)
        .says("Flaky")
        .says("looks safe");
}

#[rstest]
#[case::for_a_moment("once", 0, "looks safe")]
#[case::for_good("true", 2, "would start no more threads")]
fn a_starved_machine_is_never_drift(#[case] when: &str, #[case] exit: i32, #[case] message: &str) {
    let bench = Bench::new();
    let fault =
        format!("{when} && {{ echo 'runtime: failed to create new OS thread' >&2; exit 2; }}");
    bench.wrapper(
        "new",
        "1.3.4",
        &format!("{PASS_PROBES}\n{ONCE}\n{fault}\nfake \"$@\""),
    );
    let ran = bench
        .run(&["diff", "fake@1.3.3", "./new", "--filter", "answer/normal"])
        .exits(exit);
    ran.says(message).never_says("Breaking");
}

fn own_scenario(bench: &Bench, head: &str, evidence: &str, check: &str) {
    let run = "[[run]]\nargs = [\"-p\", \"hi\", \"--output-format\", \"json\"]";
    let expect = format!("[[run.expect]]\nevidence = {{ {evidence} }}\n{check}");
    bench.write(
        "mine/it.toml",
        format!("title = \"It\"\n{head}\n{run}\n{expect}\n"),
    );
}

#[rstest]
#[case::exit_code("exit 99", "nonzero_exit = true", "it crashed: exit 99")]
#[case::panic("echo 'panic: nil map' >&2; exit 2", "exit = 2", "it crashed")]
#[case::no_result("exit 0", r#"absent = ["result.error"]"#, "there is no result at all")]
fn doing_nothing_satisfies_no_check(
    #[case] body: &str,
    #[case] check: &str,
    #[case] message: &str,
) {
    let bench = Bench::new();
    own_scenario(&bench, "", r#"required = "a test""#, check);
    bench.wrapper("idle", "1.3.3", &format!("{PASS_PROBES}\n{body}"));
    bench
        .run(&["run", "./idle", "--scenarios", "mine"])
        .exits(1)
        .says(message);
}

#[rstest]
#[case::measured_later(r#"measured = ["1.5.2"], source = "notes""#, "OUR MISTAKE")]
#[case::measured_earlier(r#"measured = ["1.2.0", "1.5.2"], source = "notes""#, "FAIL it")]
#[case::documented_later(r#"documented = "notes""#, "OUR MISTAKE")]
#[case::changelog_later(r#"changelog = "1.4.0""#, "OUR MISTAKE")]
#[case::changelog_earlier(r#"changelog = "1.3.3""#, "FAIL it")]
fn an_expectation_is_inferred_on_releases_before_its_evidence(
    #[case] evidence: &str,
    #[case] message: &str,
) {
    let bench = Bench::new();
    own_scenario(&bench, "", evidence, "exit = 5");
    bench.write(
        "mine/sources.toml",
        "[notes]\ntitle = \"Notes\"\nsince = \"1.5.0\"",
    );
    disguised(&bench, "1.3.3", "1.3.3");
    bench
        .run(&["run", "./agy", "--scenarios", "mine"])
        .says(message)
        .says("0 passed");
}

#[test]
fn a_real_agy_skips_what_the_machine_cannot_offer_and_the_fake_does_not() {
    let bench = Bench::new();
    own_scenario(
        &bench,
        r#"needs = ["non-temp-folders"]"#,
        r#"required = "a test""#,
        "exit = 0",
    );
    disguised(&bench, "1.3.3", "1.3.3");
    let run = |subject| {
        let mut run = bench.command(&["run", subject, "--scenarios", "mine"]);
        common::Ran::from(run.env("TMPDIR", bench.root()).output().unwrap())
    };
    run("./agy")
        .exits(2)
        .says("needs folders outside the temp folder");
    run("fake@1.3.3").exits(0);

    if cfg!(target_os = "linux") {
        own_scenario(
            &bench,
            r#"needs = ["user-namespaces"]"#,
            r#"required = "a test""#,
            "exit = 0",
        );
        bench.wrapper("bin/unshare", "1.3.3", "exit 1");
        let mut run = bench.command(&["run", "./agy", "--scenarios", "mine"]);
        common::Ran::from(run.env("PATH", bench.path("bin")).output().unwrap())
            .exits(2)
            .says("user namespaces");
    }
}

fn scenario_that_removes_a_file(bench: &Bench) {
    let victim = bench.write("victim", "");
    let run = "[[run]]\nargs = [\"-p\", \"x\", \"--dangerously-skip-permissions\"]";
    bench.write(
        "mine/rm.toml",
        format!(
            "title = \"rm\"\n{run}\nmodel = [{{ run = \"rm '{}'\" }}]\n",
            victim.display()
        ),
    );
}

#[test]
fn a_launcher_with_its_own_path_never_reaches_the_real_rm() {
    let bench = Bench::new();
    scenario_that_removes_a_file(&bench);
    bench.wrapper("agy", "1.3.3", r#"export PATH=/usr/bin:/bin; fake "$@""#);
    bench
        .run(&["run", "./agy", "--scenarios", "mine"])
        .exits(2)
        .says("would reach the real rm");
    assert!(bench.path("victim").exists());
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a mount namespace"]
fn a_cache_that_cannot_hold_programs_never_reaches_the_real_rm() {
    let bench = Bench::new();
    scenario_that_removes_a_file(&bench);
    bench.wrapper("agy", "1.3.3", r#"fake "$@""#);
    let script = r#"mkdir cache; mount -t tmpfs -o noexec none cache && exec "$0" run ./agy --scenarios mine"#;
    let mut run = Command::new("unshare");
    run.args(["-rm", "sh", "-c", script, common::OWN_EXE])
        .env("AGY_CONFORM_CACHE", bench.path("cache"));
    common::Ran::from(run.current_dir(bench.root()).output().unwrap())
        .exits(2)
        .says("the cache cannot hold programs");
    assert!(bench.path("victim").exists());
}
