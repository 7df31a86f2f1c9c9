//! The output of `run`: the subjects side by side, whatever needs explaining, and each subject's totals.
//!
//! The command makes a [`Column`] of each subject as it finishes, and hands them all to [`run`].
//! `overview` chooses the rows of the table.

use std::collections::BTreeMap;

use console::style;

use super::{Detail, overview, table};
use crate::records::record::{Grade, Record, Skip, SubjectKind};
use crate::reports::summary::{
    EMULATED_NOTICE, expected_and_actual, failure_details, grade_counts,
};
use crate::support::text::{add_line, inert, one_line};

/// More subjects than this get a line each, and no column.
const MOST_COLUMNS: usize = 4;

/// One subject's results.
pub struct Column {
    /// The subject, as a command line names it.
    pub label: String,
    pub record: Record,
    /// The ids of failed scenarios that the baseline accepts, with its reasons.
    pub accepted: Vec<(String, String)>,
}

impl Column {
    /// Keeps only what will be shown, so that many subjects take little memory.
    pub fn new(label: String, mut record: Record, accepted: Vec<(String, String)>) -> Self {
        let kind = record.subject.kind;
        for entry in record.scenarios.values_mut() {
            let has_wrong_inference = entry.wrong_inferences(kind).next().is_some();
            if entry.result != Grade::Fail && !has_wrong_inference {
                entry.runs = Vec::new();
            }
            entry.about = None;
        }
        record.sources.clear();
        Self {
            label,
            record,
            accepted,
        }
    }

    pub fn unaccepted_failures(&self) -> usize {
        self.record.count(Grade::Fail) - self.accepted.len()
    }

    /// Why the baseline accepts this scenario's failure, if it does.
    pub fn reason_to_accept(&self, id: &str) -> Option<&str> {
        let (_, reason) = self.accepted.iter().find(|(accepted, _)| accepted == id)?;
        Some(reason)
    }

    fn is_emulated(&self) -> bool {
        self.record.subject.kind == SubjectKind::Emulated
    }
}

/// `rerun` gives the command that repeats one scenario on one subject, from a label and an id.
pub fn run(columns: &[Column], detail: Detail, rerun: impl Fn(&str, &str) -> String) -> String {
    let mut text = String::new();
    if columns.len() <= MOST_COLUMNS {
        add_line!(text, "{}", overview::side_by_side(columns, detail));
    }
    for column in columns {
        text += &explanations(column, &rerun);
        text += &our_mistakes(column);
        text += &errors(column);
    }
    let totals: Vec<_> = columns.iter().map(totals_row).collect();
    text += &table(&totals);
    if columns.iter().any(Column::is_emulated) {
        add_line!(text, "{EMULATED_NOTICE}");
    }
    text
}

/// A paragraph for each scenario that failed, or that was not judged for a reason worth knowing.
fn explanations(column: &Column, rerun: impl Fn(&str, &str) -> String) -> String {
    let mut text = String::new();
    for (id, entry) in &column.record.scenarios {
        let place = one_line(&format!("{id} on {}", column.label));
        if let Some(reason) = column.reason_to_accept(id) {
            let tag = style("ACCEPTED").yellow();
            add_line!(text, "{tag} {place}: {}\n", one_line(reason));
            continue;
        }
        let note = entry.note.as_deref().unwrap_or_default();
        match entry.result {
            Grade::Fail => {
                let tag = style("FAIL").red().bold();
                add_line!(text, "{tag} {place}: {}", one_line(&entry.title));
                for line in failure_details(entry, column.record.subject.kind).lines() {
                    add_line!(text, "  {line}");
                }
                add_line!(text, "  rerun: {}\n", inert(&rerun(&column.label, id)));
            }
            Grade::Skipped if entry.skip == Some(Skip::NotEmulated) => {
                let tag = style("SKIPPED").cyan();
                add_line!(text, "{tag} {place}: {}\n", one_line(note));
            }
            Grade::Observed if !note.is_empty() => {
                let tag = style("NOT JUDGED").cyan();
                add_line!(text, "{tag} {place}: {note}\n");
            }
            _ => {}
        }
    }
    text
}

/// A paragraph for each inference of ours that a real agy contradicts.
fn our_mistakes(column: &Column) -> String {
    let tag = style("OUR MISTAKE").yellow();
    let mut text = String::new();
    for (id, entry) in &column.record.scenarios {
        for (_, check) in entry.wrong_inferences(column.record.subject.kind) {
            let mistake = format!(
                "{id} on {}: we inferred that {} ({}:{})",
                column.label,
                expected_and_actual(check),
                entry.file,
                check.line
            );
            add_line!(text, "{tag} {}\n", one_line(&mistake));
        }
    }
    text
}

/// A paragraph for each reason that kept scenarios from running.
fn errors(column: &Column) -> String {
    let mut ids_by_reason = BTreeMap::<&str, Vec<&str>>::new();
    for (id, entry) in &column.record.scenarios {
        if entry.result == Grade::Error {
            let reason = entry.note.as_deref().unwrap_or_default();
            ids_by_reason.entry(reason).or_default().push(id);
        }
    }
    let tag = style("ERROR").red().bold();
    let mut text = String::new();
    for (reason, ids) in ids_by_reason {
        let scenarios = match ids[..] {
            [id] => id.to_owned(),
            _ => format!("{} scenarios", ids.len()),
        };
        let error = format!("{scenarios} on {}: {reason}", column.label);
        add_line!(text, "{tag} {}\n", one_line(&error));
    }
    text
}

fn totals_row(column: &Column) -> Vec<String> {
    let mut counts = grade_counts(column.record.scenarios.values());
    if !column.accepted.is_empty() {
        counts += &format!(" ({} accepted)", column.accepted.len());
    }
    vec![
        one_line(&column.label),
        column.record.subject.to_string(),
        counts,
    ]
}
