//! An `[[expect]]` table as it is written, and its meaning as tests of fields.
//!
//! The table offers many short forms, such as `status` and `result.usage.total_tokens`.
//! [`WrittenExpectation::checks`] reduces each to a [`Field`] and a [`Test`].

use std::collections::BTreeMap;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::lint::sandbox_path;
use super::problem::{KeyProblem, Problem};
use super::string_or::StringOr;
use super::{Field, Test};
use crate::suite::evidence::Evidence;
use crate::suite::observation::Output;
use crate::suite::outcome::Outcome;
use crate::suite::scope::{Range, Route, System};

type Text = StringOr<TextTests>;
type Fields = Map<String, Value>;

/// Checks, with the evidence for them and the releases on which they hold.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Expect")]
pub struct WrittenExpectation {
    pub versions: Range,
    pub route: Option<Route>,
    pub systems: Vec<System>,
    /// Required.
    pub evidence: Option<Evidence>,
    /// What Google's documentation claims instead.
    pub docs_say: Option<String>,
    outcome: Option<Outcome>,
    /// Exit 0 without a whole answer.
    silent: Option<bool>,
    exit: Option<i32>,
    nonzero_exit: Option<bool>,
    status: Option<String>,
    response: Option<Text>,
    error: Option<Text>,
    stdout: Option<Text>,
    stderr: Option<Text>,
    /// The stream in outline, such as ["init", "user_input:DONE", "result"].
    events: Option<Vec<String>>,
    /// Fields of the init event.
    init: Fields,
    /// Fields of the last result.
    result: Fields,
    /// Fields of each result, by index.
    results: Fields,
    /// Fields of each step_update, by index.
    steps: Fields,
    /// Fields of the last tool_info.
    tool: Fields,
    /// Fields of the AGY_ERROR line.
    agy_error: Fields,
    /// What the hook stub got, by its name and call: `hook.guard.0.input.stepIdx`.
    hook: Fields,
    /// The names under which the hook stub ran, in order.
    hooks_run: Option<Vec<String>>,
    /// The frames of `agy acp`: `replies` by id, `asked` by index, `updates` by kind and index.
    acp: Fields,
    /// Paths that exist, such as "result.usage".
    present: Vec<String>,
    /// Paths that do not exist.
    absent: Vec<String>,
    /// The keys, in order, of the object at each path.
    keys: BTreeMap<String, Vec<String>>,
    /// Tests of the text at each path.
    text: BTreeMap<String, Text>,
    /// Tests of files, by path.
    file: BTreeMap<String, Text>,
    /// How many requests the scripted model got.
    requests: Option<usize>,
    /// The last request's path and body.
    request: Option<Text>,
    /// The same for each request, by index.
    request_at: BTreeMap<String, Text>,
    /// All requests as one text: `contains` holds if some has it, and `lacks` if none does.
    any_request: Option<Text>,
    /// How many requests subagents made. The checks above leave those out.
    subagent_requests: Option<usize>,
    /// Their bodies, as one text.
    subagent_request: Option<Text>,
    /// A child kept stdout or stderr open after agy ended.
    pipe_held: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TextTests {
    contains: Option<StringOr<Vec<String>>>,
    lacks: Option<StringOr<Vec<String>>>,
    /// A regular expression.
    matches: Option<String>,
    exists: Option<bool>,
}

/// A test of a field, with the dotted key under which it is written.
pub struct WrittenCheck {
    pub key: String,
    pub field: Field,
    pub test: Test,
}

impl WrittenExpectation {
    pub fn checks(&self) -> Result<Vec<WrittenCheck>, KeyProblem> {
        let mut all = CheckList(Vec::new());
        all.equals(
            "outcome",
            Field::Outcome,
            self.outcome.map(|outcome| json!(outcome)),
        );
        all.equals("silent", Field::Silent, self.silent);
        all.equals("exit", Field::Exit, self.exit);
        if let Some(is_nonzero) = self.nonzero_exit {
            let test = if is_nonzero {
                Test::Differs(json!(0))
            } else {
                Test::Equals(json!(0))
            };
            all.add("nonzero_exit", Field::Exit, test);
        }
        all.equals(
            "status",
            Field::Json("result.status".into()),
            self.status.clone(),
        );
        all.text("response", Field::Response, self.response.as_ref())?;
        all.text(
            "error",
            Field::Json("result.error".into()),
            self.error.as_ref(),
        )?;
        all.text("stdout", Field::Stdout, self.stdout.as_ref())?;
        all.text("stderr", Field::Stderr, self.stderr.as_ref())?;
        all.equals("events", Field::Events, self.events.clone());
        all.equals("hooks_run", Field::HooksRun, self.hooks_run.clone());
        self.add_checks_by_path(&mut all)?;
        all.equals("requests", Field::Requests, self.requests);
        all.text("request", Field::Request, self.request.as_ref())?;
        for (index, text) in &self.request_at {
            let key = format!("request_at.{index}");
            let Ok(index) = index.parse() else {
                return Err(Problem::PathWithoutIndex {
                    path: key.clone(),
                    root: "request_at".into(),
                }
                .at(&key));
            };
            all.text(&key, Field::RequestAt(index), Some(text))?;
        }
        all.text("any_request", Field::AnyRequest, self.any_request.as_ref())?;
        all.equals(
            "subagent_requests",
            Field::SubagentRequests,
            self.subagent_requests,
        );
        all.text(
            "subagent_request",
            Field::SubagentRequest,
            self.subagent_request.as_ref(),
        )?;
        all.equals("pipe_held", Field::PipeHeld, self.pipe_held);
        Ok(all.0)
    }

