//! `--json-schema`: reading it, and the `finish` tool that it becomes.

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use crate::args::{Args, Format};
use crate::go::{self, quote};
use crate::refusal::Refusal;
use crate::release::{Behaviour, Release};

/// The two notes that agy asks of a call, besides the fields of its tool.
pub const NOTE_FIELDS: [&str; 2] = ["toolAction", "toolSummary"];

/// Holds a value that is no object, since a tool's arguments always are one.
const WRAPPER: &str = "result";

#[derive(Debug)]
pub struct Schema {
    /// As the result echoes it.
    pub written: Value,
    validator: Validator,
    /// The note fields that `finish` takes besides those of the schema.
    notes: Vec<&'static str>,
}

/// Why the value of the flag is no schema.
#[derive(Debug, thiserror::Error)]
enum InvalidSchema {
    #[error("failed to read schema file {}: open {path}: {}", quote(.path), go::reason(.error))]
    Unreadable { path: String, error: std::io::Error },
    #[error("schema is not valid JSON: {0}")]
    NotJson(String),
    #[error(r#"schema root must be a JSON object with "type": "object""#)]
    NotAnObject,
    #[error(r#"schema root must specify "type": "object""#)]
    NoType,
    #[error(r#"schema root "type" must be "object", got {0}"#)]
    WrongType(String),
    #[error("{0}")]
    Rejected(String),
}

/// Where and how a value breaks the schema.
#[derive(Debug, thiserror::Error)]
#[error("at '{place}': {why}")]
pub struct SchemaMismatch {
    place: String,
    why: String,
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
        let invalid =
            |why: InvalidSchema| Refusal::error(1, format!("invalid --json-schema: {why}"));
        let written = match read(&args.schema) {
            read if release.has(Behaviour::StrictSchema) => {
                read.and_then(require_object).map_err(invalid)?
            }
            Ok(schema @ Value::Object(_)) => schema,
            _ if ["string", "number", "integer", "boolean"].contains(&&*args.schema) => {
                json!({"type": args.schema})
            }
            _ => json!({"type": "string", "description": args.schema}),
        };
        let validator = jsonschema::validator_for(&written)
            .map_err(|error| invalid(InvalidSchema::Rejected(error.to_string())))?;
        let mut notes = Vec::new();
        if release.has(Behaviour::FinishTakesNotes) {
            notes.extend(NOTE_FIELDS);
            notes.retain(|note| written["properties"].get(note).is_none());
        }
        Ok(Some(Self {
            written,
            validator,
            notes,
        }))
    }

    fn is_wrapped(&self) -> bool {
        self.written
            .get("type")
            .is_some_and(|kind| kind != "object")
    }

    /// The parameters of `finish`: the schema, and the notes that the release asks for.
    pub fn parameters(&self) -> Value {
        let mut schema = if self.is_wrapped() {
            json!({"type": "object", "properties": {WRAPPER: self.written}, "required": [WRAPPER]})
        } else {
            self.written.clone()
        };
        let mut required = schema["required"].as_array().cloned().unwrap_or_default();
        for &note in &self.notes {
            schema["properties"][note] = json!({"type": "string"});
            required.push(note.into());
        }
        schema["required"] = required.into();
        schema
    }

    /// The `structured_output` of a call to `finish`, or what is wrong with it.
    pub fn check(&self, arguments: &Map<String, Value>) -> Result<Value, SchemaMismatch> {
        let mut object = arguments.clone();
        object.retain(|name, _| !self.notes.contains(&name.as_str()));
        let value = if self.is_wrapped() {
            object.shift_remove(WRAPPER).unwrap_or_default()
        } else {
            object.into()
        };
        self.validator
            .validate(&value)
            .map_err(|error| SchemaMismatch {
                place: error.instance_path().to_string(),
                why: error.to_string(),
            })?;
        Ok(go::json::sorted(value))
    }
}

/// A readable file is used whatever its name. Other text is inline JSON, unless it looks like a path.
fn read(argument: &str) -> Result<Value, InvalidSchema> {
    let is_inline = argument.trim_start().starts_with('{');
    let is_path = !is_inline
        && (argument.contains(['/', '\\']) || argument.to_lowercase().ends_with(".json"));
    let bytes = match std::fs::read(argument) {
        Err(error) if is_path => {
            return Err(InvalidSchema::Unreadable {
                path: argument.into(),
                error,
            });
        }
        read => read.unwrap_or_else(|_| argument.into()),
    };
    go::decoder::parse(&bytes).map_err(|error| InvalidSchema::NotJson(error.to_string()))
}

fn require_object(schema: Value) -> Result<Value, InvalidSchema> {
    match schema.get("type") {
        _ if !schema.is_object() => Err(InvalidSchema::NotAnObject),
        None => Err(InvalidSchema::NoType),
        Some(kind) if kind == "object" => Ok(schema),
        Some(kind) => {
            let kind = kind.as_str().map_or_else(|| kind.to_string(), String::from);
            Err(InvalidSchema::WrongType(kind))
        }
    }
}
