//! The page of our own mistakes: where a real agy contradicts the emulator or an inference, and where
//! the emulator fails a scenario.
//!
//! [`mistakes`] lists each cause once, however many scenarios and releases show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde::Serialize;

use super::links::{ScenarioLink, TableLink};
use super::text::version_ranges;
use crate::records::drift::{Change, Topic, Values, values_of};
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, ReleaseResult, ResultTable};
use crate::reports::summary::expected_and_actual;
use crate::suite::check::Check;

/// One mistake of ours, with all that shows it in one table.
#[derive(Serialize)]
pub struct Mistake<'a> {
    #[serde(flatten)]
    finding: Finding,
    table: TableLink,
    releases: String,
    scenarios: Vec<ScenarioLink<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Finding {
    kind: FindingKind,
    details: BTreeSet<Detail>,
}

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum FindingKind {
    /// The emulator and the real agy differ in a way that could break a caller.
    Breaking,
    WrongInference,
    EmulatorFails,
    Notable,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Detail {
    /// The old value is the emulator's, and the new one the real agy's.
    Values(Values),
    Sentence(String),
}

pub fn mistakes<'a>(collection: &Collection<'a>) -> Vec<Mistake<'a>> {
    let mut mistakes = Vec::new();
    for table in &collection.tables {
        let rows = table.rows.iter();
        let results = rows.flat_map(|(id, results)| results.iter().map(|result| (*id, result)));
        mistakes.extend(grouped(collection, table, results));
    }
    mistakes.sort_by_key(|mistake| (mistake.finding.kind, Reverse(mistake.scenarios.len())));
    mistakes
}

/// The breaking differences between the emulator and the real agy in one release.
pub fn differences_in<'a>(
    collection: &Collection<'a>,
    table: &ResultTable<'a>,
    column: usize,
) -> Vec<Mistake<'a>> {
    let mut mistakes = grouped(collection, table, table.column(column));
    mistakes.retain(|mistake| mistake.finding.kind == FindingKind::Breaking);
    mistakes.sort_by_key(|mistake| Reverse(mistake.scenarios.len()));
    mistakes
}

fn grouped<'a: 'table, 'table>(
    collection: &Collection<'a>,
    table: &ResultTable<'a>,
    results: impl Iterator<Item = (&'a str, &'table ReleaseResult<'a>)>,
) -> Vec<Mistake<'a>> {
    let mut places = BTreeMap::<Finding, (BTreeSet<&str>, BTreeSet<&Version>)>::new();
    for (id, result) in results {
        for finding in differences(result).into_iter().chain(failed_checks(result)) {
            let (ids, versions) = places.entry(finding).or_default();
            ids.insert(id);
            versions.insert(result.version);
        }
    }
    let mut mistakes = Vec::new();
    for (finding, (ids, versions)) in places {
        mistakes.push(Mistake {
            finding,
            table: TableLink::new(collection, table),
            releases: version_ranges(&Vec::from_iter(versions), &table.versions),
            scenarios: ids
                .iter()
                .map(|id| ScenarioLink::new(collection, id))
                .collect(),
        });
    }
    mistakes
}

/// The breaking changes of one cause stay together.
fn differences(result: &ReleaseResult) -> Vec<Finding> {
    let (Some(emulated), Some(real)) = (result.emulated, result.real) else {
        return Vec::new();
    };
    let detail = |change: &Change| match values_of(change, emulated.entry, real.entry) {
        Some(values) => Detail::Values(values),
        None => Detail::Sentence(format!(
            "From the emulator to the real agy, {}",
            change.text
        )),
    };
    let mut findings = Vec::new();
    let mut by_cause = BTreeMap::<&str, BTreeSet<Detail>>::new();
    let is_ending =
        |change: &&Change| matches!(change.what, Topic::Exit | Topic::Status | Topic::Outcome);
    for change in &result.disagreement {
        // The texts that come and go with another ending differ from scenario to scenario, and would split its cause.
        let mut endings = result.disagreement.iter().filter(is_ending);
        if !is_ending(&change) && endings.any(|ending| ending.cause == change.cause) {
            continue;
        }
        if change.is_breaking() {
            by_cause
                .entry(&change.cause)
                .or_default()
                .insert(detail(change));
        } else {
            findings.push(Finding {
                kind: FindingKind::Notable,
                details: [detail(change)].into(),
            });
        }
    }
    for details in by_cause.into_values() {
        findings.push(Finding {
            kind: FindingKind::Breaking,
            details,
        });
    }
    findings
}

fn failed_checks(result: &ReleaseResult) -> Vec<Finding> {
    let describe = |failed: &Check| format!("We expected that {}", expected_and_actual(failed));
    let mut findings = Vec::new();
    let mut add = |kind, sentence| {
        findings.push(Finding {
            kind,
            details: [Detail::Sentence(sentence)].into(),
        });
    };
    if let Some(shown) = result.shown() {
        for (_, check) in shown.entry.wrong_inferences(shown.kind()) {
            add(FindingKind::WrongInference, describe(check));
        }
    }
    if let Some(emulated) = result.emulated {
        for (_, check) in emulated.entry.failures(SubjectKind::Emulated) {
            add(FindingKind::EmulatorFails, describe(check));
        }
        for fault in emulated.entry.faults() {
            add(FindingKind::EmulatorFails, fault.into());
        }
    }
    findings
}