    fn add_checks_by_path(&self, all: &mut CheckList) -> Result<(), KeyProblem> {
        let roots = [
            &self.init,
            &self.result,
            &self.results,
            &self.steps,
            &self.tool,
            &self.agy_error,
            &self.hook,
            &self.acp,
        ];
        for (root, fields) in Output::ROOTS.into_iter().zip(roots) {
            all.fields(root, fields)?;
        }
        for path in &self.present {
            all.add(
                "present",
                Field::Json(output_path(path, "present")?),
                Test::Exists(true),
            );
        }
        for path in &self.absent {
            all.add(
                "absent",
                Field::Json(output_path(path, "absent")?),
                Test::Exists(false),
            );
        }
        for (path, keys) in &self.keys {
            let key = format!("keys.{path}");
            all.add(
                &key,
                Field::Keys(output_path(path, &key)?),
                Test::Equals(json!(keys)),
            );
        }
        for (path, text) in &self.text {
            let key = format!("text.{path}");
            all.text(&key, Field::Json(output_path(path, &key)?), Some(text))?;
        }
        for (path, text) in &self.file {
            let key = format!("file.{path}");
            let path = sandbox_path(path).map_err(|problem| problem.at(&key))?;
            all.text(&key, Field::File(path), Some(text))?;
        }
        Ok(())
    }
}

/// `path`, if it leads into the output. A misspelt root would make `absent` a check that cannot fail.
fn output_path(path: &str, key: &str) -> Result<String, KeyProblem> {
    let mut keys = path.split('.');
    let root = keys.next().unwrap_or_default();
    // The calls of a hook stand under its name.
    let has_index = keys
        .nth(usize::from(root == "hook"))
        .is_some_and(|index| index.parse::<usize>().is_ok());
    if !Output::ROOTS.contains(&root) {
        Err(Problem::UnknownRoot(path.into()).at(key))
    } else if matches!(root, "results" | "steps" | "hook") && !has_index {
        Err(Problem::PathWithoutIndex {
            path: path.into(),
            root: if root == "hook" { "hook.NAME" } else { root }.into(),
        }
        .at(key))
    } else {
        Ok(path.into())
    }
}

struct CheckList(Vec<WrittenCheck>);

impl CheckList {
    fn add(&mut self, key: &str, field: Field, test: Test) {
        self.0.push(WrittenCheck {
            key: key.into(),
            field,
            test,
        });
    }

    fn equals(&mut self, key: &str, field: Field, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.add(key, field, Test::Equals(value.into()));
        }
    }

    /// A table names only the fields that it is about, at any depth.
    fn fields(&mut self, parent: &str, fields: &Fields) -> Result<(), KeyProblem> {
        for (key, value) in fields {
            let path = format!("{parent}.{key}");
            match value {
                Value::Object(inner) if !inner.is_empty() => self.fields(&path, inner)?,
                _ => self.add(
                    &path,
                    Field::Json(output_path(&path, &path)?),
                    Test::Equals(value.clone()),
                ),
            }
        }
        Ok(())
    }

    fn text(&mut self, key: &str, field: Field, text: Option<&Text>) -> Result<(), KeyProblem> {
        match text {
            None => {}
            Some(StringOr::String(whole)) => self.add(key, field, Test::Equals(json!(whole))),
            Some(StringOr::Other(written)) => {
                for (name, test) in written.tests(key)? {
                    self.add(&format!("{key}.{name}"), field.clone(), test);
                }
            }
        }
        Ok(())
    }
}

impl TextTests {
    /// Each test, with its name in the table that is written under `key`.
    fn tests(&self, key: &str) -> Result<Vec<(&'static str, Test)>, KeyProblem> {
        let mut tests = Vec::new();
        for part in self.contains.iter().flat_map(StringOr::list) {
            tests.push(("contains", Test::Contains(part.clone())));
        }
        for part in self.lacks.iter().flat_map(StringOr::list) {
            tests.push(("lacks", Test::Lacks(part.clone())));
        }
        let is_empty = |test: &Test| matches!(test, Test::Contains(part) | Test::Lacks(part) if part.is_empty());
        if let Some((name, _)) = tests.iter().find(|(_, test)| is_empty(test)) {
            return Err(Problem::EmptyText.at(&format!("{key}.{name}")));
        }
        if let Some(pattern) = &self.matches {
            let pattern = Regex::new(pattern)
                .map_err(|error| Problem::BadPattern(error).at(&format!("{key}.matches")))?;
            tests.push(("matches", Test::Matches(pattern)));
        }
        if let Some(exists) = self.exists {
            tests.push(("exists", Test::Exists(exists)));
        }
        if tests.is_empty() {
            return Err(Problem::EmptyTextCheck.at(key));
        }
        Ok(tests)
    }
}
