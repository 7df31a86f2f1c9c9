//! What the tools for subagents ask of the engine, which alone can start, reach and end an agent.

use crate::customisation::AgentDefinition;

pub enum Delegation {
    Define(AgentDefinition),
    Start(Vec<SubagentOrder>),
    Send {
        recipient: String,
        message: String,
    },
    List,
    /// By their conversations' ids. `None` is all.
    Kill(Option<Vec<String>>),
}

pub struct SubagentOrder {
    pub type_name: String,
    pub role: String,
    pub prompt: String,
}

/// The tools of a subagent that only reads.
pub const READING_TOOLS: [&str; 8] = [
    "find_by_name",
    "grep_search",
    "list_dir",
    "manage_task",
    "read_url_content",
    "search_web",
    "send_message",
    "view_file",
];
