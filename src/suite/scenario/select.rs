//! Choosing scenarios by id.
//!
//! A [`Filter`] is what `--filter` takes, and what a baseline names its scenarios with.

use std::str::FromStr;

use agy_common::spelling::nearest;
use anyhow::{Result, bail};
use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use super::Suite;

/// An id, a folder of ids, or a glob such as `timeout/*`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Filter(GlobMatcher);

impl Filter {
    pub fn text(&self) -> &str {
        self.0.glob().glob()
    }

    pub fn matches(&self, id: &str) -> bool {
        let in_folder = id
            .strip_prefix(self.text().trim_end_matches('/'))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        in_folder || self.0.is_match(id)
    }

    /// Whether it could match the scenario of the file with this id, or one of its cases.
    pub fn may_match_in(&self, file_id: &str) -> bool {
        let literal_start = self
            .text()
            .split(['*', '?', '[', '{', '\\'])
            .next()
            .unwrap_or_default();
        file_id.starts_with(literal_start) || literal_start.starts_with(file_id)
    }

    /// Whether `id` matches any of `filters`. No filter selects everything.
    pub fn selects(filters: &[Self], id: &str) -> bool {
        filters.is_empty() || filters.iter().any(|filter| filter.matches(id))
    }

    /// Fails on a filter that matches none of `ids`, since it is likely misspelt.
    pub fn require_matches(filters: &[Self], ids: &[String]) -> Result<()> {
        let Some(idle) = filters
            .iter()
            .find(|filter| !ids.iter().any(|id| filter.matches(id)))
        else {
            return Ok(());
        };
        let guess = nearest(idle.text(), ids.iter().map(String::as_str));
        let guess = guess
            .map(|id| format!("did you mean {id}? "))
            .unwrap_or_default();
        bail!(
            "no scenario matches `{}`; {guess}`agy-conform list` shows the ids",
            idle.text()
        )
    }
}

impl FromStr for Filter {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(GlobBuilder::new(text).build()?.compile_matcher()))
    }
}

impl TryFrom<String> for Filter {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Suite {
    /// Keeps the scenarios that match any of `filters`, or all if there is none.
    pub fn select(mut self, filters: &[Filter]) -> Result<Self> {
        Filter::require_matches(filters, &self.ids())?;
        let whole = self.scenarios.len();
        self.scenarios
            .retain(|scenario| Filter::selects(filters, &scenario.id));
        self.is_partial |= self.scenarios.len() < whole;
        Ok(self)
    }
}
