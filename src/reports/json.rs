//! Drift as JSON, for `diff --json`. docs/drift.md lists the fields.

use serde::Serialize;

use crate::records::drift::{Drift, DriftVerdict};

#[derive(Serialize)]
struct DriftReport<'a> {
    format: u32,
    verdict: DriftVerdict,
    advice: String,
    stale: &'a [String],
    #[serde(flatten)]
    drift: &'a Drift,
}

/// `stale` holds the messages about the baseline's entries.
pub fn drift(drift: &Drift, stale: &[String]) -> String {
    let report = DriftReport {
        format: 1,
        verdict: drift.verdict(),
        advice: drift.advice(),
        stale,
        drift,
    };
    format!("{:#}\n", serde_json::json!(report))
}
