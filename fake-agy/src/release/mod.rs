//! The releases that the fake knows, and all that differs between them.
//!
//! A version never leaves this module: the rest of the fake asks for a [`Behaviour`] by name.

#[cfg(feature = "mutation")]
pub mod mutation;
mod table;

use std::fmt;

use semver::Version;

pub(crate) use table::Behaviour;
use table::TABLE;

/// The first and last patch of each minor series of version 1.
const SERIES: [(u64, u64, u64); 5] = [(1, 8, 28), (2, 0, 17), (3, 0, 6), (4, 0, 12), (5, 0, 19)];

/// The minor and patch number of a release.
type Number = (u64, u64);

/// How agy reaches its model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Account,
    ApiKey,
}

/// One behaviour: where it holds, and how we know.
struct Row {
    #[cfg_attr(not(feature = "mutation"), expect(dead_code, reason = "only a mutation names a row"))]
    name: &'static str,
    /// The releases at which it starts and stops to hold, in turn.
    edges: &'static [Number],
    scope: Scope,
    #[cfg_attr(not(test), expect(dead_code, reason = "written for the reader"))]
    evidence: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Both,
    Account,
    ApiKey,
    /// Both routes, on Windows only.
    Windows,
}

impl Row {
    fn covers(&self, number: Number) -> bool {
        self.edges.iter().filter(|&&edge| edge <= number).count() % 2 == 1
    }

    fn shows_on_this_system(&self) -> bool {
        self.scope != Scope::Windows || cfg!(windows)
    }
}

/// The release being emulated, on one route.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Release {
    number: Number,
    flipped: Option<usize>,
    pub route: Route,
}

impl Release {
    /// The release of this name, or the newest. It starts on the account route.
    pub fn named(name: Option<&str>) -> Result<Self, String> {
        let known = releases();
        let (oldest, newest) = (&known[0], &known[known.len() - 1]);
        let version = match name {
            None | Some("latest") => newest,
            Some(name) => Version::parse(name.trim())
                .ok()
                .and_then(|wanted| known.iter().find(|&version| *version == wanted))
                .ok_or_else(|| format!("release {name:?} is not emulated; the fake knows {oldest} to {newest}"))?,
        };
        #[cfg(feature = "mutation")]
        let flipped = mutation::flipped()?;
        #[cfg(not(feature = "mutation"))]
        let flipped = None;
        Ok(Self { number: number(version), flipped, route: Route::Account })
    }

    pub fn has(self, behaviour: Behaviour) -> bool {
        let row = &TABLE[behaviour as usize];
        let on_route =
            !matches!((row.scope, self.route), (Scope::Account, Route::ApiKey) | (Scope::ApiKey, Route::Account));
        on_route && row.shows_on_this_system() && row.covers(self.number) != (self.flipped == Some(behaviour as usize))
    }

    /// Whether something that needs this behaviour, if any, is there.
    pub fn offers(self, need: Option<Behaviour>) -> bool {
        need.is_none_or(|behaviour| self.has(behaviour))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "1.{}.{}", self.number.0, self.number.1)
    }
}

fn number(version: &Version) -> Number {
    (version.minor, version.patch)
}

/// Every release that the fake can be, oldest first.
pub fn releases() -> Vec<Version> {
    SERIES
        .into_iter()
        .flat_map(|(minor, first, last)| (first..=last).map(move |patch| Version::new(1, minor, patch)))
        .collect()
}

/// The newest release of each run of neighbours that behave alike, oldest first.
pub fn distinct_releases() -> Vec<Version> {
    let alike = |a: &Version, b: &Version| {
        TABLE.iter().filter(|row| row.shows_on_this_system()).all(|row| row.covers(number(a)) == row.covers(number(b)))
    };
    releases().chunk_by(alike).filter_map(|run| run.last().cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_evidence_and_changes_at_known_releases_in_order() {
        let known: Vec<Number> = releases().iter().map(number).collect();
        assert_eq!(known.len(), 79);
        for row in TABLE {
            assert!(!row.evidence.is_empty() && row.edges.is_sorted(), "{}", row.name);
            assert!(row.edges.iter().all(|edge| known.contains(edge)), "{}", row.name);
            assert!(known.iter().any(|&release| !row.covers(release)), "{} always holds", row.name);
        }
    }

    #[test]
    fn distinct_releases_keep_both_sides_of_a_change_and_drop_twins() {
        let distinct = distinct_releases();
        assert!(distinct.contains(&Version::new(1, 1, 27)) && distinct.contains(&Version::new(1, 1, 28)));
        assert!(!distinct.contains(&Version::new(1, 5, 18)));
        assert_eq!(distinct.last(), releases().last());
    }
}
