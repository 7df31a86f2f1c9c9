//! The page of places where Google's documentation and agy disagree.
//!
//! An expectation that contradicts the docs has a `docs_say`. [`disagreements`] collects those from
//! the scenarios' pages, and lists each statement once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::expectations::ExpectationRow;
use super::links::ScenarioLink;
use super::scenario_page::ScenarioPage;

/// One statement of the documentation, and the expectations that contradict it.
#[derive(Serialize)]
pub struct DocsDisagreement<'a> {
    docs_say: &'a str,
    /// The newest release in which the docs were seen to be wrong.
    last_seen: Option<&'a Version>,
    /// A later release whose real run does not behave as we say.
    contradicted_by: Option<&'a Version>,
    /// It hides a silent failure.
    is_silent: bool,
    examples: Vec<Counterexample<'a>>,
}

#[derive(Serialize)]
struct Counterexample<'a> {
    scenario: &'a ScenarioLink<'a>,
    expectation: &'a ExpectationRow<'a>,
}

/// Silent ones come first, then the latest, then those with the most examples.
pub fn disagreements<'a>(pages: &'a [ScenarioPage<'a>]) -> Vec<DocsDisagreement<'a>> {
    let mut by_statement = BTreeMap::<&str, Vec<Counterexample>>::new();
    for page in pages {
        for expectation in &page.expectations {
            if let Some(statement) = expectation.docs_say {
                let example = Counterexample {
                    scenario: &page.scenario,
                    expectation,
                };
                by_statement.entry(statement).or_default().push(example);
            }
        }
    }
    let mut disagreements = Vec::new();
    for (docs_say, examples) in by_statement {
        let expectations = || examples.iter().map(|example| example.expectation);
        let last_seen = expectations().filter_map(|it| it.last_held).max();
        let last_contradicted = expectations().filter_map(|it| it.last_contradicted).max();
        disagreements.push(DocsDisagreement {
            docs_say,
            last_seen,
            contradicted_by: last_contradicted.filter(|_| last_contradicted > last_seen),
            is_silent: examples.iter().any(|it| it.expectation.is_silent),
            examples,
        });
    }
    disagreements.sort_by_key(|it| Reverse((it.is_silent, it.last_seen, it.examples.len())));
    disagreements
}
