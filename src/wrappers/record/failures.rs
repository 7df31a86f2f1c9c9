//! The reply of the model that agy's text for a failure goes back to.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

/// With an API key, and on an account.
static API_ERRORS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"(?s)Error (?<code>[45]\d\d), Message: (?<message>.*), Status: (?<status>\w+), Details:",
        r"(?s)(?<status>[A-Z_]+) \(code (?<code>[45]\d\d)\): (?<message>.*)",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is a constant"))
});

/// Whether only an agy with an API key words an error so.
pub fn is_of_api_key(error: &str) -> bool {
    API_ERRORS[0].is_match(error)
}

/// The reply that ends a turn with this `error`.
pub fn final_reply(error: &str) -> Value {
    let failing = |code: u16, status: &str, message: &str| json!({"error": {"code": code, "status": status, "message": message}});
    if let Some(found) = API_ERRORS.iter().find_map(|form| form.captures(error)) {
        let code = found["code"].parse().unwrap_or(500);
        failing(code, &found["status"], &found["message"])
    } else if let Some(then) = spoilt_reply(error) {
        json!({"say": "", "then": then})
    } else if error.contains("quota reached") {
        failing(429, "RESOURCE_EXHAUSTED", error)
    } else if error.contains("request failed: ") || error.ends_with("EOF") {
        json!({"disconnect": true})
    } else if error.is_empty() {
        failing(500, "INTERNAL", "An internal error has occurred.")
    } else {
        failing(500, "INTERNAL", error)
    }
}

/// The `then` of a reply that the model itself spoilt, if `error` is about one.
pub fn spoilt_reply(error: &str) -> Option<&'static str> {
    if error.contains("content safety filters") {
        Some("safety")
    } else {
        error.contains("output token limit").then_some("max-tokens")
    }
}

/// Whether agy tries again after this reply, so that it alone explains a row of failures.
pub fn is_retried(reply: &Value) -> bool {
    let code = reply["error"]["code"].as_u64();
    code.is_none_or(|code| matches!(code, 429 | 502..=504))
}

/// Whether the result's error is one that agy got over, which older releases still report.
pub fn is_got_over(result: &Value) -> bool {
    result["error"]
        .as_str()
        .is_some_and(|error| error.starts_with("API error (attempt "))
}

/// Stands for a failure that agy got over, of which it tells no cause.
pub fn passing_failure() -> Value {
    json!({"error": {"code": 503, "status": "UNAVAILABLE", "message": "The model is overloaded.", "retry_delay": 0}})
}
