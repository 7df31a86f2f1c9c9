//! Google's engine, from the PyPI package `google-antigravity`. It has the agent, tools and MCP client of agy 1.3.1.

use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

const SDK: &str = "google-antigravity==0.1.22";

fn environment() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("google-sdk")
}

pub fn install() {
    Command::new("python3")
        .args(["-m", "venv"])
        .arg(environment())
        .assert()
        .success();
    Command::new(environment().join("bin/pip"))
        .args(["install", "--quiet", SDK])
        .assert()
        .success();
}

/// Runs a script of `tests/interop` in `home`, with nothing of this machine's user.
pub fn client(script: &str, home: &Path) -> Command {
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interop");
    let mut client = Command::new(environment().join("bin/python"));
    client
        .arg(scripts.join(script))
        .current_dir(home)
        .env_clear()
        .env("HOME", home)
        .env("PATH", "/usr/bin:/bin");
    client
}
