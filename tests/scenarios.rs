//! Each scenario is a test case: against the fake, or against the binary named by `AGY_CONFORM_SUBJECT`.

mod common;

use std::sync::Arc;

use agy_conform::records::record::Grade;
use agy_conform::reports::summary::failure_details;
use agy_conform::running::runner::{RunOptions, Runner};
use agy_conform::running::subject::{Subject, SubjectSpec};
use agy_conform::suite::scenario::{Scenario, Suite};
use agy_conform::suite::scope::Route;
use anyhow::{Result, bail};
use libtest_mimic::{Arguments, Failed, Trial};

/// One release of each series; `.ci/run` runs the rest.
const FAKES: &str = "fake@1.1.18,1.2.14,1.3.3,1.4.7,latest";

fn main() -> Result<std::process::ExitCode> {
    let mut arguments = Arguments::from_args();
    // Scenarios mostly wait.
    arguments.test_threads.get_or_insert(8);
    let chosen = std::env::var("AGY_CONFORM_SUBJECT").ok();
    let SubjectSpec::Programs(programs) = SubjectSpec::resolve(chosen.as_deref().unwrap_or(FAKES))?
    else {
        bail!("a record cannot be run")
    };
    // A test never spends a real account's tokens.
    let routes = if chosen.is_some() {
        &[Route::Scripted][..]
    } else {
        &[Route::Scripted, Route::Account]
    };

    let suite = Suite::load(None)?;
    let mut trials = Vec::new();
    for &route in routes {
        let runner = Arc::new(Runner::new(
            common::OWN_EXE.as_ref(),
            RunOptions {
                slow: arguments.include_ignored,
                ..RunOptions::on(route)
            },
        )?);
        let subjects: Vec<_> = programs
            .iter()
            .map(|program| runner.probe(program))
            .collect::<Result<_>>()?;
        for scenario in &suite.scenarios {
            let able: Vec<_> = subjects
                .iter()
                .filter(|subject| runner.reason_to_skip(subject, scenario).is_none())
                .cloned()
                .collect();
            if !able.is_empty() {
                let runner = runner.clone();
                let scenario = scenario.clone();
                trials.push(Trial::test(
                    format!("{route}::{}", scenario.id),
                    move || {
                        able.iter()
                            .try_for_each(|subject| holds(&runner, subject, &scenario))
                    },
                ));
            }
        }
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn holds(runner: &Runner, subject: &Subject, scenario: &Scenario) -> Result<(), Failed> {
    let entry = runner.play(subject, scenario);
    if !subject.is_bundled {
        subject.ensure_unchanged()?;
    }
    match entry.result {
        Grade::Fail => Err(format!(
            "on {}:\n{}",
            subject.label,
            failure_details(&entry, subject.identity.kind)
        )
        .into()),
        Grade::Error => Err(subject
            .probe_error
            .clone()
            .or(entry.note)
            .unwrap_or_default()
            .into()),
        Grade::Pass | Grade::Observed | Grade::Skipped => Ok(()),
    }
}
