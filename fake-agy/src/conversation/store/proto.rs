//! The protobuf messages in agy's database, as far as published readers decode them.
//!
//! The numbers are agy's. Readers recovered them from its binary's descriptors, and checked them on real stores.

use prost::Message;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepType {
    UserInput = 14,
    ModelReply = 15,
    Error = 17,
    Checkpoint = 23,
    SystemMessage = 101,
    GenericTool = 132,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running = 2,
    Done = 3,
    Cancelled = 6,
    Error = 7,
}

/// `steps.step_payload`. One of the fields after `metadata` is the body, as `step_type` says.
#[derive(Clone, Message)]
pub struct Step {
    #[prost(int32, tag = "1")]
    pub step_type: i32,
    #[prost(int32, tag = "4")]
    pub status: i32,
    #[prost(message, optional, tag = "5")]
    pub metadata: Option<StepMetadata>,
    #[prost(message, optional, tag = "19")]
    pub user_input: Option<UserInput>,
    #[prost(message, optional, tag = "20")]
    pub model_reply: Option<ModelReply>,
    #[prost(message, optional, tag = "24")]
    pub error_step: Option<ErrorStep>,
    #[prost(message, optional, tag = "30")]
    pub checkpoint: Option<()>,
    #[prost(message, optional, tag = "114")]
    pub system_message: Option<Text>,
    #[prost(message, optional, tag = "140")]
    pub generic_tool: Option<GenericTool>,
    /// Beside the body of a tool that failed.
    #[prost(message, optional, tag = "31")]
    pub error: Option<ErrorDetails>,
}

#[derive(Clone, Message)]
pub struct StepMetadata {
    #[prost(message, optional, tag = "1")]
    pub created: Option<Time>,
    #[prost(message, optional, tag = "4")]
    pub tool_call: Option<ToolCall>,
    #[prost(message, optional, tag = "8")]
    pub completed: Option<Time>,
    #[prost(message, optional, tag = "9")]
    pub usage: Option<Usage>,
    #[prost(string, tag = "30")]
    pub tool_summary: String,
}

#[derive(Clone, Copy, Message)]
pub struct Time {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
    #[prost(int32, tag = "2")]
    pub nanos: i32,
}

/// Any message of which only a text in its first field is known.
#[derive(Clone, Message)]
pub struct Text {
    #[prost(string, tag = "1")]
    pub text: String,
}

#[derive(Clone, Message)]
pub struct UserInput {
    #[prost(string, tag = "2")]
    pub text: String,
    #[prost(message, repeated, tag = "3")]
    pub items: Vec<Text>,
}

#[derive(Clone, Message)]
pub struct ModelReply {
    #[prost(string, tag = "1")]
    pub text: String,
    #[prost(message, repeated, tag = "7")]
    pub tool_calls: Vec<ToolCall>,
    #[prost(string, tag = "8")]
    pub text_again: String,
}

#[derive(Clone, Message)]
pub struct ToolCall {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(string, tag = "3")]
    pub arguments_json: String,
}

#[derive(Clone, Message)]
pub struct GenericTool {
    #[prost(message, repeated, tag = "1")]
    pub arguments: Vec<Argument>,
    #[prost(message, optional, tag = "2")]
    pub result: Option<Text>,
}

#[derive(Clone, Message)]
pub struct Argument {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Clone, Message)]
pub struct ErrorStep {
    #[prost(message, optional, tag = "3")]
    pub details: Option<ErrorDetails>,
}

#[derive(Clone, Message)]
pub struct ErrorDetails {
    #[prost(string, tag = "2")]
    pub summary: String,
    #[prost(string, tag = "9")]
    pub for_user: String,
}

#[derive(Clone, Message)]
pub struct Usage {
    /// Without the cached tokens.
    #[prost(uint64, tag = "2")]
    pub input: u64,
    /// Thinking and visible together.
    #[prost(uint64, tag = "3")]
    pub output: u64,
    #[prost(uint64, tag = "5")]
    pub cache_read: u64,
    #[prost(uint64, tag = "9")]
    pub thinking: u64,
    #[prost(uint64, tag = "10")]
    pub visible: u64,
    /// Readers join a step and its generation on this.
    #[prost(string, tag = "11")]
    pub response_id: String,
}

/// `gen_metadata.data`: one call of the model.
#[derive(Clone, Message)]
pub struct Generation {
    #[prost(message, optional, tag = "1")]
    pub model_call: Option<ModelCall>,
    #[prost(uint64, repeated, tag = "2")]
    pub step_indexes: Vec<u64>,
}

#[derive(Clone, Message)]
pub struct ModelCall {
    #[prost(message, optional, tag = "4")]
    pub usage: Option<Usage>,
    #[prost(string, tag = "19")]
    pub model: String,
    #[prost(string, tag = "21")]
    pub model_label: String,
}

/// `trajectory_metadata_blob.data`.
#[derive(Clone, Message)]
pub struct Trajectory {
    /// Each holds a URI.
    #[prost(message, repeated, tag = "1")]
    pub workspaces: Vec<Text>,
    #[prost(message, optional, tag = "2")]
    pub created: Option<Time>,
    #[prost(string, tag = "6")]
    pub root_id: String,
    #[prost(string, repeated, tag = "7")]
    pub workspace_uris: Vec<String>,
    #[prost(string, tag = "18")]
    pub project_id: String,
}

/// `executor_metadata.data`. The field is the fake's own, so a reader of agy's passes over it.
#[derive(Clone, Message)]
pub struct Executor {
    #[prost(bytes = "vec", tag = "70000")]
    pub log_entry_json: Vec<u8>,
}

impl From<jiff::Timestamp> for Time {
    fn from(time: jiff::Timestamp) -> Self {
        Self {
            seconds: time.as_second(),
            nanos: time.subsec_nanosecond(),
        }
    }
}
