//! The releases that the fake knows, and all that differs between them.
//!
//! A version never leaves this module: the rest of the fake holds a [`Release`] and asks it for a
//! [`Behaviour`] by name. The facts are in `table.rs`, the only file here that a new release changes.

mod history;
#[cfg(feature = "mutation")]
pub mod mutation;
mod row;
mod table;

use std::fmt;

use semver::Version;

use row::{Edge, Number};
pub(crate) use table::Behaviour;
use table::{SERIES, TABLE};

const OLDEST: Number = SERIES[0].0;
const NEWEST: Number = SERIES[SERIES.len() - 1].1;

/// How agy reaches its model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// Signed in, through Google's backend.
    Account,
    /// With an API key, at a Gemini endpoint that a test can script.
    Scripted,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReleaseError {
    #[error("release {0:?} is not emulated; the fake knows {OLDEST} to {NEWEST}")]
    Unknown(String),
    #[cfg(feature = "mutation")]
    #[error("{variable}: no behaviour is named {0:?}", variable = mutation::FLIP_VARIABLE)]
    UnknownBehaviour(String),
}

/// The release being emulated, on one route.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Release {
    number: Number,
    /// The row that the mutation test has inverted.
    flipped: Option<usize>,
    pub route: Route,
    /// Whether paths and command lines follow Windows' rules.
    pub on_windows: bool,
}

impl Default for Release {
    /// The newest release, on the account route.
    fn default() -> Self {
        Self {
            number: NEWEST,
            flipped: None,
            route: Route::Account,
            on_windows: cfg!(windows),
        }
    }
}

impl Release {
    /// The release of this name, or the newest. It starts on the account route.
    pub fn named(name: Option<&str>) -> Result<Self, ReleaseError> {
        let mut release = Self::default();
        if let Some(name) = name.filter(|name| *name != "latest") {
            let wanted = Version::parse(name.trim()).ok();
            let found = numbers().find(|&number| wanted == Some(number.into()));
            release.number = found.ok_or_else(|| ReleaseError::Unknown(name.into()))?;
        }
        #[cfg(feature = "mutation")]
        {
            release.flipped = mutation::flipped()?;
        }
        Ok(release)
    }

    pub fn has(self, behaviour: Behaviour) -> bool {
        let row = &TABLE[behaviour as usize];
        let is_flipped = self.flipped == Some(behaviour as usize);
        row.shows_on(self.route)
            && row.shows_on_system(self.on_windows)
            && row.covers(self.number) != is_flipped
    }

    /// Whether something that needs this behaviour, if any, is there.
    pub fn offers(self, need: Option<Behaviour>) -> bool {
        need.is_none_or(|behaviour| self.has(behaviour))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.number.fmt(out)
    }
}

fn numbers() -> impl Iterator<Item = Number> {
    SERIES.iter().flat_map(|&(first, last)| {
        (first.patch..=last.patch).map(move |patch| Number { patch, ..first })
    })
}

/// Every release that the fake can be, oldest first.
pub fn releases() -> Vec<Version> {
    numbers().map(Version::from).collect()
}

/// The newest release of each run of neighbours that behave alike, oldest first.
pub fn distinct_releases() -> Vec<Version> {
    let alike = |older: &Number, newer: &Number| {
        TABLE
            .iter()
            .filter(|row| row.shows_on_system(cfg!(windows)))
            .all(|row| row.covers(*older) == row.covers(*newer))
    };
    let numbers: Vec<Number> = numbers().collect();
    numbers
        .chunk_by(alike)
        .map(|run| run[run.len() - 1].into())
        .collect()
}

/// A change of agy's that no source dates to one release.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UndatedChange {
    /// The first release in which it may have come.
    pub earliest: Version,
    /// The last release in which it may have come.
    pub latest: Version,
    /// The release at which the fake changes, within that range.
    pub placed_at: Version,
    /// The change, as one lower-case clause for a user.
    pub summary: &'static str,
    pub on_account: bool,
    pub on_scripted: bool,
}

/// The changes that the fake places at a release although they were only seen between two.
pub fn undated_changes() -> Vec<UndatedChange> {
    let mut changes = Vec::new();
    for row in TABLE {
        for edge in row.edges {
            if let Edge::Between {
                earliest,
                latest,
                placed_at,
                summary,
                is_dated_on_scripted,
            } = *edge
            {
                changes.push(UndatedChange {
                    earliest: earliest.into(),
                    latest: latest.into(),
                    placed_at: placed_at.into(),
                    summary,
                    on_account: row.shows_on(Route::Account),
                    on_scripted: row.shows_on(Route::Scripted) && !is_dated_on_scripted,
                });
            }
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::row::{Row, Scope, at, number};
    use super::*;

    #[test]
    fn each_series_varies_only_its_patch_and_follows_the_one_before() {
        for &(first, last) in SERIES {
            assert_eq!(
                Number {
                    patch: last.patch,
                    ..first
                },
                last
            );
            assert!(first <= last);
        }
        assert!(numbers().is_sorted_by(|older, newer| older < newer));
    }

    #[test]
    fn every_row_changes_at_known_releases_in_order() {
        for row in TABLE {
            let edges: Vec<Number> = row.edges.iter().map(|edge| edge.release()).collect();
            assert!(
                edges.is_sorted_by(|older, newer| older < newer),
                "{}",
                row.name
            );
            assert!(
                edges
                    .iter()
                    .all(|edge| numbers().any(|known| known == *edge)),
                "{}",
                row.name
            );
            assert!(
                numbers().any(|release| !row.covers(release)),
                "{} always holds",
                row.name
            );
        }
    }

    #[test]
    fn a_new_major_version_is_an_edge_like_any_other() {
        const ROW: Row = Row {
            name: "",
            edges: &[at("1.5.0"), at("2.0.0")],
            scope: Scope::Both,
        };
        let covered =
            ["1.4.12", "1.12.3", "2.0.0", "2.5.0"].map(|release| ROW.covers(number(release)));
        assert_eq!(covered, [false, true, false, false]);
        assert_eq!(number("2.10.3").to_string(), "2.10.3");
    }

    #[test]
    fn an_undated_change_is_placed_within_a_range_of_known_releases() {
        let known = releases();
        for change in undated_changes() {
            assert!(
                known.contains(&change.earliest) && known.contains(&change.latest),
                "{change:?}"
            );
            assert!(change.earliest < change.latest, "{change:?}");
            assert!(
                (&change.earliest..=&change.latest).contains(&&change.placed_at),
                "{change:?}"
            );
            assert!(change.on_account || change.on_scripted, "{change:?}");
        }
    }

    #[test]
    fn the_checkpoint_step_went_between_two_captures() {
        let change = undated_changes()
            .into_iter()
            .find(|change| change.summary.contains("checkpoint"))
            .unwrap();
        assert_eq!(change.earliest, Version::new(1, 1, 19));
        assert_eq!(change.latest, Version::new(1, 2, 11));
    }

    #[test]
    fn distinct_releases_keep_both_sides_of_a_change_and_drop_twins() {
        let distinct = distinct_releases();
        assert!(
            distinct.contains(&Version::new(1, 1, 27))
                && distinct.contains(&Version::new(1, 1, 28))
        );
        assert!(!distinct.contains(&Version::new(1, 5, 14)));
        assert_eq!(distinct.last(), releases().last());
    }
}
