//! The main job as it will run on a real agy: `run` and `diff` on a subject that counts as real, starts slowly
//! and waits in real time.
//!
//! The fake usually shortens its waits, which hides a scenario that would outlast its deadline. These tests take
//! minutes, so they run only when asked: `cargo test --test real_time -- --ignored 1_5_19`.

#![cfg(unix)]

mod common;

use common::Bench;

fn runs_and_shows_no_drift(release: &str) {
    let bench = Bench::new();
    // Only the fake writes a journal, so without one it counts as real. `exec` lets signals reach it.
    let script = format!(
        "unset FAKE_AGY_JOURNAL\n\
         sleep 1\n\
         export FAKE_AGY_REAL_TIME=1 FAKE_AGY_VERSION={release}\n\
         exec \"$BENCH/wrapped/agy\" \"$@\""
    );
    bench.wrapper("agy", release, &script);

    let run = bench
        .run(&["run", "./agy"])
        .exits(0)
        .says(&format!("agy {release} (real"))
        .says(" 0 failed");
    println!("{}", run.stdout.lines().last().unwrap());

    // Exit 0 means that no change is breaking, which says little unless most scenarios were compared.
    let diff = bench
        .run(&["diff", "./agy", "./agy", "--json"])
        .exits(0)
        .json();
    let unchanged = diff["unchanged"].as_array().unwrap().len();
    println!(
        "{release}: {unchanged} unchanged; changes {}; flaky {}",
        diff["changes"], diff["flaky"]
    );
    assert!(unchanged > 250, "{diff:#}");
}

#[test]
#[ignore = "waits in real time, for minutes"]
fn release_1_3_3() {
    runs_and_shows_no_drift("1.3.3");
}

#[test]
#[ignore = "waits in real time, for minutes"]
fn release_1_5_8() {
    runs_and_shows_no_drift("1.5.8");
}

#[test]
#[ignore = "waits in real time, for minutes"]
fn release_1_5_19() {
    runs_and_shows_no_drift("1.5.19");
}
