//! The situations that keep a caller waiting.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use agy_common::journal::CallOutcome;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::bench::{Bench, JSON, STREAM, finish, user};

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

#[test]
fn a_hang_prints_not_even_init() {
    let bench = Bench::situation("hang");
    let mut child = bench.start(&[&STREAM[..], &["--print-timeout", "1ms"]].concat());
    bench.await_call(&mut child, |call| call.happened);
    send(&child, Signal::SIGTERM);
    let ran = finish(child);
    assert_eq!(
        (ran.exit, &*ran.stdout, bench.last_call().outcome),
        (None, "", CallOutcome::Hung)
    );
}

#[test]
fn only_sigkill_ends_a_process_that_ignores_sigterm() {
    let bench = Bench::situation("ignores-sigterm");
    let mut child = bench.start(&JSON);
    bench.await_call(&mut child, |call| call.happened);
    send(&child, Signal::SIGTERM);
    // A whole call goes by, in which a process that heeds the signal would end.
    bench.run(&["--version"]);
    send(&child, Signal::SIGKILL);
    assert_eq!(child.wait().unwrap().signal(), Some(9));
}

#[test]
fn a_hang_after_the_result_has_printed_it() {
    let bench = Bench::situation("hang-after-result");
    let mut child = bench.start(&["-p", "hi"]);
    let mut line = String::new();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    send(&child, Signal::SIGTERM);
    assert_eq!(
        (&*line, child.wait().unwrap().signal()),
        ("The answer is forty-two.\n", Some(15))
    );
}

#[test]
fn a_child_holds_the_pipe_after_the_exit() {
    let bench = Bench::situation("child-holds-pipe");
    let mut child = bench.start(&["-p", "hi"]);
    assert!(child.wait().unwrap().success());
    let mut stdout = child.stdout.take().unwrap();
    nix::fcntl::fcntl(&stdout, nix::fcntl::F_SETFL(nix::fcntl::OFlag::O_NONBLOCK)).unwrap();
    let mut printed = Vec::new();
    let end = stdout
        .read_to_end(&mut printed)
        .map_err(|error| error.kind());
    nix::sys::signal::killpg(Pid::from_raw(child.id() as i32), Signal::SIGKILL).unwrap();
    assert_eq!(
        (&*printed, end),
        (
            &b"The answer is forty-two.\n"[..],
            Err(std::io::ErrorKind::WouldBlock)
        )
    );
}

#[test]
fn a_deadline_within_the_wait_limit_is_waited_out() {
    let bench = Bench::situation("timeout-empty").with("FAKE_AGY_WAIT_UP_TO", "1h");
    let mut child = bench.start(&[&JSON[..], &["--print-timeout", "1h"]].concat());
    bench.await_call(&mut child, |call| call.happened);
    bench.run(&["--version"]);
    send(&child, Signal::SIGINT);
    assert_eq!(finish(child).result()["error"], "interrupted");
    assert!(bench.calls()[0].happened);
}

#[test]
fn a_delayed_exit_follows_the_result_and_a_signal_cuts_it_short() {
    let bench = Bench::script("[[step]]\nexit_delay = 600\nmodel = [{ say = 'ok' }]");
    let mut child = bench.start(&["-p", "hi"]);
    let mut answer = String::new();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut answer)
        .unwrap();
    // A whole call goes by, in which a process without the delay would end.
    bench.run(&["--version"]);
    assert_eq!(answer, "ok\n");
    assert_eq!(child.try_wait().unwrap(), None);
    send(&child, Signal::SIGTERM);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_signal_between_turns_leaves_the_journal_its_answered_turn() {
    let bench = Bench::new();
    let mut child = bench.start(&STREAM);
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(user("hi").as_bytes()).unwrap();
    bench.await_call(&mut child, |call| call.outcome == CallOutcome::Answered);
    send(&child, Signal::SIGTERM);
    assert_eq!(finish(child).result()["status"], "ERROR");
    assert_eq!(bench.last_call().outcome, CallOutcome::Answered);
}
