//! `exec`.

mod common;

use common::{Bench, Ran};
use rstest::rstest;

#[test]
fn the_command_runs_once_per_release_and_a_table_follows() {
    let bench = Bench::new();
    let mut command = bench.command(&[
        "exec",
        "--as",
        ">=1.3.2, <=1.3.3",
        "--out",
        "table.txt",
        "agy",
        "--version",
    ]);
    let ran = Ran::from(command.env("FAKE_AGY_VERSION", "1.1.8").output().unwrap()).exits(0);
    assert_eq!(ran.stdout, "1.3.2\n1.3.3\n");
    assert!(ran.stderr.ends_with(&bench.read("table.txt")));
    let rows = regex::Regex::new(r"(?m)^1\.3\.[23] +pass +exit 0 +[\d.]+s +1$").unwrap();
    assert_eq!(rows.find_iter(&ran.stderr).count(), 2, "{}", ran.stderr);
    assert!(bench.is_clean());
}

#[test]
fn one_failing_release_fails_the_run() {
    let timeout = [
        "--situation",
        "timeout-empty",
        "--",
        "agy",
        "-p",
        "hi",
        "--print-timeout",
        "10m",
    ];
    let run = |flags: &[&str]| {
        Bench::new()
            .run(&[&["exec", "--as", "1.5.19,1.3.3"], flags, &timeout].concat())
            .exits(1)
    };
    run(&[])
        .says("1.5.19              FAIL    exit 3")
        .says("1.3.3               pass");
    run(&["--fail-fast"]).never_says("1.3.3");
}

#[test]
fn the_table_says_when_a_test_did_not_meet_what_was_meant() {
    let bench = Bench::new();
    bench
        .run(&["exec", "--situation", "timeout-empty", "agy", "-p", "hi"])
        .exits(0)
        .says("ruled the situation out");
    let quota = ["exec", "--situation", "quota", "agy"];
    bench
        .run(&[&quota[..], &["--model", "nope", "-p", "hi"]].concat())
        .exits(1)
        .says("1 (agy refused a call: invalid model");
    bench
        .run(&[&quota[..], &["--version"]].concat())
        .exits(0)
        .says("none had a prompt");
    bench.write("script.toml", "[[step]]\nprompt = \"apple\"\n");
    let ran = bench.run(&[
        "exec",
        "--script",
        "script.toml",
        "--out",
        "table.txt",
        "agy",
        "-p",
        "pear",
    ]);
    ran.exits(1);
    assert!(
        bench
            .read("table.txt")
            .contains("no step of the script matches")
    );
}

#[rstest]
#[case(&["--as", "1.3.3,1.3.99", "agy", "--version"], "no release 1.3.99")]
#[case(&["--situation", "qouta", "agy", "--version"], "quota")]
#[case(&["--script", "none.toml", "agy", "--version"], "none.toml")]
#[case(&["no-such-program"], "no-such-program is not an executable file")]
fn bad_input_is_refused_before_anything_runs(#[case] args: &[&str], #[case] cause: &str) {
    let bench = Bench::new();
    assert_eq!(
        bench
            .run(&[&["exec"], args].concat())
            .exits(2)
            .says(cause)
            .stdout,
        ""
    );
    assert!(bench.is_clean());
}

#[test]
fn a_kept_home_keeps_its_gemini_folder_too() {
    let bench = Bench::new();
    bench.write("home/.gemini/mine", "");
    bench
        .run(&["exec", "--keep-home", "agy", "-p", "ping"])
        .exits(0)
        .says("pong");
    assert_eq!(
        std::fs::read_dir(bench.path("home/.gemini"))
            .unwrap()
            .count(),
        1
    );
    assert!(bench.path("home/.fake-agy").exists());
    assert!(!bench.path("home/.local").exists());
}

#[cfg(unix)]
#[test]
fn the_install_path_has_the_same_fake_and_journal() {
    let bench = Bench::new();
    let script = r#"PATH=/nowhere; ~/.local/bin/agy --version; ~/.local/bin/agy -p hi"#;
    let flags = ["--as", "1.3.3", "--situation", "quota", "--journal", "j"];
    let ran = bench.run(&[&["exec"], &flags[..], &["sh", "-c", script]].concat());
    assert_eq!(ran.stdout, "1.3.3\n");
    let calls = bench.run(&["journal", "j"]).exits(0).json();
    assert_eq!(calls[1]["situation"], "quota");
    assert_eq!(calls[1]["happened"], true);
    assert!(!bench.path("home/.local").exists());
}

#[test]
fn a_command_that_never_calls_the_fake_is_no_pass() {
    let bench = Bench::new();
    let ran = bench
        .run(&["exec", "--as", "1.3.3,latest", common::OWN_EXE, "--version"])
        .exits(2);
    assert_eq!(
        ran.says("never called on 1.3.3")
            .stderr
            .matches("not-called")
            .count(),
        2
    );
    bench
        .run(&["exec", "--allow-no-calls", common::OWN_EXE, "--version"])
        .exits(0)
        .says("not-called");
    bench
        .run(&["exec", common::OWN_EXE, "--bogus"])
        .exits(1)
        .says("the fake was never called");
}

