//! Many records as one body of knowledge: for each route and system, a table of scenarios by release.

mod gather;
mod history;

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

pub use gather::{Gathered, gather};
pub use history::{Point, Seen, Standing, Step};

use crate::records::record::{Record, SubjectKind};
use crate::suite::scope::{Route, System};
use crate::support::workers::in_parallel;

pub struct Collection<'a> {
    /// By release, route and system; then real ones first, and newer ones first.
    pub records: Vec<&'a Record>,
    pub versions: Vec<&'a Version>,
    /// Each scenario as the newest suite has it.
    pub scenarios: BTreeMap<&'a str, Seen<'a>>,
    /// The one with the most real records comes first.
    pub tables: Vec<Table<'a>>,
}

/// One route on one system. Results are never compared across tables.
pub struct Table<'a> {
    pub route: Route,
    pub system: System,
    pub versions: Vec<&'a Version>,
    pub records: Vec<&'a Record>,
    /// For each scenario, a point for each of `versions`.
    pub rows: BTreeMap<&'a str, Vec<Point<'a>>>,
}

impl<'a> Collection<'a> {
    /// The order of `records` does not matter.
    pub fn of(records: &'a [Record]) -> Self {
        let mut records = Vec::from_iter(records);
        records.sort_by_key(|record| {
            let recency = (
                record.suite.whole,
                &record.measurements.recorded_at,
                &record.suite.hash,
            );
            (
                &record.subject.setting,
                record.subject.kind,
                std::cmp::Reverse(recency),
                &record.subject.sha256,
            )
        });
        records.dedup();

        let mut scenarios = BTreeMap::<_, Seen>::new();
        let authority = |seen: &Seen<'a>| {
            let Record {
                suite,
                measurements,
                ..
            } = seen.record;
            (suite.whole, &suite.version, &measurements.recorded_at)
        };
        for (id, seen) in records.iter().flat_map(|record| Seen::all_of(record)) {
            let best = scenarios.entry(id).or_insert(seen);
            if authority(&seen) > authority(best) {
                *best = seen;
            }
        }

        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for record in &records {
            by_place
                .entry((record.subject.setting.route, record.subject.setting.system))
                .or_default()
                .push(*record);
        }
        let table = |((route, system), records)| Table::new(route, system, records, &scenarios);
        let mut tables: Vec<_> = by_place.into_iter().map(table).collect();
        tables.sort_by_key(|table| {
            std::cmp::Reverse((
                table.count(SubjectKind::Real),
                table.route == Route::Scripted,
            ))
        });
        Self {
            versions: versions_of(&records),
            records,
            scenarios,
            tables,
        }
    }
}

impl<'a> Table<'a> {
    fn new(
        route: Route,
        system: System,
        records: Vec<&'a Record>,
        current: &BTreeMap<&'a str, Seen<'a>>,
    ) -> Self {
        let releases =
            Vec::from_iter(records.chunk_by(|a, b| a.subject.setting == b.subject.setting));
        let ids: BTreeSet<_> = records
            .iter()
            .flat_map(|record| record.scenarios.keys().map(String::as_str))
            .collect();
        let row = |id: &&'a str| {
            (
                *id,
                history::of(id, &current[id].entry.inputs_hash, &releases),
            )
        };
        let rows = in_parallel(&Vec::from_iter(ids), row).into_iter().collect();
        Self {
            route,
            system,
            versions: versions_of(&records),
            records,
            rows,
        }
    }

    pub fn count(&self, kind: SubjectKind) -> usize {
        self.records
            .iter()
            .filter(|record| record.subject.kind == kind)
            .count()
    }

    /// Each scenario's point at the release with this index.
    pub fn column(&self, index: usize) -> impl Iterator<Item = (&'a str, &Point<'a>)> {
        self.rows
            .iter()
            .map(move |(id, points)| (*id, &points[index]))
    }
}

fn versions_of<'a>(sorted: &[&'a Record]) -> Vec<&'a Version> {
    let mut versions: Vec<_> = sorted
        .iter()
        .map(|record| &record.subject.setting.version)
        .collect();
    versions.dedup();
    versions
}
