//! Signals do to agy under `guard` what they would do to a bare one, and `nohup` holds for every command.

#![cfg(unix)]

mod common;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use agy_conform::support::process::ChildTree;
use common::{Bench, OWN_EXE, Ran};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use rstest::rstest;

/// An agy that prints its process id and waits, behind a script that does not `exec` it.
fn wrapped_agy(bench: &Bench) {
    bench.wrapper("inner", "1.3.3", "echo $$; exec sleep 3600");
    bench.wrapper("wrap", "1.3.3", "./inner; exit $?");
}

fn first_line(child: &mut Child) -> String {
    BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap()
}

fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

/// The letter by which `ps` tells its state; none once it is gone.
fn state_of(pid: &str) -> Option<char> {
    let listing = Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .unwrap();
    String::from_utf8(listing.stdout)
        .unwrap()
        .trim()
        .chars()
        .next()
}

fn ends(pid: &str) -> bool {
    common::eventually(|| matches!(state_of(pid), None | Some('Z')))
}

#[rstest]
fn agy_ends_with_guard(
    #[values(Signal::SIGTERM, Signal::SIGKILL)] signal: Signal,
    #[values(true, false)] to_group: bool,
) {
    let bench = Bench::new();
    wrapped_agy(&bench);
    let mut guard = bench
        .process(&["guard", "./wrap", "-p", "hi"])
        .process_group(0)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let agy = first_line(&mut guard);
    if to_group {
        killpg(pid_of(&guard), signal)
    } else {
        kill(pid_of(&guard), signal)
    }
    .unwrap();
    assert!(!guard.wait().unwrap().success());
    assert!(ends(&agy));
}

#[test]
fn ctrl_c_reaches_agy_behind_a_wrapper_script() {
    let bench = Bench::new();
    wrapped_agy(&bench);
    let (_tree, mut guard, mut terminal) =
        ChildTree::spawn_on_terminal(bench.process(&["guard", "./wrap", "-p", "hi"])).unwrap();
    let agy = BufReader::new(&terminal).lines().next().unwrap().unwrap();
    terminal.write_all(b"\x03").unwrap();
    assert!(ends(&agy));
    assert_eq!(guard.wait().unwrap().code(), Some(130));
}

#[test]
fn agy_stops_and_goes_on_with_guard() {
    let bench = Bench::new();
    wrapped_agy(&bench);
    let mut command = bench.process(&["guard", "./wrap", "-p", "hi"]);
    let mut guard = command
        .process_group(0)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let agy = first_line(&mut guard);
    kill(pid_of(&guard), Signal::SIGTSTP).unwrap();
    assert!(common::eventually(
        || state_of(&agy) == Some('T') && state_of(&guard.id().to_string()) == Some('T')
    ));
    kill(pid_of(&guard), Signal::SIGCONT).unwrap();
    assert!(common::eventually(|| state_of(&agy) != Some('T')));
    guard.kill().and_then(|()| guard.wait()).unwrap();
}

/// An agy that, in its turn, tells `started` and waits for `go`.
fn gated_agy(bench: &Bench) {
    for name in ["started", "go"] {
        nix::unistd::mkfifo(&bench.path(name), nix::sys::stat::Mode::S_IRWXU).unwrap();
    }
    let gate = r#"case "$*" in *sky*) echo $PPID > "$BENCH/started"; read go < "$BENCH/go";; esac"#;
    bench.wrapper("gated", "1.3.3", &format!("{gate}\nfake \"$@\""));
}

#[rstest]
#[case::guard(&["guard", "./gated", "-p", "sky"])]
#[case::run(&["run", "./gated", "--filter", "answer/normal"])]
#[case::exec(&["exec", "sh", "-c", "./gated -p sky && agy -p hi"])]
fn under_nohup_a_hangup_changes_nothing(#[case] args: &[&str]) {
    let bench = Bench::new();
    gated_agy(&bench);
    let mut command = Command::new("nohup");
    command
        .arg(OWN_EXE)
        .args(args)
        .current_dir(bench.root())
        .process_group(0);
    command
        .env("HOME", bench.path("home"))
        .env("AGY_CONFORM_CACHE", bench.path("cache"));
    let child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    bench.read("started");
    killpg(pid_of(&child), Signal::SIGHUP).unwrap();
    // Without a reader this waits, and then the failure shows below.
    let go = bench.path("go");
    std::thread::spawn(move || std::fs::write(go, "\n"));
    Ran::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_later_command_removes_what_was_abandoned_and_nothing_in_use_or_kept() {
    let bench = Bench::new();
    gated_agy(&bench);
    let sandboxes = || {
        std::fs::read_dir(bench.path("cache/sandboxes"))
            .unwrap()
            .count()
    };
    let quick_run = |more: &[&str]| {
        bench
            .run(&[&["run", "fake@1.3.3", "--filter", "answer/normal"], more].concat())
            .exits(0)
    };
    let mut run = bench
        .process(&["run", "./gated", "--filter", "answer/normal"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    bench.read("started");
    quick_run(&["--keep"]);
    quick_run(&[]);
    assert_eq!(sandboxes(), 2);

    let janitor = Command::new("pgrep")
        .args(["-P", &run.id().to_string(), "-f", "janitor"])
        .output()
        .unwrap()
        .stdout;
    let janitor = String::from_utf8(janitor).unwrap();
    kill(
        Pid::from_raw(janitor.trim().parse().unwrap()),
        Signal::SIGKILL,
    )
    .unwrap();
    assert!(ends(&janitor));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(sandboxes(), 2);
    quick_run(&[]);
    assert_eq!(sandboxes(), 1);
}
