//! Many records merged into one view, from which the site is made.
//!
//! 1. [`gather`] finds the records on disk, and judges them by today's suite. Equal entries are kept once.
//! 2. [`Collection::new`] sorts them, so that their order never shows in a report, and takes each
//!    scenario's title and inputs from the newest suite that has it.
//! 3. It makes a [`ResultTable`] for each route and system, with a row for each scenario and a column
//!    for each release. Results are never compared across tables.
//! 4. `history` fills each row with [`ReleaseResult`]s. One holds the release's best real and best
//!    emulated [`RecordedEntry`], how the two disagree, and the drift since the release before.
//!
//! Everything here borrows from the records. docs/publishing.md gives the rules of merging.

mod entry;
mod gather;
mod history;
mod sharing;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

pub use entry::{Provenance, RecordedEntry};
pub use gather::{Gathered, gather};
pub use history::{ReleaseResult, ScenarioDrift};
pub use sharing::SharedRecord;

use crate::records::record::SubjectKind;
use crate::suite::scope::{Route, System};
use crate::support::workers::in_parallel;

pub struct Collection<'a> {
    /// By release, route and system; then real ones first, and newer ones first.
    pub records: Vec<&'a SharedRecord>,
    /// Each release that has a record, oldest first.
    pub versions: Vec<&'a Version>,
    /// Each scenario as the newest suite has it, by id.
    pub scenarios: BTreeMap<&'a str, RecordedEntry<'a>>,
    /// The one with the most real records comes first.
    pub tables: Vec<ResultTable<'a>>,
}

/// The results of one route on one system.
pub struct ResultTable<'a> {
    pub route: Route,
    pub system: System,
    /// The columns, oldest first.
    pub versions: Vec<&'a Version>,
    /// In the collection's order.
    pub records: Vec<&'a SharedRecord>,
    /// For each scenario's id, a result for each of `versions`.
    pub rows: BTreeMap<&'a str, Vec<ReleaseResult<'a>>>,
}

impl<'a> Collection<'a> {
    /// The order of `records` does not matter.
    pub fn new(records: &'a [SharedRecord]) -> Self {
        let records = sorted_without_duplicates(records);
        let scenarios = current_scenarios(&records);

        let mut records_by_table = BTreeMap::<(Route, System), Vec<&SharedRecord>>::new();
        for record in &records {
            let setting = &record.subject.setting;
            let key = (setting.route, setting.system);
            records_by_table.entry(key).or_default().push(record);
        }
        let mut tables = Vec::new();
        for ((route, system), records) in records_by_table {
            tables.push(ResultTable::new(route, system, records, &scenarios));
        }
        tables.sort_by_key(|table| {
            let real_records = table.count_records(SubjectKind::Real);
            Reverse((real_records, table.route == Route::Scripted))
        });

        Self {
            versions: versions_of(&records),
            records,
            scenarios,
            tables,
        }
    }

    /// A scenario's results in every table.
    pub fn results_of(&self, id: &str) -> impl Iterator<Item = &ReleaseResult<'a>> {
        self.tables
            .iter()
            .filter_map(move |table| table.rows.get(id))
            .flatten()
    }

    /// The runs to show of a scenario, in every table, that had the newest suite's inputs.
    pub fn current_runs_of(&self, id: &str) -> impl Iterator<Item = RecordedEntry<'a>> {
        self.results_of(id)
            .filter(|result| !result.has_other_inputs)
            .filter_map(ReleaseResult::shown)
    }
}

impl<'a> ResultTable<'a> {
    fn new(
        route: Route,
        system: System,
        records: Vec<&'a SharedRecord>,
        current_scenarios: &BTreeMap<&'a str, RecordedEntry<'a>>,
    ) -> Self {
        let records_by_release: Vec<_> = records
            .chunk_by(|a, b| a.subject.setting == b.subject.setting)
            .collect();
        let mut ids = BTreeSet::new();
        for record in &records {
            ids.extend(record.scenarios.keys().map(String::as_str));
        }
        let ids = Vec::from_iter(ids);
        let histories = in_parallel(&ids, |id| {
            let current_inputs = &current_scenarios[id].entry.inputs_hash;
            history::scenario_history(id, current_inputs, &records_by_release)
        });
        Self {
            route,
            system,
            versions: versions_of(&records),
            records,
            rows: ids.into_iter().zip(histories).collect(),
        }
    }

    pub fn count_records(&self, kind: SubjectKind) -> usize {
        self.records
            .iter()
            .filter(|record| record.subject.kind == kind)
            .count()
    }

    /// Each scenario's id, and its result in the release with this index.
    pub fn column(&self, index: usize) -> impl Iterator<Item = (&'a str, &ReleaseResult<'a>)> {
        self.rows
            .iter()
            .map(move |(id, results)| (*id, &results[index]))
    }
}

fn sorted_without_duplicates(records: &[SharedRecord]) -> Vec<&SharedRecord> {
    let mut sorted = Vec::from_iter(records);
    sorted.sort_by_key(|record| {
        // The two hashes only break ties.
        (
            &record.subject.setting,
            record.subject.kind,
            Reverse(record.suite.whole),
            Reverse(&record.measurements.recorded_at),
            Reverse(&record.suite.hash),
            &record.subject.sha256,
        )
    });
    sorted.dedup();
    sorted
}

fn current_scenarios<'a>(records: &[&'a SharedRecord]) -> BTreeMap<&'a str, RecordedEntry<'a>> {
    let mut scenarios = BTreeMap::new();
    for record in records {
        for (id, entry) in &record.scenarios {
            let candidate = RecordedEntry { record, entry };
            let current = scenarios.entry(id.as_str()).or_insert(candidate);
            if suite_rank(record) > suite_rank(current.record) {
                *current = candidate;
            }
        }
    }
    scenarios
}

/// A whole suite outranks a selection, and then the newer wins.
fn suite_rank(record: &SharedRecord) -> impl Ord {
    (
        record.suite.whole,
        &record.suite.version,
        &record.measurements.recorded_at,
    )
}

fn versions_of<'a>(sorted: &[&'a SharedRecord]) -> Vec<&'a Version> {
    let mut versions: Vec<_> = sorted
        .iter()
        .map(|record| &record.subject.setting.version)
        .collect();
    versions.dedup();
    versions
}
