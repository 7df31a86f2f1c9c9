//! Values that fit a JSON schema or a pattern, for a model that has nothing of its own to say.

use std::cell::Cell;

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value, json};

use crate::script;

/// Ends the work on a schema that nothing finite fits.
const VALUE_LIMIT: usize = 100_000;

/// An object that fits the schema of the `finish` tool, with `text` in its strings.
pub fn example(schema: &Value, text: &str) -> Map<String, Value> {
    let mut object = Example {
        root: schema,
        text,
        budget: Cell::new(VALUE_LIMIT),
    }
    .object(schema, 0, 0);
    object.retain(|key, _| !script::FINISH_NOTES.iter().any(|(note, _)| note == key));
    object
}

/// Whether `schema` is a valid one that `value` does not fit.
pub fn is_rejected_by(schema: &Value, value: &Value) -> bool {
    jsonschema::validator_for(schema).is_ok_and(|validator| !validator.is_valid(value))
}

/// A short text that `pattern` matches, if that is a regular expression.
pub fn example_match(pattern: &str) -> Option<String> {
    Some(matching(&regex_syntax::parse(pattern).ok()?, 1))
}

struct Example<'a> {
    root: &'a Value,
    text: &'a str,
    /// How many more values may be made.
    budget: Cell<usize>,
}

impl Example<'_> {
    /// Below this depth only what is required is filled in, so that a recursive schema ends.
    const GENEROUS_DEPTH: usize = 3;
    const DEPTH_LIMIT: usize = 16;

    fn may_go_on(&self, depth: usize) -> bool {
        depth < Self::DEPTH_LIMIT && self.budget.replace(self.budget.get().saturating_sub(1)) > 0
    }

    /// `nth` makes the items of an array differ.
    fn value(&self, schema: &Value, depth: usize, nth: usize) -> Value {
        let pick = |key: &str| {
            schema[key]
                .as_array()
                .and_then(|options| options.get(nth % options.len().max(1)))
        };
        let reference = schema["$ref"]
            .as_str()
            .and_then(|path| self.root.pointer(path.strip_prefix('#')?));
        let branch = ["anyOf", "oneOf", "allOf"]
            .iter()
            .find_map(|key| schema[key].get(0));
        let count = |key: &str| schema[key].as_u64().map(|count| count.min(10_000) as usize);
        if !self.may_go_on(depth) {
            return Value::Null;
        }
        if let Some(given) = schema.get("const").or(pick("enum")).or(pick("examples")) {
            return given.clone();
        }
        if let Some(inner) = reference
            .or(branch)
            .filter(|_| schema.get("type").is_none())
        {
            return self.value(inner, depth + 1, nth);
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("object") => self.object(schema, depth, nth).into(),
            None if schema.get("properties").is_some() => self.object(schema, depth, nth).into(),
            Some("array") => {
                let fixed = schema["prefixItems"].as_array().map_or(0, Vec::len);
                let length = count("minItems")
                    .unwrap_or(0)
                    .max(fixed)
                    .max(usize::from(depth < Self::GENEROUS_DEPTH));
                let item = |nth| {
                    self.value(
                        schema["prefixItems"].get(nth).unwrap_or(&schema["items"]),
                        depth + 1,
                        nth,
                    )
                };
                (0..length.min(count("maxItems").unwrap_or(length)))
                    .map(item)
                    .collect()
            }
            Some(kind @ ("integer" | "number")) => number(schema, kind == "integer", nth),
            Some("boolean") => true.into(),
            Some("null") => Value::Null,
            _ => {
                if let Some(pattern) = schema["pattern"]
                    .as_str()
                    .and_then(|pattern| regex_syntax::parse(pattern).ok())
                {
                    return matching(&pattern, count("minLength").unwrap_or(1)).into();
                }
                let text = match schema["format"].as_str() {
                    Some("date-time") => "2026-01-01T00:00:00Z",
                    Some("date") => "2026-01-01",
                    Some("email") => "user@example.com",
                    Some("uri") => "https://example.com/",
                    Some("uuid") => "00000000-0000-4000-8000-000000000000",
                    _ => self.text,
                };
                let text = if nth == 0 {
                    text.into()
                } else {
                    format!("{nth} {text}")
                };
                let text = format!("{text:.<width$}", width = count("minLength").unwrap_or(0));
                text.chars()
                    .take(count("maxLength").unwrap_or(usize::MAX))
                    .collect::<String>()
                    .into()
            }
        }
    }

    fn object(&self, schema: &Value, depth: usize, nth: usize) -> Map<String, Value> {
        let required = schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let optional = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|_| depth < Self::GENEROUS_DEPTH);
        let mut object = Map::new();
        for key in optional.map(|(key, _)| key.as_str()).chain(required) {
            object
                .entry(key)
                .or_insert_with(|| self.value(&schema["properties"][key], depth + 1, nth));
        }
        let referred = schema["$ref"]
            .as_str()
            .and_then(|path| self.root.pointer(path.strip_prefix('#')?));
        let one_branch = ["anyOf", "oneOf"]
            .into_iter()
            .filter_map(|key| schema[key].get(0));
        for part in schema["allOf"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(one_branch)
            .chain(referred)
        {
            for (key, value) in if self.may_go_on(depth) {
                self.object(part, depth + 1, nth)
            } else {
                Map::new()
            } {
                object.entry(key).or_insert(value);
            }
        }
        object
    }
}

