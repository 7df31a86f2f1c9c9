//! The fake's use of MCP: the servers of a run (`enabled`, `connect`, `hub`), and `agy mcp` (`command`).
//!
//! `grants` lends the permission rules to `mcp-check`. The client itself is in [`agy_common::mcp`].

mod command;
mod connect;
mod enabled;
mod grants;
mod hub;
mod plugin_variables;

use agy_common::mcp::config::Syntax;

pub(crate) use command::command;
pub use grants::Grants;
pub(crate) use hub::{Hub, McpCall};

use crate::release::{Behaviour, Release};

fn syntax_of(release: Release) -> Syntax {
    Syntax {
        takes_bom: release.has(Behaviour::McpConfigTakesBom),
        takes_comments: release.has(Behaviour::McpConfigTakesComments),
    }
}
