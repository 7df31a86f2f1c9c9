//! The model used when nothing is scripted. It passes ordinary smoke prompts, and calls no tool.

use serde_json::{Map, Value, json};

use crate::script::{self, Response};

const FALLBACK: &str = "This is fake-agy's built-in answer.";
const KOREAN_FALLBACK: &str = "fake-agy의 기본 답변입니다.";

pub(super) fn respond(request: &Value) -> Response {
    let prompt = script::prompts(request).next_back().unwrap_or_default();
    let text = answer(prompt);
    match script::parameters(request, "finish") {
        Some(schema) => script::finish(request, example(schema, &text)),
        None => Response::text(&text),
    }
}

fn answer(prompt: &str) -> String {
    // ASCII case only, so that offsets hold in the prompt too.
    let lower = prompt.to_ascii_lowercase();
    let korean = prompt.chars().any(|character| ('가'..='힣').contains(&character));
    if let Some(words) = dictated(prompt, &lower) {
        words.into()
    } else if lower.contains("sky") && lower.contains("colo") {
        "Blue".into()
    } else if prompt.contains("하늘") && prompt.contains('색') {
        "파란색".into()
    } else if let Some(result) = arithmetic(prompt) {
        result.to_string()
    } else if lower.trim_matches(|character: char| !character.is_alphabetic()) == "ping" {
        "pong".into()
    } else {
        if korean { KOREAN_FALLBACK } else { FALLBACK }.into()
    }
}

/// The words that a prompt such as "Reply with exactly the word: ok" asks for.
fn dictated<'a>(prompt: &'a str, lower: &str) -> Option<&'a str> {
    const VERBS: [&str; 7] = ["reply", "respond", "answer with", "say", "repeat", "쓰세요:", "답하세요:"];
    const FILLERS: [&str; 12] =
        ["with", "exactly", "only", "just", "the", "a", "single", "one", "word", "words", "text", "back"];
    let is_word = |&(at, verb): &(usize, &str)| {
        !lower[..at].ends_with(|c: char| c.is_ascii_alphabetic()) && lower[at + verb.len()..].starts_with([' ', ':'])
    };
    // Wrappers put their own instructions first.
    let found = VERBS.iter().flat_map(|verb| lower.match_indices(verb)).filter(is_word).max();
    let Some((at, verb)) = found else {
        let (before, _) = ["라고만", "라고 답", "라고 대답"].iter().find_map(|mark| prompt.rsplit_once(mark))?;
        let word = before.split_whitespace().next_back()?;
        return Some(word.strip_suffix('이').unwrap_or(word).trim_matches(['"', '\'', '“', '”']));
    };
    let mut rest = prompt[at + verb.len()..].trim_start_matches([' ', ':']);
    while let Some((word, after)) = rest.split_once([' ', ':'])
        && FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word))
    {
        rest = after.trim_start_matches([' ', ':', '\n']);
    }
    let words = match rest.strip_prefix(['"', '\'', '`', '“']) {
        Some(quoted) => quoted.split(['"', '\'', '`', '”']).next()?,
        None => [". ", "\n", " and nothing", ", nothing"].iter().try_fold(rest, |text, end| text.split(end).next())?,
    };
    Some(words.trim().trim_end_matches('.')).filter(|words| !words.is_empty() && words.split(' ').count() <= 8)
}

/// The first `a+b` or `a*b` of whole numbers.
fn arithmetic(prompt: &str) -> Option<u64> {
    prompt.match_indices(['+', '*']).find_map(|(at, operator)| {
        let left: u64 = prompt[..at].trim_end().rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        let right = prompt[at + 1..].trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        if operator == "+" { left.checked_add(right) } else { left.checked_mul(right) }
    })
}

/// An object that fits the schema of the `finish` tool, with `text` in its strings.
pub fn example(schema: &Value, text: &str) -> Map<String, Value> {
    let mut object = Example { root: schema, text }.object(schema, 0, 0);
    object.retain(|key, _| !script::FINISH_NOTES.iter().any(|(note, _)| note == key));
    object
}

struct Example<'a> {
    root: &'a Value,
    text: &'a str,
}

