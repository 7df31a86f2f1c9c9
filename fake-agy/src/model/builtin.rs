//! The model used when nothing is scripted. It passes ordinary smoke prompts, and calls no tool.

use agy_common::script::{self, Response};
use serde_json::Value;

use super::example;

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
    let korean = prompt
        .chars()
        .any(|character| ('가'..='힣').contains(&character));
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
    const VERBS: [&str; 7] = [
        "reply",
        "respond",
        "answer with",
        "say",
        "repeat",
        "쓰세요:",
        "답하세요:",
    ];
    const FILLERS: [&str; 12] = [
        "with", "exactly", "only", "just", "the", "a", "single", "one", "word", "words", "text",
        "back",
    ];
    let is_word = |&(at, verb): &(usize, &str)| {
        !lower[..at].ends_with(|c: char| c.is_ascii_alphabetic())
            && lower[at + verb.len()..].starts_with([' ', ':'])
    };
    // Wrappers put their own instructions first.
    let found = VERBS
        .iter()
        .flat_map(|verb| lower.match_indices(verb))
        .filter(is_word)
        .max();
    let Some((at, verb)) = found else {
        let (before, _) = ["라고만", "라고 답", "라고 대답"]
            .iter()
            .find_map(|mark| prompt.rsplit_once(mark))?;
        let word = before.split_whitespace().next_back()?;
        return Some(
            word.strip_suffix('이')
                .unwrap_or(word)
                .trim_matches(['"', '\'', '“', '”']),
        );
    };
    let mut rest = prompt[at + verb.len()..].trim_start_matches([' ', ':']);
    while let Some((word, after)) = rest.split_once([' ', ':'])
        && FILLERS
            .iter()
            .any(|filler| filler.eq_ignore_ascii_case(word))
    {
        rest = after.trim_start_matches([' ', ':', '\n']);
    }
    let words = match rest.strip_prefix(['"', '\'', '`', '“']) {
        Some(quoted) => quoted.split(['"', '\'', '`', '”']).next()?,
        None => [". ", "\n", " and nothing", ", nothing"]
            .iter()
            .try_fold(rest, |text, end| text.split(end).next())?,
    };
    Some(words.trim().trim_end_matches('.'))
        .filter(|words| !words.is_empty() && words.split(' ').count() <= 8)
}

/// The first `a+b` or `a*b` of whole numbers.
fn arithmetic(prompt: &str) -> Option<u64> {
    prompt.match_indices(['+', '*']).find_map(|(at, operator)| {
        let left: u64 = prompt[..at]
            .trim_end()
            .rsplit(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()?;
        let right = prompt[at + 1..]
            .trim_start()
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()?;
        if operator == "+" {
            left.checked_add(right)
        } else {
            left.checked_mul(right)
        }
    })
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
}
