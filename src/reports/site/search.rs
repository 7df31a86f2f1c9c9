//! What the matrix's search looks at besides titles and cells: a row's flags and fields, and every dated change.

use std::collections::BTreeSet;

use semver::Version;
use serde::Serialize;
use serde_json::Value;

use super::change_list::change_groups;
use super::text::excerpt;
use crate::records::drift::Severity;
use crate::records::record::{RunRecord, SubjectKind};
use crate::reports::collection::{Collection, ReleaseResult, ResultTable};
use crate::suite::releases::undated_changes;
use crate::suite::scope::Route;

/// How much of a row's flags, and of its fields, can be searched, in bytes.
const LONGEST_TERMS: usize = 600;
/// A longer argument is a prompt or a schema, and no flag's value.
const LONGEST_VALUE: usize = 40;

/// A change that a search can find.
#[derive(Serialize)]
pub struct FindableChange<'a> {
    release: &'a Version,
    /// Such as `1.2.15`, or `1.2.15 or later, by 1.2.16`.
    when: String,
    /// None where only the emulator's table tells of it.
    severity: Option<Severity>,
    sentence: String,
    /// What it rests on.
    basis: String,
}

/// The newest first, after the changes whose dates are guessed: those say most in fewest words.
pub fn findable_changes<'a>(
    collection: &Collection<'a>,
    table: &ResultTable<'a>,
) -> Vec<FindableChange<'a>> {
    let mut changes = guessed_changes(table);
    for (column, release) in table.versions.iter().enumerate().rev() {
        for group in change_groups(collection, table, column) {
            changes.push(FindableChange {
                release,
                when: release.to_string(),
                severity: Some(group.severity),
                sentence: group.sentence,
                basis: group.sides.into(),
            });
        }
    }
    changes
}

fn guessed_changes<'a>(table: &ResultTable<'a>) -> Vec<FindableChange<'a>> {
    let mut changes = Vec::new();
    if table.count_records(SubjectKind::Emulated) == 0 {
        return changes;
    }
    for change in undated_changes() {
        let is_on_route = match table.route {
            Route::Account => change.on_account,
            Route::Scripted => change.on_scripted,
        };
        let release = table
            .versions
            .iter()
            .find(|release| **release >= &change.placed_at);
        if let Some(release) = release.filter(|_| is_on_route) {
            changes.push(FindableChange {
                release,
                when: format!("{}–{}", change.earliest, change.latest),
                severity: None,
                sentence: change.summary.to_string(),
                basis: format!(
                    "in one of these; the fake places it at {}",
                    change.placed_at
                ),
            });
        }
    }
    changes
}

/// The flags of the newest run, each with its value.
pub fn flags(results: &[ReleaseResult]) -> String {
    let Some(newest) = results.iter().rev().find_map(ReleaseResult::shown) else {
        return String::new();
    };
    let mut words = Vec::new();
    for run in &newest.entry.runs {
        let mut follows_flag = false;
        for arg in &run.args {
            let is_flag = arg.starts_with("--");
            if is_flag || (follows_flag && arg.len() <= LONGEST_VALUE && !arg.starts_with('-')) {
                words.push(arg.as_str());
            }
            follows_flag = is_flag;
        }
    }
    excerpt(&words.join(" "), LONGEST_TERMS)
}

/// The names of the fields that some release prints in a result or an `AGY_ERROR` line.
pub fn fields(results: &[ReleaseResult]) -> String {
    let mut names = BTreeSet::new();
    let news = results
        .iter()
        .filter(|result| result.drift.is_none() || !result.changes().is_empty());
    for shown in news.filter_map(ReleaseResult::shown) {
        for run in &shown.entry.runs {
            add_fields(run, &mut names);
        }
    }
    excerpt(&Vec::from_iter(names).join(" "), LONGEST_TERMS)
}

fn add_fields(run: &RunRecord, names: &mut BTreeSet<String>) {
    let output = run.output();
    if output.agy_error.is_some() {
        names.insert("AGY_ERROR".into());
    }
    let mut objects: Vec<&Value> = output.payloads("result").chain(&output.agy_error).collect();
    objects.extend(output.at("result.denied_actions.0"));
    objects.extend(output.at("result.usage"));
    objects.extend(output.payloads("step_update"));
    for object in objects.into_iter().filter_map(Value::as_object) {
        names.extend(object.keys().filter(|key| key.contains('_')).cloned());
    }
}
