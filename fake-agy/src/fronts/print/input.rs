//! `--input-format stream-json`: messages on standard input, with Go's decoding rules.

use std::io::{BufReader, Read};

use serde_json::Value;

use crate::clock::Mailbox;
use crate::go::decoder::Decoder;
use crate::go::{json, quote};

#[derive(Debug)]
pub enum Message {
    Prompt(String),
    /// An event that agy does not know, which it skips with a warning.
    Unknown(String),
    /// Ends the session.
    Bad(InputError),
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// Holds the words of Go's decoder.
    #[error("failed to decode stream input: {0}")]
    NotJson(String),
    #[error("failed to decode stream input: json: cannot unmarshal {found} into Go {target}")]
    WrongType {
        found: &'static str,
        target: &'static str,
    },
    #[error(r#"stream input message is missing the "event" field"#)]
    NoEvent,
    #[error("stream input message event {} is not supported", quote(.0))]
    ControlEvent(String),
    #[error(r#"stream input content block type {} is not supported (only "text")"#, quote(.0))]
    UnsupportedBlock(String),
    #[error(r#"stream input "user" message is missing the "message" field"#)]
    NoMessage,
    #[error(r#"stream input "user" message has no content"#)]
    NoContent,
}

impl InputError {
    pub fn exit(&self) -> u8 {
        if matches!(self, Self::ControlEvent(_)) {
            2
        } else {
            1
        }
    }
}

/// Reads on a thread of its own, up to the end of the input or the first bad message.
pub fn read(input: impl Read + Send + 'static) -> std::io::Result<Mailbox<Message>> {
    Mailbox::spawn(move |post| {
        for value in Decoder::new(BufReader::new(input)) {
            let value = value.map_err(|error| InputError::NotJson(error.to_string()));
            match value.and_then(|value| decode(&value)) {
                Ok(message) => post(message),
                Err(error) => return post(Message::Bad(error)),
            }
        }
    })
}

/// Go matches a key to a field whatever its case.
fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut fields = object.as_object().into_iter().flatten();
    fields
        .rfind(|(key, _)| key.eq_ignore_ascii_case(name))
        .map_or(&Value::Null, |(_, value)| value)
}

/// Null fits every type in Go.
fn expect(value: &Value, kind: &str, target: &'static str) -> Result<(), InputError> {
    match json::kind(value) {
        found if found == kind || found == "null" => Ok(()),
        found => Err(InputError::WrongType { found, target }),
    }
}

fn decode(value: &Value) -> Result<Message, InputError> {
    let event = field(value, "event");
    let message = field(value, "message");
    expect(
        value,
        "object",
        "value of type printmode.StreamInputMessage",
    )?;
    expect(
        event,
        "string",
        "struct field StreamInputMessage.event of type string",
    )?;
    expect(
        message,
        "object",
        "struct field StreamInputMessage.message of type printmode.StreamInputUserMessage",
    )?;
    match event.as_str().unwrap_or_default() {
        "" => Err(InputError::NoEvent),
        "user" if message.is_null() => Err(InputError::NoMessage),
        "user" => text(field(message, "content")).map(Message::Prompt),
        control @ ("control_request" | "control_response") => {
            Err(InputError::ControlEvent(control.into()))
        }
        other => Ok(Message::Unknown(other.into())),
    }
}

fn text(content: &Value) -> Result<String, InputError> {
    fn block(block: &Value) -> Result<&str, InputError> {
        match field(block, "type").as_str().unwrap_or_default() {
            "text" => Ok(field(block, "text").as_str().unwrap_or_default()),
            other => Err(InputError::UnsupportedBlock(other.into())),
        }
    }
    let text = match content {
        Value::Array(blocks) => blocks
            .iter()
            .map(block)
            .collect::<Result<Vec<_>, _>>()?
            .join("\n"),
        other => other.as_str().unwrap_or_default().into(),
    };
    if text.trim().is_empty() {
        Err(InputError::NoContent)
    } else {
        Ok(text)
    }
}
