//! The numbers in a script: lengths of time and counts of tokens.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const LONGEST_WAIT: f64 = 3600.0;

/// A number of seconds, from 0 to 3600.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenSeconds")]
pub struct Seconds(f64);

/// A number of seconds, from 0 to 3600.
// An enum only for the sake of its message, which names the unit.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a delay is a number of seconds, such as 0.5")]
enum WrittenSeconds {
    Number(f64),
}

#[derive(Debug, thiserror::Error)]
#[error("a delay is a number of seconds from 0 to {LONGEST_WAIT}, not {0}")]
pub struct InvalidDelay(f64);

impl TryFrom<WrittenSeconds> for Seconds {
    type Error = InvalidDelay;

    fn try_from(WrittenSeconds::Number(seconds): WrittenSeconds) -> Result<Self, InvalidDelay> {
        if (0.0..=LONGEST_WAIT).contains(&seconds) {
            Ok(Self(seconds))
        } else {
            Err(InvalidDelay(seconds))
        }
    }
}

impl From<Seconds> for Duration {
    fn from(seconds: Seconds) -> Self {
        Self::from_secs_f64(seconds.0)
    }
}

/// The `usage` of one reply, as agy prints it. A count that is left out is 0.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(super) struct TokenCounts {
    /// Without the cached ones.
    input_tokens: u32,
    /// With the thinking ones.
    output_tokens: u32,
    thinking_tokens: u32,
    cache_read_tokens: u32,
    /// Input and output together. It may be left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    total_tokens: Option<u64>,
}

impl TokenCounts {
    /// Of a reply that gives none.
    pub const USUAL: Self = Self {
        input_tokens: 11,
        output_tokens: 7,
        thinking_tokens: 0,
        cache_read_tokens: 0,
        total_tokens: None,
    };

    /// The error is the rule that the counts break.
    pub fn check(&self) -> Result<(), &'static str> {
        let total = u64::from(self.input_tokens) + u64::from(self.output_tokens);
        if self.thinking_tokens > self.output_tokens {
            Err("`output_tokens` includes `thinking_tokens`, so it cannot be less")
        } else if self.total_tokens.is_some_and(|given| given != total) {
            Err("`total_tokens` must be `input_tokens` plus `output_tokens`")
        } else if total + u64::from(self.cache_read_tokens) > i32::MAX as u64 {
            Err("the counts must add up to less than 2^31, as in Gemini's API")
        } else {
            Ok(())
        }
    }

    /// Gemini's `usageMetadata`, where the prompt includes the cache and the candidates leave out the thoughts.
    pub fn metadata(&self) -> Value {
        let prompt = self.input_tokens + self.cache_read_tokens;
        let mut metadata = json!({
            "promptTokenCount": prompt,
            "candidatesTokenCount": self.output_tokens - self.thinking_tokens,
            "totalTokenCount": prompt + self.output_tokens,
        });
        if self.thinking_tokens > 0 {
            metadata["thoughtsTokenCount"] = self.thinking_tokens.into();
        }
        if self.cache_read_tokens > 0 {
            metadata["cachedContentTokenCount"] = self.cache_read_tokens.into();
        }
        metadata
    }
}
