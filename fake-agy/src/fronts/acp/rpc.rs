//! JSON-RPC 2.0: what a line from the client is, and the errors that it can get.

use serde_json::{Value, json};

use crate::go::decoder;

#[derive(Debug)]
pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// To a request of ours. The result is null if the client has sent an error.
    Response {
        id: Value,
        result: Value,
    },
    /// The id is null where there is none to be read.
    Invalid {
        id: Value,
        error: RpcError,
    },
}

/// The texts of the first four are JSON-RPC's own. What agy says in those cases is known only for an unknown method.
#[derive(Debug, thiserror::Error)]
pub enum RpcError {
    #[error("Parse error")]
    Parse(String),
    #[error("Invalid request")]
    InvalidRequest(String),
    #[error("Method not found")]
    UnknownMethod,
    #[error("Invalid params")]
    InvalidParams(String),
    #[error("Authentication required")]
    SignedOut,
    #[error("Session not found: {0}")]
    UnknownSession(String),
    #[error("Failed to read session {0}; retry, or load it with session/load")]
    UnreadableSession(String),
    #[error("Unknown mode: {0}")]
    UnknownMode(String),
    #[error("Unknown model ID: {0}")]
    UnknownModel(String),
    #[error("Unknown config option: {0}")]
    UnknownOption(String),
    #[error("Thinking level {level:?} is not offered for model {model:?}")]
    UnknownLevel { level: String, model: String },
    /// The fake cannot go on, and says so in its own name.
    #[error("{0}")]
    Fake(String),
}

impl RpcError {
    fn code(&self) -> i32 {
        match self {
            Self::Parse(_) => -32700,
            Self::InvalidRequest(_) => -32600,
            Self::UnknownMethod => -32601,
            Self::InvalidParams(_)
            | Self::UnknownMode(_)
            | Self::UnknownModel(_)
            | Self::UnknownOption(_)
            | Self::UnknownLevel { .. } => -32602,
            Self::UnreadableSession(_) | Self::Fake(_) => -32603,
            Self::SignedOut => -32000,
            Self::UnknownSession(_) => -32002,
        }
    }

    pub fn to_json(&self) -> Value {
        let mut error = json!({"code": self.code(), "message": self.to_string()});
        if let Self::Parse(why) | Self::InvalidRequest(why) | Self::InvalidParams(why) = self {
            error["data"] = json!({"error": why});
        }
        error
    }
}

impl Message {
    pub fn parse(line: &[u8]) -> Self {
        let mut object = match decoder::parse(line) {
            Ok(Value::Object(object)) => object,
            Ok(_) => return Self::invalid(Value::Null, "a message is one JSON object"),
            Err(error) => {
                return Self::Invalid {
                    id: Value::Null,
                    error: RpcError::Parse(error.to_string()),
                };
            }
        };
        let id = object.remove("id").filter(|id| !id.is_null());
        if id
            .as_ref()
            .is_some_and(|id| !id.is_string() && !id.is_number())
        {
            return Self::invalid(Value::Null, "an id is a string or a number");
        }
        let params = object.remove("params").filter(|params| !params.is_null());
        let params = params.unwrap_or_else(|| json!({}));
        let is_response = object.contains_key("result") || object.contains_key("error");
        match (object.remove("method"), id) {
            (Some(Value::String(method)), Some(id)) => Self::Request { id, method, params },
            (Some(Value::String(method)), None) => Self::Notification { method, params },
            (None, id) if is_response => Self::Response {
                id: id.unwrap_or_default(),
                result: object.remove("result").unwrap_or_default(),
            },
            (_, id) => Self::invalid(
                id.unwrap_or_default(),
                "the method is missing, or no string",
            ),
        }
    }

    pub fn invalid(id: Value, why: impl Into<String>) -> Self {
        Self::Invalid {
            id,
            error: RpcError::InvalidRequest(why.into()),
        }
    }
}
