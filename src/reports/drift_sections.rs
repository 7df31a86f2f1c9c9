//! What a report of drift says, apart from its layout.
//!
//! The terminal and Markdown both print [`cause_lines`], [`sections`] and [`scenario_counts`]. The text
//! here is not escaped yet.

use crate::records::drift::{Changes, Drift, Severity, by_cause, grouped};
use crate::support::text::counted;

pub struct DriftSection<'a> {
    pub heading: Heading,
    /// At least one.
    pub groups: Vec<ScenarioGroup<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    Breaking,
    Undated,
    Notable,
    Flaky,
    Accepted,
    NotCompared,
}

impl Heading {
    pub fn title(self) -> &'static str {
        match self {
            Self::Breaking => "Breaking, in detail",
            Self::Undated => "Date not known",
            Self::Notable => "Notable",
            Self::Flaky => "Flaky (only one of two runs showed it)",
            Self::Accepted => "Accepted by the baseline",
            Self::NotCompared => "Not compared",
        }
    }
}

/// Scenarios, and what is to be said of them all.
pub struct ScenarioGroup<'a> {
    /// None for an undated change, which is about the releases as a whole.
    pub ids: Vec<&'a str>,
    pub lines: Vec<String>,
}

/// The sections that have something to say, the most urgent first.
pub fn sections(drift: &Drift) -> Vec<DriftSection<'_>> {
    let all = [
        (
            Heading::Breaking,
            changed(&drift.changes, Some(Severity::Breaking)),
        ),
        (Heading::Undated, undated(drift)),
        (
            Heading::Notable,
            changed(&drift.changes, Some(Severity::Notable)),
        ),
        (Heading::Flaky, changed(&drift.flaky, None)),
        (Heading::Accepted, accepted(drift)),
        (Heading::NotCompared, not_compared(drift)),
    ];
    let mut sections = Vec::new();
    for (heading, groups) in all {
        if !groups.is_empty() {
            sections.push(DriftSection { heading, groups });
        }
    }
    sections
}

/// For each cause of breaking drift, its sentence and `4 scenarios, such as timeout/text`.
pub fn cause_lines(drift: &Drift) -> Vec<(&str, String)> {
    let mut lines = Vec::new();
    for cause in by_cause(&drift.changes) {
        let scenarios = match cause.ids[..] {
            [id] => format!("1 scenario: {id}"),
            // The shortest id is, as a rule, the plainest case.
            _ => format!(
                "{} scenarios, such as {}",
                cause.ids.len(),
                cause.ids.iter().min_by_key(|id| id.len()).unwrap_or(&"")
            ),
        };
        lines.push((cause.sentence, scenarios));
    }
    lines
}

/// `2 scenarios changed, 90 unchanged, 1 not compared.`
pub fn scenario_counts(drift: &Drift) -> String {
    format!(
        "{} changed, {} unchanged, {} not compared.",
        counted(drift.changes.len(), "scenario"),
        drift.unchanged.len(),
        drift.coverage.not_compared.len()
    )
}

fn changed(changes: &Changes, only: Option<Severity>) -> Vec<ScenarioGroup<'_>> {
    let mut groups = Vec::new();
    for (ids, shared) in grouped(changes) {
        if only.is_none_or(|severity| shared[0].severity == severity) {
            let lines = shared.iter().map(|change| change.text.clone()).collect();
            groups.push(ScenarioGroup { ids, lines });
        }
    }
    groups
}

fn undated(drift: &Drift) -> Vec<ScenarioGroup<'_>> {
    if drift.undated.is_empty() {
        return Vec::new();
    }
    vec![ScenarioGroup {
        ids: Vec::new(),
        lines: drift.undated.clone(),
    }]
}

fn accepted(drift: &Drift) -> Vec<ScenarioGroup<'_>> {
    let mut groups = Vec::new();
    for (id, changes) in &drift.accepted {
        let mut lines = Vec::new();
        for (change, reason) in changes {
            lines.push(format!("{} ({reason})", change.text));
        }
        groups.push(ScenarioGroup {
            ids: vec![id],
            lines,
        });
    }
    groups
}

fn not_compared(drift: &Drift) -> Vec<ScenarioGroup<'_>> {
    let mut groups = Vec::new();
    for (reason, ids) in drift.coverage.by_reason() {
        groups.push(ScenarioGroup {
            ids,
            lines: vec![reason.into()],
        });
    }
    groups
}
