//! The site in headless Chromium.
//!
//! This makes a site of a few scenarios, and `interop/site.cjs` then uses it as a visitor does, with no
//! network.

#![cfg(target_os = "linux")]

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use common::Bench;

const PLAYWRIGHT: &str = "playwright-core@1.66.1";

const MARKUP: &str = r#"
title = "An answer that holds <b>markup</b>"

[[run]]
args = ["-p", "Write a page."]
model = [{ say = "</pre><script>window.ran = true</script><img src=x onerror='window.ran = true'>" }]

[[run.expect]]
evidence = { required = "it must stay text" }
outcome = "answered"
"#;

fn chromium() -> PathBuf {
    let find = || {
        ["chromium", "google-chrome", "chromium-browser"]
            .into_iter()
            .find_map(|name| which::which(name).ok())
    };
    if find().is_none() && nix::unistd::geteuid().is_root() {
        Command::new("apt-get").arg("update").assert().success();
        Command::new("apt-get")
            .args(["install", "--yes", "--no-install-recommends", "chromium"])
            .assert()
            .success();
    }
    find().expect("this test needs chromium on PATH")
}

#[test]
#[ignore = "installs from npm, and needs Chromium"]
fn a_stranger_can_use_the_site() {
    let packages = Path::new(env!("CARGO_TARGET_TMPDIR")).join("playwright");
    let mut npm = Command::new("npm");
    npm.args([
        "install",
        "--ignore-scripts",
        "--no-audit",
        PLAYWRIGHT,
        "--prefix",
    ])
    .arg(&packages)
    .assert()
    .success();

    let bench = Bench::new();
    bench.write("own/markup/script.toml", MARKUP);
    let filters = [
        "--filter",
        "timeout/one-second",
        "--filter",
        "answer/normal",
        "--filter",
        "models/unknown-model",
    ];
    bench
        .run(&[&["run", "fake@all", "--out", "records"], &filters[..]].concat())
        .exits(0);
    bench
        .run(&[
            "run",
            "fake@latest",
            "--scenarios",
            "own",
            "--out",
            "records",
        ])
        .exits(0);
    bench.run(&["report", "records", "--out", "site"]).exits(0);

    let mut browser = Command::new("unshare");
    browser
        .args(["--map-root-user", "--net", "node", "tests/interop/site.cjs"])
        .arg(chromium())
        .arg(bench.path("site"));
    browser
        .env("NODE_PATH", packages.join("node_modules"))
        .env("HOME", bench.path("home"));
    browser.assert().success().stdout("the site works\n");
}
