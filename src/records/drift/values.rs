//! What a change is about, and what each side had there, for a report that sets two sides next to each other.

use serde::Serialize;
use serde_json::Value;

use super::fields::values_at;
use super::phrases::{brief, contrast, missing_from};
use super::{Change, Topic};
use crate::records::record::ScenarioEntry;
use crate::suite::observation::Output;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Values {
    /// Such as `exit code`.
    pub subject: String,
    pub old: String,
    pub new: String,
}

/// `None` for a change that no two values show.
pub fn values_of(change: &Change, before: &ScenarioEntry, after: &ScenarioEntry) -> Option<Values> {
    for (old, new) in before.runs.iter().zip(&after.runs) {
        let (subject, was) = read(&change.what, &old.output())?;
        let (_, is) = read(&change.what, &new.output())?;
        if was != is {
            let (old, new) = difference(&was, &is);
            return Some(Values { subject, old, new });
        }
    }
    None
}

/// The topic in words, and its values in this output.
fn read(topic: &Topic, output: &Output) -> Option<(String, Vec<String>)> {
    let seen = output.observation;
    let one = |subject: &str, value: String| Some((subject.to_owned(), vec![value]));
    match topic {
        Topic::Exit => match seen.ending.exit_code() {
            Some(code) => one("exit code", code.to_string()),
            None => one("exit code", seen.ending.to_string()),
        },
        Topic::Status => one("status", output.result_text("status")?.into()),
        Topic::Outcome => one("outcome", output.classification.outcome.to_string()),
        Topic::Stdout => one("stdout", seen.stdout.clone()),
        Topic::Stderr => one("stderr", seen.stderr.clone()),
        Topic::Field(path) => Some((
            format!("`{path}`"),
            values_at(output, path)
                .into_iter()
                .flat_map(texts)
                .collect(),
        )),
        Topic::Model("requests") => one(
            "requests to the model",
            seen.model.as_ref()?.requests.to_string(),
        ),
        Topic::Model("name") => one("the model that is asked", seen.model.as_ref()?.name.clone()),
        Topic::Model("tools") => {
            let tools = seen.model.as_ref()?.tools.split(' ');
            Some((
                "the model's tools".into(),
                tools.map(String::from).collect(),
            ))
        }
        _ => None,
    }
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        other => vec![other.to_string()],
    }
}

/// Without what the two sides share, so that one difference reads the same in every scenario.
fn difference(was: &[String], is: &[String]) -> (String, String) {
    let (old, new) = match (was, is) {
        ([was], [is]) => contrast(was.trim_end(), is.trim_end()),
        _ => (
            brief(&missing_from(is, was).join(", ")),
            brief(&missing_from(was, is).join(", ")),
        ),
    };
    let or_nothing = |text: String| {
        if text.is_empty() {
            "nothing".into()
        } else {
            text
        }
    };
    (or_nothing(old), or_nothing(new))
}
