//! A machine that refuses a resource ends the fake with exit code 70, never with an error like agy's.

use std::process::{Command, Stdio};

use agy_common::launch::NOT_EMULATED;
use rstest::rstest;

use crate::bench::{Bench, finish};

#[rstest]
#[case::for_a_command(&["-p", "hi", "--dangerously-skip-permissions"])]
#[case::for_acp(&["acp"])]
fn a_refused_thread_is_named(#[case] args: &[&str]) {
    // No machine can map a stack of this size.
    let ran = Bench::script("model = [{ run = 'echo ran' }, { echo = 'result' }]")
        .with("RUST_MIN_STACK", &(1u64 << 60).to_string())
        .run(args);
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()), "{ran:?}");
    assert!(
        ran.stderr.starts_with("fake-agy: ") && ran.stderr.contains("cannot start a thread"),
        "{ran:?}"
    );
    assert_eq!(ran.stdout, "");
}

#[test]
fn a_command_runs_or_the_fake_gives_up_under_any_limit_on_files() {
    let bench = Bench::script("model = [{ run = 'echo ran' }, { echo = 'result' }]");
    let fake = bench.command(&["-p", "hi"]);
    let mut refused_commands = 0;
    for limit in 6..32 {
        let mut shell = Command::new("/bin/sh");
        shell
            .arg("-c")
            .arg(format!("ulimit -n {limit}; exec \"$0\" \"$@\""));
        shell
            .arg(fake.get_program())
            .args(fake.get_args())
            .current_dir(bench.path("work"));
        shell.env_clear().envs(
            fake.get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        let ran = finish(
            shell
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        if ran.exit == Some(NOT_EMULATED.into()) {
            assert!(
                ran.stderr.starts_with("fake-agy: ") && ran.stderr.contains("Too many open files"),
                "{ran:?}"
            );
            refused_commands += usize::from(ran.stderr.contains("cannot start a command"));
        } else {
            assert!(
                ran.stdout.starts_with("Command exited with code 0."),
                "{limit}: {ran:?}"
            );
        }
    }
    assert!(refused_commands > 0);
}
