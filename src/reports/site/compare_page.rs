//! The page on which a visitor compares any two releases of a table.
//!
//! The site is static, and a list for each pair would be too much. But a scenario behaves in only a few ways, so the
//! page holds, for each scenario, which way each side has, and the sentences of `diff` from each way to each other.
//! `assets/compare.js` only looks these up and counts them. An undated change is a row of the same kind.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use semver::Version;
use serde::Serialize;

use super::links::{ScenarioLink, TableLink};
use crate::records::drift::{Placement, undated_sentence};
use crate::records::record::{SubjectIdentity, SubjectKind};
use crate::reports::collection::{Collection, RecordedEntry, ReleaseResult, ResultTable};
use crate::suite::releases::undated_changes;
use crate::support::text::inert;
use crate::support::workers::in_parallel;

#[derive(Serialize)]
pub struct ComparePage {
    pub table: TableLink,
    /// [`Comparisons`] as JSON, in which no `<` can end its element.
    data: String,
}

#[derive(Serialize)]
struct Comparisons<'a> {
    sides: Vec<Side<'a>>,
    scenarios: Vec<ScenarioRow<'a>>,
    undated: Vec<Row>,
}

/// A release, real or emulated.
#[derive(Serialize)]
struct Side<'a> {
    version: &'a Version,
    kind: SubjectKind,
    #[serde(skip)]
    subject: &'a SubjectIdentity,
}

#[derive(Serialize)]
struct ScenarioRow<'a> {
    #[serde(flatten)]
    link: ScenarioLink<'a>,
    #[serde(flatten)]
    row: Row,
}

#[derive(Default, Serialize)]
struct Row {
    /// For each side, the number of its way to behave. None if it has no run.
    ways: Vec<Option<usize>>,
    /// The sentences by `OLD-NEW`, two numbers of ways. A pair that cannot be compared is left out.
    sentences: BTreeMap<String, BTreeSet<String>>,
}

impl ComparePage {
    pub fn new(collection: &Collection, table: &ResultTable) -> Result<Self> {
        let sides = sides(table);
        let rows = Vec::from_iter(&table.rows);
        let scenarios = in_parallel(&rows, |(id, results)| ScenarioRow {
            link: ScenarioLink::new(collection, id),
            row: scenario_row(&sides, results),
        });
        let comparisons = Comparisons {
            undated: undated_rows(&sides),
            sides,
            scenarios,
        };
        Ok(Self {
            table: TableLink::new(collection, table),
            data: serde_json::to_string(&comparisons)?.replace('<', r"\u003c"),
        })
    }
}

impl Row {
    /// Sorts `items` into ways by `is_alike`, and asks `sentences` about each pair of ways.
    fn new<Item: Copy>(
        items: impl Iterator<Item = Option<Item>>,
        is_alike: impl Fn(Item, Item) -> bool,
        sentences: impl Fn(Item, Item) -> Option<Vec<String>>,
    ) -> Self {
        let mut row = Self::default();
        let mut samples: Vec<Item> = Vec::new();
        for item in items {
            row.ways.push(item.map(|item| {
                let known = samples.iter().rposition(|sample| is_alike(*sample, item));
                known.unwrap_or_else(|| {
                    samples.push(item);
                    samples.len() - 1
                })
            }));
        }
        for (old_way, old) in samples.iter().enumerate() {
            for (new_way, new) in samples.iter().enumerate() {
                if let Some(found) = sentences(*old, *new) {
                    let found = found.iter().map(|sentence| inert(sentence));
                    row.sentences
                        .insert(format!("{old_way}-{new_way}"), found.collect());
                }
            }
        }
        row
    }
}

fn sides<'a>(table: &ResultTable<'a>) -> Vec<Side<'a>> {
    let mut sides: Vec<_> = table
        .records
        .iter()
        .map(|record| Side {
            version: &record.subject.setting.version,
            kind: record.subject.kind,
            subject: &record.subject,
        })
        .collect();
    sides.dedup_by_key(|side| (side.version, side.kind));
    sides
}

fn scenario_row(sides: &[Side], results: &[ReleaseResult]) -> Row {
    let entries = sides.iter().map(|side| {
        let result = &results[results.partition_point(|result| result.version < side.version)];
        let recorded = match side.kind {
            SubjectKind::Real => result.real,
            SubjectKind::Emulated => result.emulated,
        };
        recorded.filter(|recorded| recorded.entry.ran() || recorded.entry.ran_outgrown())
    });
    Row::new(entries, behave_alike, causes)
}

fn causes(old: RecordedEntry, new: RecordedEntry) -> Option<Vec<String>> {
    let changes = old.changes_to(new)?.into_iter();
    Some(
        changes
            .filter(|change| change.is_breaking())
            .map(|change| change.cause)
            .collect(),
    )
}

/// Nothing breaks in either direction, so any third side differs from both in the same way.
fn behave_alike(one: RecordedEntry, other: RecordedEntry) -> bool {
    let nothing_breaks = |old, new| causes(old, new).is_some_and(|causes| causes.is_empty());
    one.is_scripted() == other.is_scripted()
        && (std::ptr::eq(one.entry, other.entry)
            || (nothing_breaks(one, other) && nothing_breaks(other, one)))
}

fn undated_rows(sides: &[Side]) -> Vec<Row> {
    let mut rows = Vec::new();
    for change in undated_changes() {
        rows.push(Row::new(
            sides
                .iter()
                .map(|side| Some(Placement::of(side.subject, &change))),
            |one, other| one == other,
            |old, new| undated_sentence(&change, old, new).map(|sentence| vec![sentence]),
        ));
    }
    rows
}
