//! What `/hooks` prints. It lists what parses, whether or not it would run.

use agy_common::hooks::{Event, Handler};
use serde::Serialize;

use super::handler;
use crate::discovery::Discovery;
use crate::refusal::Refusal;
use crate::release::{Behaviour, Release};

/// An item of `command.data.hooks`.
#[derive(Serialize)]
pub struct ListedHook {
    name: String,
    enabled: bool,
    source: String,
    actions: Vec<ListedAction>,
}

#[derive(Serialize)]
struct ListedAction {
    event: Event,
    #[serde(skip_serializing_if = "String::is_empty")]
    matcher: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout_seconds: Option<u64>,
}

pub fn list(discovery: &Discovery, release: Release) -> Result<Vec<ListedHook>, Refusal> {
    let mut listed = Vec::new();
    for file in handler::files(discovery) {
        if file.root.plugin.is_some() && !release.has(Behaviour::PluginHooksListed) {
            continue;
        }
        for hook in file.content.unwrap_or_default().hooks {
            if hook.handlers.iter().any(|handler| handler.kind == "prompt") {
                return Err(Refusal::not_emulated(super::prompt_hook(
                    &hook.name, &file.path,
                )));
            }
            let known = hook
                .handlers
                .into_iter()
                .filter(|handler| super::has_event(release, handler.event));
            listed.push(ListedHook {
                name: hook.name,
                enabled: hook.is_enabled,
                source: file.path.display().to_string(),
                actions: known.map(ListedAction::of).collect(),
            });
        }
    }
    Ok(listed)
}

impl ListedAction {
    fn of(handler: Handler) -> Self {
        Self {
            event: handler.event,
            matcher: handler.matcher,
            kind: handler.kind,
            command: handler.command,
            timeout_seconds: handler.timeout_seconds.map(|seconds| seconds as u64),
        }
    }
}

impl ListedHook {
    /// A line for each handler.
    pub fn rows(&self) -> String {
        let state = if self.enabled { "enabled" } else { "disabled" };
        let mut rows = String::new();
        for ListedAction {
            event,
            matcher,
            kind,
            command,
            ..
        } in &self.actions
        {
            let matcher = if matcher.is_empty() { "-" } else { matcher };
            rows += &format!(
                "{}\t{state}\t{event}\t{matcher}\t{kind}\t{command}\n",
                self.name
            );
        }
        rows
    }
}
