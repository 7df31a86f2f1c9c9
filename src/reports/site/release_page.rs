//! A release's page: what changed since the one before, and where it fails.
//!
//! A [`ReleasePage`] has a section for each table that has the release, made from that table's
//! column. The matrix shows the same [`ReleaseCounts`].

use std::cmp::Reverse;
use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::cell::MatrixCell;
use super::links::{NamedRecord, ScenarioLink, TableLink};
use crate::records::drift::{Changes, Severity, grouped, undated_between};
use crate::records::record::{Measurements, SubjectIdentity, SubjectKind, SuiteIdentity};
use crate::reports::collection::{Collection, ResultTable};
use crate::reports::summary::{failure_details, grade_counts};

#[derive(Serialize)]
pub struct ReleasePage<'a> {
    version: &'a Version,
    previous: Option<&'a Version>,
    next: Option<&'a Version>,
    has_emulated: bool,
    sections: Vec<ReleaseSection<'a>>,
}

/// The release on one route and system.
#[derive(Serialize)]
struct ReleaseSection<'a> {
    table: TableLink,
    counts: ReleaseCounts<'a>,
    /// The release before, in this table.
    since: Option<&'a Version>,
    groups: Vec<ChangeGroup<'a>>,
    /// Changes that the emulator can only guess to be, or not to be, of this release.
    undated: Vec<String>,
    silent: Vec<SilentScenario<'a>>,
    failed: Vec<FailedScenario<'a>>,
    records: Vec<RecordRow<'a>>,
}

/// One release of one table, in numbers of scenarios.
#[derive(Serialize)]
pub struct ReleaseCounts<'a> {
    version: &'a Version,
    ran: usize,
    real: usize,
    compared: usize,
    breaking: usize,
    /// Those with changes, of which none is breaking.
    notable: usize,
    silent: usize,
    failed: usize,
}

/// The same changes in several scenarios.
#[derive(Serialize)]
struct ChangeGroup<'a> {
    severity: Severity,
    /// What was compared: real runs, emulated ones, or one of each.
    sides: &'static str,
    since: &'a Version,
    changes: Vec<String>,
    scenarios: Vec<ScenarioLink<'a>>,
}

#[derive(Serialize)]
struct SilentScenario<'a> {
    scenario: ScenarioLink<'a>,
    cell: MatrixCell<'a>,
}

#[derive(Serialize)]
struct FailedScenario<'a> {
    scenario: ScenarioLink<'a>,
    kind: SubjectKind,
    details: String,
}

/// A record that the section is made from.
#[derive(Serialize)]
struct RecordRow<'a> {
    name: &'a str,
    kind: SubjectKind,
    sha256: &'a str,
    suite: &'a SuiteIdentity,
    measurements: &'a Measurements,
    grade_counts: String,
}

impl<'a> ReleasePage<'a> {
    pub fn new(
        collection: &Collection<'a>,
        version: &'a Version,
        records: &'a [NamedRecord<'a>],
    ) -> Self {
        let mut sections = Vec::new();
        for table in &collection.tables {
            if let Ok(column) = table.versions.binary_search(&version) {
                sections.push(ReleaseSection::new(collection, table, column, records));
            }
        }
        let versions = &collection.versions;
        let mut record_rows = sections.iter().flat_map(|section| &section.records);
        Self {
            version,
            previous: versions.iter().copied().rfind(|other| *other < version),
            next: versions.iter().copied().find(|other| *other > version),
            has_emulated: record_rows.any(|row| row.kind == SubjectKind::Emulated),
            sections,
        }
    }
}

