//! Agents are found wherever agy would find them.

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
