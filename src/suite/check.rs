//! Holds an observation to a scenario's expectations.
//!
//! [`judge`] is pure, and is called twice over: when a scenario has just run, and whenever its record
//! is read. A record may have left out what a check reads. Then the check keeps the result that it had
//! in the run, and a check that is new since then is listed as unchecked.

use agy_common::process::Ending;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::suite::evidence::Evidence;
use crate::suite::observation::{CUT_MARK, HIDDEN_MARK, Output};
use crate::suite::outcome::Outcome;
use crate::suite::scenario::{Assertion, Basis, Expectation, Field, Run, Test};
use crate::suite::scope::Setting;
use crate::support::process::{OUTPUT_LIMIT, StdinMode};
use crate::support::text::shortened;

/// An expectation that applied, with its checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    #[serde(flatten)]
    pub basis: Basis,
    /// This release is older than the evidence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub carried_back: bool,
    pub checks: Vec<Check>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// Such as `exit is 0`.
    pub expected: String,
    pub line: usize,
    /// It looks at what agy did, in a file, a request or a setting, and not at how agy words things.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub effect: bool,
    /// What was there instead. A check that passed has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
}

impl Checked {
    pub fn is_inferred(&self) -> bool {
        self.carried_back || matches!(self.basis.evidence, Evidence::Inferred { .. })
    }

    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.actual.is_some())
    }
}

/// What the checks make of one invocation.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResults {
    /// Crashes, hangs, floods and held pipes that no expectation foresaw.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
    pub expectations: Vec<Checked>,
    /// The checks that the record holds too little for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
}

impl CheckResults {
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.expectations.iter().flat_map(|checked| &checked.checks)
    }
}

impl Run {
    pub fn expectations_for(&self, setting: &Setting) -> impl Iterator<Item = &Expectation> {
        self.expectations
            .iter()
            .filter(|expectation| expectation.basis.scope.excludes(setting).is_none())
    }

    pub fn assertions_for(&self, setting: &Setting) -> impl Iterator<Item = &Assertion> {
        self.expectations_for(setting)
            .flat_map(|expectation| &expectation.assertions)
    }

    /// Whether the subject may run for ever here, so that it need not be given long.
    pub fn may_hang_on(&self, setting: &Setting) -> bool {
        let hung = json!(Outcome::Hung);
        let mut outcomes = self
            .assertions_for(setting)
            .filter(|assertion| assertion.field == Field::Outcome);
        outcomes
            .next()
            .map_or(self.invocation.may_hang, |expected| {
                expected.test.holds_of(Some(&hung))
            })
    }
}

/// `earlier` is what was found when the observation was whole; `None` if it still is.
pub fn judge(
    run: &Run,
    setting: &Setting,
    output: &Output,
    earlier: Option<&CheckResults>,
) -> CheckResults {
    let mut findings = CheckResults {
        faults: faults(run, setting, output),
        ..CheckResults::default()
    };
    for expectation in run.expectations_for(setting) {
        let mut checks = Vec::new();
        for assertion in &expectation.assertions {
            // On the account route nobody sees the model's requests.
            if output.observation.model.is_none() && assertion.field.is_of_requests() {
                continue;
            }
            match check(assertion, output, earlier) {
                Some(check) => checks.push(check),
                None => findings.unchecked.push(assertion.to_string()),
            }
        }
        if !checks.is_empty() {
            let basis = expectation.basis.clone();
            let carried_back = basis
                .inferred_before
                .as_ref()
                .is_some_and(|oldest| setting.version < *oldest);
            findings.expectations.push(Checked {
                basis,
                carried_back,
                checks,
            });
        }
    }
    findings
}

fn check(assertion: &Assertion, output: &Output, earlier: Option<&CheckResults>) -> Option<Check> {
    let expected = assertion.to_string();
    let value = value_of(&assertion.field, output);
    let actual = match earlier {
        Some(earlier) if !record_can_tell(assertion, value.as_ref(), output) => earlier
            .checks()
            .find(|check| check.expected == expected)?
            .actual
            .clone(),
        _ => mismatch(assertion, value, output),
    };
    Some(Check {
        expected,
        line: assertion.line,
        effect: assertion.field.is_effect(),
        actual,
    })
}

