//! The MCP servers as tools reach them: those that run, and results that a script gives in their place.

use std::collections::BTreeMap;

use crate::mcp::Hub;

static NO_RESULTS: BTreeMap<String, String> = BTreeMap::new();

#[derive(Clone, Copy)]
pub struct McpServers<'a> {
    pub hub: &'a Hub,
    /// By `server/tool`. No server is called for these.
    pub canned_results: &'a BTreeMap<String, String>,
}

impl<'a> McpServers<'a> {
    pub fn of(hub: &'a Hub) -> Self {
        Self {
            hub,
            canned_results: &NO_RESULTS,
        }
    }

    pub fn are_configured(self) -> bool {
        self.hub.is_configured() || !self.canned_results.is_empty()
    }
}
