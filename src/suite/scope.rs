//! Where something holds: on which releases, route and systems.
//!
//! A [`Setting`] is where one subject runs. A scenario or an expectation has a [`Scope`], which holds some settings.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use semver::{Op, Version, VersionReq};
use serde::{Deserialize, Serialize};

/// How a subject reaches a model.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// An API key and a scripted model on loopback: no account, no tokens.
    Scripted,
    /// A signed-in account and the real model.
    Account,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum System {
    Linux,
    Macos,
    Windows,
}

impl System {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Macos
    } else {
        Self::Linux
    };
}

crate::support::display_as_serialized!(Route, System);

/// A set of releases, such as `>=1.1.28, <1.5.0`. A bare version means itself, not Cargo's "or later".
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Range(VersionReq);

impl Range {
    pub fn contains(&self, version: &Version) -> bool {
        // A preview such as 1.6.0-rc.1 is held to what its release is.
        self.0
            .matches(&Version::new(version.major, version.minor, version.patch))
    }

    pub fn is_everything(&self) -> bool {
        self.0.comparators.is_empty()
    }

    /// The oldest release that is in every one of `ranges`.
    pub fn first_shared(ranges: &[&Self]) -> Option<Version> {
        // A set that is not empty starts at zero, at a bound, or just after one.
        let mut candidates = vec![Version::new(0, 0, 0)];
        for bound in ranges.iter().flat_map(|range| &range.0.comparators) {
            let major = bound.major;
            let minor = bound.minor.unwrap_or(0);
            let patch = bound.patch.unwrap_or(0);
            candidates.extend([
                Version::new(major, minor, patch),
                Version::new(major, minor, patch.saturating_add(1)),
                Version::new(major, minor.saturating_add(1), 0),
                Version::new(major.saturating_add(1), 0, 0),
            ]);
        }
        candidates
            .into_iter()
            .filter(|version| ranges.iter().all(|range| range.contains(version)))
            .min()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RangeError {
    #[error("`{text}` is not a range ({why}); {RANGE_CURE}")]
    Malformed { text: String, why: semver::Error },
    #[error("no release can be in the range `{0}`, since all its bounds must hold; {RANGE_CURE}")]
    Empty(String),
}

const RANGE_CURE: &str = "write it like \">=1.1.28, <1.5.0\"";

impl FromStr for Range {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let mut range = VersionReq::parse(text).map_err(|why| RangeError::Malformed {
            text: text.into(),
            why,
        })?;
        for (bound, written) in range.comparators.iter_mut().zip(text.split(',')) {
            if bound.op == Op::Caret && !written.contains('^') {
                bound.op = Op::Exact;
            }
        }
        let range = Self(range);
        match Self::first_shared(&[&range]) {
            Some(_) => Ok(range),
            None => Err(RangeError::Empty(text.into())),
        }
    }
}

impl TryFrom<String> for Range {
    type Error = RangeError;

    fn try_from(text: String) -> Result<Self, RangeError> {
        text.parse()
    }
}

impl From<Range> for String {
    fn from(range: Range) -> Self {
        range.to_string()
    }
}

impl fmt::Display for Range {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        formatter.pad(text.strip_prefix('=').unwrap_or(&text))
    }
}

/// One release, on one route and system.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting {
    pub version: Version,
    pub route: Route,
    pub system: System,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    #[serde(default, skip_serializing_if = "Range::is_everything")]
    pub versions: Range,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    /// Empty for every system.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub systems: Vec<System>,
}

impl Scope {
    /// Why `setting` is outside, if it is.
    pub fn excludes(&self, setting: &Setting) -> Option<String> {
        if !self.versions.contains(&setting.version) {
            Some(format!("only for releases {}", self.versions))
        } else if let Some(route) = self.route.filter(|route| *route != setting.route) {
            Some(format!("only for the {route} route"))
        } else {
            (!self.has_system(setting.system)).then(|| format!("not for {}", setting.system))
        }
    }

    /// The oldest release on which all of `scopes` hold together, on some route and system.
    pub fn first_shared(scopes: &[&Self]) -> Option<Version> {
        let has_route = |route| {
            scopes
                .iter()
                .all(|scope| scope.route.is_none_or(|only| only == route))
        };
        let has_system = |system| scopes.iter().all(|scope| scope.has_system(system));
        let meet = [Route::Scripted, Route::Account].into_iter().any(has_route)
            && [System::Linux, System::Macos, System::Windows]
                .into_iter()
                .any(has_system);
        Range::first_shared(
            &scopes
                .iter()
                .map(|scope| &scope.versions)
                .collect::<Vec<_>>(),
        )
        .filter(|_| meet)
    }

    fn has_system(&self, system: System) -> bool {
        self.systems.is_empty() || self.systems.contains(&system)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.versions.is_everything() {
            true => write!(formatter, "every release")?,
            false => write!(formatter, "{}", self.versions)?,
        }
        self.route
            .iter()
            .try_for_each(|route| write!(formatter, ", {route} route"))?;
        self.systems
            .iter()
            .try_for_each(|system| write!(formatter, ", {system}"))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1.3.3", "1.3.3", true)]
    #[case("1.3.3", "1.3.4", false)]
    #[case("1.3", "1.3.6", true)]
    #[case("1.3", "1.4.0", false)]
    #[case(">=1.5.0", "2.0.0", true)]
    #[case(">=1.5.0", "1.6.0-rc.1", true)]
    #[case(">=1.1.28, <1.5.0", "1.5.0", false)]
    fn a_range_holds_what_it_says(
        #[case] range: Range,
        #[case] version: Version,
        #[case] inside: bool,
    ) {
        assert_eq!(range.contains(&version), inside);
        assert_eq!(range.to_string().parse::<Range>().unwrap(), range);
    }

    #[rstest]
    #[case("<1.5.0", ">=1.5.0", None)]
    #[case("<=1.5.0", ">=1.5.0", Some("1.5.0"))]
    #[case(">1.4", "<1.5.1", Some("1.5.0"))]
    #[case(">1.4.3", "<1.4.4", None)]
    #[case("*", ">9.0.0", Some("9.0.1"))]
    fn ranges_meet_at_their_first_shared_release(
        #[case] a: Range,
        #[case] b: Range,
        #[case] first: Option<&str>,
    ) {
        assert_eq!(
            Range::first_shared(&[&a, &b])
                .map(|version| version.to_string())
                .as_deref(),
            first
        );
    }
}
