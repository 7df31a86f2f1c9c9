//! A conversation's title, for which agy asks a small model of its own accord.

use std::time::Duration;

use serde_json::json;

use crate::clock::{Cancellation, Clock};
use crate::conversation::title_of;
use crate::model::Model;
use crate::setup::Setup;

const MODEL: &str = "gemini-3.1-flash-lite-preview";
/// Test servers know the request by its last three words.
const INSTRUCTION: &str = "You are a conversation title generator";
/// agy asks beside the turn, and the fake ahead of it. So a server that stalls must not hold it up for long.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// What the model's server suggests if there is one, and else the start of the prompt.
pub fn for_prompt(
    prompt: &str,
    setup: &Setup,
    clock: &Clock,
    cancellation: Cancellation,
) -> String {
    let suggested = suggestion(prompt, setup, clock, cancellation);
    title_of(suggested.as_deref().unwrap_or(prompt))
}

fn suggestion(
    prompt: &str,
    setup: &Setup,
    clock: &Clock,
    cancellation: Cancellation,
) -> Option<String> {
    let request = json!({
        "contents": [{"role": "user", "parts": [{"text": prompt}]}],
        "systemInstruction": {"role": "user", "parts": [{"text": INSTRUCTION}]},
    });
    let waiter = clock.waiter(Some(LONGEST_WAIT), cancellation);
    let mut exchange = setup.endpoint(MODEL)?.ask(&request, &waiter).ok()?;
    let mut title = String::new();
    while let Some(event) = exchange.next(&waiter).ok()? {
        let event = event.ok()?;
        title += event["candidates"][0]["content"]["parts"][0]["text"]
            .as_str()
            .unwrap_or_default();
    }
    (!title.trim().is_empty()).then_some(title)
}

pub fn update(title: &str) -> serde_json::Value {
    json!({"sessionUpdate": "session_info_update", "title": title})
}
