//! `--input-format stream-json`: messages on standard input, with Go's decoding rules.

use std::io::{BufReader, Read};

use serde_json::Value;

use crate::clock::Mailbox;
use crate::go::decoder::Decoder;
use crate::go::{json, quote};

#[derive(Debug, PartialEq)]
pub enum Message {
    Prompt(String),
    /// An event that agy does not know, which it skips with a warning.
    Unknown(String),
    /// Ends the session with this exit code and error.
    Bad(u8, String),
}

/// Reads on a thread of its own, up to the end of the input or the first bad message.
pub fn read(input: impl Read + Send + 'static) -> std::io::Result<Mailbox<Message>> {
    Mailbox::spawn(move |post| messages(input).for_each(post))
}

pub fn messages(input: impl Read) -> impl Iterator<Item = Message> {
    let mut is_over = false;
    let mut values = Decoder::new(BufReader::new(input));
    std::iter::from_fn(move || {
        let value = if is_over { return None } else { values.next()? };
        let message = value.and_then(|value| decode(&value));
        let message = message.unwrap_or_else(|why| Message::Bad(1, format!("failed to decode stream input: {why}")));
        is_over = matches!(message, Message::Bad(..));
        Some(message)
    })
}

/// Go matches a key to a field whatever its case.
fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut fields = object.as_object().into_iter().flatten();
    fields.rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(&Value::Null, |(_, value)| value)
}

/// Null fits every type in Go.
fn expect(value: &Value, kind: &str, target: &str) -> Result<(), String> {
    match json::kind(value) {
        found if found == kind || found == "null" => Ok(()),
        found => Err(format!("json: cannot unmarshal {found} into Go {target}")),
    }
}

fn decode(value: &Value) -> Result<Message, String> {
    let (event, message) = (field(value, "event"), field(value, "message"));
    expect(value, "object", "value of type printmode.StreamInputMessage")?;
    expect(event, "string", "struct field StreamInputMessage.event of type string")?;
    expect(message, "object", "struct field StreamInputMessage.message of type printmode.StreamInputUserMessage")?;
    Ok(match event.as_str().unwrap_or_default() {
        "" => Message::Bad(1, r#"stream input message is missing the "event" field"#.into()),
        "user" => text(field(message, "content")).map_or_else(|why| Message::Bad(1, why), Message::Prompt),
        control @ ("control_request" | "control_response") => {
            Message::Bad(2, format!("stream input message event {} is not supported", quote(control)))
        }
        other => Message::Unknown(other.into()),
    })
}

fn text(content: &Value) -> Result<String, String> {
    fn block(block: &Value) -> Result<&str, String> {
        match field(block, "type").as_str().unwrap_or_default() {
            "text" => Ok(field(block, "text").as_str().unwrap_or_default()),
            other => Err(format!(r#"stream input content block type {} is not supported (only "text")"#, quote(other))),
        }
    }
    let text = match content {
        Value::Array(blocks) => blocks.iter().map(block).collect::<Result<Vec<_>, _>>()?.join("\n"),
        other => other.as_str().unwrap_or_default().into(),
    };
    if text.trim().is_empty() { Err(r#"stream input "user" message has no content"#.into()) } else { Ok(text) }
}
