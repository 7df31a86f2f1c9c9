//! The MCP client and its configuration files.
