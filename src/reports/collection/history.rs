//! One scenario through the releases of one route and system.

use std::sync::LazyLock;

use semver::Version;
use serde::Serialize;

use crate::records::drift::{self, Change, Severity};
use crate::records::record::{Grade, Record, ScenarioEntry, SubjectKind};

/// An entry, with the record that it is from.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub record: &'a Record,
    pub entry: &'a ScenarioEntry,
}

/// How far a result can be trusted, from most to least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Real,
    /// Emulated, and in line with a public measurement of this very release.
    Measured,
    /// The same, but that measurement was made on another route or system.
    Carried,
    Emulated,
}

/// One scenario in one release.
pub struct Point<'a> {
    pub version: &'a Version,
    real: Option<Seen<'a>>,
    pub emulated: Option<Seen<'a>>,
    /// What is shown was run with other inputs than the newest suite's.
    pub has_other_text: bool,
    /// The comparison with the last release that ran the scenario, if their inputs allow one.
    pub step: Option<Step<'a>>,
    /// From the emulator's result to the real one.
    pub disagreement: Vec<Change>,
}

pub struct Step<'a> {
    pub from: &'a Version,
    /// The kinds of the two sides, which differ only where there is no other choice.
    kinds: [SubjectKind; 2],
    pub changes: Vec<Change>,
}

impl<'a> Seen<'a> {
    pub(super) fn all_of(record: &'a Record) -> impl Iterator<Item = (&'a str, Self)> {
        record
            .scenarios
            .iter()
            .map(move |(id, entry)| (id.as_str(), Self { record, entry }))
    }

    pub fn kind(self) -> SubjectKind {
        self.record.subject.kind
    }

    pub fn standing(self) -> Standing {
        if self.kind() == SubjectKind::Real {
            return Standing::Real;
        }
        let (setting, sources) = (&self.record.subject.setting, &self.record.sources);
        let backing = self.entry.expectations().filter(|checked| {
            checked.basis.evidence.is_measured_on(&setting.version)
                && self.entry.result == Grade::Pass
        });
        let standings =
            backing.map(
                |checked| match checked.basis.evidence.carried_from(setting, sources) {
                    Some(_) => Standing::Carried,
                    None => Standing::Measured,
                },
            );
        standings.min().unwrap_or(Standing::Emulated)
    }

    fn changes_to(self, other: Self) -> Option<Vec<Change>> {
        let (ours, theirs) = (self.entry, other.entry);
        let is_scripted =
            self.record.subject.follows_script() && other.record.subject.follows_script();
        (ours.ran() && theirs.ran() && ours.inputs_hash == theirs.inputs_hash)
            .then(|| drift::changes(ours, theirs, is_scripted))
    }
}

impl Step<'_> {
    pub fn basis(&self) -> &'static str {
        match self.kinds {
            [SubjectKind::Real, SubjectKind::Real] => "real runs",
            [SubjectKind::Emulated, SubjectKind::Emulated] => "emulated",
            _ => "one side real, one emulated",
        }
    }
}

impl<'a> Point<'a> {
    /// The run to show: a real one outranks an emulated one.
    pub fn shown(&self) -> Option<Seen<'a>> {
        self.real
            .into_iter()
            .chain(self.emulated)
            .find(|seen| seen.entry.ran())
    }

    /// Why there is no run to show.
    pub fn excuse(&self) -> &'a str {
        let seen = self.real.or(self.emulated);
        seen.and_then(|seen| seen.entry.note.as_deref())
            .unwrap_or("no record of this release has the scenario")
    }

    pub fn changes(&self) -> &[Change] {
        self.step.as_ref().map_or(&[], |step| &step.changes)
    }

    /// The first release that may have this point's changes, where that is an earlier one: no record lies
    /// between, or the emulator had to guess a date.
    pub fn earliest_release_of_changes(&self) -> Option<Version> {
        static RELEASES: LazyLock<Vec<Version>> = LazyLock::new(crate::suite::releases::all);
        static UNDATED: LazyLock<Vec<crate::suite::releases::UndatedChange>> =
            LazyLock::new(crate::suite::releases::undated_changes);
        let step = self.step.as_ref().filter(|step| !step.changes.is_empty())?;
        let unrecorded = RELEASES.iter().find(|release| *release > step.from);
        let is_guessed = |change: &&crate::suite::releases::UndatedChange| {
            step.kinds[1] == SubjectKind::Emulated
                && *step.from < change.placed_at
                && change.placed_at <= *self.version
        };
        let guessed = UNDATED
            .iter()
            .filter(is_guessed)
            .map(|change| &change.earliest);
        unrecorded
            .into_iter()
            .chain(guessed)
            .min()
            .filter(|earliest| *earliest < self.version)
            .cloned()
    }

    pub fn is_breaking(&self) -> bool {
        self.changes()
            .iter()
            .any(|change| change.severity == Severity::Breaking)
    }

    /// Compares like with like where it can, lest a mistake of the emulator pass for a change in agy.
    fn step_from(&self, before: &Self) -> Option<Step<'a>> {
        let pairs = [
            before.real.zip(self.real),
            before.emulated.zip(self.emulated),
            before.shown().zip(self.shown()),
        ];
        pairs.into_iter().flatten().find_map(|(old, new)| {
            Some(Step {
                from: before.version,
                kinds: [old.kind(), new.kind()],
                changes: old.changes_to(new)?,
            })
        })
    }
}

/// `releases` holds the records of each release, and `inputs` is the hash of the scenario's newest text.
pub(super) fn of<'a>(id: &str, inputs: &str, releases: &[&[&'a Record]]) -> Vec<Point<'a>> {
    let mut points: Vec<Point> = Vec::with_capacity(releases.len());
    let mut last_run = None;
    for records in releases {
        let best = |kind| {
            let of_kind = records.iter().filter(|record| record.subject.kind == kind);
            let all = of_kind.filter_map(|record| {
                Some(Seen {
                    record,
                    entry: record.scenarios.get(id)?,
                })
            });
            all.max_by_key(|Seen { record, entry }| {
                (
                    entry.ran(),
                    entry.inputs_hash == inputs,
                    &record.suite.version,
                    &record.measurements.recorded_at,
                )
            })
        };
        let (real, emulated) = (best(SubjectKind::Real), best(SubjectKind::Emulated));
        let mut point = Point {
            version: &records[0].subject.setting.version,
            real,
            emulated,
            has_other_text: false,
            step: None,
            disagreement: emulated
                .zip(real)
                .and_then(|(fake, real)| fake.changes_to(real))
                .unwrap_or_default(),
        };
        if let Some(shown) = point.shown() {
            point.has_other_text = shown.entry.inputs_hash != inputs;
            point.step = last_run
                .replace(points.len())
                .and_then(|index| point.step_from(&points[index]));
        }
        points.push(point);
    }
    points
}
