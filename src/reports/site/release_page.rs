//! A release's page: where it fails, and what changed since the one before.
//!
//! A [`ReleasePage`] has a section for each table that has the release, made from that table's
//! column. The matrix shows the same [`ReleaseCounts`].

use std::cmp::Reverse;
use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::cell::MatrixCell;
use super::change_list::{ChangeGroup, change_groups};
use super::links::{NamedRecord, ScenarioLink, TableLink};
use super::mistakes_page::{Mistake, differences_in};
use super::streams::{self, LabelledText};
use super::text::excerpt;
use crate::records::drift::undated_between;
use crate::records::record::{Measurements, SubjectIdentity, SubjectKind, SuiteIdentity};
use crate::reports::collection::{Collection, ReleaseResult, ResultTable};
use crate::reports::summary::{failure_details, grade_counts};

/// What the list of silent failures shows of a command, in bytes.
const LONGEST_COMMAND: usize = 400;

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
    /// How many scenarios were compared with it, by what the two sides were.
    compared: BTreeMap<&'static str, usize>,
    groups: Vec<ChangeGroup<'a>>,
    /// Where its real runs differ from the emulator in a way that could break a caller.
    differences: Vec<Mistake<'a>>,
    /// Changes that the emulator can only guess to be, or not to be, of this release.
    undated: Vec<String>,
    silent: Vec<SilentScenario<'a>>,
    false_alarms: Vec<SilentScenario<'a>>,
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
    failed_real: usize,
}

#[derive(Serialize)]
struct SilentScenario<'a> {
    scenario: ScenarioLink<'a>,
    cell: MatrixCell<'a>,
    /// What went wrong, in a line.
    cause: String,
    command: String,
    outputs: Vec<LabelledText>,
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
        sections.sort_by_key(|section| Reverse((section.counts.failed_real, section.counts.real)));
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
        let mut false_alarms = Vec::new();
        let mut failed = Vec::new();
        let mut compared = BTreeMap::new();
        for (id, result) in table.column(column) {
            if let Some(drift) = &result.drift {
                *compared.entry(drift.sides()).or_default() += 1;
            }
            let Some(shown) = result.shown() else {
                continue;
            };
            if shown.is_false_alarm() {
                false_alarms.extend(SilentScenario::new(collection, id, result));
            } else if shown.entry.silent {
                silent.extend(SilentScenario::new(collection, id, result));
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
            compared,
            differences: differences_in(collection, table, column),
            undated,
            silent,
            false_alarms,
            failed,
            records: record_rows(table, version, records),
        }
    }
}

impl<'a> SilentScenario<'a> {
    fn new(collection: &Collection<'a>, id: &str, result: &ReleaseResult<'a>) -> Option<Self> {
        let run = result.shown()?.entry.runs.last()?;
        Some(Self {
            scenario: ScenarioLink::new(collection, id),
            cell: MatrixCell::new(std::slice::from_ref(result)),
            cause: excerpt(&run.output().classification.cause, LONGEST_COMMAND),
            command: excerpt(&streams::command(run), LONGEST_COMMAND),
            outputs: streams::last_words(run),
        })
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
            failed_real: 0,
        };
        for (_, result) in table.column(column) {
            counts.compared += usize::from(result.drift.is_some());
            if result.has_breaking_change() {
                counts.breaking += 1;
            } else if !result.changes().is_empty() {
                counts.notable += 1;
            }
            let Some(shown) = result.shown() else {
                continue;
            };
            let is_real = shown.kind() == SubjectKind::Real;
            counts.ran += 1;
            counts.real += usize::from(is_real);
            counts.silent += usize::from(shown.is_silent_failure());
            counts.failed += usize::from(result.has_failed());
            counts.failed_real += usize::from(is_real && result.has_failed());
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
                grade_counts: grade_counts(record.entries()),
            });
        }
    }
    rows
}
