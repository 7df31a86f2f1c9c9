//! A bundled scenario's file, with a number and an anchor for each line.
//!
//! A user's own files get no page, since they may hold what a record has been cleared of.

use std::collections::BTreeMap;

use serde::Serialize;

use super::links::{ScenarioLink, slug};
use super::scenario_page::ScenarioPage;
use crate::reports::collection::RecordedEntry;
use crate::suite::scenario::bundled_text;

#[derive(Serialize)]
pub struct FilePage<'a> {
    path: &'a str,
    pub slug: &'a str,
    lines: Vec<&'static str>,
    scenarios: Vec<&'a ScenarioLink<'a>>,
}

/// The name of the page of a scenario's file, if it has one.
pub fn file_slug(recorded: RecordedEntry) -> Option<String> {
    let path = &recorded.entry.file;
    let is_bundled = !recorded.record.suite.own && bundled_text(path).is_some();
    is_bundled.then(|| {
        slug(
            path.trim_start_matches("scenarios/")
                .trim_end_matches(".toml"),
        )
    })
}

pub fn file_pages<'a>(scenarios: &'a [ScenarioPage<'a>]) -> Vec<FilePage<'a>> {
    let mut by_path = BTreeMap::<&str, FilePage>::new();
    for page in scenarios {
        let Some(slug) = &page.file_slug else {
            continue;
        };
        let file = by_path.entry(page.file).or_insert_with(|| FilePage {
            path: page.file,
            slug,
            lines: bundled_text(page.file)
                .unwrap_or_default()
                .lines()
                .collect(),
            scenarios: Vec::new(),
        });
        file.scenarios.push(&page.scenario);
    }
    by_path.into_values().collect()
}
