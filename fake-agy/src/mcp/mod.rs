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
