//! Published programs that read a real agy's files, run on those of the fake.

#![cfg(target_os = "linux")]

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Bench, OWN_EXE, Ran, loopback_only};
use serde_json::Value;

/// Two calls of the model in each turn, with every kind of token.
const SCRIPT: &str = r#"
model = [
    { read = "notes.txt", usage = { input_tokens = 100, output_tokens = 30, thinking_tokens = 20, cache_read_tokens = 0 } },
    { say = "사과 is the answer", usage = { input_tokens = 41, output_tokens = 9, thinking_tokens = 2, cache_read_tokens = 128 } },
]
"#;

/// tokstat's own scan, which all of its reports start from.
const TOKSTAT_RECORDS: &str = "\
import json
from tokstat.antigravity_cli import scan_antigravity
print(json.dumps(scan_antigravity(), default=str))";

const AGENT_INTERN_ANSWER: &str = "\
import sys, server
print(server._read_response(sys.argv[1]), end='')";

fn environment_of(package: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("reader-{package}"))
}

fn install(package: &str, version: &str) {
    let environment = environment_of(package);
    succeed(
        Command::new("python3")
            .args(["-m", "venv"])
            .arg(&environment),
    );
    let requirement = format!("{package}=={version}");
    succeed(Command::new(environment.join("bin/pip")).args(["install", "--quiet", &requirement]));
}

#[track_caller]
fn succeed(command: &mut Command) -> Ran {
    Ran::from(command.output().unwrap()).exits(0)
}

/// `program`, with nothing of this machine's user.
fn in_bench(bench: &Bench, program: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(bench.root())
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", bench.path("home"));
    command
}

fn bench_with_fake() -> Bench {
    let bench = Bench::new();
    bench.write("notes.txt", "");
    bench.write("script.toml", SCRIPT);
    agy_conform::running::shim::copy_as_agy(OWN_EXE.as_ref(), &bench.path("bin")).unwrap();
    bench
}

/// The envelope of one turn.
fn ask(bench: &Bench, release: &str, flags: &[&str]) -> Value {
    let mut agy = in_bench(bench, &bench.path("bin/agy"));
    agy.env("FAKE_AGY_VERSION", release)
        .env("FAKE_AGY_SCRIPT", bench.path("script.toml"))
        .args(["-p", "Which fruit?", "--output-format", "json"]);
    succeed(agy.args(flags)).json()
}

#[test]
#[ignore = "installs from PyPI"]
fn tokstat_counts_the_tokens_of_the_envelopes() {
    loopback_only(
        || install("tokstat", "1.25.0"),
        || {
            let bench = bench_with_fake();
            // A resumed conversation's envelope counts all of its turns.
            ask(&bench, "1.5.13", &[]);
            let envelopes = [ask(&bench, "1.5.13", &["-c"]), ask(&bench, "1.1.25", &[])];

            let tools = environment_of("tokstat").join("bin");
            let mut python = in_bench(&bench, &tools.join("python"));
            let records = succeed(python.args(["-c", TOKSTAT_RECORDS])).json();
            let records = records.as_array().unwrap();
            assert_eq!(records.len(), 6);
            // It takes the path out of the URI without decoding it.
            let workspace = url::Url::from_file_path(bench.root()).unwrap();
            for record in records {
                assert_eq!(record["project"], workspace.path());
                assert_ne!(record["model"], "gemini-unknown");
            }
            for (kind, expected) in [("input", 423), ("output", 117), ("cache_read", 384)] {
                let counted = records.iter().map(|record| &record[kind]);
                let field = format!("{kind}_tokens");
                let printed = envelopes.iter().map(|envelope| &envelope["usage"][&field]);
                assert_eq!([sum(counted), sum(printed)], [expected; 2], "{kind}");
            }

            let mut report = in_bench(&bench, &tools.join("antigravity-token-usage"));
            let table = succeed(report.args(["--period", "all"])).stdout;
            let row = regex::Regex::new(r"Antigravity.* 423 +117 +384 ").unwrap();
            assert!(row.is_match(&table), "{table}");
        },
    );
}

fn sum<'a>(counts: impl Iterator<Item = &'a Value>) -> u64 {
    counts.map(|count| count.as_u64().unwrap()).sum()
}

#[test]
#[ignore = "installs from PyPI"]
fn agent_intern_finds_the_answer_in_the_database() {
    loopback_only(
        || install("agent-intern", "0.33.0"),
        || {
            let bench = bench_with_fake();
            let envelope = ask(&bench, "1.5.13", &[]);
            let id = envelope["conversation_id"].as_str().unwrap();
            // It opens the database only when there is no transcript.
            let app_data = bench.path("home/.gemini/antigravity-cli");
            std::fs::remove_dir_all(app_data.join("brain")).unwrap();

            let python = environment_of("agent-intern").join("bin/python");
            let mut reader = in_bench(&bench, &python);
            reader.args(["-c", AGENT_INTERN_ANSWER, id]);
            assert_eq!(succeed(&mut reader).stdout, "사과 is the answer");

            std::fs::remove_dir_all(app_data.join("conversations")).unwrap();
            Ran::from(reader.output().unwrap()).exits(1);
        },
    );
}
