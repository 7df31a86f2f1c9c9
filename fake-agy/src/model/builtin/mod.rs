//! The model used when nothing is scripted. It passes ordinary smoke prompts, and calls no tool.
//!
//! It can repeat a [dictated](dictation) text, [recall] a word, do [arithmetic], and name a few [`FACTS`]. Each of
//! those gives nothing when it is unsure, and the answer is then one fixed sentence.

mod arithmetic;
mod dictation;
mod recall;
#[cfg(test)]
mod tests;
mod words;

use agy_common::script::{self, Response};
use serde_json::Value;

use super::example;

const FALLBACK: &str = "This is fake-agy's built-in answer.";
const KOREAN_FALLBACK: &str = "fake-agy의 기본 답변입니다.";

/// An answer, and the words that its question has.
const FACTS: [(&str, &[&str]); 5] = [
    ("Blue", &["sky", "color"]),
    ("Blue", &["sky", "colour"]),
    ("Paris", &["capital", "france"]),
    ("파란색", &["하늘", "색"]),
    ("파리", &["프랑스", "수도"]),
];

/// Whether the answer may lie in an earlier turn.
pub(super) fn needs_history(request: &Value) -> bool {
    script::prompts(request)
        .next_back()
        .is_some_and(recall::is_asked)
}

pub fn respond(request: &Value) -> Response {
    let mut prompts = script::prompts(request);
    let prompt = prompts.next_back().unwrap_or_default();
    let text = answer(prompt, prompts.rev());
    match script::parameters(request, "finish") {
        Some(schema) => script::finish(request, example(schema, &text)),
        None => Response::text(&text),
    }
}

/// `earlier` has the conversation's other prompts, newest first.
fn answer<'a>(prompt: &'a str, earlier: impl Iterator<Item = &'a str>) -> String {
    let dictated = dictation::find(prompt);
    // "What was the word? If you do not know, say NONE" asks for the word.
    let gives_a_word = dictated.is_some() && recall::states_a_word(prompt);
    if recall::is_asked(prompt)
        && !gives_a_word
        && let Some(word) = recall::find(prompt, earlier)
    {
        return word.into();
    }
    if let Some(text) = dictated {
        return text.into();
    }
    let lower = prompt.to_ascii_lowercase();
    if let Some(result) = arithmetic::solve(&lower) {
        return result.to_string();
    }
    for (fact, words) in FACTS {
        if words.iter().all(|word| lower.contains(word)) {
            return fact.into();
        }
    }
    if words::bare(&lower) == "ping" {
        return "pong".into();
    }
    let is_korean = prompt
        .chars()
        .any(|character| ('가'..='힣').contains(&character));
    if is_korean { KOREAN_FALLBACK } else { FALLBACK }.into()
}
