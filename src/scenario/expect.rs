//! An `[[expect]]` table as it is written, and its meaning as assertions.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, json};

use super::lint::sandbox_path;
use super::{Field, Test};
use crate::evidence::Evidence;
use crate::observe::Output;
use crate::outcome::Outcome;
use crate::scope::{Range, Route, System};

type Text = StringOr<TextTests>;
type Fields = Map<String, Value>;

/// Checks, with the evidence for them and the releases on which they hold.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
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

/// A test, with the dotted key under which it is written.
pub struct Keyed {
    pub key: String,
    pub check: Result<(Field, Test), String>,
}

impl Expect {
    pub fn checks(&self) -> Vec<Keyed> {
        let mut all = Checks(Vec::new());
        let json = |path: &str| Ok(Field::Json(path.into()));
        all.equals("outcome", Field::Outcome, self.outcome.map(|outcome| json!(outcome)));
        all.equals("silent", Field::Silent, self.silent);
        all.equals("exit", Field::Exit, self.exit);
        if let Some(nonzero) = self.nonzero_exit {
            all.add(
                "nonzero_exit",
                Ok(Field::Exit),
                Ok(if nonzero { Test::Differs(json!(0)) } else { Test::Equals(json!(0)) }),
            );
        }
        all.equals("status", Field::Json("result.status".into()), self.status.clone());
        all.text("response", Ok(Field::Response), self.response.as_ref());
        all.text("error", json("result.error"), self.error.as_ref());
        all.text("stdout", Ok(Field::Stdout), self.stdout.as_ref());
        all.text("stderr", Ok(Field::Stderr), self.stderr.as_ref());
        all.equals("events", Field::Events, self.events.clone());
        let roots = [&self.init, &self.result, &self.results, &self.steps, &self.tool, &self.agy_error];
        for (root, fields) in Output::ROOTS.into_iter().zip(roots) {
            all.fields(root, fields);
        }
        for (key, paths, exists) in [("present", &self.present, true), ("absent", &self.absent, false)] {
            paths.iter().for_each(|path| all.add(key, json_path(path).map(Field::Json), Ok(Test::Exists(exists))));
        }
        for (path, keys) in &self.keys {
            all.add(&format!("keys.{path}"), json_path(path).map(Field::Keys), Ok(Test::Equals(json!(keys))));
        }
        for (path, text) in &self.text {
            all.text(&format!("text.{path}"), json_path(path).map(Field::Json), Some(text));
        }
        for (path, text) in &self.file {
            all.text(&format!("file.{path}"), sandbox_path(path).map(Field::File), Some(text));
        }
        all.equals("requests", Field::Requests, self.requests);
        all.text("request", Ok(Field::Request), self.request.as_ref());
        all.equals("pipe_held", Field::PipeHeld, self.pipe_held);
        all.0
    }
}

/// A misspelt root would make `absent` a check that cannot fail.
fn json_path(path: &str) -> Result<String, String> {
    let mut keys = path.split('.');
    match keys.next().unwrap_or_default() {
        root @ ("results" | "steps") if keys.next().is_none_or(|index| index.parse::<usize>().is_err()) => {
            Err(format!("`{path}` needs an index, as in {root}.0"))
        }
        root if Output::ROOTS.contains(&root) => Ok(path.into()),
        _ => Err(format!("`{path}` is no path into the output; start it with one of {}", Output::ROOTS.join(", "))),
    }
}

struct Checks(Vec<Keyed>);

impl Checks {
    fn add(&mut self, key: &str, field: Result<Field, String>, test: Result<Test, String>) {
        self.0.push(Keyed { key: key.into(), check: field.and_then(|field| Ok((field, test?))) });
    }

    fn equals(&mut self, key: &str, field: Field, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.add(key, Ok(field), Ok(Test::Equals(value.into())));
        }
    }

    /// A table names only the fields that it is about, at any depth.
    fn fields(&mut self, parent: &str, fields: &Fields) {
        for (key, value) in fields {
            let path = format!("{parent}.{key}");
            match value {
                Value::Object(inner) if !inner.is_empty() => self.fields(&path, inner),
                _ => self.add(&path, json_path(&path).map(Field::Json), Ok(Test::Equals(value.clone()))),
            }
        }
    }

    fn text(&mut self, key: &str, field: Result<Field, String>, text: Option<&Text>) {
        let tests = match text {
            None => return,
            Some(StringOr::String(whole)) => return self.add(key, field, Ok(Test::Equals(json!(whole)))),
            Some(StringOr::Other(tests)) => tests,
        };
        let before = self.0.len();
        let mut add = |name: &str, test| self.add(&format!("{key}.{name}"), field.clone(), test);
        let part = |part: &String| match part.is_empty() {
            true => Err("every text contains the empty one; write what to look for".to_owned()),
            false => Ok(part.clone()),
        };
        tests.contains.iter().flat_map(StringOr::list).for_each(|text| add("contains", part(text).map(Test::Contains)));
        tests.lacks.iter().flat_map(StringOr::list).for_each(|text| add("lacks", part(text).map(Test::Lacks)));
        if let Some(pattern) = &tests.matches {
            add("matches", Regex::new(pattern).map(Test::Matches).map_err(|error| error.to_string()));
        }
        if let Some(exists) = tests.exists {
            add("exists", Ok(Test::Exists(exists)));
        }
        if self.0.len() == before {
            self.add(key, field, Err("this checks nothing; give it contains, lacks, matches or exists".into()));
        }
    }
}

/// Unlike an untagged enum, this keeps the inner type's error messages.
enum StringOr<T> {
    String(String),
    Other(T),
}

impl StringOr<Vec<String>> {
    fn list(&self) -> &[String] {
        match self {
            Self::String(one) => std::slice::from_ref(one),
            Self::Other(many) => many,
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for StringOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = StringOr<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(StringOr::String(text.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                T::deserialize(SeqAccessDeserializer::new(list)).map(StringOr::Other)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(table)).map(StringOr::Other)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for StringOr<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("StringOr{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<T>()]})
    }
}
