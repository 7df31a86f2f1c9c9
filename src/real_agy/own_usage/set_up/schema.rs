//! The stand-in for a `--json-schema`, and an answer that fits it.

use agy_common::example::{example, is_rejected_by};
use serde_json::{Value, json};

use super::mask::masked;

/// Nothing if ours does not fit. A schema for anything but an object is agy's to refuse.
pub fn answer(schema: &Value) -> Option<Value> {
    let object = without_nulls(example(schema, "사과").into());
    let wants_an_object = schema["type"] == "object";
    (!wants_an_object || !is_rejected_by(schema, &object)).then_some(object)
}

pub fn simple() -> Value {
    json!({"type": "object", "properties": {"answer": {"type": "string"}}})
}

/// A scenario is TOML, which has none.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items
            .into_iter()
            .filter(|it| !it.is_null())
            .map(without_nulls)
            .collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(key, field)| (key, without_nulls(field)))
            .collect(),
        other => other,
    }
}

/// Removes a schema's prose, and masks its constants.
pub fn clear(schema: &mut Value) {
    const PROSE: [&str; 5] = ["$comment", "default", "description", "examples", "title"];
    const SCHEMAS_BY_NAME: [&str; 4] = ["$defs", "definitions", "patternProperties", "properties"];
    match schema {
        Value::Array(items) => items.iter_mut().for_each(clear),
        Value::Object(keywords) => {
            keywords.retain(|keyword, _| !PROSE.contains(&keyword.as_str()));
            for (keyword, value) in keywords {
                match value {
                    _ if keyword == "const" || keyword == "enum" => mask_texts(value),
                    Value::Object(named) if SCHEMAS_BY_NAME.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(clear);
                    }
                    _ => clear(value),
                }
            }
        }
        _ => {}
    }
}

fn mask_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = masked(text),
        Value::Array(items) => items.iter_mut().for_each(mask_texts),
        Value::Object(fields) => fields.values_mut().for_each(mask_texts),
        _ => {}
    }
}
