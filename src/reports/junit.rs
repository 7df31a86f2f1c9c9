//! JUnit XML, for CI systems.
//!
//! [`suite`] makes a test suite of one subject's results, with a test case for each scenario.
//! [`write()`] puts suites into a file, also those that `audit` makes.

use std::path::Path;

use agy_common::files::write_atomically;
use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::summary::failure_details;
use super::terminal::Column;
use crate::records::record::{Grade, ScenarioEntry};
use crate::support::text::inert;

pub fn suite(column: &Column) -> TestSuite {
    let subject = &column.record.subject;
    let name = subject.to_string();
    let mut suite = TestSuite::new(&name);
    for (id, entry) in &column.record.scenarios {
        let accepted_because = column.reason_to_accept(id);
        let mut status = match entry.result {
            _ if accepted_because.is_some() => TestCaseStatus::skipped(),
            Grade::Pass => TestCaseStatus::success(),
            Grade::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Grade::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
            Grade::Observed | Grade::Skipped => TestCaseStatus::skipped(),
        };
        status.set_message(inert(&message(entry, accepted_because)));
        if entry.result == Grade::Fail {
            status.set_description(failure_details(entry, subject.kind));
        }
        let mut case = TestCase::new(inert(id), status);
        case.set_classname(&name);
        suite.add_test_case(case);
    }
    suite
}

fn message(entry: &ScenarioEntry, accepted_because: Option<&str>) -> String {
    if let Some(reason) = accepted_because {
        return format!("failed, and the baseline accepts it: {reason}");
    }
    match entry.result {
        Grade::Pass => String::new(),
        Grade::Fail => entry.title.clone(),
        Grade::Error | Grade::Observed | Grade::Skipped => match &entry.note {
            Some(note) => note.clone(),
            None => "observed: nothing is proven of this release".into(),
        },
    }
}

pub fn write(path: &Path, suites: impl IntoIterator<Item = TestSuite>) -> Result<()> {
    let mut report = Report::new("agy-conform");
    report.add_test_suites(suites);
    write_atomically(path, report.to_string()?.as_bytes())?;
    Ok(())
}
