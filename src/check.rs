//! Holds an observation to a scenario's expectations. Pure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::evidence::Evidence;
use crate::observe::{Ending, Output};
use crate::outcome::Outcome;
use crate::process::OUTPUT_LIMIT;
use crate::scenario::{Assertion, Basis, Expectation, Field, Run, Test};
use crate::scope::Setting;

/// An expectation that applied, with its checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    #[serde(flatten)]
    pub basis: Basis,
    pub checks: Vec<Check>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// Such as `exit is 0`.
    pub expected: String,
    pub line: usize,
    /// What was there instead. A check that passed has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
}

impl Checked {
    pub fn is_inferred(&self) -> bool {
        matches!(self.basis.evidence, Evidence::Inferred { .. })
    }

    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.actual.is_some())
    }
}

/// What checks may look at but records do not keep, since it differs from run to run.
#[derive(Default)]
pub struct Unrecorded {
    /// The text of each checked file that exists.
    pub files: BTreeMap<String, String>,
    pub last_request: Option<String>,
}

impl Run {
    pub fn expectations_for(&self, setting: &Setting) -> impl Iterator<Item = &Expectation> {
        self.expectations.iter().filter(|expectation| expectation.basis.scope.excludes(setting).is_none())
    }

    pub fn assertions_for(&self, setting: &Setting) -> impl Iterator<Item = &Assertion> {
        self.expectations_for(setting).flat_map(|expectation| &expectation.assertions)
    }

    /// Whether the subject may run for ever here, so that it need not be given long.
    pub fn may_hang_on(&self, setting: &Setting) -> bool {
        let hung = json!(Outcome::Hung);
        let mut outcomes = self.assertions_for(setting).filter(|assertion| assertion.field == Field::Outcome);
        outcomes.next().map_or(self.invocation.may_hang, |expected| expected.test.holds_of(Some(&hung)))
    }
}

pub fn expectations(run: &Run, setting: &Setting, output: &Output, unrecorded: &Unrecorded) -> Vec<Checked> {
    // On the account route nobody sees the model's requests.
    let can_tell = |assertion: &&Assertion| {
        output.observation.model.is_some() || !matches!(assertion.field, Field::Requests | Field::Request)
    };
    let check = |assertion: &Assertion| {
        let value = value_of(&assertion.field, output, unrecorded);
        let actual = (!assertion.test.holds_of(value.as_ref())).then(|| describe(assertion, value, output));
        Check { expected: assertion.to_string(), line: assertion.line, actual }
    };
    let checked = run.expectations_for(setting).map(|expectation| Checked {
        basis: expectation.basis.clone(),
        checks: expectation.assertions.iter().filter(can_tell).map(check).collect(),
    });
    checked.filter(|checked| !checked.checks.is_empty()).collect()
}

/// What no subject may do unless the scenario says so.
pub fn faults(run: &Run, setting: &Setting, output: &Output) -> Vec<String> {
    let mut faults = Vec::new();
    match output.observation.ending {
        Ending::Hung if !run.may_hang_on(setting) => {
            faults.push("it never exited, and was killed at the deadline".into())
        }
        Ending::Flooded => faults.push(format!("it flooded its output, and was killed at {} MiB", OUTPUT_LIMIT >> 20)),
        _ => {}
    }
    let is_foreseen =
        run.invocation.may_hang || run.assertions_for(setting).any(|assertion| assertion.field == Field::PipeHeld);
    if output.observation.pipe_held && !is_foreseen {
        faults.push("it left a child holding its output pipe, which would hang a caller".into());
    }
    faults
}

fn value_of(field: &Field, output: &Output, unrecorded: &Unrecorded) -> Option<Value> {
    let seen = output.observation;
    Some(match field {
        Field::Outcome => json!(output.verdict.outcome),
        Field::Silent => json!(output.verdict.silent),
        Field::Exit => json!(seen.ending.exit_code()?),
        Field::Response => json!(output.response()?),
        Field::Stdout => json!(seen.stdout),
        Field::Stderr => json!(seen.stderr),
        Field::Events => json!(output.event_names()),
        Field::PipeHeld => json!(seen.pipe_held),
        Field::Requests => json!(seen.model.as_ref()?.requests),
        Field::Request => json!(unrecorded.last_request.as_ref()?),
        Field::Json(path) => output.at(path)?.clone(),
        Field::Keys(path) => output.at(path)?.as_object()?.keys().cloned().collect(),
        Field::File(path) => json!(unrecorded.files.get(path)?),
    })
}

fn describe(assertion: &Assertion, value: Option<Value>, output: &Output) -> String {
    const LONGEST: usize = 600;
    let text = match (&assertion.field, &assertion.test, value) {
        (Field::Exit, _, None) => output.observation.ending.to_string(),
        (Field::Outcome, _, Some(outcome)) if !output.verdict.cause.is_empty() => {
            format!("{outcome} ({})", output.verdict.cause)
        }
        (_, _, None) => "absent".into(),
        (Field::File(_), Test::Exists(_), Some(_)) => "it exists".into(),
        (_, _, Some(value)) => value.to_string(),
    };
    if text.len() > LONGEST {
        format!("{}… ({} bytes)", &text[..text.floor_char_boundary(LONGEST)], text.len())
    } else {
        text
    }
}
