//! The model's questions, as a form for the client or as text for the chat.

use serde_json::{Map, Value, json};

use crate::conversation::FunctionCall;

pub struct Questions<'a>(Vec<Question<'a>>);

struct Question<'a> {
    /// `q1`, `q2` and on.
    field: String,
    text: &'a str,
    options: Vec<&'a str>,
    takes_several: bool,
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl<'a> Questions<'a> {
    pub fn of(call: &'a FunctionCall) -> Self {
        let asked = call.arguments.get("questions").into_iter().flat_map(items);
        let questions = asked.zip(1..).map(|(question, number)| Question {
            field: format!("q{number}"),
            text: question["question"].as_str().unwrap_or_default(),
            options: items(&question["options"])
                .filter_map(Value::as_str)
                .collect(),
            takes_several: question["is_multi_select"] == true,
        });
        Self(questions.collect())
    }

    /// The `requestedSchema` of `elicitation/create`. Only that of one choice among options is recorded.
    pub fn schema(&self) -> Value {
        let mut fields = Map::new();
        for question in &self.0 {
            let numbered = question.options.iter().zip(1..);
            let options: Vec<_> = numbered
                .map(|(option, number)| json!({"const": format!("{number}"), "title": option}))
                .collect();
            let field = if options.is_empty() {
                json!({"type": "string", "title": question.text})
            } else if question.takes_several {
                json!({"type": "array", "title": question.text, "items": {"anyOf": options}})
            } else {
                json!({"type": "string", "title": question.text, "oneOf": options})
            };
            fields.insert(question.field.clone(), field);
            let description = format!("Optional free-form answer to: {}", question.text);
            fields.insert(
                format!("{}_other", question.field),
                json!({"type": "string", "title": "Other", "description": description}),
            );
        }
        json!({"type": "object", "properties": fields})
    }

    /// One for each question, from the client's result. `None` unless the user has accepted the form.
    pub fn answers(&self, result: &Value) -> Option<Vec<String>> {
        let form = &result["content"];
        (result["action"] == "accept").then(|| {
            self.0
                .iter()
                .map(|question| question.answer(form))
                .collect()
        })
    }

    pub fn as_text(&self) -> String {
        let mut text = String::new();
        for question in &self.0 {
            text += &format!("{}\n", question.text);
            for (option, number) in question.options.iter().zip(1..) {
                text += &format!("{number}. {option}\n");
            }
        }
        text
    }
}

impl Question<'_> {
    fn answer(&self, form: &Value) -> String {
        let chosen = &form[&self.field];
        let mut parts = Vec::new();
        for value in items(chosen).chain([chosen]).filter_map(Value::as_str) {
            let index = value
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1));
            parts.push(
                index
                    .and_then(|index| self.options.get(index))
                    .unwrap_or(&value)
                    .to_owned(),
            );
        }
        parts.extend(form[format!("{}_other", self.field)].as_str());
        parts.retain(|part| !part.is_empty());
        parts.dedup();
        parts.join(", ")
    }
}
