//! Two lists across all scenarios: where Google's documentation is wrong, and where we are.

use std::collections::BTreeMap;

use serde::Serialize;

use super::grounds::Ground;
use super::names::{ScenarioLink, TableLink, ranges};
use super::scenario::Scenario;
use crate::records::record::SubjectKind;
use crate::reports::collection::{Collection, Point};

/// One statement of the documentation, and the scenarios that contradict it.
#[derive(Serialize)]
pub struct Claim<'a> {
    docs_say: &'a str,
    is_current: bool,
    is_silent: bool,
    cases: Vec<(&'a ScenarioLink<'a>, &'a Ground<'a>)>,
}

/// Those that hide a silent failure come first, then those that the newest release still contradicts.
pub fn claims<'a>(scenarios: &'a [Scenario<'a>]) -> Vec<Claim<'a>> {
    let mut by_statement = BTreeMap::<_, Vec<_>>::new();
    for page in scenarios {
        for (statement, ground) in page
            .grounds
            .iter()
            .filter_map(|ground| Some((ground.docs_say?, ground)))
        {
            by_statement
                .entry(statement)
                .or_default()
                .push((&page.scenario, ground));
        }
    }
    let claim = |(docs_say, cases): (_, Vec<(_, &'a Ground)>)| Claim {
        docs_say,
        is_current: cases.iter().any(|(_, ground)| ground.is_current),
        is_silent: cases.iter().any(|(_, ground)| ground.is_silent),
        cases,
    };
    let mut claims: Vec<_> = by_statement.into_iter().map(claim).collect();
    claims.sort_by_key(|claim| {
        std::cmp::Reverse((claim.is_silent, claim.is_current, claim.cases.len()))
    });
    claims
}

/// One mistake of ours, with the releases that show it.
#[derive(Serialize)]
pub struct Mistake<'a> {
    what: &'static str,
    scenario: ScenarioLink<'a>,
    table: TableLink,
    releases: String,
    details: Vec<String>,
}

pub fn mistakes<'a>(collection: &Collection<'a>) -> Vec<Mistake<'a>> {
    let mut mistakes = Vec::new();
    for table in &collection.tables {
        for (id, points) in &table.rows {
            let mut by_finding = BTreeMap::<_, Vec<_>>::new();
            for point in points {
                findings(point)
                    .for_each(|finding| by_finding.entry(finding).or_default().push(point.version));
            }
            mistakes.extend(
                by_finding
                    .into_iter()
                    .map(|((what, details), versions)| Mistake {
                        what,
                        scenario: ScenarioLink::new(collection, id),
                        table: TableLink::new(collection, table),
                        releases: ranges(&versions, &table.versions),
                        details,
                    }),
            );
        }
    }
    mistakes
}

fn findings(point: &Point) -> impl Iterator<Item = (&'static str, Vec<String>)> {
    let told = |(_, check): (_, &crate::suite::check::Check)| {
        format!(
            "we expected that {}, and it is {}",
            check.expected,
            check.actual.as_deref().unwrap_or_default()
        )
    };
    let inferences = point
        .shown()
        .into_iter()
        .flat_map(|seen| seen.entry.wrong_inferences(seen.kind()))
        .map(told);
    let failures = point.emulated.into_iter().flat_map(|seen| {
        seen.entry
            .failures(SubjectKind::Emulated)
            .map(told)
            .chain(seen.entry.faults().map(String::from))
    });
    let all: [(_, Vec<_>); 3] = [
        (
            "From the emulator to the real agy",
            point
                .disagreement
                .iter()
                .map(|change| change.text.clone())
                .collect(),
        ),
        (
            "The real agy contradicts our inference",
            inferences.collect(),
        ),
        ("The emulator fails the scenario", failures.collect()),
    ];
    all.into_iter().filter(|(_, details)| !details.is_empty())
}
