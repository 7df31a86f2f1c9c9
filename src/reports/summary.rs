//! What every format says of a record or an entry, in the same words.
//!
//! Each format still escapes these texts in its own way.

use crate::records::record::{Grade, ScenarioEntry, SubjectKind};
use crate::suite::check::Check;
use crate::support::text::{add_line, inert, one_line, shortened};

/// Stands wherever an emulated result is shown.
pub const EMULATED_NOTICE: &str = "Emulated results come from the fake, our model of agy, not from Google's binary. They show what the evidence leads us to expect.";

/// `text` on one line of at most `width` terminal columns.
pub(super) fn fit_to_width(text: &str, width: usize) -> String {
    // The text may be megabytes long, so only enough characters to overflow the width are measured.
    let start = shortened(text, (width + 1) * char::MAX_LEN_UTF8);
    console::truncate_str(&one_line(&start), width, "…").into_owned()
}

/// The start of an entry's response, `(empty)`, or `-` if there was no result.
pub(super) fn response_in_brief(entry: &ScenarioEntry, width: usize) -> String {
    match entry.response.as_deref().map(str::trim) {
        None => "-".into(),
        Some("") => "(empty)".into(),
        Some(response) => fit_to_width(response, width),
    }
}

/// The first folder of a scenario's id, such as `timeout`.
pub(super) fn area_of(id: &str) -> &str {
    id.split_once('/').map_or("other", |(folder, _)| folder)
}

/// `9 passed, 0 failed, 2 skipped`.
pub(super) fn grade_counts<'a>(entries: impl Iterator<Item = &'a ScenarioEntry> + Clone) -> String {
    let labels = [
        (Grade::Pass, "passed"),
        (Grade::Fail, "failed"),
        (Grade::Observed, "observed"),
        (Grade::Skipped, "skipped"),
        (Grade::Error, "could not run"),
    ];
    let mut parts = Vec::new();
    for (grade, label) in labels {
        let count = entries
            .clone()
            .filter(|entry| entry.result == grade)
            .count();
        if count > 0 || matches!(grade, Grade::Pass | Grade::Fail) {
            parts.push(format!("{count} {label}"));
        }
    }
    parts.join(", ")
}

/// A failed check as the end of a sentence: `exit is 0, and it is 7`.
pub(super) fn expected_and_actual(check: &Check) -> String {
    let actual = check.actual.as_deref().unwrap_or_default();
    format!("{}, and it is {actual}", check.expected)
}

/// Why an entry failed: a line for each fault, and four for each check.
pub fn failure_details(entry: &ScenarioEntry, kind: SubjectKind) -> String {
    let mut text = String::new();
    for fault in entry.faults() {
        add_line!(text, "{}: {fault}", entry.file);
    }
    for (checked, check) in entry.failures(kind) {
        let actual = check.actual.as_deref().unwrap_or_default();
        add_line!(text, "{}:{}", entry.file, check.line);
        add_line!(text, "  expected: {}", check.expected);
        add_line!(text, "  actual:   {actual}");
        add_line!(text, "  evidence: {}", checked.basis.evidence);
    }
    inert(&text)
}
