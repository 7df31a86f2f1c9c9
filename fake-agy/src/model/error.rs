//! How a model call fails: agy's words for it, and whether it tries again.

use std::time::Duration;

use agy_common::script::ApiError;
use serde_json::{Value, json};

use crate::go::duration;
use crate::release::Behaviour::*;
use crate::release::{Release, Route};

const ATTEMPTS: u32 = 9;
const OUTPUT_ATTEMPTS: u32 = 4;
/// Stands in for the releases that never give up on a safety block.
const ENDLESS_ATTEMPTS: u32 = 100;
const LOST_ACCOUNT_SERVER: &str = "request failed: Post \
    \"https://daily-cloudcode-pa.googleapis.com/v1internal:streamGenerateContent?alt=sse\": \
    net/http: cannot rewind body after connection loss";

#[derive(Debug, Clone, PartialEq)]
pub enum ModelError {
    Api(Box<HttpError>),
    /// The connection or the stream failed.
    Broken(String),
    /// The connection closed before any answer.
    ConnectionLost,
    Safety,
    MaxTokens,
    Empty,
    /// A call that does not fit its tool, where that ends the turn.
    NoToolCall,
}

#[derive(Debug, Clone, PartialEq)]
pub struct HttpError {
    code: u16,
    message: String,
    status: String,
    details: Value,
    retry_after: Option<u32>,
}

impl HttpError {
    /// A quota that waiting will not bring back.
    fn is_spent_quota(&self) -> bool {
        let text = format!("{} {}", self.message, self.details).to_lowercase();
        let signs = [
            "quota reached",
            "per day",
            "perday",
            "daily",
            "spend cap",
            "spending cap",
            "credits",
        ];
        self.code == 429 && signs.iter().any(|sign| text.contains(sign))
    }

    fn asked_wait(&self, release: Release) -> Option<Duration> {
        let mut details = self.details.as_array().into_iter().flatten();
        let in_body =
            details.find_map(|detail| duration::parse(detail["retryDelay"].as_str()?).ok());
        let in_header = self.retry_after.filter(|_| release.has(RetryAfterHeader));
        in_body
            .filter(|_| release.has(WaitsAsAsked))
            .or(in_header.map(|seconds| Duration::from_secs(seconds.into())))
    }

    fn attempts(&self, release: Release) -> u32 {
        let longest_wait = Duration::from_secs(if release.has(WaitsFourMinutes) {
            240
        } else {
            30
        });
        match (self.code, self.asked_wait(release)) {
            _ if self.is_spent_quota() && release.has(SpentQuotaEndsRun) => 1,
            (_, Some(wait)) if wait > longest_wait && release.has(LongDelayEndsRun) => 1,
            (429 | 503, Some(_)) => ATTEMPTS,
            (502, _) if release.has(Retries502) => ATTEMPTS,
            (503, _) if release.has(Retries503ForLong) => ATTEMPTS,
            (503, _) => 3,
            (429 | 504, _) if release.has(RetriesTransientErrors) => ATTEMPTS,
            _ => 1,
        }
    }

    fn summary(&self) -> String {
        format!("{} (code {}): {}", self.status, self.code, self.message)
    }
}

impl From<&ApiError> for ModelError {
    fn from(error: &ApiError) -> Self {
        Self::from_body(error.code, &error.body().to_string(), error.retry_after)
    }
}

impl ModelError {
    pub fn is_spent_quota(&self) -> bool {
        matches!(self, Self::Api(error) if error.is_spent_quota())
    }

    pub fn from_body(code: u16, body: &str, retry_after: Option<u32>) -> Self {
        let error = &serde_json::from_str::<Value>(body).unwrap_or_default()["error"];
        Self::Api(Box::new(HttpError {
            code,
            message: error["message"].as_str().unwrap_or(body).into(),
            status: error["status"].as_str().unwrap_or("UNKNOWN").into(),
            details: if error["details"].is_array() {
                error["details"].clone()
            } else {
                json!([])
            },
            retry_after,
        }))
    }

    /// The wait before the next attempt, if there is one after this many.
    pub fn retry_wait(&self, attempt: u32, release: Release) -> Option<Duration> {
        if attempt >= self.attempts(release) {
            return None;
        }
        let mut seconds = 2u64 << attempt.min(ATTEMPTS);
        if release.has(BackoffCapped) {
            seconds = seconds.min(30);
        }
        let backoff = Duration::from_secs(seconds);
        Some(match self {
            Self::Api(error) => error.asked_wait(release).unwrap_or(backoff),
            Self::Broken(_) | Self::ConnectionLost => backoff,
            Self::Safety | Self::MaxTokens | Self::Empty | Self::NoToolCall => Duration::ZERO,
        })
    }

