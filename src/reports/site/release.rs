//! A release's page: what changed since the one before, and where it fails.

use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::cell::Cell;
use super::names::{ScenarioLink, TableLink};
use crate::records::drift::{Change, Changes, Severity, grouped, undated_between};
use crate::records::record::{
    Grade, Measurements, Record, ScenarioEntry, SubjectKind, SuiteIdentity,
};
use crate::reports::collection::{Collection, Point, Table};
use crate::reports::summary::{failure_details, tally};

/// One release of one table, in numbers of scenarios.
#[derive(Serialize)]
pub struct Summary<'a> {
    version: &'a Version,
    ran: usize,
    real: usize,
    compared: usize,
    breaking: usize,
    notable: usize,
    silent: usize,
    failed: usize,
}

impl<'a> Summary<'a> {
    pub fn new(table: &Table<'a>, index: usize) -> Self {
        let count = |holds: &dyn Fn(&Point) -> bool| {
            table
                .column(index)
                .filter(|(_, point)| holds(point))
                .count()
        };
        let entries = |holds: fn(&ScenarioEntry) -> bool| {
            count(&|point| point.shown().is_some_and(|seen| holds(seen.entry)))
        };
        Self {
            version: table.versions[index],
            ran: entries(|_| true),
            real: count(&|point| {
                point
                    .shown()
                    .is_some_and(|seen| seen.kind() == SubjectKind::Real)
            }),
            compared: count(&|point| point.step.is_some()),
            breaking: count(&|point| point.is_breaking()),
            notable: count(&|point| !point.is_breaking() && !point.changes().is_empty()),
            silent: entries(|entry| entry.silent),
            failed: entries(|entry| entry.result == Grade::Fail),
        }
    }
}

#[derive(Serialize)]
pub struct Release<'a> {
    version: &'a Version,
    previous: Option<&'a Version>,
    next: Option<&'a Version>,
    has_emulated: bool,
    sections: Vec<Section<'a>>,
}

#[derive(Serialize)]
struct Section<'a> {
    table: TableLink,
    summary: Summary<'a>,
    since: Option<&'a Version>,
    groups: Vec<Group<'a>>,
    /// Changes that the emulator can only guess to be, or not to be, of this release.
    undated: Vec<String>,
    silent: Vec<(ScenarioLink<'a>, Cell<'a>)>,
    failed: Vec<(ScenarioLink<'a>, SubjectKind, String)>,
    records: Vec<Provenance<'a>>,
}

/// The same changes in several scenarios.
#[derive(Serialize)]
struct Group<'a> {
    severity: Severity,
    /// What was compared: real runs, emulated ones, or one of each.
    basis: &'static str,
    from: &'a Version,
    changes: Vec<String>,
    scenarios: Vec<ScenarioLink<'a>>,
}

#[derive(Serialize)]
struct Provenance<'a> {
    name: &'a str,
    kind: SubjectKind,
    sha256: &'a str,
    suite: &'a SuiteIdentity,
    measurements: &'a Measurements,
    tally: String,
}

impl<'a> Release<'a> {
    /// `names` has the file name of each of the collection's records.
    pub fn new(collection: &Collection<'a>, index: usize, names: &'a [String]) -> Self {
        let version = collection.versions[index];
        let named = collection
            .records
            .iter()
            .copied()
            .zip(names.iter().map(String::as_str));
        let records: Vec<_> = named
            .filter(|(record, _)| record.subject.setting.version == *version)
            .collect();
        let section = |table: &Table<'a>| {
            Some(section(
                collection,
                table,
                table.versions.binary_search(&version).ok()?,
                &records,
            ))
        };
        Self {
            version,
            previous: index
                .checked_sub(1)
                .map(|before| collection.versions[before]),
            next: collection.versions.get(index + 1).copied(),
            has_emulated: records
                .iter()
                .any(|(record, _)| record.subject.kind == SubjectKind::Emulated),
            sections: collection.tables.iter().filter_map(section).collect(),
        }
    }
}

fn section<'a>(
    collection: &Collection<'a>,
    table: &Table<'a>,
    index: usize,
    records: &[(&'a Record, &'a str)],
) -> Section<'a> {
    let link = |id| ScenarioLink::new(collection, id);
    let shown = || {
        table
            .column(index)
            .filter_map(|(id, point)| Some((id, point, point.shown()?)))
    };
    let silent = shown().filter(|(.., seen)| seen.entry.silent);
    let failed = shown().filter(|(.., seen)| seen.entry.result == Grade::Fail);
    let own = records.iter().filter(|(record, _)| {
        (record.subject.setting.route, record.subject.setting.system) == (table.route, table.system)
    });
    let provenance = |&(record, name): &(&'a Record, &'a str)| Provenance {
        name,
        kind: record.subject.kind,
        sha256: &record.subject.sha256,
        suite: &record.suite,
        measurements: &record.measurements,
        tally: tally(record),
    };
    Section {
        table: TableLink::new(collection, table),
        summary: Summary::new(table, index),
        since: index.checked_sub(1).map(|before| table.versions[before]),
        groups: groups(collection, table, index),
        undated: undated(table, index),
        silent: silent
            .map(|(id, point, _)| (link(id), Cell::new(std::slice::from_ref(point))))
            .collect(),
        failed: failed
            .map(|(id, _, seen)| {
                (
                    link(id),
                    seen.kind(),
                    failure_details(seen.entry, seen.kind()),
                )
            })
            .collect(),
        records: own.map(provenance).collect(),
    }
}

fn undated(table: &Table, index: usize) -> Vec<String> {
    // Real records come first, and two of them leave no guess.
    let subject_at = |index: usize| {
        let mut subjects = table.records.iter().map(|record| &record.subject);
        subjects.find(|subject| subject.setting.version == *table.versions[index])
    };
    match (index.checked_sub(1).and_then(subject_at), subject_at(index)) {
        (Some(old), Some(new)) => undated_between(old, new),
        _ => Vec::new(),
    }
}

fn groups<'a>(collection: &Collection<'a>, table: &Table<'a>, index: usize) -> Vec<Group<'a>> {
    let mut by_basis = BTreeMap::<_, Changes>::new();
    for (id, step) in table
        .column(index)
        .filter_map(|(id, point)| Some((id, point.step.as_ref()?)))
    {
        if !step.changes.is_empty() {
            by_basis
                .entry((step.basis(), step.from))
                .or_default()
                .insert(id.into(), step.changes.clone());
        }
    }
    let link = |id: &str| {
        Some(ScenarioLink::new(
            collection,
            table.rows.get_key_value(id)?.0,
        ))
    };
    let mut groups = Vec::new();
    for ((basis, from), changes) in &by_basis {
        groups.extend(
            grouped(changes)
                .into_iter()
                .map(|(ids, changes): (_, Vec<&Change>)| Group {
                    severity: changes[0].severity,
                    basis,
                    from,
                    changes: changes.iter().map(|change| change.text.clone()).collect(),
                    scenarios: ids.into_iter().filter_map(link).collect(),
                }),
        );
    }
    groups.sort_by_key(|group| (group.severity, std::cmp::Reverse(group.scenarios.len())));
    groups
}
