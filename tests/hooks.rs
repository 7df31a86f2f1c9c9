//! Hooks, from outside: the example for a hook's author, and what `diff` and `guard` make of them.

#![cfg(unix)]

mod common;

use common::{Bench, Ran};
use rstest::rstest;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hook");
const EXAMPLE_FILES: [&str; 4] = [
    ".agents/hooks.json",
    ".agents/protect-env.sh",
    "script.toml",
    "test",
];

/// Runs a copy of the example, in which one text is replaced.
fn run_example(old: &str, new: &str) -> Ran {
    let bench = Bench::new();
    for name in EXAMPLE_FILES {
        let text = std::fs::read_to_string(format!("{EXAMPLE}/{name}")).unwrap();
        bench.write(name, text.replace(old, new));
    }
    bench.run(&[
        "exec",
        "--as",
        "1.2.14,1.3.3,latest",
        "--script",
        "script.toml",
        "--",
        "sh",
        "test",
    ])
}

#[test]
fn the_example_passes() {
    let ran = run_example("", "").exits(0);
    assert_eq!(
        ran.stdout
            .matches("denied by pre-tool hook: .env is protected")
            .count(),
        3
    );
}

#[rstest]
#[case::the_old_name_alone("|write_file|", "|", "the hook let the write through")]
#[case::an_empty_object("\nfi\n", "\nelse echo {}; fi\n", "the hook blocks too much")]
#[case::a_misplaced_event(
    r#""PreToolUse": ["#,
    r#""Stop": [{"hooks": []}], "PreToolUse": ["#,
    "the hook let the write through"
)]
fn the_example_catches_the_usual_mistakes(
    #[case] old: &str,
    #[case] new: &str,
    #[case] told: &str,
) {
    run_example(old, new).exits(1).says(told);
}

#[test]
fn the_manual_shows_the_example_as_it_is() {
    let manual = include_str!("../docs/hooks.md");
    for name in EXAMPLE_FILES {
        let text = std::fs::read_to_string(format!("{EXAMPLE}/{name}")).unwrap();
        assert!(manual.contains(&text), "{name} differs");
    }
}

#[rstest]
#[case(
    "1.4.2",
    "1.4.3",
    "hooks/loading/matcher-of-renamed-tool",
    "the hook `guard` no longer runs"
)]
#[case(
    "1.5.4",
    "1.5.3",
    "hooks/input",
    "a hook no longer gets `hookEventName`"
)]
#[case(
    "1.5.3",
    "1.5.2",
    "hooks/environment/installed-plugin",
    "a hook no longer gets `$PLUGIN_ROOT`"
)]
#[case(
    "1.4.2",
    "1.4.3",
    "hooks/blocking/no-output",
    r#"a hook's `toolCall.name` goes from "write_to_file" to "write_file""#
)]
fn a_change_for_hooks_is_breaking(
    #[case] old: &str,
    #[case] new: &str,
    #[case] scenario: &str,
    #[case] told: &str,
) {
    let sides = [old, new].map(|release| format!("fake@{release}"));
    Bench::new()
        .run(&[
            "diff",
            "--verbose",
            &sides[0],
            &sides[1],
            "--filter",
            scenario,
        ])
        .exits(1)
        .says(told);
}

#[test]
fn a_new_field_for_hooks_is_not_breaking() {
    Bench::new()
        .run(&[
            "diff",
            "--verbose",
            "fake@1.4.6",
            "fake@1.4.7",
            "--filter",
            "hooks/input",
        ])
        .exits(0)
        .says("a hook now gets `lastUserInput`");
}

#[rstest]
#[case::gives_up("", true)]
#[case::finds_another_way(r#"{ write = "a.txt", content = "" },"#, false)]
fn guard_fails_a_turn_whose_last_tool_was_blocked(#[case] next_call: &str, #[case] fails: bool) {
    let bench = Bench::new();
    bench.write(
        ".agents/hooks.json",
        r#"{"guard": {"PreToolUse": [{"matcher": "run_command", "hooks": [{"command": "echo {}"}]}]}}"#,
    );
    bench.write(
        "script.toml",
        format!(r#"model = [{{ run = "echo hi" }}, {next_call} {{ say = "Over" }}]"#),
    );
    let agy = "agy -p go --output-format stream-json --dangerously-skip-permissions";
    let mut words = vec![
        "exec",
        "--script",
        "script.toml",
        "--",
        common::OWN_EXE,
        "guard",
        "--",
    ];
    words.extend(agy.split(' '));
    let ran = bench.run(&words);
    assert_eq!(ran.code != Some(0), fails, "{}", ran.stderr);
    assert_eq!(
        ran.stderr
            .contains("a hook blocked the turn's last tool call"),
        fails
    );
}
