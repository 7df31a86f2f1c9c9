//! `--json-schema`: reading it, and the `finish` tool that it becomes.

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use crate::args::{Args, Format};
use crate::go::{self, quote};
use crate::refusal::Refusal;
use crate::release::{Behaviour, Release};
use crate::script::FINISH_NOTES;

/// Holds a value that is no object, since a tool's arguments always are one.
const WRAPPER: &str = "result";

#[derive(Debug)]
pub struct Schema {
    /// As the result echoes it.
    pub written: Value,
    validator: Validator,
}

impl Schema {
    pub fn from_args(args: &Args, release: Release) -> Result<Option<Self>, Refusal> {
        if args.schema.trim().is_empty() {
            return Ok(None);
        }
        if args.format == Format::Text {
            return Err(Refusal::error(
                1,
                "--json-schema can only be used when --output-format is 'json' or 'stream-json'",
            ));
        }
        let invalid = |why: String| Refusal::error(1, format!("invalid --json-schema: {why}"));
        let written = match read(&args.schema) {
            read if release.has(Behaviour::StrictSchema) => read.and_then(require_object).map_err(invalid)?,
            Ok(schema @ Value::Object(_)) => schema,
            _ if ["string", "number", "integer", "boolean"].contains(&&*args.schema) => json!({"type": args.schema}),
            _ => json!({"type": "string", "description": args.schema}),
        };
        let validator = jsonschema::validator_for(&written).map_err(|error| invalid(error.to_string()))?;
        Ok(Some(Self { written, validator }))
    }

    fn is_wrapped(&self) -> bool {
        self.written.get("type").is_some_and(|kind| kind != "object")
    }

    /// The parameters of `finish`: the schema, and the two notes that agy asks for.
    pub fn parameters(&self) -> Value {
        let mut schema = match self.is_wrapped() {
            true => json!({"type": "object", "properties": {WRAPPER: self.written}, "required": [WRAPPER]}),
            false => self.written.clone(),
        };
        let mut required = schema["required"].as_array().cloned().unwrap_or_default();
        for note in self.notes() {
            schema["properties"][note] = json!({"type": "string"});
            required.push(note.into());
        }
        schema["required"] = required.into();
        schema
    }

    fn notes(&self) -> impl Iterator<Item = &'static str> {
        FINISH_NOTES.iter().map(|(note, _)| *note).filter(|note| self.written["properties"].get(note).is_none())
    }

    /// The `structured_output` of a call to `finish`, or what is wrong with it.
    pub fn check(&self, arguments: &Map<String, Value>) -> Result<Value, String> {
        let mut object = arguments.clone();
        self.notes().for_each(|note| drop(object.shift_remove(note)));
        let value = if self.is_wrapped() { object.shift_remove(WRAPPER).unwrap_or_default() } else { object.into() };
        self.validator.validate(&value).map_err(|error| format!("at '{}': {error}", error.instance_path()))?;
        Ok(go::json::sorted(value))
    }
}

/// A readable file is used whatever its name. Other text is inline JSON, unless it looks like a path.
fn read(argument: &str) -> Result<Value, String> {
    let is_inline = argument.trim_start().starts_with('{');
    let is_path = !is_inline && (argument.contains(['/', '\\']) || argument.to_lowercase().ends_with(".json"));
    let bytes = match std::fs::read(argument) {
        Err(error) if is_path => {
            return Err(format!(
                "failed to read schema file {}: open {argument}: {}",
                quote(argument),
                go::reason(&error)
            ));
        }
        read => read.unwrap_or_else(|_| argument.into()),
    };
    go::decoder::parse(&bytes).map_err(|error| format!("schema is not valid JSON: {error}"))
}

fn require_object(schema: Value) -> Result<Value, String> {
    match schema.get("type") {
        _ if !schema.is_object() => Err(r#"schema root must be a JSON object with "type": "object""#.into()),
        None => Err(r#"schema root must specify "type": "object""#.into()),
        Some(kind) if kind == "object" => Ok(schema),
        Some(kind) => {
            let kind = kind.as_str().map_or_else(|| kind.to_string(), String::from);
            Err(format!(r#"schema root "type" must be "object", got {kind}"#))
        }
    }
}
