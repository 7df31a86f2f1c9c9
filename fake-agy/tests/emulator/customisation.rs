//! Hooks and plugins are refused wherever agy would find them, and agents are found there.

use agy_common::launch::NOT_EMULATED;
use rstest::rstest;

use crate::bench::{Bench, Ran, finish};

/// Runs in a subfolder of the repository `work`.
fn run_below(bench: &Bench, args: &[&str]) -> Ran {
    bench.write("work/.git/HEAD", "");
    bench.write("work/src/deep/file", "");
    finish(
        bench
            .command(args)
            .current_dir(bench.path("work/src/deep"))
            .spawn()
            .unwrap(),
    )
}

#[rstest]
fn hooks_and_plugins_are_refused_by_name(
    #[values(
        "home/.gemini/config",
        "work/.agents",
        "work/src/.agent",
        "work/_agents",
        "work/src/deep/_agent",
        "added/.agents"
    )]
    root: &str,
    #[values("hooks.json", "plugins/p/plugin.json")] file: &str,
) {
    let bench = Bench::script("model = [{ write = 'made.txt', content = '' }]");
    bench.write(&format!("{root}/{file}"), "{}");
    let ran = run_below(
        &bench,
        &[
            "-p",
            "hi",
            "--dangerously-skip-permissions",
            "--add-dir",
            "../../../added",
        ],
    );
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()), "{ran:?}");
    assert!(
        ran.stderr.starts_with("fake-agy: ") && ran.stderr.ends_with(" is not emulated\n"),
        "{ran:?}"
    );
    assert!(
        ran.stderr.contains(file.split('/').next().unwrap()),
        "{ran:?}"
    );
    assert!(!bench.path("work/src/deep/made.txt").exists());
}

#[rstest]
#[case::above_the_repository(".agents/hooks.json")]
#[case::in_a_sibling("work/other/.agents/hooks.json")]
#[case::a_file_is_no_plugin("work/.agents/plugins/README.md")]
#[case::a_plugin_needs_a_manifest("work/.agents/plugins/p/hooks.json")]
fn what_agy_does_not_load_stops_nothing(#[case] file: &str) {
    let bench = Bench::new();
    bench.write(file, "{}");
    assert_eq!(run_below(&bench, &["-p", "ping"]).stdout, "pong\n");
}

#[rstest]
fn an_agent_is_found_from_a_subfolder(
    #[values("work/.agents/agents/rev.md", "work/src/_agent/agents/rev/agent.md")] file: &str,
) {
    let bench = Bench::new();
    assert_eq!(
        run_below(&bench, &["-p", "ping", "--agent", "rev"]).exit,
        Some(1)
    );
    bench.write(file, "");
    assert_eq!(
        run_below(&bench, &["-p", "ping", "--agent", "rev"]).stdout,
        "pong\n"
    );
    assert_eq!(run_below(&bench, &["agents"]).stdout, "rev\n");
}

#[test]
fn lists_add_and_exclude_agents_and_their_loops_end() {
    let bench = Bench::new();
    for agent in [
        ".agents/agents/own",
        ".agents/agents/dropped",
        "team/a",
        "team/b",
        "more/c",
        "more/d",
    ] {
        bench.write(&format!("work/{agent}.md"), "");
    }
    bench.write(
        "work/.agents/agents.json",
        r#"{"entries":[{"path":"team","exclude":["b"]}],"inherits":[{"path":"shared.json"}],"exclude":["dropped"]}"#,
    );
    bench.write(
        "work/shared.json",
        r#"{"entries":[{"path":"more","include_only":["c"]}],"inherits":[{"path":".agents/agents.json"}]}"#,
    );
    assert_eq!(run_below(&bench, &["agents"]).stdout, "a\nc\nown\n");
}
