//! An MCP client that connects as agy does, for the fake and for `mcp-check`.
//!
//! [`config`] reads `mcp_config.json`, a [`Client`] is the connection to one of its servers, over
//! `stdio` or `http`, and [`cache`] is the folder in which agy then describes that server's tools.

pub mod cache;
mod client;
pub mod config;
mod error;
mod http;
mod message;
mod stdio;
mod tool;
mod transport;

pub use cache::{cache_folder, cache_root};
pub use client::Client;
pub use error::{ClientError, ConnectError};
pub use tool::{McpTool, ToolDefect};
pub use transport::{ConnectOptions, ShouldStop};
