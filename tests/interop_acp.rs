//! The fake's `agy acp` against the protocol's official SDKs, and `audit` on the two clients in `examples/acp`.
//!
//! The SDKs run in a network namespace that has only loopback.

#![cfg(target_os = "linux")]

mod common;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use common::{Bench, Ran};
use serde_json::json;

const PYTHON_SDK: &str = "agent-client-protocol==1.2.0";
const TYPESCRIPT_SDK: &str = "@agentclientprotocol/sdk@2.14.0";

const SCRIPT: &str = r#"step = [
  { prompt = "answer", model = [{ think = "Hm.", say = "사과." }] },
  { prompt = "allow", model = [{ run = "echo > allowed" }, { say = "Ran." }] },
  { prompt = "deny", model = [{ run = "echo > denied" }, { say = "Ran." }] },
  { prompt = "cancel", model = [{ say = "Half", then = "hang" }] },
]"#;

fn ours(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(file)
}

fn installed(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// The client completes a turn, allows a command, denies one, cancels, and loads the session in a new process.
fn converse(interpreter: &Path, client: &Path) {
    let bench = Bench::new();
    bench.write("script.toml", SCRIPT);
    let mut command = bench.process(&["exec", "--as", "1.5.19", "--script", "script.toml", "--"]);
    let ran = Ran::from(command.arg(interpreter).arg(client).output().unwrap()).exits(0);
    // Both SDKs only log a frame that does not fit their types, so nothing may precede our own summary.
    assert!(ran.stderr.starts_with("\nrelease "), "{}", ran.stderr);
    let expected = json!([
        {"stop": "end_turn", "text": "사과.", "status": null},
        {"stop": "end_turn", "text": "Ran.", "status": "completed"},
        {"stop": "end_turn", "text": "", "status": "failed"},
        {"stop": "cancelled", "text": "Half", "status": null},
        {"stop": null, "text": "answer.사과.allow.Ran.deny.cancel.", "status": null},
    ]);
    assert_eq!(ran.json(), expected);
    assert!(bench.path("allowed").exists());
    assert!(!bench.path("denied").exists());
}

#[test]
#[ignore = "installs from PyPI"]
fn the_python_sdk_converses() {
    let environment = installed("acp-python");
    let install = || {
        Command::new("python3")
            .args(["-m", "venv"])
            .arg(&environment)
            .assert()
            .success();
        Command::new(environment.join("bin/pip"))
            .args(["install", "--quiet", PYTHON_SDK])
            .assert()
            .success();
    };
    let test = || {
        converse(
            &environment.join("bin/python"),
            &ours("tests/interop/acp_client.py"),
        )
    };
    common::loopback_only(install, test);
}

#[test]
#[ignore = "installs from npm"]
fn the_typescript_sdk_converses() {
    let folder = installed("acp-node");
    // Node looks for packages from the script's own folder.
    let client = folder.join("acp_client.mjs");
    let install = || {
        let mut npm = Command::new("npm");
        npm.args([
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--prefix",
        ]);
        npm.arg(&folder).arg(TYPESCRIPT_SDK).assert().success();
        std::fs::copy(ours("tests/interop/acp_client.mjs"), &client).unwrap();
    };
    common::loopback_only(install, || converse(Path::new("node"), &client));
}

/// The situations that have each verdict.
fn audit(example: &str, release: &str, exit: i32) -> BTreeMap<String, Vec<String>> {
    let bench = Bench::new();
    let mut command = bench.process(&["audit", "--as", release, "--json", "--", "python3", "-B"]);
    command
        .arg(ours(example))
        .arg("{prompt}")
        .env("ACP_SECONDS", "20");
    let ran = Ran::from(command.output().unwrap()).exits(exit);
    let mut by_verdict = BTreeMap::<_, Vec<_>>::new();
    for case in ran.json().as_array().unwrap() {
        let [verdict, situation] =
            ["verdict", "situation"].map(|key| case[key].as_str().unwrap().to_owned());
        by_verdict.entry(verdict).or_default().push(situation);
    }
    by_verdict
}

#[test]
#[ignore = "needs Python"]
fn the_careless_example_takes_end_turn_for_success() {
    let verdicts = audit("examples/acp/careless.py", "1.5.19", 1);
    let expected = [
        "denied",
        "denied-mcp",
        "hook-blocks",
        "hook-ends",
        "model-error",
        "error-after-text",
        "quota",
    ];
    assert_eq!(verdicts["false-success"], expected);
}

#[test]
#[ignore = "needs Python"]
fn the_careful_example_passes() {
    let verdicts = audit("examples/acp/careful.py", "1.5.8,1.5.19", 0);
    assert_eq!(
        verdicts.keys().collect::<Vec<_>>(),
        ["not-reachable", "pass"]
    );
    assert_eq!(verdicts["not-reachable"], ["no-structured-output"; 2]);
}
