//! What changed in one release of a table, in the sentences of `diff`, each with its scenarios.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde::Serialize;

use super::links::ScenarioLink;
use crate::records::drift::Severity;
use crate::reports::collection::{Collection, ResultTable};

#[derive(Serialize)]
pub struct ChangeGroup<'a> {
    pub severity: Severity,
    /// What was compared: real runs, emulated ones, or one of each.
    pub sides: &'static str,
    since: &'a Version,
    pub sentence: String,
    pub scenarios: Vec<ScenarioLink<'a>>,
}

/// Breaking ones come first, then those of the most scenarios.
pub fn change_groups<'a>(
    collection: &Collection<'a>,
    table: &ResultTable<'a>,
    column: usize,
) -> Vec<ChangeGroup<'a>> {
    // A group says what was compared, so only scenarios that were compared alike may be in one.
    let mut ids_by_change = BTreeMap::<_, BTreeSet<&str>>::new();
    for (id, result) in table.column(column) {
        let Some(drift) = &result.drift else {
            continue;
        };
        for change in &drift.changes {
            let sentence = if change.is_breaking() {
                &change.cause
            } else {
                &change.text
            };
            let key = (change.severity, sentence, drift.sides(), drift.since);
            ids_by_change.entry(key).or_default().insert(id);
        }
    }
    let mut groups = Vec::new();
    for ((severity, sentence, sides, since), ids) in ids_by_change {
        groups.push(ChangeGroup {
            severity,
            sides,
            since,
            sentence: sentence.clone(),
            scenarios: ids
                .iter()
                .map(|id| ScenarioLink::new(collection, id))
                .collect(),
        });
    }
    groups.sort_by_key(|group| (group.severity, Reverse(group.scenarios.len())));
    groups
}