fn number(schema: &Value, whole: bool, nth: usize) -> Value {
    let bound = |key: &str| schema[key].as_f64();
    let step = bound("multipleOf").unwrap_or(1.0);
    let low = bound("exclusiveMinimum").map(|low| (low / step).floor() + 1.0);
    let high = bound("exclusiveMaximum").map(|high| (high / step).ceil() - 1.0);
    let low = low
        .or(bound("minimum").map(|low| (low / step).ceil()))
        .unwrap_or(f64::MIN);
    let high = high
        .or(bound("maximum").map(|high| (high / step).floor()))
        .unwrap_or(f64::MAX);
    if low > high && !whole {
        let between = |a, b| bound(a).or(bound(b)).unwrap_or_default() / 2.0;
        return json!(
            between("minimum", "exclusiveMinimum") + between("maximum", "exclusiveMaximum")
        );
    }
    let chosen = (low.max(1.0) + nth as f64).min(high) * step;
    if chosen.fract() == 0.0 {
        json!(chosen as i64)
    } else {
        json!(chosen)
    }
}

/// A text that the pattern matches. An open repetition runs to `length`.
fn matching(pattern: &Hir, length: usize) -> String {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into(),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |wanted: &char| {
                class
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(wanted))
            };
            "a1A "
                .chars()
                .find(holds)
                .or(class.iter().next().map(|range| range.start()))
                .into_iter()
                .collect()
        }
        HirKind::Repetition(repeated) => {
            let times = length
                .min(repeated.max.map_or(length, |max| max as usize))
                .max(repeated.min as usize);
            let once = matching(&repeated.sub, 1);
            once.repeat(times.min(VALUE_LIMIT / once.len().max(1)))
        }
        HirKind::Capture(group) => matching(&group.sub, length),
        HirKind::Concat(parts) => parts.iter().map(|part| matching(part, length)).collect(),
        HirKind::Alternation(options) => matching(&options[0], length),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(json!({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 4}))]
    #[case(json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}))]
    #[case(json!({"type": "integer", "maximum": -3}))]
    #[case(json!({"type": "string", "minLength": 40, "maxLength": 41}))]
    #[case(json!({"type": "array", "minItems": 3, "uniqueItems": true, "items": {"enum": ["a", "b", "c"]}}))]
    #[case(json!({"anyOf": [{"type": "boolean"}, {"type": "null"}]}))]
    #[case(json!({"type": "array", "items": {"$ref": "#"}}))]
    #[case(json!({"type": "string", "pattern": r"^v\d+\.[a-f]{2}(-rc|-beta)?$"}))]
    fn fits_a_schema(#[case] field: Value) {
        let schema = json!({"type": "object", "properties": {"a": field}, "required": ["a"]});
        let object = example(&schema, "text").into();
        assert!(jsonschema::is_valid(&schema, &object), "{object}");
    }
}
