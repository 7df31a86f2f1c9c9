//! Choosing scenarios by id.

use std::str::FromStr;

use anyhow::{Result, anyhow};
use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use super::Suite;
use crate::toml_file::nearest;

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

    /// The error for a filter that matches none of `ids`.
    pub fn unmatched<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> anyhow::Error {
        let guess = nearest(self.text(), ids).map(|id| format!("did you mean {id}? ")).unwrap_or_default();
        anyhow!("no scenario matches `{}`; {guess}`agy-conform list` shows the ids", self.text())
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
        let ids = || self.scenarios.iter().map(|scenario| scenario.id.as_str());
        if let Some(idle) = filters.iter().find(|filter| !ids().any(|id| filter.matches(id))) {
            return Err(idle.unmatched(ids()));
        }
        let whole = self.scenarios.len();
        self.scenarios
            .retain(|scenario| filters.is_empty() || filters.iter().any(|filter| filter.matches(&scenario.id)));
        self.is_partial |= self.scenarios.len() < whole;
        Ok(self)
    }
}
