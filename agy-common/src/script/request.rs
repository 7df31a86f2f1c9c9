//! Reads the body of a Gemini request: its prompts, its declared tools and the results of its calls.

use serde_json::Value;

/// A message from one agent to another.
pub(super) struct Message<'a> {
    /// The id of a conversation.
    pub sender: &'a str,
    pub content: &'a str,
}

impl<'a> Message<'a> {
    fn within(text: &'a str) -> Option<Self> {
        let (_, fields) = text.split_once("[Message] timestamp=")?;
        let (_, from_sender) = fields.split_once(" sender=")?;
        let (_, rest) = from_sender.split_once(" content=")?;
        let (content, _) = rest.rsplit_once("</SYSTEM_MESSAGE>")?;
        Some(Self {
            sender: from_sender.split(' ').next()?,
            content: content.trim(),
        })
    }
}

/// What tells a request's conversation from others: its id, or else what began it.
pub(super) fn conversation_key(request: &Value) -> &str {
    conversation_id(request)
        .or_else(|| prompts(request).next())
        .or_else(|| texts(request).next())
        .unwrap_or_default()
}

pub(super) fn conversation_id(request: &Value) -> Option<&str> {
    system_texts(request).find_map(|text| {
        let (_, rest) = text.split_once("Conversation ID:")?;
        rest.split_whitespace().next()
    })
}

pub(super) fn system_texts(request: &Value) -> impl Iterator<Item = &str> {
    items(&request["systemInstruction"]["parts"]).filter_map(|part| part["text"].as_str())
}

/// In a subagent's request, the message that started it.
pub(super) fn first_message(request: &Value) -> Option<Message<'_>> {
    texts(request).find_map(Message::within)
}

/// The content of the latest message, whether it came by itself or with a tool's result.
pub(super) fn latest_message(request: &Value) -> Option<&str> {
    parts(request).rev().find_map(|part| {
        let result = &part["functionResponse"]["response"]["output"];
        let text = part["text"].as_str().or(result.as_str())?;
        Some(Message::within(text)?.content)
    })
}

/// The conversation of the subagent that was started last.
pub(super) fn latest_subagent(request: &Value) -> Option<&str> {
    parts(request).rev().find_map(|part| {
        let response = &part["functionResponse"];
        let output = response["response"]["output"].as_str();
        let output = output.filter(|_| response["name"] == "invoke_subagent")?;
        let (_, rest) = output.rsplit_once("\"conversationId\":")?;
        rest.split('"').nth(1)
    })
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
