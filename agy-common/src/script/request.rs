//! Reads the body of a Gemini request: its prompts, its declared tools and the results of its calls.

use serde_json::Value;

/// What tells a request's conversation from others: the id in its system prompt, or else its first prompt.
pub(super) fn conversation_key(request: &Value) -> &str {
    let system_texts =
        items(&request["systemInstruction"]["parts"]).filter_map(|part| part["text"].as_str());
    let id = system_texts
        .flat_map(str::lines)
        .find_map(|line| Some(line.split_once("Conversation ID:")?.1));
    id.or_else(|| prompts(request).next()).unwrap_or_default()
}

fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn declarations(request: &Value) -> impl Iterator<Item = &Value> {
    items(&request["tools"]).flat_map(|group| items(&group["functionDeclarations"]))
}

/// The schema of a declared tool, in either spelling.
pub fn parameters<'a>(request: &'a Value, name: &str) -> Option<&'a Value> {
    let tool = declarations(request).find(|tool| tool["name"] == name)?;
    Some(
        tool.get("parametersJsonSchema")
            .unwrap_or(&tool["parameters"]),
    )
}

pub(super) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    items(&schema["required"]).filter_map(Value::as_str)
}

fn parts(request: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    items(&request["contents"]).flat_map(|content| items(&content["parts"]))
}

pub(super) fn texts(request: &Value) -> impl DoubleEndedIterator<Item = &str> {
    parts(request).filter_map(|part| part["text"].as_str())
}

/// The user's prompts, oldest first. Notices travel as user text too, but without the wrapping.
pub fn prompts(request: &Value) -> impl DoubleEndedIterator<Item = &str> {
    texts(request).filter_map(unwrap_prompt)
}

/// The prompt inside a user message, if it is one.
pub fn unwrap_prompt(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once("<USER_REQUEST>\n")?;
    // agy cuts a long message, and the closing tag with it. The model then gets agy's mark as the prompt's end.
    let is_cut = rest
        .rsplit_once('\n')
        .is_some_and(|(_, last)| last.starts_with("<truncated ") && last.ends_with(" bytes>"));
    if is_cut {
        return Some(rest);
    }
    let (prompt, _) = rest.rsplit_once("\n</USER_REQUEST>")?;
    Some(prompt)
}

/// The latest tool result, unless it is empty, without the times that agy puts before it.
pub(super) fn latest_result(request: &Value) -> Option<String> {
    let latest = parts(request)
        .rev()
        .find_map(|part| part.get("functionResponse"))?;
    let text = result_text(&latest["response"]);
    let untimed = match text.split_once("Completed At: ") {
        Some((_, rest)) => rest.split_once('\n').map_or(&*text, |(_, rest)| rest),
        None => &text,
    };
    let result = untimed.trim();
    (!result.is_empty()).then(|| result.into())
}

/// The output or the error in a `functionResponse`'s `response`, or else its JSON.
pub fn result_text(response: &Value) -> String {
    match response["output"].as_str().or(response["error"].as_str()) {
        Some(text) => text.into(),
        None => response.to_string(),
    }
}
