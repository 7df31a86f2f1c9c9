//! The `realistic` setting: a seed decides what agy leaves to chance.

use std::collections::BTreeSet;

use agy_common::launch::NOT_EMULATED;

use crate::bench::{Bench, EVENTS, Ran, finish};

const ANSWER: &str = "The three files are the same, to the last byte.";

/// A run for each seed, side by side.
fn runs(seeds: &[u64]) -> Vec<Ran> {
    let bench = Bench::script(format!(
        "model = [{{ read = 'a' }}, {{ read = 'a' }}, {{ read = 'a' }}, {{ say = '{ANSWER}' }}]"
    ));
    bench.write("work/a", "text");
    let mut children = Vec::new();
    for seed in seeds {
        let mut command = bench.command(&EVENTS);
        command.env("FAKE_AGY_REALISTIC", seed.to_string());
        children.push(command.spawn().unwrap());
    }
    children.into_iter().map(finish).collect()
}

fn stray_indices(ran: &Ran) -> Vec<String> {
    let steps = ran.steps("system_message");
    steps
        .iter()
        .map(|step| step["step_index"].to_string())
        .collect()
}

#[test]
fn the_same_seed_gives_the_same_run() {
    let runs = runs(&[7, 7]);
    assert_eq!(runs[0].deltas(), runs[1].deltas());
    assert_eq!(stray_indices(&runs[0]), stray_indices(&runs[1]));
}

#[test]
fn seeds_vary_the_stream_and_never_the_answer() {
    let runs = runs(&[1, 2, 3, 4, 5, 6]);
    for ran in &runs {
        assert_eq!(ran.deltas().concat(), format!("{ANSWER}\n"));
        assert_eq!(ran.result()["response"], format!("{ANSWER}\n"));
    }
    assert!(BTreeSet::from_iter(runs.iter().map(Ran::deltas)).len() > 3);
    assert!(BTreeSet::from_iter(runs.iter().map(stray_indices)).len() > 1);
}

#[test]
fn a_seed_must_be_a_number() {
    let ran = Bench::new().with("FAKE_AGY_REALISTIC", "yes").run(&EVENTS);
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()));
    assert!(ran.stderr.contains("FAKE_AGY_REALISTIC takes a seed"));
}
