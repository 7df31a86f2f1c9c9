//! Why we expect what we expect.
//!
//! Each expectation of a scenario has one piece of [`Evidence`]. Most evidence cites a [`Source`] by
//! its name in `sources.toml`. Scenario files and records hold evidence as a table of keys, such as
//! `{ changelog = "1.3.3" }`, and reports word it with [`Evidence::description`].

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::suite::scope::{Range, Route, Setting, System};

/// A publication that evidence cites.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Where its measurements were made, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<System>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    /// The oldest release that a document or a report speaks of, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Version>,
}

/// The source that all changelog evidence cites.
const CHANGELOG: &str = "changelog";

/// Sources by the name that evidence cites.
pub type Sources = BTreeMap<String, Source>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenEvidence", into = "WrittenEvidence")]
pub enum Evidence {
    Measured {
        releases: Vec<Version>,
        source: String,
    },
    Changelog(Version),
    Documented {
        source: String,
    },
    Reported {
        source: String,
    },
    Inferred {
        reason: String,
    },
    Required {
        reason: String,
    },
}

impl Evidence {
    /// The name of the source that it cites.
    pub fn source(&self) -> Option<&str> {
        match self {
            Self::Measured { source, .. }
            | Self::Documented { source }
            | Self::Reported { source } => Some(source),
            Self::Changelog(_) => Some(CHANGELOG),
            Self::Inferred { .. } | Self::Required { .. } => None,
        }
    }

    /// Such as `measured on 1.2.14, 1.3.3`, without the source.
    pub fn description(&self) -> String {
        match self {
            Self::Measured { releases, .. } => {
                let releases: Vec<_> = releases.iter().map(Version::to_string).collect();
                format!("measured on {}", releases.join(", "))
            }
            Self::Changelog(release) => format!("changelog of {release}"),
            Self::Documented { .. } => "documented".into(),
            Self::Reported { .. } => "reported".into(),
            Self::Inferred { reason } => format!("inferred: {reason}"),
            Self::Required { reason } => format!("required: {reason}"),
        }
    }

    /// The oldest release that this evidence backs, if an expectation for `versions` reaches further back.
    pub fn inferred_before(&self, versions: &Range, sources: &Sources) -> Option<Version> {
        let oldest_backed = match self {
            Self::Measured { releases, .. } => releases.iter().min()?,
            Self::Changelog(release) if versions.contains(release) => release,
            // A changelog also tells how things were until then, which backs a range that ends there.
            Self::Changelog(_) => return None,
            Self::Documented { source } | Self::Reported { source } => {
                sources.get(source)?.since.as_ref()?
            }
            Self::Inferred { .. } | Self::Required { .. } => return None,
        };
        let oldest_expected = Range::first_shared(&[versions])?;
        (oldest_expected < *oldest_backed).then(|| oldest_backed.clone())
    }

    /// Whether someone measured this very release, on whichever route and system.
    pub fn is_measured_on(&self, version: &Version) -> bool {
        matches!(self, Self::Measured { releases, .. } if releases.contains(version))
    }

    /// How a measurement's route and system differ from `setting`'s, which weakens it there.
    pub fn carried_from(&self, setting: &Setting, sources: &Sources) -> Option<String> {
        let Self::Measured { source, .. } = self else {
            return None;
        };
        let source = sources.get(source)?;
        let mut differences = Vec::new();
        if let Some(route) = source.route
            && route != setting.route
        {
            differences.push(format!("the {route} route"));
        }
        if let Some(system) = source.system
            && system != setting.system
        {
            differences.push(system.to_string());
        }
        (!differences.is_empty()).then(|| differences.join(" on "))
    }
}

/// The description, and the source where that does not name it.
impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.description())?;
        match self.source() {
            Some(source) if !matches!(self, Self::Changelog(_)) => write!(formatter, " ({source})"),
            _ => Ok(()),
        }
    }
}

/// One of `measured` (with `source`), `changelog`, `documented`, `reported`, `inferred` and `required`.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenEvidence {
    /// The releases on which someone saw it.
    #[serde(skip_serializing_if = "Option::is_none")]
    measured: Option<Vec<Version>>,
    /// Who measured it: a name from `sources.toml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// The release whose changelog says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    changelog: Option<Version>,
    /// The page of Google's documentation that says so: a name from `sources.toml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    documented: Option<String>,
    /// The report that says so: a name from `sources.toml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reported: Option<String>,
    /// Why we think so. A real agy that contradicts it does not fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    inferred: Option<String>,
    /// Why you depend on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    required: Option<String>,
}

/// The end of each error message about missing or malformed evidence.
pub const CURE: &str = "write one of { measured = [\"1.3.3\"], source = \"NAME\" }, { changelog = \"1.3.3\" }, \
    { documented = \"NAME\" }, { reported = \"NAME\" }, { inferred = \"WHY\" } and { required = \"WHY\" }";

/// A table with no kind of evidence, with several, or with an incomplete one.
#[derive(Debug, thiserror::Error)]
#[error("this is not evidence; {CURE}")]
struct MalformedEvidence;

impl TryFrom<WrittenEvidence> for Evidence {
    type Error = MalformedEvidence;

    fn try_from(mut keys: WrittenEvidence) -> Result<Self, MalformedEvidence> {
        let evidence = if let Some(releases) = keys.measured.take() {
            match keys.source.take() {
                Some(source) if !releases.is_empty() => Self::Measured { releases, source },
                _ => return Err(MalformedEvidence),
            }
        } else if let Some(release) = keys.changelog.take() {
            Self::Changelog(release)
        } else if let Some(source) = keys.documented.take() {
            Self::Documented { source }
        } else if let Some(source) = keys.reported.take() {
            Self::Reported { source }
        } else if let Some(reason) = keys.inferred.take()
            && !reason.trim().is_empty()
        {
            Self::Inferred { reason }
        } else if let Some(reason) = keys.required.take()
            && !reason.trim().is_empty()
        {
            Self::Required { reason }
        } else {
            return Err(MalformedEvidence);
        };
        let has_other_keys = keys != WrittenEvidence::default();
        if has_other_keys {
            return Err(MalformedEvidence);
        }
        Ok(evidence)
    }
}

impl From<Evidence> for WrittenEvidence {
    fn from(evidence: Evidence) -> Self {
        let mut keys = Self::default();
        match evidence {
            Evidence::Measured { releases, source } => {
                keys.measured = Some(releases);
                keys.source = Some(source);
            }
            Evidence::Changelog(release) => keys.changelog = Some(release),
            Evidence::Documented { source } => keys.documented = Some(source),
            Evidence::Reported { source } => keys.reported = Some(source),
            Evidence::Inferred { reason } => keys.inferred = Some(reason),
            Evidence::Required { reason } => keys.required = Some(reason),
        }
        keys
    }
}
