//! The site in headless Chromium.
//!
//! This makes a site of a few scenarios, with real and emulated records mixed, and `interop/site.cjs` then uses it as a visitor does, with no
//! network.

#![cfg(target_os = "linux")]

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use common::Bench;

const PLAYWRIGHT: &str = "playwright-core@1.66.1";

const SCENARIOS: [&str; 8] = [
    "answer/normal",
    "api/recovered/503",
    "cli/help",
    "models/effort-xhigh",
    "output/stream",
    "permissions/command-denied",
    "settings/network-rules/no-rule",
    "timeout/one-second",
];

const MARKUP: &str = r#"
title = "An answer that holds <b>markup</b>"

[[run]]
args = ["-p", "Write a page."]
env.GREETING = "hello"
files."notes.txt" = "a note"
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
    let mut filters = Vec::new();
    for id in SCENARIOS {
        filters.extend(["--filter", id]);
    }
    let record = |subject: &[&str]| {
        bench.run(&[&["run"], subject, &["--out", "records"], &filters].concat())
    };
    record(&["fake@all"]).exits(0);
    record(&["fake@1.3.3,1.5.13", "--route", "account"]).exits(0);
    // It counts as a real 1.5.19, and behaves as 1.3.3.
    bench.wrapper(
        "agy",
        "1.3.3",
        r#"[ "$1" = --version ] && exec echo 1.5.19; fake "$@""#,
    );
    record(&["./agy"]).exits(1);
    let diff = bench.run(
        &[
            &["diff", "fake@1.2.14", "fake@1.5.13", "--json"],
            &filters[..],
        ]
        .concat(),
    );
    bench.write("diff.json", diff.exits(1).stdout);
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
        .args([bench.path("site"), bench.path("diff.json")]);
    browser
        .env("NODE_PATH", packages.join("node_modules"))
        .env("HOME", bench.path("home"));
    browser.assert().success().stdout("the site works\n");
}
