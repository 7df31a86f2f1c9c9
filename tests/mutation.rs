//! Inverts each behaviour of the fake's release table, alone, and finds a scenario that notices.
//!
//! `cargo test --test mutation -- --nocapture` names the scenario for each.

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use agy_conform::records::record::Grade;
use agy_conform::running::runner::{RunOptions, Runner};
use agy_conform::running::subject::{Program, Subject};
use agy_conform::suite::scenario::{Scenario, Suite};
use agy_conform::suite::scope::{Route, Setting, System};
use anyhow::Result;
use fake_agy::mutation::{FLIP_VARIABLE, behaviours};
use libtest_mimic::{Arguments, Failed, Trial};
use semver::Version;

fn main() -> Result<ExitCode> {
    let suite = Suite::load(None)?;
    let search = Arc::new(Search {
        suite,
        fakes: [Fakes::on(Route::Scripted)?, Fakes::on(Route::Account)?],
    });
    let trial = |(behaviour, pairs): (&'static str, Vec<[Version; 2]>)| {
        let search = search.clone();
        Trial::test(behaviour, move || search.find_witness(behaviour, &pairs))
    };
    let mut arguments = Arguments::from_args();
    // Some scenarios wait.
    arguments.test_threads.get_or_insert(4);
    Ok(libtest_mimic::run(&arguments, behaviours().into_iter().map(trial).collect()).exit_code())
}

struct Search {
    suite: Suite,
    fakes: [Fakes; 2],
}

impl Search {
    /// Tries the scenarios whose checks differ within one of the `pairs` of releases that differ in the behaviour.
    fn find_witness(&self, behaviour: &str, pairs: &[[Version; 2]]) -> Result<(), Failed> {
        let mut candidates = Vec::new();
        for (edge, fakes) in pairs
            .iter()
            .flat_map(|edge| self.fakes.iter().map(move |fakes| (edge, fakes)))
        {
            for scenario in &self.suite.scenarios {
                let checked = edge
                    .each_ref()
                    .map(|side| lines_checked(scenario, &fakes.setting(side)));
                // The likeliest witness says what holds on both sides.
                let rank = (scenario.waits(), checked.iter().any(BTreeSet::is_empty));
                let telling = edge
                    .iter()
                    .zip(&checked)
                    .filter(|(_, lines)| !lines.is_empty() && checked[0] != checked[1]);
                candidates.extend(telling.map(|(side, _)| (rank, fakes, side, scenario)));
            }
        }
        candidates.sort_by_key(|(rank, ..)| *rank);
        for (tried, (_, fakes, version, scenario)) in candidates.into_iter().enumerate() {
            if let Some(check) = fakes.check_broken_by(behaviour, version, scenario) {
                let route = fakes.runner.options().route;
                println!(
                    "{behaviour}: try {}, {} on {version} ({route}): {check}",
                    tried + 1,
                    scenario.id
                );
                return Ok(());
            }
        }
        Err(format!(
            "no scenario notices at the edges of {behaviour}; add one, or remove the row from the release table"
        )
        .into())
    }
}

/// The lines of a scenario's file that are checked in this setting.
fn lines_checked(scenario: &Scenario, setting: &Setting) -> BTreeSet<usize> {
    let runs = scenario
        .runs
        .iter()
        .filter(|_| scenario.scope.excludes(setting).is_none());
    runs.flat_map(|run| run.assertions_for(setting))
        .map(|assertion| assertion.line)
        .collect()
}

/// Every release of the fake on one route, each probed when first needed.
struct Fakes {
    runner: Runner,
    subjects: BTreeMap<Version, OnceLock<Subject>>,
}

impl Fakes {
    fn on(route: Route) -> Result<Self> {
        let subjects = fake_agy::releases()
            .into_iter()
            .map(|version| (version, OnceLock::new()))
            .collect();
        Ok(Self {
            runner: Runner::new(common::OWN_EXE.as_ref(), RunOptions::on(route))?,
            subjects,
        })
    }

    fn setting(&self, version: &Version) -> Setting {
        Setting {
            version: version.clone(),
            route: self.runner.options().route,
            system: System::CURRENT,
        }
    }

    /// A check that fails with the behaviour inverted, and holds without.
    fn check_broken_by(
        &self,
        behaviour: &str,
        version: &Version,
        scenario: &Scenario,
    ) -> Option<String> {
        let probe = || {
            self.runner
                .probe(&Program::Fake(version.clone()))
                .expect("the fake starts")
        };
        let original = self.subjects[version].get_or_init(probe);
        let mut mutant = original.clone();
        mutant.env.push((FLIP_VARIABLE.into(), behaviour.into()));

        let failures = |subject: &Subject| -> BTreeSet<String> {
            let entry = self.runner.play(subject, scenario);
            if entry.result == Grade::Skipped {
                // The fake has reached something that it does not emulate.
                return BTreeSet::from(["the scenario is played to its end".into()]);
            }
            entry
                .failures(subject.identity.kind)
                .map(|(_, check)| check.expected.clone())
                .collect()
        };
        let broken = Some(failures(&mutant)).filter(|broken| !broken.is_empty())?;
        // It must fail again, so that a run starved of processor time is not taken for a witness.
        (&(&broken - &failures(original)) & &failures(&mutant)).pop_first()
    }
}
