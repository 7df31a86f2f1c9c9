//! Tells drift from chance, by a second run of the scenarios that changed.
//!
//! A change that both runs show is drift, unless each side also differs from itself there. Any other
//! is flaky. That is harmless if the old side wavered too. If only the new one did, it breaks a caller
//! now and then, and the scenario is `unsteady`.

use super::{Change, Drift, Topic, changes};
use crate::records::record::{Record, ScenarioEntry};
use crate::suite::outcome::Outcome;

/// One side's two runs of a scenario.
type TwoRuns<'a> = [&'a ScenarioEntry; 2];

impl Drift {
    /// `first` and `second` each hold the old side's record and the new side's.
    pub fn confirm(&mut self, first: [&Record; 2], second: [&Record; 2]) {
        let is_scripted = self.old.follows_script() && self.new.follows_script();
        for (id, seen_first) in std::mem::take(&mut self.changes) {
            let two_runs = |side: usize| {
                Some([
                    entry_that_ran(first[side], &id)?,
                    entry_that_ran(second[side], &id)?,
                ])
            };
            let (Some(old), Some(new)) = (two_runs(0), two_runs(1)) else {
                self.changes.insert(id, seen_first);
                continue;
            };
            let seen_second = changes(old[1], new[1], is_scripted);
            let old_wavers = wavering_topics(old, is_scripted);
            let new_wavers = wavering_topics(new, is_scripted);
            let is_chance = |change: &Change| {
                old_wavers.contains(&change.what) && new_wavers.contains(&change.what)
            };
            let is_drift = |change: &Change| repeats(change, &seen_second) && !is_chance(change);

            let late = seen_second
                .iter()
                .filter(|change| change.is_breaking() && !repeats(change, &seen_first));
            let late: Vec<_> = late.cloned().collect();
            let (drift, mut flaky): (Vec<_>, Vec<_>) = seen_first.into_iter().partition(is_drift);
            flaky.extend(late);
            // A real model wavers by nature, so there only a crash or a hang counts.
            let only_new_broke = |change: &Change| {
                is_scripted && change.is_breaking() && !old_wavers.contains(&change.what)
            };
            if flaky.iter().any(only_new_broke)
                || (!flaky.is_empty() && has_fallen_over(new) && !has_fallen_over(old))
            {
                self.unsteady.insert(id.clone());
            }
            if !flaky.is_empty() {
                self.flaky.insert(id.clone(), flaky);
            }
            if !drift.is_empty() {
                self.changes.insert(id, drift);
            }
        }
    }
}

fn entry_that_ran<'a>(record: &'a Record, id: &str) -> Option<&'a ScenarioEntry> {
    record.scenarios.get(id).filter(|entry| entry.ran())
}

/// A breaking change that comes back with other values has still come back.
fn repeats(change: &Change, others: &[Change]) -> bool {
    others.iter().any(|other| {
        other == change
            || (change.is_breaking() && other.is_breaking() && other.what == change.what)
    })
}

/// What differs between two runs of one side, in either direction.
fn wavering_topics([first, second]: TwoRuns, is_scripted: bool) -> Vec<Topic> {
    let both_ways = changes(first, second, is_scripted)
        .into_iter()
        .chain(changes(second, first, is_scripted));
    both_ways.map(|change| change.what).collect()
}

fn has_fallen_over(runs: TwoRuns) -> bool {
    let mut outcomes = runs
        .iter()
        .flat_map(|entry| &entry.runs)
        .map(|run| run.output().classification.outcome);
    outcomes.any(|outcome| matches!(outcome, Outcome::Crashed | Outcome::Hung))
}
