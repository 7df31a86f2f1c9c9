//! The matrix: one table's scenarios by release, with the scenarios grouped by area.
//!
//! Each table has a [`MatrixPage`], and the first table's is the front page. The index of releases is
//! made of them too.

use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::cell::{MatrixCell, OutcomeCategory, split_into_cells};
use super::links::{ScenarioLink, TableLink};
use super::release_page::ReleaseCounts;
use super::text::excerpt;
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, ReleaseResult, ResultTable};

/// With more releases than this, the axis names only their series, such as `1.3`.
const MOST_NAMED_RELEASES: usize = 12;
/// How much of a scenario's flags can be searched, in bytes.
const LONGEST_FLAGS: usize = 200;

#[derive(Serialize)]
pub struct MatrixPage<'a> {
    pub table: TableLink,
    real_record_count: usize,
    emulated_record_count: usize,
    scenario_count: usize,
    releases: Vec<ReleaseCounts<'a>>,
    axis: Vec<AxisLabel<'a>>,
    areas: Vec<Area<'a>>,
}

#[derive(Serialize)]
struct AxisLabel<'a> {
    text: String,
    first: &'a Version,
    /// In releases.
    width: usize,
}

/// The scenarios whose ids start with one folder, such as `timeout`.
#[derive(Serialize)]
struct Area<'a> {
    name: &'a str,
    rows: Vec<MatrixRow<'a>>,
}

#[derive(Serialize)]
struct MatrixRow<'a> {
    scenario: ScenarioLink<'a>,
    /// The flags that it passes, by which a search finds it too.
    flags: String,
    has_breaking_change: bool,
    has_silent_failure: bool,
    cells: Vec<MatrixCell<'a>>,
}

impl<'a> MatrixPage<'a> {
    pub fn new(collection: &Collection<'a>, table: &ResultTable<'a>) -> Self {
        let columns = 0..table.versions.len();
        Self {
            table: TableLink::new(collection, table),
            real_record_count: table.count_records(SubjectKind::Real),
            emulated_record_count: table.count_records(SubjectKind::Emulated),
            scenario_count: table.rows.len(),
            releases: columns
                .map(|column| ReleaseCounts::new(table, column))
                .collect(),
            axis: axis(&table.versions),
            areas: areas(collection, table),
        }
    }
}

impl<'a> MatrixRow<'a> {
    fn new(scenario: ScenarioLink<'a>, results: &[ReleaseResult<'a>]) -> Self {
        let cells: Vec<_> = split_into_cells(results).map(MatrixCell::new).collect();
        Self {
            scenario,
            flags: flags_of_newest_run(results),
            has_breaking_change: results.iter().any(ReleaseResult::has_breaking_change),
            has_silent_failure: cells
                .iter()
                .any(|cell| cell.category == OutcomeCategory::Silent),
            cells,
        }
    }
}

fn areas<'a>(collection: &Collection<'a>, table: &ResultTable<'a>) -> Vec<Area<'a>> {
    let mut rows_by_area = BTreeMap::<&str, Vec<MatrixRow>>::new();
    for (id, results) in &table.rows {
        let area = id.split_once('/').map_or("other", |(folder, _)| folder);
        let row = MatrixRow::new(ScenarioLink::new(collection, id), results);
        rows_by_area.entry(area).or_default().push(row);
    }
    rows_by_area
        .into_iter()
        .map(|(name, rows)| Area { name, rows })
        .collect()
}

fn flags_of_newest_run(results: &[ReleaseResult]) -> String {
    let Some(newest) = results.iter().rev().find_map(ReleaseResult::shown) else {
        return String::new();
    };
    let mut flags = Vec::new();
    for run in &newest.entry.runs {
        let args = run.args.iter().map(String::as_str);
        flags.extend(args.filter(|arg| arg.starts_with("--")));
    }
    excerpt(&flags.join(" "), LONGEST_FLAGS)
}

fn axis<'a>(versions: &[&'a Version]) -> Vec<AxisLabel<'a>> {
    let mut labels = Vec::new();
    if versions.len() <= MOST_NAMED_RELEASES {
        for version in versions {
            labels.push(AxisLabel {
                text: version.to_string(),
                first: version,
                width: 1,
            });
        }
    } else {
        for series in versions.chunk_by(|a, b| a.major == b.major && a.minor == b.minor) {
            let first = series[0];
            labels.push(AxisLabel {
                text: format!("{}.{}", first.major, first.minor),
                first,
                width: series.len(),
            });
        }
    }
    labels
}