#[rstest]
#[case(&["--script", "mine.toml", "--out", "./mine.toml", "agy", "--version"])]
#[case(&["--script", "mine.toml", "--journal", "mine.toml", "agy", "--version"])]
#[case(&["--journal", "new.jsonl", "--out", "new.jsonl", "agy", "--version"])]
#[case(&["--out", "mine.toml", "agy", "--version", "mine.toml"])]
#[case(&["--out", "mine.toml", "agy", "--version", "--config=mine.toml"])]
fn an_output_never_replaces_an_input(#[case] args: &[&str]) {
    let bench = Bench::new();
    bench.write("mine.toml", "[[step]]\n");
    assert_eq!(
        bench
            .run(&[&["exec"], args].concat())
            .exits(2)
            .says("would replace")
            .stdout,
        ""
    );
    assert_eq!(bench.read("mine.toml"), "[[step]]\n");
}

#[cfg(windows)]
#[test]
fn a_batch_file_is_found_without_its_ending() {
    let bench = Bench::new();
    bench.write("tests.cmd", "@agy --version\r\n");
    bench
        .run(&["exec", "--as", "1.3.3", r".\tests"])
        .exits(0)
        .says("1.3.3\n");
}

#[cfg(unix)]
mod unix {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::process::Stdio;

    use agy_conform::support::process::ChildTree;
    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    use super::*;

    fn has_ended(pid: &str) -> bool {
        common::eventually(|| {
            let state = std::process::Command::new("ps")
                .args(["-o", "stat=", "-p", pid.trim()])
                .output()
                .unwrap();
            matches!(state.stdout.trim_ascii(), [] | [b'Z', ..])
        })
    }

    #[test]
    fn home_is_thrown_away_but_toolchains_still_find_their_files() {
        let bench = Bench::new();
        bench.write("home/.cargo/config.toml", "");
        let script = r#"agy -p hi >"$HOME/left"; echo "$CARGO_HOME,$AGY_CLI_DISABLE_AUTO_UPDATE,$XDG_CONFIG_HOME""#;
        let mut command = bench.command(&["exec", "sh", "-c", script]);
        let ran = Ran::from(
            command
                .env_remove("CARGO_HOME")
                .env("XDG_CONFIG_HOME", bench.root())
                .output()
                .unwrap(),
        );
        assert_eq!(
            ran.exits(0).stdout,
            format!("{},true,\n", bench.path("home/.cargo").display())
        );
        assert!(!bench.path("home/left").exists() && bench.is_clean());
    }

    #[rstest]
    #[case::a_shim_of_its_own(r#""$0" shim "$HOME/bin" && env -i "$HOME/bin/agy" --version"#)]
    #[case::an_emptied_journal(r#"agy --version && : >"$AGY_CONFORM_JOURNAL""#)]
    #[case::another_journal(r#"FAKE_AGY_JOURNAL=mine.jsonl agy --version"#)]
    fn every_call_of_a_fake_counts(#[case] script: &str) {
        let ran = Bench::new()
            .run(&["exec", "sh", "-c", script, common::OWN_EXE])
            .exits(0);
        assert!(ran.stderr.ends_with(" 1\n"), "{}", ran.stderr);
    }

    #[test]
    fn a_tests_own_shim_uses_the_throw_away_home() {
        let script = r#""$0" shim "$HOME/bin" && "$HOME/bin/agy" -p hi && test -d "$HOME/.gemini/antigravity-cli/brain""#;
        Bench::new()
            .run(&["exec", "sh", "-c", script, common::OWN_EXE])
            .exits(0);
    }

    #[test]
    fn an_empty_environment_does_not_expose_the_users_gemini_folder() {
        let bench = Bench::new();
        bench.write("home/.gemini/mine", "");
        let script = r#"env -i "HOME=$HOME" "$(command -v agy)" -p ping"#;
        bench
            .run(&["exec", "--keep-home", "sh", "-c", script])
            .exits(0)
            .says("pong");
        assert_eq!(
            std::fs::read_dir(bench.path("home/.gemini"))
                .unwrap()
                .count(),
            1
        );
    }

    /// The shell only looks for agy, so a fault here runs nothing that is installed.
    #[rstest]
    #[case(&["sh"])]
    #[case(&["bash"])]
    #[case(&["--keep-home", "bash"])]
    fn a_login_shell_finds_the_shim(#[case] words: &[&str]) {
        let bench = Bench::new();
        bench.write("home/.profile", "PATH=/usr/bin:/bin\n");
        let ran = bench
            .run(
                &[
                    &["exec", "--allow-no-calls"],
                    words,
                    &["-lc", "command -v agy"],
                ]
                .concat(),
            )
            .exits(0);
        assert!(
            ran.stdout
                .starts_with(bench.path("cache").to_str().unwrap()),
            "{}",
            ran.stdout
        );
    }