/// Whether a recorded observation holds all that `assertion` needs.
fn record_can_tell(assertion: &Assertion, value: Option<&Value>, output: &Output) -> bool {
    let seen = output.observation;
    let is_recorded = match (&assertion.field, &assertion.test) {
        (Field::File(path), Test::Exists(_)) => seen.files.contains_key(path),
        (Field::File(path), _) => match seen.files.get(path) {
            Some(true) => seen
                .contents
                .as_ref()
                .is_some_and(|contents| contents.contains_key(path)),
            exists => exists.is_some(),
        },
        (Field::Request, _) => seen
            .model
            .as_ref()
            .is_some_and(|model| model.requests == 0 || model.request.is_some()),
        (Field::RequestAt(_) | Field::AnyRequest, _) => seen
            .model
            .as_ref()
            .is_some_and(|model| model.all_requests().is_some()),
        (Field::SubagentRequest, _) => (seen.model.as_ref())
            .is_some_and(|model| model.subagent_bodies.len() == model.subagent_requests),
        _ => true,
    };
    let is_whole = match &assertion.test {
        Test::Exists(_) => true,
        Test::Contains(_) if assertion.test.holds_of(value) => true,
        _ => {
            let text = value.map(Value::to_string).unwrap_or_default();
            !text.contains(CUT_MARK) && !text.contains(HIDDEN_MARK)
        }
    };
    is_recorded && is_whole
}

/// What no subject may do unless the scenario says so.
fn faults(run: &Run, setting: &Setting, output: &Output) -> Vec<String> {
    let mut faults = Vec::new();
    let ending = output.observation.ending;
    if ending == Ending::Hung && !run.may_hang_on(setting) {
        faults.push("it never exited, and was killed at the deadline".into());
    } else if ending == Ending::Flooded {
        faults.push(format!(
            "it flooded its output, and was killed at {} MiB",
            OUTPUT_LIMIT >> 20
        ));
    } else if output.classification.outcome == Outcome::Crashed
        && !expects_crash(run, setting, ending)
    {
        faults.push(format!("it crashed: {}", output.classification.cause));
    }
    if let Some(step) = output
        .observation
        .dialogue_stopped_at
        .filter(|_| !run.may_hang_on(setting))
    {
        faults.push(format!("the dialogue stopped at its step {step}"));
    }
    // On a terminal, stderr shares the stream.
    let is_stdout_free = run.invocation.stdin_mode == Some(StdinMode::Terminal)
        || run
            .assertions_for(setting)
            .any(|assertion| assertion.field == Field::Stdout);
    if let Some(line) = output
        .stray_line()
        .filter(|_| !is_stdout_free && !output.events.is_empty())
    {
        faults.push(format!(
            "its JSON would not parse, for the line {:?}",
            shortened(line, 200)
        ));
    }
    if output.observation.pipe_held && !run.invocation.may_hang {
        let is_checked = run
            .assertions_for(setting)
            .any(|assertion| assertion.field == Field::PipeHeld);
        if !is_checked {
            faults
                .push("it left a child holding its output pipe, which would hang a caller".into());
        }
    }
    faults
}

/// A crash is expected by name, or by an exit code that neither a refusal nor a panic has.
fn expects_crash(run: &Run, setting: &Setting, ending: Ending) -> bool {
    let unusual_code = ending.exit_code().filter(|code| !(0..=2).contains(code));
    run.assertions_for(setting)
        .any(|assertion| match (&assertion.field, &assertion.test) {
            (Field::Outcome, Test::Equals(outcome)) => *outcome == json!(Outcome::Crashed),
            (Field::Exit, Test::Equals(code)) => {
                unusual_code.is_some_and(|unusual| *code == unusual)
            }
            _ => false,
        })
}

