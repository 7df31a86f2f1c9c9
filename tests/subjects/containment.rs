//! Whatever a subject does, it reaches nothing of the user and leaves nothing behind.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use agy_conform::records::record::SubjectKind;
use agy_conform::support::process::ChildTree;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rstest::rstest;

use crate::PASS_PROBES;
use crate::common::{self, Bench};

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
