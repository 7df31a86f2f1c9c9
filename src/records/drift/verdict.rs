//! The verdict of a comparison, and the sentence at its end that a person can act on.
//!
//! `safe` is what remains when nothing breaks, enough was compared, and the new side ran steadily.

use semver::Version;
use serde::Serialize;

use super::{Drift, Severity};
use crate::records::record::SubjectKind;
use crate::support::text::{counted, some_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DriftVerdict {
    Breaking,
    /// Too little was run to tell, or the new side broke only now and then.
    Incomplete,
    SameRelease,
    Safe,
}

impl Drift {
    pub fn verdict(&self) -> DriftVerdict {
        if self.count(Severity::Breaking) > 0 {
            DriftVerdict::Breaking
        } else if self.doubt().is_some() {
            DriftVerdict::Incomplete
        } else if self.old.setting.version == self.new.setting.version {
            DriftVerdict::SameRelease
        } else {
            DriftVerdict::Safe
        }
    }

    /// What stands in the way of `safe`, though nothing is proven to break.
    fn doubt(&self) -> Option<String> {
        if self.unsteady.is_empty() {
            return self.coverage.shortfall();
        }
        let ids = Vec::from_iter(self.unsteady.iter().map(String::as_str));
        Some(format!(
            "the new side crashed, hung or broke in one of two runs of {}",
            some_of(&ids)
        ))
    }

    pub fn advice(&self) -> String {
        let old = &self.old.setting.version;
        let new = &self.new.setting.version;
        let compared = counted(self.coverage.compared, "compared scenario");
        let is_emulated =
            self.old.kind == SubjectKind::Emulated || self.new.kind == SubjectKind::Emulated;
        let basis = if is_emulated { ", as emulated" } else { "" };
        match self.verdict() {
            DriftVerdict::Breaking => {
                let sides = if old == new {
                    format!("Both sides are {old}, yet they differ")
                } else {
                    format!("Going from {old} to {new} can break a caller")
                };
                let breaking = self.count(Severity::Breaking);
                format!(
                    "{sides}{basis}: breaking drift in {breaking} of {compared}.{}",
                    self.undated_advice()
                )
            }
            DriftVerdict::Incomplete => {
                format!("No verdict: {}.", self.doubt().unwrap_or_default())
            }
            DriftVerdict::SameRelease => self.same_release_advice(),
            DriftVerdict::Safe => {
                let unless = if self.accepted.is_empty() {
                    ""
                } else {
                    " beyond what the baseline accepts"
                };
                let undated = self.undated_advice();
                format!(
                    "Going from {old} to {new} looks safe{basis}: no breaking drift in {compared}{unless}.{undated}"
                )
            }
        }
    }

    fn undated_advice(&self) -> String {
        if self.undated.is_empty() {
            return String::new();
        }
        format!(
            " For {}, only a span of releases is known.",
            counted(self.undated.len(), "change")
        )
    }

    fn same_release_advice(&self) -> String {
        let release = &self.new.setting.version;
        let mut advice = format!(
            "Both sides are the same release, {release}, so this says nothing about an upgrade. agy updates itself."
        );
        if let Some(before) = release_before(release) {
            let are_emulated =
                self.old.kind == SubjectKind::Emulated && self.new.kind == SubjectKind::Emulated;
            let source = if are_emulated { "fake" } else { "release" };
            advice += &format!(
                " To see what it changed, run: agy-conform diff {source}@{before} {source}@{release}"
            );
        }
        advice
    }
}

fn release_before(version: &Version) -> Option<Version> {
    let known = crate::suite::releases::all();
    match version
        .patch
        .checked_sub(1)
        .filter(|_| !known.contains(version))
    {
        Some(patch) => Some(Version::new(version.major, version.minor, patch)),
        None => known.into_iter().rfind(|release| release < version),
    }
}
