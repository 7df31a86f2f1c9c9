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

fn agent_file(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Reviews.\n---\nReview.\n")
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
    bench.write(file, agent_file("rev"));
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
        let name = agent.rsplit('/').next().unwrap();
        bench.write(&format!("work/{agent}.md"), agent_file(name));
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

#[test]
fn a_key_that_nobody_has_measured_is_refused_only_when_its_agent_runs() {
    let bench = Bench::new();
    bench.write(
        "work/.agents/agents/a.md",
        "---\nname: a\ndescription: A\nskills: [x]\nrules: []\n---\n",
    );
    assert_eq!(bench.run(&["agents"]).stdout, "a\n");
    assert_eq!(bench.run(&["-p", "ping"]).stdout, "pong\n");
    assert_eq!(
        bench.run(&["-p", "ping", "--agent", "a"]).stderr,
        "fake-agy: the key `skills` of the agent a is not emulated\n"
    );
}

#[cfg(unix)]
#[rstest]
fn links_that_loop_hide_no_skill(#[values("1.2.9", "latest")] version: &str) {
    let bench = Bench::new().with("FAKE_AGY_VERSION", version);
    bench.write(
        "work/team/s/SKILL.md",
        "---\nname: s\ndescription: S\n---\n",
    );
    bench.write(
        "work/.agents/skills.json",
        r#"{"entries":[{"path":"team"}]}"#,
    );
    for (target, link) in [(".", "work/team/again"), ("skills", "work/.agents/skills")] {
        std::os::unix::fs::symlink(target, bench.path(link)).unwrap();
    }
    let listed = bench.run(&["-p", "/skills", "--add-dir", "."]).stdout;
    assert!(listed.ends_with("\ns\tS\n"), "{listed}");
}

#[test]
fn a_workflow_is_refused_only_when_a_prompt_names_it() {
    let bench = Bench::new();
    bench.write("work/.agents/workflows/deploy.md", "Deploy.");
    assert_eq!(bench.run(&["-p", "/other ping"]).exit, Some(0));
    let ran = bench.run(&["-p", "/deploy now"]);
    assert_eq!(ran.exit, Some(agy_common::launch::NOT_EMULATED.into()));
    assert!(
        ran.stderr.ends_with("deploy.md is not emulated\n"),
        "{ran:?}"
    );
}
