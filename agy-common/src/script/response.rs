//! The model's answer to one request, in Gemini's terms and before any transport.

use serde_json::{Map, Value, json};

use super::action::{ApiError, Then};
use super::calls::finish_part;
use super::quantities::TokenCounts;

#[derive(Debug, Clone, PartialEq)]
pub enum Response {
    Stream {
        /// `GenerateContentResponse` objects, one per server-sent event.
        events: Vec<Value>,
        end: StreamEnd,
        /// A script has said where the text is cut. Otherwise all of it is in one event.
        has_given_deltas: bool,
    },
    Error(ApiError),
    /// Not even headers.
    Silence,
    /// The connection closes with no answer.
    Disconnect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StreamEnd {
    Complete,
    /// The stream ends with [`Response::BROKEN_RECORD`].
    Broken,
    /// The stream stays open.
    Stalled,
}

/// What goes into a stream.
#[derive(Default)]
pub(super) struct Content<'a> {
    pub thought: Option<&'a str>,
    /// Each is an event. The last shares its event with the calls.
    pub texts: Vec<&'a str>,
    pub has_given_deltas: bool,
    pub calls: Vec<Value>,
    pub then: Option<Then>,
    /// Without it a reply that ends has the usual counts, and another has none.
    pub usage: Option<TokenCounts>,
}

impl Response {
    /// The start of a record whose end never comes.
    pub const BROKEN_RECORD: &str = r#"data: {"candidates": [{"cont"#;

    /// A whole answer.
    pub fn text(text: &str) -> Self {
        Self::stream(Content {
            texts: vec![text],
            ..Content::default()
        })
    }

    /// An event in the middle of an answer.
    pub fn delta(text: &str) -> Value {
        event(vec![json!({"text": text})])
    }

    pub(super) fn stream(mut content: Content) -> Self {
        let finish_reason = match content.then {
            None => "STOP",
            Some(Then::Safety) => "SAFETY",
            Some(Then::MaxTokens) => "MAX_TOKENS",
            Some(Then::Hang) => return Self::unfinished(&content, StreamEnd::Stalled),
            Some(Then::Break) => return Self::unfinished(&content, StreamEnd::Broken),
        };
        let mut parts = Vec::new();
        if let Some(text) = content.texts.pop()
            && (!text.is_empty() || content.calls.is_empty())
        {
            parts.push(json!({"text": text}));
        }
        parts.append(&mut content.calls);
        let mut last = event(parts);
        last["candidates"][0]["finishReason"] = finish_reason.into();
        last["usageMetadata"] = content.usage.unwrap_or(TokenCounts::USUAL).metadata();
        let mut events = deltas(&content);
        events.push(last);
        Self::Stream {
            events,
            end: StreamEnd::Complete,
            has_given_deltas: content.has_given_deltas,
        }
    }

    fn unfinished(content: &Content, end: StreamEnd) -> Self {
        let mut events = deltas(content);
        if let (Some(last), Some(usage)) = (events.last_mut(), content.usage) {
            last["usageMetadata"] = usage.metadata();
        }
        Self::Stream {
            events,
            end,
            has_given_deltas: content.has_given_deltas,
        }
    }
}

/// A call of `finish` with this object.
pub fn finish(request: &Value, object: Map<String, Value>) -> Response {
    Response::stream(Content {
        calls: vec![finish_part(request, object)],
        ..Content::default()
    })
}

fn deltas(content: &Content) -> Vec<Value> {
    let thought = content
        .thought
        .map(|text| event(vec![json!({"text": text, "thought": true})]));
    let filled = content.texts.iter().filter(|text| !text.is_empty());
    thought
        .into_iter()
        .chain(filled.map(|text| Response::delta(text)))
        .collect()
}

fn event(parts: Vec<Value>) -> Value {
    let mut event = json!({"candidates": [{"content": {"role": "model"}}]});
    // `json!` would copy the parts.
    event["candidates"][0]["content"]["parts"] = parts.into();
    event
}

impl ApiError {
    /// The body of the HTTP response.
    pub fn body(&self) -> Value {
        let mut details: Vec<Value> = self.details.iter().cloned().map(Value::Object).collect();
        if let Some(seconds) = self.retry_delay {
            details.push(json!({
                "@type": "type.googleapis.com/google.rpc.RetryInfo",
                "retryDelay": format!("{seconds}s"),
            }));
        }
        json!({"error": {"code": self.code, "message": self.message, "status": self.status, "details": details}})
    }
}
