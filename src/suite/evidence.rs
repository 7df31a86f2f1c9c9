//! Why we expect what we expect.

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
    pub fn source(&self) -> Option<&str> {
        match self {
            Self::Measured { source, .. }
            | Self::Documented { source }
            | Self::Reported { source } => Some(source),
            Self::Changelog(_) => Some(CHANGELOG),
            Self::Inferred { .. } | Self::Required { .. } => None,
        }
    }

    /// The oldest release that this evidence backs, if an expectation for `versions` reaches further back.
    pub fn inferred_before(&self, versions: &Range, sources: &Sources) -> Option<Version> {
        let oldest = match self {
            Self::Measured { releases, .. } => releases.iter().min()?,
            // A changelog also tells how things were until then, which backs a range that ends there.
            Self::Changelog(release) => {
                Some(release).filter(|release| versions.contains(release))?
            }
            Self::Documented { source } | Self::Reported { source } => {
                sources.get(source)?.since.as_ref()?
            }
            Self::Inferred { .. } | Self::Required { .. } => return None,
        };
        (Range::first_shared(&[versions])? < *oldest).then(|| oldest.clone())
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
        let route = source
            .route
            .filter(|route| *route != setting.route)
            .map(|route| format!("the {route} route"));
        let system = source
            .system
            .filter(|system| *system != setting.system)
            .map(|system| system.to_string());
        let differences: Vec<_> = route.into_iter().chain(system).collect();
        (!differences.is_empty()).then(|| differences.join(" on "))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Measured { releases, source } => {
                let releases: Vec<_> = releases.iter().map(Version::to_string).collect();
                write!(formatter, "measured on {} ({source})", releases.join(", "))
            }
            Self::Changelog(release) => write!(formatter, "changelog of {release}"),
            Self::Documented { source } => write!(formatter, "documented ({source})"),
            Self::Reported { source } => write!(formatter, "reported ({source})"),
            Self::Inferred { reason } => write!(formatter, "inferred: {reason}"),
            Self::Required { reason } => write!(formatter, "required: {reason}"),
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

pub const CURE: &str = "write one of { measured = [\"1.3.3\"], source = \"NAME\" }, { changelog = \"1.3.3\" }, \
    { documented = \"NAME\" }, { reported = \"NAME\" }, { inferred = \"WHY\" } and { required = \"WHY\" }";

impl TryFrom<WrittenEvidence> for Evidence {
    type Error = String;

    fn try_from(mut keys: WrittenEvidence) -> Result<Self, String> {
        let measured = keys.measured.take().map(|releases| {
            let source = keys.source.take().filter(|_| !releases.is_empty())?;
            Some(Self::Measured { releases, source })
        });
        let reason = |text: &mut Option<String>| text.take().filter(|text| !text.trim().is_empty());
        let evidence = measured.unwrap_or_else(|| {
            (keys.changelog.take().map(Self::Changelog))
                .or_else(|| {
                    keys.documented
                        .take()
                        .map(|source| Self::Documented { source })
                })
                .or_else(|| keys.reported.take().map(|source| Self::Reported { source }))
                .or_else(|| reason(&mut keys.inferred).map(|reason| Self::Inferred { reason }))
                .or_else(|| reason(&mut keys.required).map(|reason| Self::Required { reason }))
        });
        evidence
            .filter(|_| keys == WrittenEvidence::default())
            .ok_or_else(|| format!("this is not evidence; {CURE}"))
    }
}

impl From<Evidence> for WrittenEvidence {
    fn from(evidence: Evidence) -> Self {
        let none = Self::default();
        match evidence {
            Evidence::Measured { releases, source } => Self {
                measured: Some(releases),
                source: Some(source),
                ..none
            },
            Evidence::Changelog(release) => Self {
                changelog: Some(release),
                ..none
            },
            Evidence::Documented { source } => Self {
                documented: Some(source),
                ..none
            },
            Evidence::Reported { source } => Self {
                reported: Some(source),
                ..none
            },
            Evidence::Inferred { reason } => Self {
                inferred: Some(reason),
                ..none
            },
            Evidence::Required { reason } => Self {
                required: Some(reason),
                ..none
            },
        }
    }
}
