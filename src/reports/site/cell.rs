//! A cell of the matrix: neighbouring releases in which a scenario behaves alike.
//!
//! [`split_into_cells`] cuts a scenario's row of results, and [`MatrixCell::new`] describes each
//! piece. The pages of scenarios and releases show cells too.

use std::collections::BTreeMap;

use agy_common::process::Ending;
use semver::Version;
use serde::Serialize;

use super::text::version_ranges;
use crate::reports::collection::{Provenance, RecordedEntry, ReleaseResult};
use crate::suite::outcome::Outcome;

#[derive(Serialize)]
pub struct MatrixCell<'a> {
    first: &'a Version,
    last: &'a Version,
    /// In releases.
    width: usize,
    range: String,
    category: OutcomeCategory,
    /// Such as `timed out`.
    outcome: String,
    /// Such as `exit 0`; or why it was not run.
    ending: String,
    status: Option<&'a str>,
    /// Its first release breaks with the one before.
    starts_with_change: bool,
    provenances: Vec<ProvenanceGroup>,
    marks: Vec<ProvenanceMark>,
    warnings: Vec<&'static str>,
}

/// Decides a cell's colour. It is serialised as a CSS class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OutcomeCategory {
    Answered,
    /// A failure that the exit code tells of.
    Reported,
    Silent,
    /// A whole answer, with exit 0 and an error.
    FalseAlarm,
    /// It hung or crashed.
    Stuck,
    NotRun,
}

/// The releases of a cell that have one provenance.
#[derive(Serialize)]
struct ProvenanceGroup {
    provenance: Provenance,
    label: &'static str,
    count: usize,
    releases: String,
}

/// Where on a cell's lower edge, in percent, releases are more than emulated.
#[derive(Serialize)]
struct ProvenanceMark {
    provenance: Provenance,
    left: f64,
    width: f64,
}

/// What a cell says of a run, and so what all its releases have in common.
#[derive(Default, PartialEq)]
struct Headline<'a> {
    outcome: Option<Outcome>,
    is_silent: bool,
    is_false_alarm: bool,
    ending: Option<Ending>,
    status: Option<&'a str>,
}

impl<'a> Headline<'a> {
    fn of(recorded: RecordedEntry<'a>) -> Self {
        let entry = recorded.entry;
        Self {
            outcome: entry.outcome,
            is_silent: entry.silent,
            is_false_alarm: recorded.is_false_alarm(),
            ending: entry.runs.last().map(|run| run.observed.ending),
            status: entry.status.as_deref(),
        }
    }

    fn category(&self) -> OutcomeCategory {
        match self.outcome {
            None => OutcomeCategory::NotRun,
            Some(_) if self.is_false_alarm => OutcomeCategory::FalseAlarm,
            Some(_) if self.is_silent => OutcomeCategory::Silent,
            Some(Outcome::Answered) => OutcomeCategory::Answered,
            Some(Outcome::Hung | Outcome::Crashed) => OutcomeCategory::Stuck,
            Some(_) => OutcomeCategory::Reported,
        }
    }
}

/// Splits a row wherever a caller could break, or a cell's words would stop being true.
pub fn split_into_cells<'row, 'a>(
    row: &'row [ReleaseResult<'a>],
) -> impl Iterator<Item = &'row [ReleaseResult<'a>]> {
    row.chunk_by(belong_in_one_cell)
}

fn belong_in_one_cell(before: &ReleaseResult, after: &ReleaseResult) -> bool {
    match (before.shown(), after.shown()) {
        (Some(old), Some(new)) => {
            Headline::of(old) == Headline::of(new)
                && old.entry.inputs_hash == new.entry.inputs_hash
                && !after.has_breaking_change()
                && warnings(before) == warnings(after)
        }
        (None, None) => before.why_not_run() == after.why_not_run(),
        _ => false,
    }
}

/// The reasons to look closer at a result.
fn warnings(result: &ReleaseResult) -> Vec<&'static str> {
    let mut warnings = Vec::new();
    if result.has_failed() {
        warnings.push("fails a check");
    }
    if !result.disagreement.is_empty() {
        warnings.push("the emulator disagrees");
    }
    if result.has_other_inputs {
        warnings.push("another text of the scenario");
    }
    warnings
}

impl<'a> MatrixCell<'a> {
    /// `results` are one or more that [`split_into_cells`] keeps together.
    pub fn new(results: &[ReleaseResult<'a>]) -> Self {
        let first = &results[0];
        let versions: Vec<_> = results.iter().map(|result| result.version).collect();
        let runs = results.iter().filter_map(ReleaseResult::shown);
        let provenances: Vec<_> = runs.map(|shown| shown.provenance()).collect();
        let headline = match first.shown() {
            Some(shown) => Headline::of(shown),
            None => Headline::default(),
        };
        Self {
            first: first.version,
            last: versions[versions.len() - 1],
            width: results.len(),
            range: version_ranges(&versions, &versions),
            category: headline.category(),
            outcome: match headline.outcome {
                Some(_) if headline.is_false_alarm => "false alarm".into(),
                Some(outcome) => outcome.to_string().replace('-', " "),
                None => "not run".into(),
            },
            ending: match headline.ending {
                Some(ending) => ending.to_string(),
                None => first.why_not_run().into(),
            },
            status: headline.status,
            starts_with_change: first.has_breaking_change(),
            provenances: provenance_groups(&provenances, &versions),
            marks: provenance_marks(&provenances),
            warnings: warnings(first),
        }
    }
}

fn provenance_groups(provenances: &[Provenance], versions: &[&Version]) -> Vec<ProvenanceGroup> {
    let mut by_provenance = BTreeMap::<Provenance, Vec<&Version>>::new();
    for (provenance, version) in provenances.iter().zip(versions) {
        by_provenance.entry(*provenance).or_default().push(version);
    }
    let mut groups = Vec::new();
    for (provenance, its_versions) in by_provenance {
        groups.push(ProvenanceGroup {
            provenance,
            label: provenance.label(),
            count: its_versions.len(),
            releases: version_ranges(&its_versions, versions),
        });
    }
    groups
}

/// Neighbouring real runs make one long mark, and each measured release has its own.
fn provenance_marks(provenances: &[Provenance]) -> Vec<ProvenanceMark> {
    // Rounded down to a tenth, so that marks never pass the cell's end.
    let percent = |releases: usize| (releases * 1000 / provenances.len()) as f64 / 10.0;
    let mut marks = Vec::new();
    let mut start = 0;
    for stretch in provenances.chunk_by(|a, b| a == b && *a == Provenance::Real) {
        let provenance = stretch[0];
        if provenance != Provenance::Emulated {
            marks.push(ProvenanceMark {
                provenance,
                left: percent(start),
                width: percent(stretch.len()),
            });
        }
        start += stretch.len();
    }
    marks
}
