//! What is expected of a scenario, on what evidence, and where it held.

use std::collections::BTreeSet;

use semver::Version;
use serde::Serialize;

use super::names::{excerpt, ranges};
use crate::records::record::{Record, SubjectKind};
use crate::reports::collection::{Collection, Point};
use crate::suite::check::Checked;
use crate::suite::evidence::{Evidence, Source};

/// One expectation, across every table.
#[derive(Clone, Serialize)]
pub struct Ground<'a> {
    /// From 1, if the scenario has several.
    invocation: Option<usize>,
    scope: String,
    checks: Vec<String>,
    /// Such as `Measured on 1.3.3`.
    evidence: String,
    /// On older releases it is our inference.
    inferred_before: Option<&'a Version>,
    source: Option<Citation<'a>>,
    pub docs_say: Option<&'a str>,
    held_in: String,
    /// It held in the newest release of the records.
    pub is_current: bool,
    /// Somewhere that it held, the scenario ended in silence.
    pub is_silent: bool,
    /// The releases in which a real run bore it out, and those in which one did not.
    confirmed_in: String,
    contradicted_in: String,
}

#[derive(Clone, Serialize)]
struct Citation<'a> {
    #[serde(flatten)]
    source: &'a Source,
    /// Only an address on the web, since a record may come from anyone.
    link: Option<&'a str>,
}

/// The releases in which an expectation was checked, by result.
#[derive(Default)]
struct Results<'a> {
    held: BTreeSet<&'a Version>,
    confirmed: BTreeSet<&'a Version>,
    contradicted: BTreeSet<&'a Version>,
    is_silent: bool,
}

pub fn of<'a>(collection: &Collection<'a>, id: &str) -> Vec<Ground<'a>> {
    let mut found: Vec<(Option<usize>, &Checked, &Record, Results)> = Vec::new();
    let points = collection
        .tables
        .iter()
        .filter_map(|table| table.rows.get(id))
        .flatten();
    for seen in points
        .filter(|point| !point.has_other_text)
        .filter_map(Point::shown)
    {
        let (runs, version) = (&seen.entry.runs, &seen.record.subject.setting.version);
        for (index, run) in runs.iter().enumerate() {
            let invocation = (runs.len() > 1).then_some(index + 1);
            for checked in &run.findings.expectations {
                let place = found
                    .iter()
                    .position(|(its, other, ..)| *its == invocation && is_same(checked, other));
                let place = place.unwrap_or_else(|| {
                    found.push((invocation, checked, seen.record, Results::default()));
                    found.len() - 1
                });
                let (results, held) = (&mut found[place].3, checked.failures().next().is_none());
                results.held.extend(held.then_some(version));
                results.is_silent |= held && seen.entry.silent;
                if seen.kind() == SubjectKind::Real {
                    if held {
                        &mut results.confirmed
                    } else {
                        &mut results.contradicted
                    }
                    .insert(version);
                }
            }
        }
    }
    found.sort_by_key(|(invocation, checked, ..)| {
        (*invocation, checked.checks.first().map(|check| check.line))
    });
    let named = |versions: &BTreeSet<&Version>| {
        ranges(
            &Vec::from_iter(versions.iter().copied()),
            &collection.versions,
        )
    };
    let ground =
        |(invocation, checked, record, results): (_, &'a Checked, &'a Record, Results)| Ground {
            invocation,
            scope: checked.basis.scope.to_string(),
            checks: checked
                .checks
                .iter()
                .map(|check| excerpt(&check.expected, 400))
                .collect(),
            evidence: in_words(&checked.basis.evidence),
            inferred_before: checked.basis.inferred_before.as_ref(),
            source: checked
                .basis
                .evidence
                .source()
                .and_then(|name| record.sources.get(name))
                .map(cite),
            docs_say: checked.basis.docs_say.as_deref(),
            held_in: named(&results.held),
            is_current: results.held.last() == collection.versions.last(),
            is_silent: results.is_silent,
            confirmed_in: named(&results.confirmed),
            contradicted_in: named(&results.contradicted),
        };
    found.into_iter().map(ground).collect()
}

/// The account route cannot make every check of an expectation, so one in common is enough.
fn is_same(a: &Checked, b: &Checked) -> bool {
    a.basis == b.basis
        && a.checks.iter().any(|check| {
            b.checks
                .iter()
                .any(|other| other.expected == check.expected)
        })
}

fn cite(source: &Source) -> Citation<'_> {
    let link = source
        .url
        .as_deref()
        .filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    Citation { source, link }
}

fn in_words(evidence: &Evidence) -> String {
    match evidence {
        Evidence::Measured { releases, .. } => {
            format!(
                "Measured on {}",
                releases
                    .iter()
                    .map(Version::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Evidence::Changelog(release) => format!("Google's changelog for {release}"),
        Evidence::Documented { .. } => "Documented".into(),
        Evidence::Reported { .. } => "Reported".into(),
        Evidence::Inferred { reason } => format!("Our inference: {reason}"),
        Evidence::Required { reason } => format!("Required: {reason}"),
    }
}
