//! A scenario's page: its commands, its history with the output, and its expectations.
//!
//! A [`ScenarioPage`] has a history for each table. A history has a period for each cell of the
//! matrix, and a period has a variant for each output that its releases gave.

use semver::Version;
use serde::Serialize;
use serde_json::json;

use super::cell::{MatrixCell, split_into_cells};
use super::expectations::{ExpectationRow, expectation_rows};
use super::links::{ScenarioLink, TableLink};
use super::text::{excerpt, version_ranges};
use crate::records::drift::Change;
use crate::records::record::{RunRecord, SubjectKind};
use crate::reports::collection::{Collection, ReleaseResult, ScenarioDrift};
use crate::reports::summary::failure_details;
use crate::support::text::command_line;

/// What a page shows of one stream or input, in bytes.
const LONGEST_TEXT: usize = 6000;

#[derive(Serialize)]
pub struct ScenarioPage<'a> {
    pub scenario: ScenarioLink<'a>,
    about: Option<&'a str>,
    file: &'a str,
    has_emulated: bool,
    invocations: Vec<InvocationInputs>,
    histories: Vec<TableHistory<'a>>,
    pub expectations: Vec<ExpectationRow<'a>>,
}

#[derive(Serialize)]
struct InvocationInputs {
    command: String,
    inputs: Vec<LabelledText>,
}

#[derive(Serialize)]
struct LabelledText {
    label: String,
    text: String,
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
    variants: Vec<OutputVariant<'a>>,
}

/// Releases of a period that differ in nothing, not even their wording.
#[derive(Serialize)]
struct OutputVariant<'a> {
    first: &'a Version,
    range: String,
    /// The release whose output is shown.
    sample: &'a Version,
    kind: SubjectKind,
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
            has_emulated: runs.any(|shown| shown.kind() == SubjectKind::Emulated),
            invocations,
            histories,
            expectations: expectation_rows(collection, id),
        }
    }
}

impl InvocationInputs {
    fn new(run: &RunRecord) -> Self {
        let mut inputs = Vec::new();
        if !run.stdin.is_empty() {
            inputs.push(LabelledText::new("stdin", &run.stdin));
        }
        if let Some(settings) = &run.settings {
            let settings = json!(settings).to_string();
            inputs.push(LabelledText::new("settings.json", &settings));
        }
        if !run.model.is_empty() {
            let replies: Vec<_> = run
                .model
                .iter()
                .map(|reply| json!(reply).to_string())
                .collect();
            inputs.push(LabelledText::new(
                "The model's replies",
                &replies.join("\n"),
            ));
        }
        Self {
            command: excerpt(&command(run), LONGEST_TEXT),
            inputs,
        }
    }
}

impl LabelledText {
    fn new(label: &str, text: &str) -> Self {
        Self {
            label: label.into(),
            text: excerpt(text, LONGEST_TEXT),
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
            sample: sample.version(),
            kind: sample.kind(),
            changes: first.changes().into(),
            earliest: first.earliest_release_of_changes(),
            sides: first.drift.as_ref().map(ScenarioDrift::sides),
            disagreement: first.disagreement.clone(),
            failures: failure_details(sample.entry, sample.kind()),
            outputs: outputs(&sample.entry.runs, first.has_other_inputs),
        })
    }
}

fn command(run: &RunRecord) -> String {
    let mut words = vec!["agy"];
    words.extend(run.args.iter().map(String::as_str));
    command_line(words)
}

/// Runs that had other inputs than the top of the page shows come with their commands.
fn outputs(runs: &[RunRecord], has_other_inputs: bool) -> Vec<LabelledText> {
    let mut outputs = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let observed = &run.observed;
        let mut add = |name: &str, text: &str| {
            let mut output = LabelledText::new(name, text);
            if runs.len() > 1 {
                output.label += &format!(" of invocation {} ({})", index + 1, observed.ending);
            }
            outputs.push(output);
        };
        if has_other_inputs {
            add("command", &command(run));
        }
        add("stdout", &observed.stdout);
        if !observed.stderr.is_empty() {
            add("stderr", &observed.stderr);
        }
        let files = files_afterwards(run);
        if !files.is_empty() {
            add("files afterwards", &files.join("\n"));
        }
    }
    outputs
}

fn files_afterwards(run: &RunRecord) -> Vec<&str> {
    let mut paths = Vec::new();
    for (path, exists) in &run.observed.files {
        if *exists {
            paths.push(path.as_str());
        }
    }
    paths
}
