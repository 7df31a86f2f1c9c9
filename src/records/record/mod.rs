//! What one subject did in one run of a suite. Every report is made from records.
//!
//! A [`Record`] holds observations. Its results are written too, for other programs, but we never
//! trust them: [`Record::open`] applies today's checks again, so a mended expectation mends old records.

mod file;
mod folder;
mod judge;
mod privacy;
mod skip;

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;

use agy_common::script::Reply;
use serde::{Deserialize, Serialize};

pub use folder::RecordFolder;
pub use privacy::Privacy;
pub use skip::Skip;

use crate::suite::check::{Check, CheckResults, Checked};
use crate::suite::evidence::Sources;
use crate::suite::observation::{Observation, Output};
use crate::suite::outcome::Outcome;
use crate::suite::scenario::Scenario;
use crate::suite::scope::{Route, Setting};

/// The format that this release writes. Every earlier one must keep opening.
pub const FORMAT: u32 = 2;

/// `Entry` is a [`ScenarioEntry`], or a pointer to one that several records share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record<Entry = ScenarioEntry> {
    pub format: u32,
    pub subject: SubjectIdentity,
    pub suite: SuiteIdentity,
    /// What differs from run to run, and is never compared.
    pub measurements: Measurements,
    /// The sources that this record's evidence cites.
    pub sources: Sources,
    pub scenarios: BTreeMap<String, Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SubjectIdentity {
    #[serde(flatten)]
    pub setting: Setting,
    pub kind: SubjectKind,
    /// The SHA-256 of the file that was run.
    pub sha256: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SubjectKind {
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
    /// They are a user's own, so the bundled expectations say nothing about them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own: bool,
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
    /// It ran, and neither passed nor failed: nothing was expected, or only our inference was wrong.
    Observed,
    Skipped,
    /// It could not be run.
    Error,
}

crate::support::display_as_serialized!(SubjectKind, Grade);

/// One scenario. `outcome`, `silent`, `exit`, `status` and `response` are its last invocation's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScenarioEntry {
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    pub file: String,
    pub inputs_hash: String,
    pub result: Grade,
    /// Why it was skipped, could not run, or was not held to its expectations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The kind of reason for which it was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<Skip>,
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
    /// The files that were written first, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    pub observed: Observation,
    #[serde(flatten)]
    pub findings: CheckResults,
}

impl RunRecord {
    /// Reads the output afresh, so that a fix of our classifier is never taken for drift.
    pub fn output(&self) -> Output<'_> {
        Output::read(&self.args, &self.stdin, &self.observed)
    }
}

impl ScenarioEntry {
    /// An entry with no invocation yet.
    pub fn new(scenario: &Scenario, result: Grade) -> Self {
        Self {
            title: scenario.title.clone(),
            about: scenario.about.clone(),
            file: if scenario.is_bundled {
                scenario.file.clone()
            } else {
                privacy::without_private_folders(&scenario.file)
            },
            inputs_hash: scenario.inputs_hash.clone(),
            result,
            note: None,
            skip: None,
            outcome: None,
            silent: false,
            exit: None,
            status: None,
            response: None,
            runs: Vec::new(),
        }
    }

    /// Whether it shows what the subject does in this scenario.
    pub fn ran(&self) -> bool {
        !self.runs.is_empty() && self.note.is_none()
    }

    /// Whether it shows what has become of a scenario of earlier releases. It still counts as skipped.
    pub fn ran_outgrown(&self) -> bool {
        !self.runs.is_empty() && self.skip == Some(Skip::OtherRelease)
    }

    /// Whether drift can be taken from this entry to a `newer` one.
    pub fn can_be_compared_with(&self, newer: &Self) -> bool {
        self.ran() && (newer.ran() || newer.ran_outgrown()) && self.inputs_hash == newer.inputs_hash
    }

    pub fn expectations(&self) -> impl Iterator<Item = &Checked> {
        self.runs.iter().flat_map(|run| &run.findings.expectations)
    }

    pub fn faults(&self) -> impl Iterator<Item = &str> {
        self.runs
            .iter()
            .flat_map(|run| &run.findings.faults)
            .map(String::as_str)
    }

    /// Today's checks for which this entry holds too little.
    pub fn unchecked(&self) -> impl Iterator<Item = &str> {
        self.runs
            .iter()
            .flat_map(|run| &run.findings.unchecked)
            .map(String::as_str)
    }

    /// The failed checks that count against a subject of this kind.
    pub fn failures(&self, kind: SubjectKind) -> impl Iterator<Item = (&Checked, &Check)> {
        self.failed_checks()
            .filter(move |(checked, _)| !kind.excuses(checked))
    }

    /// Our inferences that a real agy contradicts: our mistakes, not its.
    pub fn wrong_inferences(&self, kind: SubjectKind) -> impl Iterator<Item = (&Checked, &Check)> {
        self.failed_checks()
            .filter(move |(checked, _)| kind.excuses(checked))
    }

    fn failed_checks(&self) -> impl Iterator<Item = (&Checked, &Check)> {
        self.expectations()
            .flat_map(|checked| checked.failures().map(move |check| (checked, check)))
    }
}

impl SubjectKind {
    fn excuses(self, checked: &Checked) -> bool {
        self == Self::Real && checked.is_inferred()
    }
}

impl<Entry: Borrow<ScenarioEntry>> Record<Entry> {
    pub fn entries(&self) -> impl Iterator<Item = &ScenarioEntry> + Clone {
        self.scenarios.values().map(Borrow::borrow)
    }
}

impl Record {
    /// Whether it shows what the subject does in `scenario`.
    pub fn ran(&self, scenario: &Scenario) -> bool {
        self.scenarios
            .get(&scenario.id)
            .is_some_and(ScenarioEntry::ran)
    }

    pub fn count(&self, grade: Grade) -> usize {
        self.scenarios
            .values()
            .filter(|entry| entry.result == grade)
            .count()
    }
}

impl SubjectIdentity {
    /// Whether its model said what the scenarios script. Only a real model on an account does not.
    pub fn follows_script(&self) -> bool {
        self.kind == SubjectKind::Emulated || self.setting.route == Route::Scripted
    }
}

impl fmt::Display for SubjectIdentity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Setting {
            version,
            route,
            system,
        } = &self.setting;
        write!(
            formatter,
            "agy {version} ({}, {route} route, {system})",
            self.kind
        )
    }
}
