//! The tools of one agent: which of them the model is offered, and whether a call is valid.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::builtin::{self, call_mcp_tool};
use super::definition::Tool;
use super::servers::McpServers;
use super::signature::{ArgumentFaults, Signature, described};
use super::{finish, listed};
use crate::conversation::FunctionCall;
use crate::go;
use crate::home::Home;
use crate::release::Release;
use crate::schema::{NOTE_FIELDS, Schema, SchemaMismatch};

pub struct Toolbox {
    pub release: Release,
    pub home: Home,
    /// Where commands and relative paths start.
    pub folder: PathBuf,
    /// The caller's `--json-schema`, which brings the tool `finish`.
    pub schema: Option<Schema>,
}

/// A call that fits its tool.
pub struct ValidCall {
    pub tool: &'static Tool,
    /// As the tool's body takes them.
    pub arguments: Map<String, Value>,
    /// False where a release lets the call pass whatever the rules say.
    pub is_ruled: bool,
}

/// Why a call is not valid.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("unknown tool '{0}'")]
    UnknownTool(String),
    #[error(transparent)]
    Arguments(#[from] ArgumentFaults),
    /// What `finish` hands in does not fit the caller's schema.
    #[error(transparent)]
    Finish(#[from] SchemaMismatch),
    /// A real agy offers the tool, and the fake lacks it.
    #[error("the tool {0}")]
    NotEmulated(String),
}

impl Toolbox {
    pub fn declarations(&self, servers: McpServers) -> Vec<Value> {
        let mut declarations = Vec::new();
        for (_, signature) in self.offered(servers) {
            declarations.push(signature.declaration(self.release));
        }
        for eager in servers.hub.eager_tools() {
            declarations.push(described(&eager.name, &eager.description, &eager.schema));
        }
        declarations.extend(self.schema.as_ref().map(finish::declaration));
        declarations
    }

    pub fn validate(
        &self,
        call: &FunctionCall,
        servers: McpServers,
    ) -> Result<ValidCall, CallError> {
        if let Some(output) = self.handed_in(call) {
            return Ok(ValidCall {
                tool: &finish::TOOL,
                arguments: finish::arguments(output?),
                is_ruled: true,
            });
        }
        if let Some(eager) = servers
            .hub
            .eager_tools()
            .iter()
            .find(|eager| eager.name == call.name)
        {
            let arguments = call_mcp_tool::arguments(
                &eager.server,
                &eager.tool,
                without_notes(&call.arguments),
            );
            return Ok(ValidCall {
                tool: &call_mcp_tool::TOOL,
                arguments,
                is_ruled: eager.ruled,
            });
        }
        let found = self
            .offered(servers)
            .into_iter()
            .find(|(_, signature)| signature.name == call.name);
        match found {
            Some((tool, signature)) => {
                signature.check(&call.arguments, self.release)?;
                Ok(ValidCall {
                    tool,
                    arguments: call.arguments.clone(),
                    is_ruled: true,
                })
            }
            None if listed::is_offered_by_agy(&call.name) => {
                Err(CallError::NotEmulated(call.name.clone()))
            }
            None => Err(CallError::UnknownTool(call.name.clone())),
        }
    }

    /// The structured output of a call to `finish`. `None` for any other call.
    pub fn handed_in(&self, call: &FunctionCall) -> Option<Result<Value, SchemaMismatch>> {
        let schema = self.schema.as_ref()?;
        (call.name == finish::NAME).then(|| schema.check(&call.arguments))
    }

    /// The built-in tools on offer: group by group, and by name within a group.
    fn offered(&self, servers: McpServers) -> Vec<(&'static Tool, &'static Signature)> {
        let mut offered = Vec::new();
        for group in builtin::GROUPS {
            let start = offered.len();
            for tool in *group {
                for signature in tool.signatures {
                    if signature.is_offered(self.release, servers.are_configured()) {
                        offered.push((tool, signature));
                    }
                }
            }
            offered[start..].sort_by_key(|(_, signature)| signature.name);
        }
        offered
    }
}

/// The few arguments that a front shows, sorted. They are picked by name, so that an invalid call has them too.
pub fn shown_arguments(call: &FunctionCall) -> Value {
    let is_eager = call.name.starts_with("mcp_");
    let mut shown = Map::new();
    for (name, value) in &call.arguments {
        let is_shown = if is_eager {
            !NOTE_FIELDS.contains(&name.as_str())
        } else {
            is_shown_field(name)
        };
        if is_shown {
            shown.insert(name.clone(), value.clone());
        }
    }
    go::json::sorted(shown.into())
}

fn is_shown_field(name: &str) -> bool {
    let tools = builtin::GROUPS.iter().copied().flatten();
    let mut fields = tools
        .flat_map(|tool| tool.signatures)
        .flat_map(|signature| signature.fields);
    fields.any(|field| field.is_shown && field.name == name)
}

fn without_notes(arguments: &Map<String, Value>) -> Map<String, Value> {
    let mut arguments = arguments.clone();
    arguments.retain(|name, _| !NOTE_FIELDS.contains(&name.as_str()));
    arguments
}
