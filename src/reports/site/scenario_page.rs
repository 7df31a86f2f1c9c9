//! A scenario's page: its commands, its history with the output, and its expectations.
//!
//! A [`ScenarioPage`] has a history for each table. A history has a period for each cell of the
//! matrix, and a period has a variant for each output that its releases gave.

use semver::Version;
use serde::Serialize;

use super::cell::{MatrixCell, split_into_cells};
use super::expectations::{ExpectationRow, expectation_rows};
use super::file_page::file_slug;
use super::links::{ScenarioLink, TableLink};
use super::streams::{InvocationInputs, LabelledText, outputs};
use super::text::version_ranges;
use crate::records::drift::Change;
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, ReleaseResult, ScenarioDrift};
use crate::reports::summary::failure_details;

#[derive(Serialize)]
pub struct ScenarioPage<'a> {
    pub scenario: ScenarioLink<'a>,
    about: Option<&'a str>,
    pub file: &'a str,
    pub file_slug: Option<String>,
    has_emulated: bool,
    invocations: Vec<InvocationInputs>,
    histories: Vec<TableHistory<'a>>,
    pub expectations: Vec<ExpectationRow<'a>>,
}

#[derive(Serialize)]
struct TableHistory<'a> {
    table: TableLink,
    periods: Vec<Period<'a>>,
}

/// A cell of the matrix, in full.
#[derive(Serialize)]
struct Period<'a> {
    cell: MatrixCell<'a>,
    releases: Vec<&'a Version>,
    variants: Vec<OutputVariant<'a>>,
}

/// Releases of a period that differ in nothing, not even their wording.
#[derive(Serialize)]
struct OutputVariant<'a> {
    first: &'a Version,
    range: String,
    /// Each has an anchor, so that a link can lead to one release's output.
    releases: Vec<&'a Version>,
    /// The release whose output is shown.
    sample: &'a Version,
    kind: SubjectKind,
    /// A sentence for each cause of breaking drift.
    causes: Vec<String>,
    changes: Vec<Change>,
    /// The first release that may have them, if no run shows it to be `first`.
    earliest: Option<Version>,
    /// What was compared: real runs, emulated ones, or one of each.
    sides: Option<&'static str>,
    disagreement: Vec<Change>,
    failures: String,
    outputs: Vec<LabelledText>,
}

impl<'a> ScenarioPage<'a> {
    pub fn new(collection: &Collection<'a>, id: &str) -> Self {
        let mut histories = Vec::new();
        for table in &collection.tables {
            if let Some(results) = table.rows.get(id) {
                histories.push(TableHistory {
                    table: TableLink::new(collection, table),
                    periods: split_into_cells(results).map(Period::new).collect(),
                });
            }
        }
        let invocations = match collection.current_runs_of(id).next() {
            Some(sample) => sample
                .entry
                .runs
                .iter()
                .map(InvocationInputs::new)
                .collect(),
            None => Vec::new(),
        };
        let entry = collection.scenarios[id].entry;
        let mut runs = collection.results_of(id).filter_map(ReleaseResult::shown);
        Self {
            scenario: ScenarioLink::new(collection, id),
            about: entry.about.as_deref(),
            file: &entry.file,
            file_slug: file_slug(collection.scenarios[id]),
            has_emulated: runs.any(|shown| shown.kind() == SubjectKind::Emulated),
            invocations,
            histories,
            expectations: expectation_rows(collection, id),
        }
    }
}

impl<'a> Period<'a> {
    fn new(results: &[ReleaseResult<'a>]) -> Self {
        let alike = results.chunk_by(|before, after| {
            after.changes().is_empty() && before.disagreement == after.disagreement
        });
        Self {
            cell: MatrixCell::new(results),
            releases: results.iter().map(|result| result.version).collect(),
            variants: alike.filter_map(OutputVariant::new).collect(),
        }
    }
}

impl<'a> OutputVariant<'a> {
    /// `None` if these releases did not run the scenario.
    fn new(results: &[ReleaseResult<'a>]) -> Option<Self> {
        let first = &results[0];
        let versions: Vec<_> = results.iter().map(|result| result.version).collect();
        let runs = results.iter().filter_map(ReleaseResult::shown);
        let sample = runs.min_by_key(|shown| shown.provenance())?;
        Some(Self {
            first: first.version,
            range: version_ranges(&versions, &versions),
            releases: versions,
            sample: sample.version(),
            kind: sample.kind(),
            causes: first.causes().into_iter().map(String::from).collect(),
            changes: first.changes().into(),
            earliest: first.earliest_release_of_changes(),
            sides: first.drift.as_ref().map(ScenarioDrift::sides),
            disagreement: first.disagreement.clone(),
            failures: failure_details(sample.entry, sample.kind()),
            outputs: outputs(&sample.entry.runs, first.has_other_inputs),
        })
    }
}
