//! The page of our own mistakes: where a real agy contradicts the emulator or an inference, and where
//! the emulator fails a scenario.
//!
//! [`mistakes`] lists each once for a scenario and table, however many releases show it.

use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::links::{ScenarioLink, TableLink};
use super::text::version_ranges;
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, ReleaseResult};
use crate::reports::summary::expected_and_actual;
use crate::suite::check::Check;

/// One mistake of ours, with the releases that show it.
#[derive(Serialize)]
pub struct MistakeRow<'a> {
    mistake: Mistake,
    scenario: ScenarioLink<'a>,
    table: TableLink,
    releases: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Mistake {
    title: &'static str,
    details: Vec<String>,
}

pub fn mistakes<'a>(collection: &Collection<'a>) -> Vec<MistakeRow<'a>> {
    let mut rows = Vec::new();
    for table in &collection.tables {
        for (id, results) in &table.rows {
            let mut by_mistake = BTreeMap::<Mistake, Vec<&Version>>::new();
            for result in results {
                for mistake in mistakes_in(result) {
                    by_mistake.entry(mistake).or_default().push(result.version);
                }
            }
            for (mistake, versions) in by_mistake {
                rows.push(MistakeRow {
                    mistake,
                    scenario: ScenarioLink::new(collection, id),
                    table: TableLink::new(collection, table),
                    releases: version_ranges(&versions, &table.versions),
                });
            }
        }
    }
    rows
}

fn mistakes_in(result: &ReleaseResult) -> Vec<Mistake> {
    let differences = result.disagreement.iter().map(|change| change.text.clone());
    let mut mistakes = vec![
        Mistake {
            title: "From the emulator to the real agy",
            details: differences.collect(),
        },
        Mistake {
            title: "The real agy contradicts our inference",
            details: wrong_inferences(result),
        },
        Mistake {
            title: "The emulator fails the scenario",
            details: emulator_failures(result),
        },
    ];
    mistakes.retain(|mistake| !mistake.details.is_empty());
    mistakes
}

fn wrong_inferences(result: &ReleaseResult) -> Vec<String> {
    let Some(shown) = result.shown() else {
        return Vec::new();
    };
    let checks = shown.entry.wrong_inferences(shown.kind());
    checks.map(|(_, check)| describe(check)).collect()
}

fn emulator_failures(result: &ReleaseResult) -> Vec<String> {
    let Some(emulated) = result.emulated else {
        return Vec::new();
    };
    let checks = emulated.entry.failures(SubjectKind::Emulated);
    let mut failures: Vec<_> = checks.map(|(_, check)| describe(check)).collect();
    failures.extend(emulated.entry.faults().map(String::from));
    failures
}

fn describe(failed: &Check) -> String {
    format!("we expected that {}", expected_and_actual(failed))
}
