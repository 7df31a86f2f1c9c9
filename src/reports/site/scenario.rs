//! A scenario's page: its command, its history with the output, and the evidence.

use semver::Version;
use serde::Serialize;
use serde_json::json;

use super::cell::{Cell, fold};
use super::grounds::{self, Ground};
use super::names::{ScenarioLink, TableLink, area, excerpt, ranges};
use crate::records::drift::Change;
use crate::records::record::{RunRecord, SubjectKind};
use crate::reports::collection::{Collection, Point, Seen};
use crate::reports::summary::failure_details;
use crate::support::text::command_line;

/// What a page shows of one stream or input, in bytes.
const LONGEST_TEXT: usize = 6000;

#[derive(Serialize)]
pub struct Scenario<'a> {
    pub scenario: ScenarioLink<'a>,
    area: &'a str,
    about: Option<&'a str>,
    file: &'a str,
    has_emulated: bool,
    invocations: Vec<Given>,
    histories: Vec<History<'a>>,
    pub grounds: Vec<Ground<'a>>,
}

#[derive(Serialize)]
struct Given {
    command: String,
    inputs: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
struct History<'a> {
    table: TableLink,
    periods: Vec<Period<'a>>,
}

/// A cell of the matrix, in full.
#[derive(Serialize)]
struct Period<'a> {
    cell: Cell<'a>,
    variants: Vec<Variant<'a>>,
}

/// Releases of a period that differ in nothing, not even their wording.
#[derive(Serialize)]
struct Variant<'a> {
    first: &'a Version,
    range: String,
    /// The release whose output is shown.
    sample: &'a Version,
    kind: SubjectKind,
    changes: Vec<Change>,
    /// The first release that may have them, if no run shows it to be `first`.
    earliest: Option<Version>,
    basis: Option<&'static str>,
    disagreement: Vec<Change>,
    failures: String,
    streams: Vec<(String, String)>,
}

impl<'a> Scenario<'a> {
    pub fn new(collection: &Collection<'a>, id: &'a str) -> Self {
        let rows = || {
            collection
                .tables
                .iter()
                .filter_map(|table| Some((table, table.rows.get(id)?)))
        };
        let points = || rows().flat_map(|(_, points)| points);
        let example = points()
            .filter(|point| !point.has_other_text)
            .find_map(Point::shown);
        let entry = collection.scenarios[id].entry;
        let history = |(table, points): (_, &Vec<Point<'a>>)| History {
            table: TableLink::new(collection, table),
            periods: fold(points).map(period).collect(),
        };
        Self {
            scenario: ScenarioLink::new(collection, id),
            area: area(id),
            about: entry.about.as_deref(),
            file: &entry.file,
            has_emulated: points()
                .filter_map(Point::shown)
                .any(|seen| seen.kind() == SubjectKind::Emulated),
            invocations: example
                .iter()
                .flat_map(|seen| &seen.entry.runs)
                .map(given)
                .collect(),
            histories: rows().map(history).collect(),
            grounds: grounds::of(collection, id),
        }
    }
}

fn given(run: &RunRecord) -> Given {
    let stdin = (!run.stdin.is_empty()).then(|| ("stdin", run.stdin.clone()));
    let settings = run
        .settings
        .as_ref()
        .map(|keys| ("settings.json", json!(keys).to_string()));
    let replies: Vec<_> = run
        .model
        .iter()
        .map(|reply| json!(reply).to_string())
        .collect();
    let model = (!replies.is_empty()).then(|| ("The model's replies", replies.join("\n")));
    let inputs = [stdin, settings, model].into_iter().flatten();
    Given {
        command: command(run),
        inputs: inputs
            .map(|(name, text)| (name, excerpt(&text, LONGEST_TEXT)))
            .collect(),
    }
}

fn command(run: &RunRecord) -> String {
    excerpt(
        &command_line(
            ["agy"]
                .into_iter()
                .chain(run.args.iter().map(String::as_str)),
        ),
        LONGEST_TEXT,
    )
}

fn period<'a>(points: &[Point<'a>]) -> Period<'a> {
    let alike = points.chunk_by(|before, after| {
        after.changes().is_empty() && before.disagreement == after.disagreement
    });
    Period {
        cell: Cell::new(points),
        variants: alike.filter_map(variant).collect(),
    }
}

fn variant<'a>(points: &[Point<'a>]) -> Option<Variant<'a>> {
    let (first, versions) = (
        &points[0],
        Vec::from_iter(points.iter().map(|point| point.version)),
    );
    let sample = points
        .iter()
        .filter_map(Point::shown)
        .min_by_key(|seen| seen.standing())?;
    Some(Variant {
        first: first.version,
        range: ranges(&versions, &versions),
        sample: &sample.record.subject.setting.version,
        kind: sample.kind(),
        changes: first.changes().into(),
        earliest: first.earliest_release_of_changes(),
        basis: first.step.as_ref().map(|step| step.basis()),
        disagreement: first.disagreement.clone(),
        failures: failure_details(sample.entry, sample.kind()),
        streams: streams(sample, first.has_other_text),
    })
}

fn streams(seen: Seen, with_command: bool) -> Vec<(String, String)> {
    let (runs, mut streams) = (&seen.entry.runs, Vec::new());
    for (index, run) in runs.iter().enumerate() {
        let observed = &run.observed;
        let files: Vec<_> = observed
            .files
            .iter()
            .filter(|(_, exists)| **exists)
            .map(|(path, _)| &**path)
            .collect();
        let parts = [
            (
                "command",
                if with_command {
                    command(run)
                } else {
                    String::new()
                },
            ),
            ("stdout", excerpt(&observed.stdout, LONGEST_TEXT)),
            ("stderr", excerpt(&observed.stderr, LONGEST_TEXT)),
            ("files afterwards", excerpt(&files.join("\n"), LONGEST_TEXT)),
        ];
        let which = if runs.len() > 1 {
            format!(" of invocation {} ({})", index + 1, observed.ending)
        } else {
            "".into()
        };
        let worth_showing = parts
            .into_iter()
            .filter(|(name, text)| *name == "stdout" || !text.is_empty());
        streams.extend(worth_showing.map(|(name, text)| (format!("{name}{which}"), text)));
    }
    streams
}
