//! Token counts, of one reply or of a whole conversation. Fields stand in the order in which agy prints them.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub thinking_tokens: u64,
    pub cache_read_tokens: u64,
    pub total_tokens: u64,
}

impl Usage {
    /// From Gemini's `usageMetadata`. Thinking counts as output, and cache reads count apart.
    pub fn from_metadata(metadata: &Value) -> Self {
        let count = |key: &str| {
            metadata[key]
                .as_u64()
                .unwrap_or_default()
                .min(u32::MAX.into())
        };
        let cache_read_tokens = count("cachedContentTokenCount");
        let thinking_tokens = count("thoughtsTokenCount");
        let input_tokens = count("promptTokenCount").saturating_sub(cache_read_tokens);
        let output_tokens = count("candidatesTokenCount") + thinking_tokens;
        let total_tokens = input_tokens + output_tokens;
        Self {
            input_tokens,
            output_tokens,
            thinking_tokens,
            cache_read_tokens,
            total_tokens,
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens += more.input_tokens;
        self.output_tokens += more.output_tokens;
        self.thinking_tokens += more.thinking_tokens;
        self.cache_read_tokens += more.cache_read_tokens;
        self.total_tokens += more.total_tokens;
    }
}
