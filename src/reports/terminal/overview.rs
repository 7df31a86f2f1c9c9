//! The table at the top of `run`'s output, with the subjects side by side.
//!
//! A selection that fits a screen has a row for each scenario. A larger one has rows for the headline cases and for
//! whatever went wrong, and a line for each area.

use std::collections::BTreeSet;

use console::style;

use super::{Column, Detail, table};
use crate::records::record::{Grade, ScenarioEntry};
use crate::reports::summary::{area_of, fit_to_width, grade_counts, response_in_brief};
use crate::support::text::one_line;

/// The cases that show at a glance how a release answers, refuses and fails in silence.
const HEADLINES: [&str; 8] = [
    "answer/normal",
    "permissions/command-denied",
    "timeout/one-second",
    "models/unknown-model",
    "models/effort-xhigh",
    "models/effort-max",
    "input/bom",
    "mcp/ghost-server",
];
/// Up to this many scenarios, each has its row.
const MOST_ROWS: usize = 40;
const STATUS_WIDTH: usize = 12;
const RESPONSE_WIDTH_ALONE: usize = 40;
const RESPONSE_WIDTH_SIDE_BY_SIDE: usize = 12;

pub(super) fn side_by_side(columns: &[Column], detail: Detail) -> String {
    // Every subject has the same scenarios.
    let Some(first) = columns.first() else {
        return String::new();
    };
    let all_ids = Vec::from_iter(first.record.scenarios.keys().map(String::as_str));
    if detail == Detail::Everything || all_ids.len() <= MOST_ROWS {
        return table(&scenario_rows(columns, &all_ids));
    }
    let mut shown = Vec::from(HEADLINES);
    shown.retain(|id| all_ids.contains(id));
    for id in &all_ids {
        let has_gone_wrong =
            |column: &Column| matches!(column.record.scenarios[*id].result, Grade::Fail);
        if columns.iter().any(has_gone_wrong) && !shown.contains(id) {
            shown.push(id);
        }
    }
    let mut rows = scenario_rows(columns, &shown);
    rows.push(Vec::new());
    for area in BTreeSet::from_iter(all_ids.iter().map(|id| area_of(id))) {
        rows.push(area_row(columns, area));
    }
    let hint = format!(
        "--verbose prints a row for each of the {} scenarios.",
        all_ids.len()
    );
    format!("{}{}\n", table(&rows), style(hint).dim())
}

fn bold(text: &str) -> String {
    style(text).bold().to_string()
}

fn scenario_rows(columns: &[Column], ids: &[&str]) -> Vec<Vec<String>> {
    let mut rows = vec![vec![String::new()], vec![bold("scenario")]];
    rows.extend(ids.iter().map(|id| vec![one_line(id)]));
    let response_width = match columns.len() {
        1 => RESPONSE_WIDTH_ALONE,
        _ => RESPONSE_WIDTH_SIDE_BY_SIDE,
    };
    for column in columns {
        let block = subject_block(column, ids, response_width);
        for (row, line) in rows.iter_mut().zip(block.lines()) {
            row.push(format!("│ {line}"));
        }
    }
    rows
}

fn area_row(columns: &[Column], area: &str) -> Vec<String> {
    let mut row = vec![format!("{}/*", one_line(area))];
    for column in columns {
        let scenarios = column.record.scenarios.iter();
        let entries = scenarios
            .filter(|(id, _)| area_of(id) == area)
            .map(|(_, entry)| entry);
        let counts = grade_counts(entries).replace(", 0 failed", "");
        row.push(format!("│ {counts}"));
    }
    row
}

/// A subject's name, and under it the table of its results.
fn subject_block(column: &Column, ids: &[&str], response_width: usize) -> String {
    let label = one_line(&column.label);
    let title = bold(&format!("{label} ({})", column.record.subject.kind));
    let headings = ["result", "exit", "status", "response"].map(bold);
    let mut rows = vec![headings.to_vec()];
    for id in ids {
        rows.push(result_row(&column.record.scenarios[*id], response_width));
    }
    format!("{title}\n{}", table(&rows))
}

fn result_row(entry: &ScenarioEntry, response_width: usize) -> Vec<String> {
    let grade = style(entry.result.to_string());
    let grade = match entry.result {
        Grade::Pass => grade.green(),
        Grade::Fail | Grade::Error => grade.red().bold(),
        Grade::Observed => grade.cyan(),
        Grade::Skipped => grade.dim(),
    };
    if entry.outcome.is_none() {
        return vec![grade.to_string()];
    }
    vec![
        grade.to_string(),
        entry.exit.map_or("-".into(), |code| code.to_string()),
        fit_to_width(entry.status.as_deref().unwrap_or("-"), STATUS_WIDTH),
        response_in_brief(entry, response_width),
    ]
}
