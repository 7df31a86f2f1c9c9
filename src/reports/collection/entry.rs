//! A scenario's entry together with its record, which says what was run and where.
//!
//! Once records are merged, entries of many records stand side by side, so the rest of the
//! collection and the site pass a [`RecordedEntry`] around.

use agy_common::script::Action;
use semver::Version;
use serde::Serialize;

use super::SharedRecord;
use crate::records::drift::{self, Change};
use crate::records::record::{Grade, ScenarioEntry, SubjectKind};
use crate::reports::best_evidence::{BestEvidence, EvidenceRank};
use crate::suite::outcome::Outcome;

#[derive(Clone, Copy)]
pub struct RecordedEntry<'a> {
    pub record: &'a SharedRecord,
    pub entry: &'a ScenarioEntry,
}

/// Where a result comes from, the most trustworthy first. It is serialised as a CSS class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Provenance {
    Real,
    /// Emulated, and in line with a public measurement of this very release.
    Measured,
    /// The same, but that measurement was made on another route or system.
    #[serde(rename = "carried")]
    MeasuredElsewhere,
    Emulated,
}

impl Provenance {
    pub fn label(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::Measured => "measured",
            Self::MeasuredElsewhere => "measured elsewhere",
            Self::Emulated => "emulated",
        }
    }
}

impl<'a> RecordedEntry<'a> {
    pub fn kind(self) -> SubjectKind {
        self.record.subject.kind
    }

    pub fn version(self) -> &'a Version {
        &self.record.subject.setting.version
    }

    pub fn provenance(self) -> Provenance {
        if self.kind() == SubjectKind::Real {
            return Provenance::Real;
        }
        if self.entry.result == Grade::Pass
            && let Some(best) = BestEvidence::of(self.entry, self.record)
            && best.rank == EvidenceRank::MeasuredOnThisRelease
        {
            return match best.carried_from {
                Some(_) => Provenance::MeasuredElsewhere,
                None => Provenance::Measured,
            };
        }
        Provenance::Emulated
    }

    /// A whole answer that a release reports as an error, with exit 0. It does that after a retry that succeeded.
    pub fn is_false_alarm(self) -> bool {
        let last_reply = self.entry.runs.last().and_then(|run| run.model.last());
        let says_all = |action: &Action| match (action, &self.entry.response) {
            (
                Action::Say {
                    text, then: None, ..
                },
                Some(response),
            ) => response.trim_end().ends_with(text.trim_end()),
            _ => false,
        };
        self.entry.silent
            && self.entry.outcome == Some(Outcome::ModelError)
            && last_reply.is_some_and(|reply| reply.actions().any(says_all))
    }

    pub fn is_silent_failure(self) -> bool {
        self.entry.silent && !self.is_false_alarm()
    }

    /// `None` unless `diff` would compare the two.
    pub fn changes_to(self, other: Self) -> Option<Vec<Change>> {
        if !self.entry.can_be_compared_with(other.entry) {
            return None;
        }
        if std::ptr::eq(self.entry, other.entry) {
            return Some(Vec::new());
        }
        Some(drift::changes(
            self.entry,
            other.entry,
            self.is_scripted() && other.is_scripted(),
        ))
    }

    pub fn is_scripted(self) -> bool {
        self.record.subject.follows_script()
    }
}
