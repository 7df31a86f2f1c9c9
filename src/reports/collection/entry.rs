//! A scenario's entry together with its record, which says what was run and where.
//!
//! Once records are merged, entries of many records stand side by side, so the rest of the
//! collection and the site pass a [`RecordedEntry`] around.

use semver::Version;
use serde::Serialize;

use crate::records::drift::{self, Change};
use crate::records::record::{Grade, Record, ScenarioEntry, SubjectKind};
use crate::reports::best_evidence::{BestEvidence, EvidenceRank};

#[derive(Clone, Copy)]
pub struct RecordedEntry<'a> {
    pub record: &'a Record,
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

    /// `None` unless both ran, and with the same inputs.
    pub(super) fn changes_to(self, other: Self) -> Option<Vec<Change>> {
        let both_ran = self.entry.ran() && other.entry.ran();
        if !both_ran || self.entry.inputs_hash != other.entry.inputs_hash {
            return None;
        }
        let is_scripted =
            self.record.subject.follows_script() && other.record.subject.follows_script();
        Some(drift::changes(self.entry, other.entry, is_scripted))
    }
}
