//! The MCP client, its configuration files, and the fake's use of both.
//!
//! | Modules | Hold | Used by |
//! |---|---|---|
//! | `config` | `mcp_config.json` | The fake and `mcp-check` |
//! | `client`, `http`, `stdio`, `transport`, `message`, `tool`, `error` | A connection to one server | Both |
//! | `hub`, `cache`, `command` | The servers of a run, their folders, and `agy mcp` | The fake |
//! | `grants` | What the user's rules say of a tool | `mcp-check` |

mod cache;
mod client;
mod command;
pub mod config;
mod error;
mod grants;
mod http;
mod hub;
mod message;
mod stdio;
mod tool;
mod transport;

pub use cache::{cache_folder, cache_root};
pub use client::Client;
pub(crate) use command::command;
pub use error::{ClientError, ConnectError};
pub use grants::Grants;
pub(crate) use hub::{Call, Hub};
pub use tool::{Tool, ToolDefect};
pub use transport::{ConnectOptions, Stop};

/// What differs between releases.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Quirks {
    /// A malformed entry is skipped, and does not take its file's other servers down.
    pub skips_malformed_entry: bool,
    /// `mcp_config.json` may start with a byte order mark.
    pub config_takes_bom: bool,
    /// `mcp_config.json` may hold comments and trailing commas.
    pub config_takes_comments: bool,
    /// A server that ignores the end of its input lives on, and holds the caller's output pipe.
    pub servers_outlive_run: bool,
    /// An argument that the tool does not declare is an error, and not dropped.
    pub rejects_undeclared_arguments: bool,
    /// A schema that does not forbid other arguments takes any.
    pub open_schemas_take_any_argument: bool,
    /// A tool can ask, through its `_meta`, to be handed to the model directly.
    pub always_load_is_eager: bool,
    /// `tools/call` names the root conversation.
    pub sends_root_conversation_id: bool,
    /// A result stays inline up to 10 KB, and not 4 KB.
    pub inlines_10_kb: bool,
    /// `mcp(...)` rules govern the tools that the model calls directly.
    pub rules_govern_eager_tools: bool,
}

impl Quirks {
    fn config_syntax(self) -> config::Syntax {
        config::Syntax { takes_bom: self.config_takes_bom, takes_comments: self.config_takes_comments }
    }
}
