//! The matrix: one table's scenarios by release, with the scenarios grouped by area.
//!
//! Each table has a [`MatrixPage`], and the first table's is the front page. The index of releases is
//! made of them too.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cell::{MatrixCell, split_into_cells};
use super::links::{ScenarioLink, TableLink};
use super::release_page::ReleaseCounts;
use super::search::{self, FindableChange};
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, ReleaseResult, ResultTable};
use crate::reports::summary::area_of;

#[derive(Serialize)]
pub struct MatrixPage<'a> {
    pub table: TableLink,
    real_record_count: usize,
    emulated_record_count: usize,
    scenario_count: usize,
    releases: Vec<ReleaseCounts<'a>>,
    changes: Vec<FindableChange<'a>>,
    areas: Vec<Area<'a>>,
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
    /// The flags that it passes and the fields that it prints, by which a search finds it too.
    flags: String,
    fields: String,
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
            changes: search::findable_changes(collection, table),
            areas: areas(collection, table),
        }
    }
}

impl<'a> MatrixRow<'a> {
    fn new(scenario: ScenarioLink<'a>, results: &[ReleaseResult<'a>]) -> Self {
        Self {
            scenario,
            flags: search::flags(results),
            fields: search::fields(results),
            cells: split_into_cells(results).map(MatrixCell::new).collect(),
        }
    }
}

fn areas<'a>(collection: &Collection<'a>, table: &ResultTable<'a>) -> Vec<Area<'a>> {
    let mut rows_by_area = BTreeMap::<&str, Vec<MatrixRow>>::new();
    for (id, results) in &table.rows {
        let row = MatrixRow::new(ScenarioLink::new(collection, id), results);
        rows_by_area.entry(area_of(id)).or_default().push(row);
    }
    rows_by_area
        .into_iter()
        .map(|(name, rows)| Area { name, rows })
        .collect()
}
