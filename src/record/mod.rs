//! What one subject did in one run of a suite. Every report is a pure function of records.

mod file;

use std::collections::BTreeMap;
use std::fmt;

use fake_agy::script::Reply;
use serde::{Deserialize, Serialize};

use crate::check::{Check, Checked};
use crate::evidence::Sources;
use crate::observe::{Observation, Output};
use crate::outcome::Outcome;
use crate::scope::Setting;

/// The format that this release writes. Every earlier one must keep opening.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub subject: Identity,
    pub suite: SuiteIdentity,
    /// What differs from run to run, and is never compared.
    pub measurements: Measurements,
    /// The sources that this record's evidence cites.
    pub sources: Sources,
    pub scenarios: BTreeMap<String, Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    #[serde(flatten)]
    pub setting: Setting,
    pub kind: Kind,
    /// The SHA-256 of the file that was run.
    pub sha256: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Real,
    Emulated,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SuiteIdentity {
    /// The release of agy-conform.
    pub version: semver::Version,
    /// A digest of the ids and inputs of the scenarios.
    pub hash: String,
    /// These are all the bundled scenarios, and not a selection or a user's own.
    pub whole: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurements {
    /// RFC 3339, in UTC.
    pub recorded_at: String,
    /// From the start to the first request to the scripted model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startup_ms: Option<u64>,
    /// The size of that request for a two-word prompt: the instructions and tools that every turn pays for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overhead_bytes: Option<usize>,
    /// The fewest input tokens that a real model counted for a turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overhead_tokens: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Pass,
    Fail,
    /// It ran, and nothing was expected of it.
    Observed,
    Skipped,
    /// It could not be run.
    Error,
}

crate::scope::display_as_serialized!(Kind, Grade);

/// One scenario. `outcome`, `silent`, `exit`, `status` and `response` are its last invocation's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    pub file: String,
    pub inputs_hash: String,
    pub result: Grade,
    /// Why it was skipped, could not run, or was not held to its expectations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub outcome: Option<Outcome>,
    pub silent: bool,
    pub exit: Option<i32>,
    pub status: Option<String>,
    pub response: Option<String>,
    pub runs: Vec<RunRecord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stdin: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<serde_json::Map<String, serde_json::Value>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub model: Vec<Reply>,
    pub observed: Observation,
    /// Hangs, floods and held pipes that no expectation foresaw.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
    pub expectations: Vec<Checked>,
}

impl RunRecord {
    /// Reads the output afresh, so that a fix of our classifier is never taken for drift.
    pub fn output(&self) -> Output<'_> {
        Output::read(&self.args, &self.observed)
    }
}

impl Entry {
    /// Whether it shows what the subject does in this scenario.
    pub fn ran(&self) -> bool {
        !self.runs.is_empty() && self.note.is_none()
    }

    pub fn expectations(&self) -> impl Iterator<Item = &Checked> {
        self.runs.iter().flat_map(|run| &run.expectations)
    }

    pub fn faults(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().flat_map(|run| &run.faults).map(String::as_str)
    }

    /// The failed checks that count against a subject of this kind.
    pub fn failures(&self, kind: Kind) -> impl Iterator<Item = (&Checked, &Check)> {
        self.failed_checks().filter(move |(checked, _)| !kind.excuses(checked))
    }

    /// Our inferences that a real agy contradicts: our mistakes, not its.
    pub fn wrong_inferences(&self, kind: Kind) -> impl Iterator<Item = (&Checked, &Check)> {
        self.failed_checks().filter(move |(checked, _)| kind.excuses(checked))
    }

    fn failed_checks(&self) -> impl Iterator<Item = (&Checked, &Check)> {
        self.expectations().flat_map(|checked| checked.failures().map(move |check| (checked, check)))
    }
}

impl Kind {
    fn excuses(self, checked: &Checked) -> bool {
        self == Self::Real && checked.is_inferred()
    }
}

impl Record {
    pub fn count(&self, grade: Grade) -> usize {
        self.scenarios.values().filter(|entry| entry.result == grade).count()
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Setting { version, route, system } = &self.setting;
        write!(formatter, "agy {version} ({}, {route} route, {system})", self.kind)
    }
}
