//! The sentence at the end of a comparison, which a person can act on.

use semver::Version;
use serde::Serialize;

use super::text::counted;
use crate::drift::{Drift, Severity};
use crate::record::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Breaking,
    /// Too little was run to tell.
    Incomplete,
    SameRelease,
    Safe,
}

impl Drift {
    pub fn verdict(&self) -> Verdict {
        if self.count(Severity::Breaking) > 0 {
            Verdict::Breaking
        } else if self.compared() == 0 || self.errors > 0 {
            Verdict::Incomplete
        } else if self.old.setting.version == self.new.setting.version {
            Verdict::SameRelease
        } else {
            Verdict::Safe
        }
    }

    pub fn advice(&self) -> String {
        let (old, new) = (&self.old.setting.version, &self.new.setting.version);
        let compared = counted(self.compared(), "compared scenario");
        let is_emulated = [&self.old, &self.new].iter().any(|side| side.kind == Kind::Emulated);
        let basis = if is_emulated { ", as emulated" } else { "" };
        match self.verdict() {
            Verdict::Breaking => {
                let sides = if old == new {
                    format!("Both sides are {old}, yet they differ")
                } else {
                    format!("Going from {old} to {new} can break a caller")
                };
                format!("{sides}{basis}: breaking drift in {} of {compared}.", self.count(Severity::Breaking))
            }
            Verdict::Incomplete if self.errors > 0 => {
                format!("No verdict: {} could not run.", counted(self.errors, "scenario"))
            }
            Verdict::Incomplete => "No verdict: no scenario was run by both sides.".into(),
            Verdict::SameRelease => {
                let source =
                    if self.new.kind == Kind::Emulated && self.old.kind == Kind::Emulated { "fake" } else { "release" };
                let next = release_before(new).map(|before| {
                    format!(" To see what it changed, run: agy-conform diff {source}@{before} {source}@{new}")
                });
                format!(
                    "Both sides are the same release, {new}, so this says nothing about an upgrade. agy updates itself.{}",
                    next.unwrap_or_default()
                )
            }
            Verdict::Safe => {
                let unless = if self.accepted.is_empty() { "" } else { " beyond what the baseline accepts" };
                format!("Going from {old} to {new} looks safe{basis}: no breaking drift in {compared}{unless}.")
            }
        }
    }
}

fn release_before(version: &Version) -> Option<Version> {
    let known = fake_agy::releases();
    match version.patch.checked_sub(1).filter(|_| !known.contains(version)) {
        Some(patch) => Some(Version::new(version.major, version.minor, patch)),
        None => known.into_iter().rfind(|release| release < version),
    }
}
