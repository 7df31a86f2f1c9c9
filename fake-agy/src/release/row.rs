//! What a row of the release table is made of: version numbers, typed edges and a scope.

use std::fmt;

use semver::Version;

use super::Route;

/// A version that can be copied, and written in a constant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

/// Reads `"1.2.3"` while compiling, so that a mistyped version does not build.
pub(super) const fn number(text: &str) -> Number {
    let mut parts = [0; 3];
    let mut part = 0;
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        match *byte {
            b'.' => part += 1,
            b'0'..=b'9' => parts[part] = parts[part] * 10 + (*byte - b'0') as u64,
            _ => panic!("a version holds digits and dots"),
        }
        rest = after;
    }
    assert!(part == 2, "a version has three parts");
    Number {
        major: parts[0],
        minor: parts[1],
        patch: parts[2],
    }
}

impl From<Number> for Version {
    fn from(number: Number) -> Self {
        Self::new(number.major, number.minor, number.patch)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Version::from(*self).fmt(out)
    }
}

/// Where a behaviour starts or stops to hold.
#[derive(Clone, Copy)]
pub(super) enum Edge {
    /// A source dates the change to this release.
    At(Number),
    /// The change came in one of the releases from `earliest` to `latest`.
    Between {
        earliest: Number,
        latest: Number,
        /// Where the fake changes.
        placed_at: Number,
        /// The change, as a clause for a user.
        summary: &'static str,
        /// Only an account's change lacks a date.
        is_dated_on_scripted: bool,
    },
    /// agy does either by chance, in every release. The fake changes here so that both forms are met.
    ByChance(Number),
}

pub(super) const fn at(release: &str) -> Edge {
    Edge::At(number(release))
}

pub(super) const fn by_chance(release: &str) -> Edge {
    Edge::ByChance(number(release))
}

pub(super) const fn between(earliest: &str, latest: &str, summary: &'static str) -> Edge {
    Edge::Between {
        earliest: number(earliest),
        latest: number(latest),
        placed_at: number(latest),
        summary,
        is_dated_on_scripted: false,
    }
}

impl Edge {
    pub const fn placed_at(mut self, release: &str) -> Self {
        let Self::Between { placed_at, .. } = &mut self else {
            panic!("only a range can be placed")
        };
        *placed_at = number(release);
        self
    }

    pub const fn dated_on_scripted(mut self) -> Self {
        let Self::Between {
            is_dated_on_scripted,
            ..
        } = &mut self
        else {
            panic!("the edge is dated already")
        };
        *is_dated_on_scripted = true;
        self
    }

    /// The first release in which the fake has changed.
    pub fn release(self) -> Number {
        match self {
            Self::At(release) | Self::ByChance(release) => release,
            Self::Between { placed_at, .. } => placed_at,
        }
    }
}

/// Where a behaviour can show at all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Both,
    Account,
    Scripted,
    /// Both routes, on Windows only.
    Windows,
}

pub(super) struct Row {
    pub name: &'static str,
    /// Where it starts and stops to hold, in turn.
    pub edges: &'static [Edge],
    pub scope: Scope,
}

impl Row {
    pub fn covers(&self, number: Number) -> bool {
        self.edges
            .iter()
            .filter(|edge| edge.release() <= number)
            .count()
            % 2
            == 1
    }

    pub fn shows_on(&self, route: Route) -> bool {
        match self.scope {
            Scope::Account => route == Route::Account,
            Scope::Scripted => route == Route::Scripted,
            Scope::Both | Scope::Windows => true,
        }
    }

    pub fn shows_on_system(&self, is_windows: bool) -> bool {
        self.scope != Scope::Windows || is_windows
    }
}
