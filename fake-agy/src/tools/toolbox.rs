//! The tools of one agent: which of them the model is offered, and whether a call is valid.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::builtin::{self, call_mcp_tool, run_command};
use super::definition::{Tool, ToolError};
use super::servers::McpServers;
use super::signature::{ArgumentFaults, Offer, described};
use super::{canned, finish, listed};
use crate::conversation::FunctionCall;
use crate::go::quote;
use crate::home::Home;
use crate::permission::{Mode, Policy};
use crate::release::{Behaviour, Release};
use crate::schema::{NOTE_FIELDS, Schema, SchemaMismatch};

pub struct Toolbox {
    pub release: Release,
    pub home: Home,
    /// Where commands and relative paths start.
    pub folder: PathBuf,
    /// The caller's `--json-schema`, which brings the tool `finish`.
    pub schema: Option<Schema>,
    /// The tools that a custom agent lists. `None` for the default agent.
    pub selection: Option<Vec<String>>,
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
    #[error("unknown tool: {} — check spelling", quote(.0))]
    UnknownTool(String),
    #[error(transparent)]
    Arguments(#[from] ArgumentFaults),
    #[error(transparent)]
    Undecodable(#[from] ToolError),
    /// What `finish` hands in does not fit the caller's schema.
    #[error("invalid arguments:\n- {0}")]
    Finish(#[from] SchemaMismatch),
    /// A real agy lists the tool, and the fake lacks it.
    #[error("the tool {0}")]
    NotEmulated(String),
}

impl ValidCall {
    fn ruled(tool: &'static Tool, arguments: Map<String, Value>) -> Self {
        Self {
            tool,
            arguments,
            is_ruled: true,
        }
    }

    /// Whether the model asks for a command to run outside the sandbox.
    pub fn bypasses_sandbox(&self) -> bool {
        self.arguments.get(run_command::BYPASS_SANDBOX) == Some(&Value::Bool(true))
    }
}

impl Toolbox {
    /// The built-in tools come group by group, and by name within a group.
    pub fn declarations(&self, servers: McpServers, policy: &Policy) -> Vec<Value> {
        let offer = self.offer(servers, policy);
        let mut declarations = Vec::new();
        for group in builtin::GROUPS {
            let tools = group.iter().filter(|tool| self.has(tool));
            let mut signatures: Vec<_> = tools.flat_map(|tool| tool.signatures).collect();
            signatures.sort_by_key(|signature| signature.name);
            for signature in signatures {
                let is_listed = self.selection.is_some() && signature.is_callable(offer);
                if is_listed || signature.is_declared(offer) {
                    declarations.push(signature.declaration(offer));
                }
            }
        }
        for eager in servers.hub.eager_tools() {
            if self.has_eager(&eager.name) {
                declarations.push(described(&eager.name, &eager.description, &eager.schema));
            }
        }
        declarations.extend(self.schema.as_ref().map(finish::declaration));
        declarations
    }

    pub fn validate(
        &self,
        call: &FunctionCall,
        servers: McpServers,
        policy: &Policy,
    ) -> Result<ValidCall, CallError> {
        if let Some(output) = self.handed_in(call) {
            return Ok(ValidCall::ruled(&finish::TOOL, finish::arguments(output?)));
        }
        if let Some(eager) = eager_call(call, servers).filter(|_| self.has_eager(&call.name)) {
            return Ok(eager);
        }
        let offer = self.offer(servers, policy);
        let signatures = builtin::named(&call.name);
        for (tool, signature) in &signatures {
            if signature.is_callable(offer) && self.has(tool) {
                if self.only_decodes_arguments() {
                    signature.decode(&call.arguments)?;
                } else {
                    signature.check(&call.arguments, offer)?;
                }
                return Ok(ValidCall::ruled(tool, call.arguments.clone()));
            }
        }
        let is_lacking =
            signatures.is_empty() && call.name != finish::NAME && self.selects(&call.name);
        if is_lacking && listed::listed_names(self.release).contains(&call.name.as_str()) {
            return Err(CallError::NotEmulated(call.name.clone()));
        }
        Err(CallError::UnknownTool(call.name.clone()))
    }

    /// Takes any call as valid. This is for one whose body will not run.
    pub fn accept(&self, call: &FunctionCall, servers: McpServers) -> ValidCall {
        if let Some(eager) = eager_call(call, servers) {
            return eager;
        }
        let tool = match builtin::named(&call.name).first() {
            Some((tool, _)) => tool,
            None => canned::stand_in(&call.name),
        };
        ValidCall::ruled(tool, call.arguments.clone())
    }

    /// The structured output of a call to `finish`. `None` for any other call.
    pub fn handed_in(&self, call: &FunctionCall) -> Option<Result<Value, SchemaMismatch>> {
        let schema = self.schema.as_ref()?;
        (call.name == finish::NAME).then(|| schema.check(&call.arguments))
    }

    /// As Google's engine does, which has the first generation of tools and hands a bad call back to the model.
    fn only_decodes_arguments(&self) -> bool {
        !self.release.has(Behaviour::SecondToolGeneration)
            && self.release.has(Behaviour::InvalidCallsReturn)
    }

    fn selects(&self, name: &str) -> bool {
        let selection = self.selection.as_ref();
        selection.is_none_or(|names| names.iter().any(|listed| listed == name))
    }

    /// An agent may list a tool under the name of any generation.
    fn has(&self, tool: &Tool) -> bool {
        let mut signatures = tool.signatures.iter();
        signatures.any(|signature| self.selects(signature.name))
    }

    fn has_eager(&self, name: &str) -> bool {
        self.selects(name) || self.selects(call_mcp_tool::NAME)
    }

    fn offer(&self, servers: McpServers, policy: &Policy) -> Offer {
        Offer {
            release: self.release,
            has_mcp_servers: servers.are_configured(),
            has_sandbox: policy.sandbox || policy.mode == Mode::Auto,
        }
    }
}

/// A call of an MCP tool that is declared under its own name.
fn eager_call(call: &FunctionCall, servers: McpServers) -> Option<ValidCall> {
    let eager = servers
        .hub
        .eager_tools()
        .iter()
        .find(|eager| eager.name == call.name)?;
    let mut arguments = call.arguments.clone();
    arguments.retain(|name, _| !NOTE_FIELDS.contains(&name.as_str()));
    Some(ValidCall {
        tool: &call_mcp_tool::TOOL,
        arguments: call_mcp_tool::arguments(&eager.server, &eager.tool, arguments),
        is_ruled: eager.ruled,
    })
}
