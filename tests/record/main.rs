//! `record`, and what its two groups of tests share.

#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod live;
mod saved;

use common::Bench;

/// A review with several calls, one of which fails, and a write outside the workspace.
const REVIEW: &str = r#"
[[step]]

[[step.model]]
say = "I will look."
calls = [
    { run = "git status", result = "clean\n" },
    { run = "make test", result = "Command exited with code 2.\n1 failed\n" },
    { read = "src/a.rs", result = "one\ntwo\n" },
]
usage = { input_tokens = 900, output_tokens = 40, thinking_tokens = 7 }

[[step.model]]
mcp = "notes/search"
arguments = { query = "review" }
failure = "no such note"

[[step.model]]
say = ["One test ", "fails: ", "사과."]
"#;
const SKIP: &str = "--dangerously-skip-permissions";

fn record_from(bench: &Bench, content: impl AsRef<[u8]>, flags: &[&str]) -> common::Ran {
    bench.write("run.out", content);
    bench.run(&[&["record", "--from", "run.out", "--out", "run.toml"], flags].concat())
}
