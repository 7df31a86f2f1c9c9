//! JSON-RPC messages, read as strictly as agy reads them, and the types that it demands of each result.
//!
//! agy decodes into Go structs. A field may be missing, null or unknown, but one of the wrong type fails the request.

use serde::Deserialize;
use serde_json::Value;

use super::error::ClientError;

/// The longest message that a server may send, in bytes.
pub const SIZE_LIMIT: u64 = 32 << 20;
/// The protocol without `initialize`, which agy offers first.
pub const STATELESS_PROTOCOL: &str = "2026-07-28";

pub enum Shape {
    Text,
    Boolean,
    Integer,
    List(&'static Shape),
    /// An object, and the fields of it that are checked.
    Object(&'static [(&'static str, Shape)]),
}

use Shape::{Boolean, Integer, List, Object, Text};

const ANY_OBJECT: Shape = Object(&[]);
const ICONS: Shape = List(&Object(&[
    ("src", Text),
    ("mimeType", Text),
    ("sizes", List(&Text)),
    ("theme", Text),
]));
const CAPABILITY: Shape = Object(&[("listChanged", Boolean)]);
const ENVELOPE: Shape = Object(&[
    ("method", Text),
    ("error", Object(&[("code", Integer), ("message", Text)])),
]);

/// The result of `initialize` and of `server/discover`.
pub const GREETING: Shape = Object(&[
    ("_meta", ANY_OBJECT),
    ("protocolVersion", Text),
    ("instructions", Text),
    (
        "serverInfo",
        Object(&[
            ("name", Text),
            ("title", Text),
            ("version", Text),
            ("websiteUrl", Text),
            ("icons", ICONS),
        ]),
    ),
    (
        "capabilities",
        Object(&[
            ("completions", ANY_OBJECT),
            ("experimental", ANY_OBJECT),
            ("extensions", ANY_OBJECT),
            ("logging", ANY_OBJECT),
            ("prompts", CAPABILITY),
            (
                "resources",
                Object(&[("listChanged", Boolean), ("subscribe", Boolean)]),
            ),
            ("tools", CAPABILITY),
        ]),
    ),
]);

const ANNOTATIONS: Shape = Object(&[
    ("title", Text),
    ("destructiveHint", Boolean),
    ("idempotentHint", Boolean),
    ("openWorldHint", Boolean),
    ("readOnlyHint", Boolean),
]);
const TOOL: Shape = Object(&[
    ("_meta", ANY_OBJECT),
    ("name", Text),
    ("title", Text),
    ("description", Text),
    ("icons", ICONS),
    ("annotations", ANNOTATIONS),
]);
/// The result of `tools/list`.
pub const TOOL_PAGE: Shape = Object(&[
    ("_meta", ANY_OBJECT),
    ("nextCursor", Text),
    ("tools", List(&TOOL)),
]);

impl Shape {
    /// `path` names `value` in the error.
    pub fn check(&self, value: &Value, path: &str) -> Result<(), ClientError> {
        match (self, value) {
            (_, Value::Null) | (Text, Value::String(_)) | (Boolean, Value::Bool(_)) => {}
            (Integer, _) if value.is_i64() => {}
            (List(shape), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    shape.check(item, &format!("{path}[{index}]"))?;
                }
            }
            (Object(fields), Value::Object(_)) => {
                for (name, shape) in *fields {
                    shape.check(&value[name], &format!("{path}.{name}"))?;
                }
            }
            _ => {
                return Err(ClientError::WrongType {
                    path: path.into(),
                    expected: self.name(),
                });
            }
        }
        Ok(())
    }

    fn name(&self) -> &'static str {
        match self {
            Text => "a string",
            Boolean => "true or false",
            Integer => "an integer",
            List(_) => "an array",
            Object(_) => "an object",
        }
    }
}

/// The first JSON value of `bytes`. As in Go, bytes that are not UTF-8 become U+FFFD.
pub fn first_value(bytes: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(bytes);
    Value::deserialize(&mut serde_json::Deserializer::from_str(&text)).ok()
}

pub fn is_valid(message: &Value) -> bool {
    let is_addressed =
        message["method"].is_string() || message["id"].is_number() || message["id"].is_string();
    message["jsonrpc"] == "2.0" && is_addressed && ENVELOPE.check(message, "").is_ok()
}

/// Whether `message` is the response to `request`.
pub fn answers(message: &Value, request: &Value) -> bool {
    !message["method"].is_string() && message["id"].as_f64() == request["id"].as_f64()
}

/// The result of a response, or its error.
pub fn result(mut response: Value) -> Result<Value, ClientError> {
    let error = &response["error"];
    if error.is_null() {
        return Ok(response["result"].take());
    }
    let message = error["message"].as_str().unwrap_or("error").to_owned();
    Err(ClientError::Refused {
        message,
        code: error["code"].as_i64().unwrap_or_default(),
    })
}