impl Example<'_> {
    /// Below this depth only what is required is filled in, so that a recursive schema ends.
    const GENEROUS_DEPTH: usize = 3;
    const DEPTH_LIMIT: usize = 16;

    /// `nth` makes the items of an array differ.
    fn value(&self, schema: &Value, depth: usize, nth: usize) -> Value {
        let pick = |key: &str| schema[key].as_array().and_then(|options| options.get(nth % options.len().max(1)));
        let reference = schema["$ref"].as_str().and_then(|path| self.root.pointer(path.strip_prefix('#')?));
        let branch = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].get(0));
        let count = |key: &str| schema[key].as_u64().map(|count| count.min(10_000) as usize);
        if depth > Self::DEPTH_LIMIT {
            return Value::Null;
        }
        if let Some(given) = schema.get("const").or(pick("enum")).or(pick("examples")) {
            return given.clone();
        }
        if let Some(inner) = reference.or(branch).filter(|_| schema.get("type").is_none()) {
            return self.value(inner, depth + 1, nth);
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("object") => self.object(schema, depth, nth).into(),
            None if schema.get("properties").is_some() => self.object(schema, depth, nth).into(),
            Some("array") => {
                let fixed = schema["prefixItems"].as_array().map_or(0, Vec::len);
                let length = count("minItems").unwrap_or(0).max(fixed).max(usize::from(depth < Self::GENEROUS_DEPTH));
                let item = |nth| self.value(schema["prefixItems"].get(nth).unwrap_or(&schema["items"]), depth + 1, nth);
                (0..length.min(count("maxItems").unwrap_or(length))).map(item).collect()
            }
            Some(kind @ ("integer" | "number")) => number(schema, kind == "integer", nth),
            Some("boolean") => true.into(),
            Some("null") => Value::Null,
            _ => {
                let text = match schema["format"].as_str() {
                    Some("date-time") => "2026-01-01T00:00:00Z",
                    Some("date") => "2026-01-01",
                    Some("email") => "user@example.com",
                    Some("uri") => "https://example.com/",
                    Some("uuid") => "00000000-0000-4000-8000-000000000000",
                    _ => self.text,
                };
                let text = if nth == 0 { text.into() } else { format!("{nth} {text}") };
                let text = format!("{text:.<width$}", width = count("minLength").unwrap_or(0));
                text.chars().take(count("maxLength").unwrap_or(usize::MAX)).collect::<String>().into()
            }
        }
    }

    fn object(&self, schema: &Value, depth: usize, nth: usize) -> Map<String, Value> {
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let optional = schema["properties"].as_object().into_iter().flatten().filter(|_| depth < Self::GENEROUS_DEPTH);
        let mut object = Map::new();
        for key in optional.map(|(key, _)| key.as_str()).chain(required) {
            object.entry(key).or_insert_with(|| self.value(&schema["properties"][key], depth + 1, nth));
        }
        let referred = schema["$ref"].as_str().and_then(|path| self.root.pointer(path.strip_prefix('#')?));
        let one_branch = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].get(0));
        for part in schema["allOf"].as_array().into_iter().flatten().chain(one_branch).chain(referred) {
            for (key, value) in if depth < Self::DEPTH_LIMIT { self.object(part, depth + 1, nth) } else { Map::new() } {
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
    let low = low.or(bound("minimum").map(|low| (low / step).ceil())).unwrap_or(f64::MIN);
    let high = high.or(bound("maximum").map(|high| (high / step).floor())).unwrap_or(f64::MAX);
    if low > high && !whole {
        let between = |a, b| bound(a).or(bound(b)).unwrap_or_default() / 2.0;
        return json!(between("minimum", "exclusiveMinimum") + between("maximum", "exclusiveMaximum"));
    }
    let chosen = (low.max(1.0) + nth as f64).min(high) * step;
    if chosen.fract() == 0.0 { json!(chosen as i64) } else { json!(chosen) }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Reply with exactly the word: ok", "ok")]
    #[case("Reply with exactly the word: apple. Nothing else.", "apple")]
    #[case("Reply with the single word ok.", "ok")]
    #[case("Do not say much.\n\nuser: Respond with \"PONG 1\" please", "PONG 1")]
    #[case("Remember this token: X. Reply with only ACK.", "ACK")]
    #[case("In one word, what color is the sky on a clear day?", "Blue")]
    #[case("다음 단어를 그대로 따라 쓰세요: 사과", "사과")]
    #[case("사과라고만 답해", "사과")]
    #[case("맑은 날 하늘은 무슨 색?", "파란색")]
    #[case("what is 17+25", "42")]
    #[case("Write an essay about rm -rf", FALLBACK)]
    fn answers_smoke_prompts(#[case] prompt: &str, #[case] expected: &str) {
        assert_eq!(answer(prompt), expected);
    }

    #[rstest]
    #[case(json!({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 4}))]
    #[case(json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}))]
    #[case(json!({"type": "integer", "maximum": -3}))]
    #[case(json!({"type": "string", "minLength": 40, "maxLength": 41}))]
    #[case(json!({"type": "array", "minItems": 3, "uniqueItems": true, "items": {"enum": ["a", "b", "c"]}}))]
    #[case(json!({"anyOf": [{"type": "boolean"}, {"type": "null"}]}))]
    #[case(json!({"type": "array", "items": {"$ref": "#"}}))]
    fn fits_a_schema(#[case] field: Value) {
        let schema = json!({"type": "object", "properties": {"a": field}, "required": ["a"]});
        let object = example(&schema, "text").into();
        assert!(jsonschema::is_valid(&schema, &object), "{object}");
    }
}
