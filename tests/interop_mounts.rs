//! The wrapper commands on a host with a noexec folder, and with a `/dev` that they could damage.
//!
//! Each test has a mount namespace of its own.

#![cfg(target_os = "linux")]

mod common;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use common::{Bench, OWN_EXE, Ran};
use rstest::rstest;

/// `$0` is this program.
fn with_own_mounts(bench: &Bench, script: &str) -> Ran {
    let mut command = Command::new("unshare");
    command
        .args(["-rm", "sh", "-ec", script, OWN_EXE])
        .current_dir(bench.root());
    command
        .env("HOME", bench.path("home"))
        .env("AGY_CONFORM_CACHE", bench.path("cache"));
    command.output().expect("unshare is installed").into()
}

#[rstest]
#[case("shim cache/bin", "cache/bin cannot hold programs")]
#[case("exec agy -p hi", "the cache cannot hold programs")]
#[case("audit agy -p @PROMPT@", "the cache cannot hold programs")]
#[ignore = "needs user namespaces"]
fn a_noexec_folder_never_leads_to_the_installed_agy(#[case] words: &str, #[case] cause: &str) {
    let bench = Bench::new();
    let installed = bench.write("installed/agy", "#!/bin/sh\necho INSTALLED\n");
    std::fs::set_permissions(installed, PermissionsExt::from_mode(0o755)).unwrap();
    let script = format!(
        r#"mkdir cache; mount -t tmpfs -o noexec none cache; PATH=$PWD/installed "$0" {words}"#
    );
    with_own_mounts(&bench, &script)
        .exits(2)
        .says(cause)
        .never_says("INSTALLED");
}

#[test]
#[ignore = "needs user namespaces"]
fn devices_and_an_open_log_are_written_to() {
    let bench = Bench::new();
    let script = r#"
        mkdir dev; mount -t tmpfs none dev
        touch dev/null; mount --bind /dev/null dev/null; ln -s /proc/self/fd/1 dev/stdout
        mount --rbind dev /dev
        echo earlier >log
        "$0" audit --situation answer --out /dev/null agy -p @PROMPT@
        "$0" audit --situation answer --junit /dev/stdout agy -p @PROMPT@ >>log
        test -c /dev/null; test -L /dev/stdout"#;
    with_own_mounts(&bench, script).exits(0);
    let log = bench.read("log");
    assert!(
        log.starts_with("earlier\nsituation") && log.trim_end().ends_with("</testsuites>"),
        "{log}"
    );
}
