//! What every format says of a record or an entry, in the same words.

use crate::records::record::{Grade, Record, ScenarioEntry, SubjectKind};
use crate::support::text::{add_line, inert, one_line};

pub const EMULATED_NOTICE: &str = "Emulated results come from the fake, not from Google's agy. They show what the evidence leads us to expect.";

/// The start of an entry's response, `(empty)`, or `-` if there was no result.
pub fn response_in_brief(entry: &ScenarioEntry, width: usize) -> String {
    match entry.response.as_deref().map(str::trim) {
        None => "-".into(),
        Some("") => "(empty)".into(),
        Some(text) => console::truncate_str(
            &one_line(&text[..text.floor_char_boundary(width * 4 + 4)]),
            width,
            "…",
        )
        .into_owned(),
    }
}

/// `9 passed, 0 failed, 2 skipped`.
pub fn tally(record: &Record) -> String {
    let grades = [
        (Grade::Pass, "passed"),
        (Grade::Fail, "failed"),
        (Grade::Observed, "observed"),
        (Grade::Skipped, "skipped"),
        (Grade::Error, "could not run"),
    ];
    let counts = grades
        .into_iter()
        .map(|(grade, words)| (grade, record.count(grade), words));
    let shown =
        counts.filter(|(grade, count, _)| *count > 0 || matches!(grade, Grade::Pass | Grade::Fail));
    shown
        .map(|(_, count, words)| format!("{count} {words}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Why an entry failed: a line for each fault, and four for each check.
pub fn failure_details(entry: &ScenarioEntry, kind: SubjectKind) -> String {
    let mut text: String = entry
        .faults()
        .map(|fault| format!("{}: {fault}\n", entry.file))
        .collect();
    for (checked, check) in entry.failures(kind) {
        let actual = check.actual.as_deref().unwrap_or_default();
        add_line!(
            text,
            "{}:{}\n  expected: {}\n  actual:   {actual}",
            entry.file,
            check.line,
            check.expected
        );
        add_line!(text, "  evidence: {}", checked.basis.evidence);
    }
    inert(&text)
}