impl<'a> ReleaseSection<'a> {
    fn new(
        collection: &Collection<'a>,
        table: &ResultTable<'a>,
        column: usize,
        records: &'a [NamedRecord<'a>],
    ) -> Self {
        let mut silent = Vec::new();
        let mut failed = Vec::new();
        for (id, result) in table.column(column) {
            let Some(shown) = result.shown() else {
                continue;
            };
            if shown.entry.silent {
                silent.push(SilentScenario {
                    scenario: ScenarioLink::new(collection, id),
                    cell: MatrixCell::new(std::slice::from_ref(result)),
                });
            }
            if result.has_failed() {
                failed.push(FailedScenario {
                    scenario: ScenarioLink::new(collection, id),
                    kind: shown.kind(),
                    details: failure_details(shown.entry, shown.kind()),
                });
            }
        }

        let version = table.versions[column];
        let since = table.versions[..column].last().copied();
        let undated = match since {
            Some(since) => {
                undated_between(best_subject(table, since), best_subject(table, version))
            }
            None => Vec::new(),
        };
        Self {
            table: TableLink::new(collection, table),
            counts: ReleaseCounts::new(table, column),
            since,
            groups: change_groups(collection, table, column),
            undated,
            silent,
            failed,
            records: record_rows(table, version, records),
        }
    }
}

impl<'a> ReleaseCounts<'a> {
    pub fn new(table: &ResultTable<'a>, column: usize) -> Self {
        let mut counts = Self {
            version: table.versions[column],
            ran: 0,
            real: 0,
            compared: 0,
            breaking: 0,
            notable: 0,
            silent: 0,
            failed: 0,
        };
        for (_, result) in table.column(column) {
            let Some(shown) = result.shown() else {
                continue;
            };
            counts.ran += 1;
            counts.real += usize::from(shown.kind() == SubjectKind::Real);
            counts.compared += usize::from(result.drift.is_some());
            counts.silent += usize::from(shown.entry.silent);
            counts.failed += usize::from(result.has_failed());
            if result.has_breaking_change() {
                counts.breaking += 1;
            } else if !result.changes().is_empty() {
                counts.notable += 1;
            }
        }
        counts
    }
}

/// A real subject if the release has one, since two of those leave no date to guess.
fn best_subject<'a>(table: &ResultTable<'a>, version: &Version) -> &'a SubjectIdentity {
    // Real records come first.
    let mut subjects = table.records.iter().map(|record| &record.subject);
    subjects
        .find(|subject| subject.setting.version == *version)
        .expect("each of a table's releases has a record")
}

fn record_rows<'a>(
    table: &ResultTable,
    version: &Version,
    records: &'a [NamedRecord<'a>],
) -> Vec<RecordRow<'a>> {
    let mut rows = Vec::new();
    for NamedRecord { record, name } in records {
        let setting = &record.subject.setting;
        let is_in_table = setting.route == table.route && setting.system == table.system;
        if is_in_table && setting.version == *version {
            rows.push(RecordRow {
                name,
                kind: record.subject.kind,
                sha256: &record.subject.sha256,
                suite: &record.suite,
                measurements: &record.measurements,
                grade_counts: grade_counts(record.scenarios.values()),
            });
        }
    }
    rows
}

/// Breaking ones come first, then those of the most scenarios.
fn change_groups<'a>(
    collection: &Collection<'a>,
    table: &ResultTable<'a>,
    column: usize,
) -> Vec<ChangeGroup<'a>> {
    // A group says what was compared, so only scenarios that were compared alike may be in one.
    let mut by_comparison = BTreeMap::<(&str, &Version), Changes>::new();
    for (id, result) in table.column(column) {
        if let Some(drift) = &result.drift
            && !drift.changes.is_empty()
        {
            let changes = by_comparison
                .entry((drift.sides(), drift.since))
                .or_default();
            changes.insert(id.into(), drift.changes.clone());
        }
    }
    let mut groups = Vec::new();
    for ((sides, since), changes) in by_comparison {
        for (ids, shared) in grouped(&changes) {
            groups.push(ChangeGroup {
                severity: shared[0].severity,
                sides,
                since,
                changes: shared.iter().map(|change| change.text.clone()).collect(),
                scenarios: ids
                    .iter()
                    .map(|id| ScenarioLink::new(collection, id))
                    .collect(),
            });
        }
    }
    groups.sort_by_key(|group| (group.severity, Reverse(group.scenarios.len())));
    groups
}
