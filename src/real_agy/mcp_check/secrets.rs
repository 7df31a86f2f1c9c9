//! Tells a [`Redactor`] what the configured servers are given, since any of it may come back in a message.

use agy_common::mcp::config::{Server, ServerEntry};
use serde_json::Value;

use crate::support::secrets::Redactor;

/// A server inherits our environment, and may read the other servers' entries, so one redactor serves all.
pub fn redactor<'a>(entries: impl Iterator<Item = &'a ServerEntry>) -> Redactor {
    let mut redactor = Redactor::new();
    redactor.hide_environment();
    for entry in entries {
        for table in ["env", "headers", "oauth"] {
            for (name, value) in entry.written[table].as_object().into_iter().flatten() {
                match value {
                    Value::String(text) => redactor.hide_variable(name, text),
                    other => redactor.hide_variable(name, &other.to_string()),
                }
            }
        }
        if let Ok(server) = &entry.server {
            match server.address() {
                Some(address) => redactor.hide_address(address),
                None => redactor.hide_arguments(&command_line(server)),
            }
        }
    }
    redactor
}

/// The server's command line or address, fit to print.
pub fn target(redactor: &Redactor, server: &Server) -> Option<String> {
    match server.address() {
        Some(address) => Some(redactor.address(address)),
        None if server.command.is_empty() => None,
        None => Some(redactor.command(&command_line(server)).join(" ")),
    }
}

fn command_line(server: &Server) -> Vec<String> {
    let mut words = vec![server.command.clone()];
    words.extend_from_slice(&server.args);
    words
}
