//! What is expected of a scenario, on what evidence, and where it held.
//!
//! A record has only the expectations that applied to its release. [`expectation_rows`] joins those
//! of all records into one list, for the scenario's page and the page about Google's docs.

use std::collections::BTreeSet;

use semver::Version;
use serde::Serialize;

use super::text::{excerpt, version_ranges};
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, RecordedEntry};
use crate::suite::check::Checked;
use crate::suite::evidence::{Source, Sources};

/// What a page shows of one check, in bytes.
const LONGEST_CHECK: usize = 400;

/// One expectation, across every table.
#[derive(Serialize)]
pub struct ExpectationRow<'a> {
    /// From 1, if the scenario has several.
    invocation: Option<usize>,
    scope: String,
    checks: Vec<String>,
    /// Such as `Measured on 1.3.3`.
    evidence: String,
    /// On older releases it is our inference.
    inferred_before: Option<&'a Version>,
    source: Option<Citation<'a>>,
    pub docs_say: Option<&'a str>,
    held_in: String,
    /// The newest release in which it held, and the newest in which a real run contradicts it.
    #[serde(skip)]
    pub last_held: Option<&'a Version>,
    #[serde(skip)]
    pub last_contradicted: Option<&'a Version>,
    /// Where its first check stands in the scenario's file.
    line: Option<usize>,
    /// Somewhere that it held, the scenario ended in silence.
    pub is_silent: bool,
    /// The releases in which a real run bore it out, and those in which one did not.
    confirmed_in: String,
    contradicted_in: String,
}

#[derive(Serialize)]
struct Citation<'a> {
    #[serde(flatten)]
    source: &'a Source,
    /// Only an address on the web, since a record may come from anyone.
    link: Option<&'a str>,
}

impl<'a> Citation<'a> {
    fn new(source: &'a Source) -> Self {
        let is_on_web = |url: &&str| url.starts_with("https://") || url.starts_with("http://");
        Self {
            source,
            link: source.url.as_deref().filter(is_on_web),
        }
    }
}

/// In the order of the scenario's file.
pub fn expectation_rows<'a>(collection: &Collection<'a>, id: &str) -> Vec<ExpectationRow<'a>> {
    let mut tallies: Vec<ExpectationTally> = Vec::new();
    for recorded in collection.current_runs_of(id) {
        let runs = &recorded.entry.runs;
        for (index, run) in runs.iter().enumerate() {
            let invocation = (runs.len() > 1).then_some(index + 1);
            for checked in &run.findings.expectations {
                match tallies
                    .iter_mut()
                    .find(|tally| tally.is_for(invocation, checked))
                {
                    Some(tally) => tally.add(checked, recorded),
                    None => tallies.push(ExpectationTally::new(invocation, checked, recorded)),
                }
            }
        }
    }
    tallies.sort_by_key(|tally| (tally.invocation, tally.line()));
    tallies
        .iter()
        .map(|tally| tally.row(&collection.versions))
        .collect()
}

/// The releases in which one expectation was checked, by result.
struct ExpectationTally<'a> {
    invocation: Option<usize>,
    /// The expectation as the first record has it, and that record's sources.
    first: &'a Checked,
    sources: &'a Sources,
    held: BTreeSet<&'a Version>,
    confirmed: BTreeSet<&'a Version>,
    contradicted: BTreeSet<&'a Version>,
    is_silent: bool,
}

impl<'a> ExpectationTally<'a> {
    fn new(invocation: Option<usize>, first: &'a Checked, recorded: RecordedEntry<'a>) -> Self {
        let mut tally = Self {
            invocation,
            first,
            sources: &recorded.record.sources,
            held: BTreeSet::new(),
            confirmed: BTreeSet::new(),
            contradicted: BTreeSet::new(),
            is_silent: false,
        };
        tally.add(first, recorded);
        tally
    }

    /// The account route cannot make every check of an expectation, so one in common is enough.
    fn is_for(&self, invocation: Option<usize>, checked: &Checked) -> bool {
        if self.invocation != invocation || self.first.basis != checked.basis {
            return false;
        }
        let ours = &self.first.checks;
        checked
            .checks
            .iter()
            .any(|check| ours.iter().any(|our| our.expected == check.expected))
    }

    fn add(&mut self, checked: &Checked, recorded: RecordedEntry<'a>) {
        let version = recorded.version();
        let is_real = recorded.kind() == SubjectKind::Real;
        let has_held = checked.failures().next().is_none();
        if has_held {
            self.held.insert(version);
            self.is_silent |= recorded.is_silent_failure();
            if is_real {
                self.confirmed.insert(version);
            }
        } else if is_real {
            self.contradicted.insert(version);
        }
    }

    fn line(&self) -> Option<usize> {
        self.first.checks.first().map(|check| check.line)
    }

    fn row(&self, recorded_versions: &[&Version]) -> ExpectationRow<'a> {
        let as_ranges = |versions: &BTreeSet<&Version>| {
            let versions: Vec<_> = versions.iter().copied().collect();
            version_ranges(&versions, recorded_versions)
        };
        // A real run of a release outranks an emulated one, also one on another route or system.
        let held = &(&self.held - &self.contradicted) | &self.confirmed;
        let basis = &self.first.basis;
        let checks = self.first.checks.iter();
        let source = basis
            .evidence
            .source()
            .and_then(|name| self.sources.get(name));
        ExpectationRow {
            invocation: self.invocation,
            scope: basis.scope.to_string(),
            checks: checks
                .map(|check| excerpt(&check.expected, LONGEST_CHECK))
                .collect(),
            evidence: capitalised(basis.evidence.description()),
            inferred_before: basis.inferred_before.as_ref(),
            source: source.map(Citation::new),
            docs_say: basis.docs_say.as_deref(),
            held_in: as_ranges(&held),
            last_held: held.last().copied(),
            last_contradicted: self.contradicted.last().copied(),
            line: self.line(),
            is_silent: self.is_silent,
            confirmed_in: as_ranges(&self.confirmed),
            contradicted_in: as_ranges(&self.contradicted),
        }
    }
}

fn capitalised(mut text: String) -> String {
    if let Some(first_letter) = text.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    text
}
