//! One scenario through the releases of one route and system: a row of a table.
//!
//! [`scenario_history`] gives a [`ReleaseResult`] for each release. It picks the best real and the
//! best emulated entry, compares those two, and compares the release with the one before.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use semver::Version;

use super::{RecordedEntry, SharedRecord};
use crate::records::drift::Change;
use crate::records::record::{Grade, SubjectKind};
use crate::suite::evidence::Evidence;
use crate::suite::releases::{self, UndatedChange};

static KNOWN_RELEASES: LazyLock<Vec<Version>> = LazyLock::new(releases::all);
static UNDATED_CHANGES: LazyLock<Vec<UndatedChange>> = LazyLock::new(releases::undated_changes);

/// What the records say of one scenario in one release.
pub struct ReleaseResult<'a> {
    pub version: &'a Version,
    pub real: Option<RecordedEntry<'a>>,
    pub emulated: Option<RecordedEntry<'a>>,
    /// What is shown was run with other inputs than the newest suite's.
    pub has_other_inputs: bool,
    /// The comparison with the last release that ran the scenario, if their inputs allow one.
    pub drift: Option<ScenarioDrift<'a>>,
    /// The changes from the emulator's result to the real one.
    pub disagreement: Vec<Change>,
}

/// What changed in one scenario since an earlier release.
pub struct ScenarioDrift<'a> {
    pub since: &'a Version,
    /// The kinds of the two sides differ only where there is no other choice.
    old_kind: SubjectKind,
    new_kind: SubjectKind,
    pub changes: Vec<Change>,
}

impl ScenarioDrift<'_> {
    /// What was compared, in words.
    pub fn sides(&self) -> &'static str {
        match (self.old_kind, self.new_kind) {
            (SubjectKind::Real, SubjectKind::Real) => "both sides real",
            (SubjectKind::Emulated, SubjectKind::Emulated) => "both sides emulated",
            _ => "one side real, one emulated",
        }
    }
}

/// `records_by_release` is oldest first, and `current_inputs` is the newest suite's hash of the inputs.
pub(super) fn scenario_history<'a>(
    id: &str,
    current_inputs: &str,
    records_by_release: &[&[&'a SharedRecord]],
) -> Vec<ReleaseResult<'a>> {
    let mut history: Vec<ReleaseResult> = Vec::with_capacity(records_by_release.len());
    for records in records_by_release {
        let mut result = ReleaseResult::new(id, current_inputs, records);
        // A scenario that a release has outgrown is drift once, where it stops being run.
        let earlier = if result.ran() {
            history.iter().rfind(|earlier| earlier.ran())
        } else {
            history.last()
        };
        result.drift = earlier.and_then(|earlier| result.drift_since(earlier));
        history.push(result);
    }
    history
}

/// A run beats a skip or an error, the current inputs beat others, and then the newer wins.
fn best_entry<'a>(
    id: &str,
    current_inputs: &str,
    records: &[&'a SharedRecord],
    kind: SubjectKind,
) -> Option<RecordedEntry<'a>> {
    let mut candidates = Vec::new();
    for record in records {
        if record.subject.kind == kind
            && let Some(entry) = record.scenarios.get(id)
        {
            candidates.push(RecordedEntry { record, entry });
        }
    }
    candidates.into_iter().max_by_key(|candidate| {
        (
            candidate.entry.ran(),
            candidate.entry.ran_outgrown(),
            candidate.entry.inputs_hash == current_inputs,
            &candidate.record.suite.version,
            &candidate.record.measurements.recorded_at,
        )
    })
}

impl<'a> ReleaseResult<'a> {
    /// `records` are one or more, all of one release.
    fn new(id: &str, current_inputs: &str, records: &[&'a SharedRecord]) -> Self {
        let mut result = Self {
            version: &records[0].subject.setting.version,
            real: best_entry(id, current_inputs, records, SubjectKind::Real),
            emulated: best_entry(id, current_inputs, records, SubjectKind::Emulated),
            has_other_inputs: false,
            drift: None,
            disagreement: Vec::new(),
        };
        if let Some(shown) = result.shown() {
            result.has_other_inputs = shown.entry.inputs_hash != current_inputs;
        }
        if let Some(emulated) = result.emulated
            && let Some(real) = result.real.filter(|real| real.entry.ran())
        {
            result.disagreement = emulated.changes_to(real).unwrap_or_default();
        }
        result
    }

    /// The run to show: a real one outranks an emulated one.
    pub fn shown(&self) -> Option<RecordedEntry<'a>> {
        let best_first = [self.real, self.emulated];
        best_first
            .into_iter()
            .flatten()
            .find(|recorded| recorded.entry.ran())
    }

    fn ran(&self) -> bool {
        self.shown().is_some()
    }

    /// Why there is no run to show.
    pub fn why_not_run(&self) -> &'a str {
        if let Some(recorded) = self.real.or(self.emulated)
            && let Some(note) = &recorded.entry.note
        {
            return note;
        }
        "no record of this release has the scenario"
    }

    pub fn has_failed(&self) -> bool {
        self.shown()
            .is_some_and(|shown| shown.entry.result == Grade::Fail)
    }

    /// The changes since the last release that ran the scenario.
    pub fn changes(&self) -> &[Change] {
        match &self.drift {
            Some(drift) => &drift.changes,
            None => &[],
        }
    }

    /// The sentences for the breaking ones.
    pub fn causes(&self) -> BTreeSet<&str> {
        let breaking = self.changes().iter().filter(|change| change.is_breaking());
        breaking.map(|change| change.cause.as_str()).collect()
    }

    pub fn has_breaking_change(&self) -> bool {
        self.changes().iter().any(Change::is_breaking)
    }

    /// The first release that may have these changes, where that is an earlier one: no record lies
    /// between, or the emulator had to guess a date.
    pub fn earliest_release_of_changes(&self) -> Option<Version> {
        let drift = self.drift.as_ref()?;
        if drift.changes.is_empty() {
            return None;
        }
        let mut earliest = self.version;
        if let Some(next) = KNOWN_RELEASES.iter().find(|release| *release > drift.since) {
            earliest = earliest.min(next);
        }
        if drift.new_kind == SubjectKind::Emulated && !self.is_dated_by_changelog(drift.since) {
            for change in UNDATED_CHANGES.iter() {
                if *drift.since < change.placed_at && change.placed_at <= *self.version {
                    earliest = earliest.min(&change.earliest);
                }
            }
        }
        (earliest < self.version).then(|| earliest.clone())
    }

    /// Whether one of its expectations cites the changelog of a release of this step.
    fn is_dated_by_changelog(&self, since: &Version) -> bool {
        let mut expectations = self
            .shown()
            .into_iter()
            .flat_map(|shown| shown.entry.expectations());
        expectations.any(|checked| {
            matches!(&checked.basis.evidence, Evidence::Changelog(release) if since < release && release <= self.version)
        })
    }

    /// Compares like with like where it can, lest a mistake of the emulator pass for a change in agy.
    fn drift_since(&self, earlier: &Self) -> Option<ScenarioDrift<'a>> {
        let pairs_best_first = [
            (earlier.real, self.real),
            (earlier.emulated, self.emulated),
            (earlier.shown(), self.shown()),
        ];
        for pair in pairs_best_first {
            if let (Some(old), Some(new)) = pair
                && let Some(changes) = old.changes_to(new)
            {
                return Some(ScenarioDrift {
                    since: earlier.version,
                    old_kind: old.kind(),
                    new_kind: new.kind(),
                    changes,
                });
            }
        }
        None
    }
}
