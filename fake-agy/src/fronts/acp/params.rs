//! The parameters of the client's requests. As in Go, a key that is unknown or null is passed over.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agy_common::mcp::config::Server;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::rpc::RpcError;
use crate::release::{Behaviour, Release};

pub fn read<T: DeserializeOwned>(params: Value) -> Result<T, RpcError> {
    serde_json::from_value(params).map_err(|error| RpcError::InvalidParams(error.to_string()))
}

/// A string that the method needs.
pub fn text<'p>(params: &'p Value, key: &str) -> Result<&'p str, RpcError> {
    let text = params[key].as_str();
    text.ok_or_else(|| RpcError::InvalidParams(format!("`{key}` is missing, or no string")))
}

/// Of `session/new`, `load` and `resume`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionParams {
    pub cwd: PathBuf,
    pub additional_directories: Option<Vec<PathBuf>>,
    mcp_servers: Option<Vec<McpServer>>,
    #[serde(default, rename = "_meta")]
    meta: Value,
}

#[derive(Deserialize)]
struct McpServer {
    name: String,
    command: Option<String>,
    args: Option<Vec<String>>,
    env: Option<Vec<Pair>>,
    url: Option<String>,
    headers: Option<Vec<Pair>>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

impl SessionParams {
    pub fn appended_prompt(&self) -> &str {
        let text = self.meta["antigravity"]["systemPrompt"]["append"].as_str();
        text.unwrap_or_default()
    }

    /// By name. What becomes of a space in a name is our guess: the server is left out, or the space becomes `_`.
    pub fn servers(&self, release: Release) -> Vec<(String, Server)> {
        let mut servers = Vec::new();
        for given in self.mcp_servers.iter().flatten() {
            if given.name.contains(' ') && !release.has(Behaviour::AcpServerNamesTakeSpaces) {
                continue;
            }
            let entry = json!({
                "command": given.command,
                "args": given.args,
                "env": by_name(&given.env),
                "serverUrl": given.url,
                "headers": by_name(&given.headers),
            });
            let server = Server::read(&entry).expect("each value has its key's type");
            servers.push((given.name.replace(' ', "_"), server));
        }
        servers
    }
}

fn by_name(pairs: &Option<Vec<Pair>>) -> BTreeMap<&str, &str> {
    let pairs = pairs.iter().flatten();
    pairs.map(|pair| (&*pair.name, &*pair.value)).collect()
}

#[derive(Deserialize)]
pub struct PromptParams {
    prompt: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text { text: String },
    Image {},
    ResourceLink { uri: String },
    Resource { resource: Resource },
}

#[derive(Deserialize)]
struct Resource {
    uri: String,
    text: Option<String>,
}

impl PromptParams {
    /// All the blocks as one text. How agy spells those that are no text is not known.
    pub fn text(self, release: Release) -> Result<String, RpcError> {
        let mut parts = Vec::new();
        for block in self.prompt {
            match block {
                Block::Text { text } => parts.push(text),
                Block::Image {} => parts.push("[image]".into()),
                Block::ResourceLink { uri } => parts.push(format!("@[{uri}]")),
                Block::Resource { resource } => {
                    parts.push(format!("@[{}]", resource.uri));
                    parts.extend(
                        resource
                            .text
                            .filter(|_| release.has(Behaviour::AcpSendsAttachments)),
                    );
                }
            }
        }
        let text = parts.join("\n");
        if text.trim().is_empty() {
            return Err(RpcError::InvalidParams("the prompt is empty".into()));
        }
        Ok(text)
    }
}