fn value_of(field: &Field, output: &Output) -> Option<Value> {
    let seen = output.observation;
    Some(match field {
        Field::Outcome => json!(output.classification.outcome),
        Field::Silent => json!(output.classification.silent),
        Field::Exit => json!(seen.ending.exit_code()?),
        Field::Response => json!(output.response()?),
        Field::Stdout => json!(seen.stdout),
        Field::Stderr => json!(seen.stderr),
        Field::Events => json!(output.event_names()),
        Field::PipeHeld => json!(seen.pipe_held),
        Field::HooksRun => seen.hooks.iter().map(|call| call.name.as_str()).collect(),
        Field::Requests => json!(seen.model.as_ref()?.requests),
        Field::Request => json!(seen.model.as_ref()?.request.as_ref()?),
        Field::RequestAt(index) => json!(seen.model.as_ref()?.all_requests()?.get(*index)?),
        Field::AnyRequest => {
            // Without a request there is no text, so that `lacks` proves something.
            let all = seen.model.as_ref()?.all_requests();
            json!(all.filter(|all| !all.is_empty())?.join("\n"))
        }
        Field::SubagentRequests => json!(seen.model.as_ref()?.subagent_requests),
        Field::SubagentRequest => {
            let bodies = Some(&seen.model.as_ref()?.subagent_bodies);
            json!(bodies.filter(|bodies| !bodies.is_empty())?.join("\n"))
        }
        Field::Json(path) => output.at(path)?.clone(),
        Field::Keys(path) => output.at(path)?.as_object()?.keys().cloned().collect(),
        Field::File(path) => {
            seen.files.get(path).filter(|exists| **exists)?;
            let content = seen
                .contents
                .as_ref()
                .and_then(|contents| contents.get(path));
            json!(content.map_or("", String::as_str))
        }
    })
}

/// Older releases end every file that they write with a newline, so a check for the written text allows one.
fn is_file_with_added_newline(assertion: &Assertion, content: Option<&Value>) -> bool {
    let (Field::File(_), Test::Equals(Value::String(expected))) =
        (&assertion.field, &assertion.test)
    else {
        return false;
    };
    let without_newline = content
        .and_then(Value::as_str)
        .and_then(|text| text.strip_suffix('\n'));
    !expected.is_empty() && !expected.ends_with('\n') && without_newline == Some(expected)
}

/// What was there instead, if `assertion` does not hold.
fn mismatch(assertion: &Assertion, value: Option<Value>, output: &Output) -> Option<String> {
    const LONGEST: usize = 600;
    if assertion.test.holds_of(value.as_ref())
        || is_file_with_added_newline(assertion, value.as_ref())
    {
        return missing_owner(&assertion.field, output)
            .map(|owner| format!("there is no {owner} at all"));
    }
    let text = match (&assertion.field, &assertion.test, value) {
        (Field::Exit, _, None) => output.observation.ending.to_string(),
        (Field::Outcome, _, Some(outcome)) if !output.classification.cause.is_empty() => {
            format!("{outcome} ({})", output.classification.cause)
        }
        (_, _, None) => "absent".into(),
        (Field::File(_), Test::Exists(_), Some(_)) => "it exists".into(),
        (_, _, Some(value)) => value.to_string(),
    };
    if text.len() <= LONGEST {
        return Some(text);
    }
    Some(format!(
        "{} ({} bytes)",
        shortened(&text, LONGEST),
        text.len()
    ))
}

/// The event in which `field` is looked for, if it was never printed. That a field is absent from it proves nothing.
fn missing_owner(field: &Field, output: &Output) -> Option<String> {
    let Field::Json(path) = field else {
        return None;
    };
    let keys: Vec<_> = path.split('.').collect();
    let owner_length = match keys[0] {
        "hook" => 3,
        // `acp.asked.0` may be absent, but not a misspelt `acp.aksed`.
        "acp" => (keys.len() - 1).clamp(1, 3),
        "results" | "steps" => 2,
        _ => 1,
    };
    let owner = keys.get(..owner_length)?.join(".");
    (keys.len() > owner_length && output.at(&owner).is_none()).then_some(owner)
}
