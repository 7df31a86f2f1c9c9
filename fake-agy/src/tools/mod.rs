//! The agent's tools.
//!
//! Each is one [`Tool`](definition::Tool) in one file of `builtin/`. A [`Toolbox`] declares them to
//! the model and validates its calls; the engine's pipeline then asks for a tool's permission and
//! runs its body.

mod builtin;
mod canned;
mod command;
mod definition;
mod delegation;
mod files;
mod finish;
mod listed;
mod servers;
mod shown;
mod signature;
mod toolbox;

pub use builtin::ask_question::numbered_answers;
pub use command::{CommandState, RunningCommand};
pub use definition::{Effect, ToolError, ToolRun, locate};
pub use delegation::{Delegation, READING_TOOLS, SubagentOrder};
pub use listed::listed_names;
pub use servers::McpServers;
pub use shown::{SubagentStage, shown_arguments, shown_subagents, subagent_log_uri};
pub use toolbox::{CallError, Toolbox, ValidCall};
