//! JUnit XML, for CI systems.

use std::path::Path;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal::Column;
use crate::records::record::Grade;
use crate::reports::summary::failure_details;
use crate::support::text::inert;

pub fn suite(column: &Column) -> TestSuite {
    let (record, name) = (&column.record, column.record.subject.to_string());
    let mut suite = TestSuite::new(&name);
    for (id, entry) in &record.scenarios {
        let accepted = column.accepted.iter().find(|(accepted, _)| accepted == id);
        let note = entry
            .note
            .clone()
            .unwrap_or_else(|| "observed: nothing is proven of this release".into());
        let (mut status, message) = match (entry.result, accepted) {
            (_, Some((_, reason))) => (
                TestCaseStatus::skipped(),
                format!("failed, and the baseline accepts it: {reason}"),
            ),
            (Grade::Pass, _) => (TestCaseStatus::success(), String::new()),
            (Grade::Fail, _) => (
                TestCaseStatus::non_success(NonSuccessKind::Failure),
                entry.title.clone(),
            ),
            (Grade::Error, _) => (TestCaseStatus::non_success(NonSuccessKind::Error), note),
            (Grade::Observed | Grade::Skipped, _) => (TestCaseStatus::skipped(), note),
        };
        status.set_message(inert(&message));
        if entry.result == Grade::Fail {
            status.set_description(failure_details(entry, record.subject.kind));
        }
        let mut case = TestCase::new(inert(id), status);
        case.set_classname(&name);
        suite.add_test_case(case);
    }
    suite
}

pub fn write(path: &Path, suites: impl IntoIterator<Item = TestSuite>) -> Result<()> {
    let mut report = Report::new("agy-conform");
    report.add_test_suites(suites);
    Ok(agy_common::files::write_atomically(
        path,
        report.to_string()?.as_bytes(),
    )?)
}
