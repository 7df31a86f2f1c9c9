//! Findings that the user has accepted, with reasons. An entry that no longer happens is a finding too.
//!
//! A command loads a [`Baseline`], asks [`Baseline::judge`] about everything that it ran, and at the end
//! asks which entries are [`Baseline::stale`].

use std::cell::Cell;
use std::path::Path;

use anyhow::Result;
use semver::Version;
use serde::Deserialize;
use toml::Spanned;

use crate::records::drift::{Drift, rename_without};
use crate::records::record::{Grade, Record};
use crate::suite::scenario::Filter;
use crate::suite::scope::Range;
use crate::suite::toml_file::TomlFile;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenBaseline {
    format: Option<u32>,
    #[serde(default)]
    failure: Vec<Spanned<WrittenFailure>>,
    #[serde(default)]
    drift: Vec<Spanned<WrittenDrift>>,
    #[serde(default)]
    audit: Vec<Spanned<WrittenAudit>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFailure {
    scenario: Filter,
    #[serde(default)]
    versions: Range,
    reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenDrift {
    scenario: Filter,
    change: Option<String>,
    #[serde(default)]
    versions: Range,
    reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenAudit {
    situation: Filter,
    verdict: Option<String>,
    #[serde(default)]
    versions: Range,
    reason: String,
}

/// The table of the file, and so the command, that an entry belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Failure,
    Drift,
    Audit,
}

struct Acceptance {
    section: Section,
    /// The scenarios or situations that it is about.
    names: Filter,
    /// The one change or verdict that it accepts; any if none.
    finding: Option<String>,
    versions: Range,
    reason: String,
    line: usize,
    /// Something that it is about was run.
    tried: Cell<bool>,
    used: Cell<bool>,
}

impl Acceptance {
    fn new(
        section: Section,
        line: usize,
        names: Filter,
        finding: Option<String>,
        versions: Range,
        reason: String,
    ) -> Self {
        Self {
            section,
            names,
            finding,
            versions,
            reason,
            line,
            tried: Cell::new(false),
            used: Cell::new(false),
        }
    }
}

#[derive(Default)]
pub struct Baseline {
    file: String,
    entries: Vec<Acceptance>,
}

impl Baseline {
    /// Without a path, a baseline that accepts nothing.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self::default());
        };
        let file = TomlFile::read(path)?;
        let written: WrittenBaseline = file.parse()?;
        file.require_known_format(written.format)?;
        let mut entries = Vec::new();
        for table in written.failure {
            let line = file.line_at(table.span().start);
            let WrittenFailure {
                scenario,
                versions,
                reason,
            } = table.into_inner();
            entries.push(Acceptance::new(
                Section::Failure,
                line,
                scenario,
                None,
                versions,
                reason,
            ));
        }
        for table in written.drift {
            let line = file.line_at(table.span().start);
            let WrittenDrift {
                scenario,
                change,
                versions,
                reason,
            } = table.into_inner();
            entries.push(Acceptance::new(
                Section::Drift,
                line,
                scenario,
                change,
                versions,
                reason,
            ));
        }
        for table in written.audit {
            let line = file.line_at(table.span().start);
            let WrittenAudit {
                situation,
                verdict,
                versions,
                reason,
            } = table.into_inner();
            entries.push(Acceptance::new(
                Section::Audit,
                line,
                situation,
                verdict,
                versions,
                reason,
            ));
        }
        if let Some(entry) = entries.iter().find(|entry| entry.reason.trim().is_empty()) {
            return Err(file.error(entry.line, "say in `reason` why this is accepted"));
        }
        Ok(Self {
            file: file.name,
            entries,
        })
    }

    /// Notes that `name` was run on `version`, and returns the reason for which `finding` is accepted.
    pub fn judge(
        &self,
        section: Section,
        name: &str,
        version: &Version,
        finding: Option<&str>,
    ) -> Option<&str> {
        let mut reason = None;
        for entry in self
            .section(section)
            .filter(|entry| entry.names.matches(name) && entry.versions.contains(version))
        {
            entry.tried.set(true);
            if finding
                .is_some_and(|finding| entry.finding.as_deref().is_none_or(|only| only == finding))
            {
                entry.used.set(true);
                reason.get_or_insert(entry.reason.as_str());
            }
        }
        reason
    }

    /// A message for each entry that was tried and accepted nothing, or that is about none of `known` names.
    pub fn stale(&self, section: Section, known: &[&str]) -> Vec<String> {
        let message = |entry: &Acceptance| {
            let why = if entry.tried.get() && !entry.used.get() {
                "no longer happens"
            } else if !entry.tried.get() && !known.iter().any(|name| entry.names.matches(name)) {
                "names nothing that exists"
            } else {
                return None;
            };
            Some(format!(
                "{}:{}: stale: the entry for {} {why}; remove it",
                self.file,
                entry.line,
                entry.names.text()
            ))
        };
        self.section(section).filter_map(message).collect()
    }

    /// The ids of the failed scenarios that are accepted, each with its reason.
    pub fn accepted_failures(&self, record: &Record) -> Vec<(String, String)> {
        let version = &record.subject.setting.version;
        let mut accepted = Vec::new();
        for (id, entry) in record.scenarios.iter().filter(|(_, entry)| entry.ran()) {
            let finding = (entry.result == Grade::Fail).then_some("fail");
            if let Some(reason) = self.judge(Section::Failure, id, version, finding) {
                accepted.push((id.clone(), reason.to_owned()));
            }
        }
        accepted
    }

    /// Moves what is accepted out of `drift.changes`.
    pub fn accept_drift(&self, drift: &mut Drift) {
        let version = &drift.new.setting.version;
        for id in &drift.unchanged {
            self.judge(Section::Drift, id, version, None);
        }
        for (id, changes) in &mut drift.changes {
            for change in std::mem::take(changes) {
                match self.judge(Section::Drift, id, version, Some(&change.what.to_string())) {
                    Some(reason) => drift
                        .accepted
                        .entry(id.clone())
                        .or_default()
                        .push((change, reason.into())),
                    None => changes.push(change),
                }
            }
            for (accepted, _) in drift.accepted.get(id).into_iter().flatten() {
                rename_without(changes, accepted);
            }
        }
        drift.changes.retain(|_, changes| !changes.is_empty());
        // A change that is accepted may also come and go.
        drift.unsteady.retain(|id| {
            let breaking = drift.flaky[id].iter().filter(|change| change.is_breaking());
            let topics: Vec<_> = breaking.map(|change| change.what.to_string()).collect();
            topics.is_empty()
                || topics.iter().any(|what| {
                    self.judge(Section::Drift, id, version, Some(what))
                        .is_none()
                })
        });
    }

    fn section(&self, section: Section) -> impl Iterator<Item = &Acceptance> {
        self.entries
            .iter()
            .filter(move |entry| entry.section == section)
    }
}
