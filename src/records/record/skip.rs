//! Why a scenario was skipped, and whether so many were that a run proves too little.
//!
//! `run` asks [`Record::shortfall`] before it exits 0, and `diff` weighs each [`Skip`] for its verdict.

use serde::{Deserialize, Serialize};

use super::{Grade, Record, ScenarioEntry};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    /// The scenario is about other releases.
    OtherRelease,
    /// It is about another route or system, or cannot be staged on this one.
    OtherSetting,
    /// It runs only on request, with `--slow` or `--filter`.
    NotAsked,
    /// The release is too old to use a scripted model.
    NoScriptedModel,
    /// This machine lacks what it needs, or could not run it safely.
    Host,
    /// The fake refused a feature that it lacks.
    NotEmulated,
}

impl Skip {
    /// Whether the scenario applied, so that skipping it leaves something unknown.
    pub fn leaves_a_gap(self) -> bool {
        matches!(self, Self::NoScriptedModel | Self::Host | Self::NotEmulated)
    }

    /// Format 1 has the reason in words only.
    pub(super) fn from_format_1(note: &str) -> Self {
        match note {
            _ if note.starts_with("only for releases") => Self::OtherRelease,
            _ if note.starts_with("takes minutes") || note.starts_with("not a core") => {
                Self::NotAsked
            }
            _ if note.starts_with("agy cannot use a scripted model") => Self::NoScriptedModel,
            _ if note.starts_with("could reach your sign-in") => Self::Host,
            _ => Self::OtherSetting,
        }
    }
}

impl ScenarioEntry {
    pub fn mark_skipped(&mut self, skip: Skip, note: String) {
        self.result = Grade::Skipped;
        self.skip = Some(skip);
        self.note = Some(note);
    }

    /// Whether it proves anything: it failed, or some check held.
    fn is_checked(&self) -> bool {
        let mut checks = self.expectations().flat_map(|checked| &checked.checks);
        self.result == Grade::Fail || (self.ran() && checks.any(|check| check.actual.is_none()))
    }
}

impl Record {
    /// Why this record is too thin to vouch for its subject, if it is.
    pub fn shortfall(&self) -> Option<String> {
        let entries = || self.scenarios.values();
        let ran = entries()
            .filter(|entry| !entry.runs.is_empty() && entry.skip.is_none())
            .count();
        let gaps: Vec<_> = entries()
            .filter(|entry| entry.skip.is_some_and(Skip::leaves_a_gap))
            .collect();
        let first_note = gaps
            .iter()
            .copied()
            .chain(entries())
            .find_map(|entry| entry.note.as_deref());
        let why = first_note.unwrap_or("no expectation applies to this release");
        if !entries().any(ScenarioEntry::is_checked) {
            Some(format!("nothing was checked ({why})"))
        } else if gaps.len() > ran {
            Some(format!(
                "only {ran} of {} scenarios could run ({why})",
                ran + gaps.len()
            ))
        } else {
            None
        }
    }
}