    fn attempts(&self, release: Release) -> u32 {
        match self {
            Self::Api(error) => error.attempts(release),
            _ if self.is_passing_break(release) && release.has(RetriesTransientErrors) => ATTEMPTS,
            Self::Safety
                if !release.has(SafetyRetriesEnd) && !release.has(SafetyRetriesEndByKey) =>
            {
                ENDLESS_ATTEMPTS
            }
            Self::Safety | Self::MaxTokens | Self::Empty => OUTPUT_ATTEMPTS,
            Self::Broken(_) | Self::ConnectionLost | Self::NoToolCall => 1,
        }
    }

    /// Whether the transport failed in a way that agy takes to be passing.
    fn is_passing_break(&self, release: Release) -> bool {
        match self {
            Self::Broken(_) => true,
            Self::ConnectionLost => release.route == Route::Scripted,
            _ => false,
        }
    }

    /// What the model is told about a reply of its own that was of no use.
    pub fn complaint(&self, release: Release) -> Option<&'static str> {
        match self {
            Self::Safety if release.has(SafetyBlockReported) => {
                Some("Your previous response was blocked by content safety filters")
            }
            Self::Safety => Some("no candidate found"),
            Self::MaxTokens => Some(
                "Your previous response was cut off because it exceeded the output token limit",
            ),
            Self::Empty => Some("model output must contain either output text or tool calls"),
            _ => None,
        }
    }

    fn cause(&self, release: Release) -> String {
        match self {
            Self::Api(error) => error.summary(),
            Self::Broken(text) => text.clone(),
            Self::ConnectionLost if release.route == Route::Account => LOST_ACCOUNT_SERVER.into(),
            Self::ConnectionLost => "unexpected EOF".into(),
            Self::NoToolCall => "NO_TOOL_CALL".into(),
            _ => self.complaint(release).unwrap_or_default().into(),
        }
    }

    /// The error that old releases leave in the result of a turn that recovered.
    pub fn after_recovery(&self, attempt: u32, release: Release) -> Option<String> {
        self.complaint(release)
            .is_none()
            .then(|| format!("API error (attempt {attempt}): {}", self.cause(release)))
    }

    /// The `short_error` of `AGY_ERROR`.
    fn short_text(&self, release: Release) -> String {
        let cause = match self {
            Self::Api(error) if release.route == Route::Account => return error.summary(),
            Self::Api(error) => {
                let HttpError {
                    code,
                    message,
                    status,
                    details,
                    ..
                } = &**error;
                format!(
                    "Error {code}, Message: {message}, Status: {status}, Details: {}",
                    go_value(details)
                )
            }
            Self::Safety | Self::MaxTokens | Self::Empty => {
                format!(
                    "{}\nOutput retries exhausted after {OUTPUT_ATTEMPTS} attempts",
                    self.cause(release)
                )
            }
            _ => self.cause(release),
        };
        format!("agent executor error: generating and executing: {cause}")
    }

    /// The `error` of the result.
    pub fn text(&self, release: Release) -> String {
        match self {
            Self::Api(error) if release.route == Route::Account && error.is_spent_quota() => {
                error.message.clone()
            }
            _ => self.short_text(release),
        }
    }

    /// The line in agy's log, which has the status and the code on either route.
    pub fn logged(&self, release: Release) -> String {
        format!("agent executor error: {}", self.cause(release))
    }

    /// The object of the `AGY_ERROR` line.
    pub fn report(&self, error_id: &str, release: Release) -> Value {
        let mut report = json!({
            "short_error": self.short_text(release), "status": "UNKNOWN", "error_code": 2, "code_kind": "grpc",
            "retryable": self.is_passing_break(release), "error_id": error_id,
        });
        if let Self::Api(error) = self {
            report["status"] = error.status.as_str().into();
            report["error_code"] = error.code.into();
            report["code_kind"] = "http".into();
            report["retryable"] = matches!(error.code, 429 | 502..=504).into();
        }
        report
    }
}

/// A value as Go's `%v` prints it.
fn go_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(go_value).collect::<Vec<_>>().join(" ")
        ),
        Value::Object(fields) => {
            let mut pairs: Vec<_> = fields
                .iter()
                .map(|(key, value)| format!("{key}:{}", go_value(value)))
                .collect();
            pairs.sort();
            format!("map[{}]", pairs.join(" "))
        }
        other => other.to_string(),
    }
}