    #[rstest]
    #[case::a_pipe(r#"seq 50000 | "$@""#)]
    #[case::a_file(r#"seq 0 50000 >input; { read -r skipped; "$@"; } <input"#)]
    fn each_release_gets_the_same_input(#[case] line: &str) {
        let bench = Bench::new();
        let script = r#"case $(agy --version) in 1.2.14) head -n 1;; *) sed -n '1p;$p';; esac"#;
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            line,
            "sh",
            common::OWN_EXE,
            "exec",
            "--as",
            "1.2.14,1.3.3,latest",
            "sh",
            "-c",
            script,
        ]);
        shell
            .current_dir(bench.root())
            .env("HOME", bench.path("home"))
            .env("AGY_CONFORM_CACHE", bench.path("cache"));
        assert_eq!(
            Ran::from(shell.output().unwrap()).exits(0).stdout,
            "1\n1\n50000\n1\n50000\n"
        );
    }

    #[test]
    fn an_input_that_never_ends_is_not_waited_for() {
        let bench = Bench::new();
        let (reader, _open) = std::io::pipe().unwrap();
        let mut command = bench.process(&["exec", "--as", "1.3.3,latest", "agy", "--version"]);
        Ran::from(command.stdin(reader).output().unwrap()).exits(0);
    }

    #[test]
    fn a_sequence_starts_again_on_each_release() {
        let bench = Bench::new();
        bench.write(
            "script.toml",
            "[[step]]\ntimes = 1\nmodel = [{ say = \"a\" }]\n[[step]]\nmodel = [{ say = \"b\" }]\n",
        );
        let flags = [
            "exec",
            "--as",
            "1.3.3,latest",
            "--script",
            "script.toml",
            "--journal",
            "calls.jsonl",
        ];
        let ran = bench
            .run(&[&flags[..], &["sh", "-c", "agy -p x; agy -p x"]].concat())
            .exits(0);
        assert_eq!(
            (
                ran.stdout.as_str(),
                bench.read("calls.jsonl").lines().count()
            ),
            ("a\nb\na\nb\n", 4)
        );
    }

    #[test]
    fn what_the_command_leaves_running_is_ended() {
        let bench = Bench::new();
        // Job control gives the fake a process group of its own, and `env -i` removes our mark.
        let script = r#"sleep 600 & echo $!; set -m; env -i "HOME=$HOME" "$(command -v agy)" -p hi & echo $!
            until grep -qs hung "$AGY_CONFORM_JOURNAL"; do sleep 0.05; done"#;
        let ran = bench
            .run(&[
                "exec",
                "--situation",
                "ignores-sigterm",
                "bash",
                "-c",
                script,
            ])
            .exits(0);
        assert_eq!(ran.stdout.lines().filter(|pid| has_ended(pid)).count(), 2);
    }

    #[rstest]
    #[case(Signal::SIGINT, "summary\n")]
    #[case(Signal::SIGTERM, "summary\n")]
    #[case(Signal::SIGKILL, "")]
    fn an_interrupted_run_leaves_nothing(#[case] signal: Signal, #[case] last_words: &str) {
        let bench = Bench::new();
        let script = "trap 'echo summary; exit 1' INT; sleep 600 & echo $!; wait";
        let mut command = bench.process(&["exec", "--as", "1.3.3,latest", "sh", "-c", script]);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        // Apart from any terminal that the tests run on.
        let (_tree, mut child) = ChildTree::spawn(command).unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut pid = String::new();
        stdout.read_line(&mut pid).unwrap();
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();

        assert_eq!(std::io::read_to_string(stdout).unwrap(), last_words);
        assert_eq!(
            child.wait().unwrap().code(),
            (signal != Signal::SIGKILL).then_some(130)
        );
        assert!(has_ended(&pid) && common::eventually(|| bench.is_clean()));
    }

    #[test]
    fn on_a_terminal_the_command_has_the_keyboard_and_gets_ctrl_c() {
        let bench = Bench::new();
        let script =
            "trap 'echo summary; exit 1' INT; read word </dev/tty; echo \"got $word\"; read word";
        let command = bench.process(&["exec", "--as", "1.3.3,latest", "sh", "-c", script]);
        let (_tree, mut child, mut terminal) = ChildTree::spawn_on_terminal(command).unwrap();
        terminal.write_all(b"apple\n").unwrap();
        let mut screen = BufReader::new(terminal.try_clone().unwrap());
        assert!(
            (&mut screen)
                .lines()
                .any(|line| line.unwrap() == "got apple")
        );
        terminal.write_all(b"\x03").unwrap();

        let mut rest = Vec::new();
        // A terminal reports its closing as an error.
        let _ = screen.read_to_end(&mut rest);
        let rest = String::from_utf8(rest).unwrap();
        assert!(
            rest.contains("summary") && !rest.contains("2 of 2"),
            "{rest}"
        );
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(bench.is_clean());
    }

    #[test]
    fn the_shell_example_passes() {
        let bench = Bench::new();
        let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shell/test");
        let mut command = bench.command(&["exec", "--as", "1.3.3,latest", "--", example]);
        let folder = std::path::Path::new(common::OWN_EXE).parent().unwrap();
        command.env("PATH", format!("{}:/usr/bin:/bin", folder.display()));
        Ran::from(command.output().unwrap())
            .exits(0)
            .says("all passed on 1.3.3");
    }
}
