//! The objects of agy's JSON output. Fields stand in the order in which agy prints them.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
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
        let count = |key: &str| metadata[key].as_u64().unwrap_or_default().min(u32::MAX.into());
        let (cache_read_tokens, thinking_tokens) = (count("cachedContentTokenCount"), count("thoughtsTokenCount"));
        let input_tokens = count("promptTokenCount").saturating_sub(cache_read_tokens);
        let output_tokens = count("candidatesTokenCount") + thinking_tokens;
        let total_tokens = input_tokens + output_tokens;
        Self { input_tokens, output_tokens, thinking_tokens, cache_read_tokens, total_tokens }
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

#[derive(Debug, Serialize)]
pub struct Init<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub model: &'a str,
    pub cwd: &'a str,
    pub tools: Vec<&'static str>,
    pub permission_mode: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expanded_commands: Option<Value>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub agent: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    Active,
    Done,
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepType {
    UserInput,
    Checkpoint,
    AgentResponse,
    Tool,
    SystemMessage,
    ErrorMessage,
    Finish,
    /// A question to the user.
    Unknown,
}

#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub conversation_id: String,
    pub step_index: usize,
    pub state: State,
    pub step_type: StepType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text_delta: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_info: Option<ToolInfo>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ToolInfo {
    pub name: String,
    pub parameters: Value,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DeniedAction {
    pub action: &'static str,
    pub display_name: &'static str,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    #[default]
    Success,
    Error,
    Canceled,
}

/// All of `--output-format json`, and the payload of a `result` event.
#[derive(Debug, Default, Serialize)]
pub struct Envelope {
    pub conversation_id: String,
    pub status: Status,
    pub response: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error: String,
    pub duration_seconds: f64,
    pub num_turns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured_output: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json_schema: Option<Value>,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied_actions: Vec<DeniedAction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_reason: Option<&'static str>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    Init { conversation_id: &'a str, init: Init<'a> },
    StepUpdate { step_update: &'a Step },
    CommandResult { command: &'a Value },
    Result { result: &'a Envelope },
}
