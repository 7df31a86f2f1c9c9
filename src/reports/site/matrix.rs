//! The front page: one table's scenarios by release.

use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::cell::{Cell, Tone, fold};
use super::names::{ScenarioLink, TableLink, area, excerpt};
use super::release::Summary;
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, Point, Table};

/// With more releases than this, the axis names only their series.
const MOST_NAMED_RELEASES: usize = 12;

#[derive(Serialize)]
pub struct Matrix<'a> {
    pub table: TableLink,
    real_records: usize,
    emulated_records: usize,
    releases: Vec<Summary<'a>>,
    axis: Vec<Label<'a>>,
    scenarios: usize,
    areas: Vec<Area<'a>>,
}

#[derive(Serialize)]
struct Label<'a> {
    text: String,
    first: &'a Version,
    width: usize,
}

#[derive(Serialize)]
struct Area<'a> {
    name: &'a str,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    scenario: ScenarioLink<'a>,
    /// The flags that it passes, by which a search finds it too.
    flags: String,
    changed: bool,
    silent: bool,
    cells: Vec<Cell<'a>>,
}

impl<'a> Matrix<'a> {
    pub fn new(collection: &Collection<'a>, table: &Table<'a>) -> Self {
        let mut areas = BTreeMap::<_, Vec<_>>::new();
        for (id, points) in &table.rows {
            areas
                .entry(area(id))
                .or_default()
                .push(row(ScenarioLink::new(collection, id), points));
        }
        Self {
            table: TableLink::new(collection, table),
            real_records: table.count(SubjectKind::Real),
            emulated_records: table.count(SubjectKind::Emulated),
            releases: (0..table.versions.len())
                .map(|index| Summary::new(table, index))
                .collect(),
            axis: axis(&table.versions),
            scenarios: table.rows.len(),
            areas: areas
                .into_iter()
                .map(|(name, rows)| Area { name, rows })
                .collect(),
        }
    }
}

fn row<'a>(scenario: ScenarioLink<'a>, points: &[Point<'a>]) -> Row<'a> {
    let cells: Vec<_> = fold(points).map(Cell::new).collect();
    let runs = points
        .iter()
        .rev()
        .find_map(Point::shown)
        .into_iter()
        .flat_map(|seen| &seen.entry.runs);
    let flags = runs
        .flat_map(|run| &run.args)
        .filter(|word| word.starts_with("--"))
        .map(String::as_str);
    Row {
        scenario,
        flags: excerpt(&flags.collect::<Vec<_>>().join(" "), 200),
        changed: points.iter().any(Point::is_breaking),
        silent: cells.iter().any(|cell| cell.tone == Tone::Silent),
        cells,
    }
}

fn axis<'a>(versions: &[&'a Version]) -> Vec<Label<'a>> {
    let is_crowded = versions.len() > MOST_NAMED_RELEASES;
    let label = |series: &[&'a Version]| {
        let first = series[0];
        let text = if is_crowded {
            format!("{}.{}", first.major, first.minor)
        } else {
            first.to_string()
        };
        Label {
            text,
            first,
            width: series.len(),
        }
    };
    versions
        .chunk_by(|a, b| is_crowded && (a.major, a.minor) == (b.major, b.minor))
        .map(label)
        .collect()
}
