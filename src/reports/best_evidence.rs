//! The strongest evidence behind one scenario's result on one release.
//!
//! A record's Markdown prints [`BestEvidence`], and the site marks an emulated result by it.

use std::fmt;

use semver::Version;

use crate::records::record::{Record, ScenarioEntry};
use crate::suite::check::Checked;
use crate::suite::evidence::Evidence;

/// How well evidence backs an expectation on a given release, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EvidenceRank {
    MeasuredOnThisRelease,
    MeasuredOnAnotherRelease,
    Changelog,
    Documented,
    Reported,
    Required,
    Inferred,
    InferredFromLaterRelease,
}

impl EvidenceRank {
    fn of(checked: &Checked, version: &Version) -> Self {
        if checked.carried_back {
            return Self::InferredFromLaterRelease;
        }
        let evidence = &checked.basis.evidence;
        match evidence {
            Evidence::Measured { .. } if evidence.is_measured_on(version) => {
                Self::MeasuredOnThisRelease
            }
            Evidence::Measured { .. } => Self::MeasuredOnAnotherRelease,
            Evidence::Changelog(_) => Self::Changelog,
            Evidence::Documented { .. } => Self::Documented,
            Evidence::Reported { .. } => Self::Reported,
            Evidence::Required { .. } => Self::Required,
            Evidence::Inferred { .. } => Self::Inferred,
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::MeasuredOnThisRelease => "measured on this release",
            Self::MeasuredOnAnotherRelease => "measured on another release",
            Self::Changelog => "changelog",
            Self::Documented => "documented",
            Self::Reported => "reported",
            Self::Required => "required",
            Self::Inferred => "inferred",
            Self::InferredFromLaterRelease => "inferred from a later release",
        }
    }
}

/// Ordered from best to worst: by rank, and within a rank, what was not carried comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct BestEvidence {
    pub rank: EvidenceRank,
    /// The route and system of the measurement, where they are not the record's.
    pub carried_from: Option<String>,
}

impl BestEvidence {
    /// `None` if no expectation applied to `entry`, which is one of `record`'s.
    pub fn of<Entry>(entry: &ScenarioEntry, record: &Record<Entry>) -> Option<Self> {
        let setting = &record.subject.setting;
        let candidates = entry.expectations().map(|checked| Self {
            rank: EvidenceRank::of(checked, &setting.version),
            carried_from: checked
                .basis
                .evidence
                .carried_from(setting, &record.sources),
        });
        candidates.min()
    }
}

impl fmt::Display for BestEvidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.rank.label())?;
        if let Some(elsewhere) = &self.carried_from {
            write!(formatter, ", carried from {elsewhere}")?;
        }
        Ok(())
    }
}
