//! Custom agents: a Markdown file whose front matter chooses the tools, and whose body is the system text.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_yaml_ng::Value;

use super::front_matter;
use crate::abort::Abort;
use crate::discovery::{Discovery, Kind, Root};
use crate::release::{Behaviour, Release};

/// What an agent has that lists no tools: neither commands nor writes.
const TOOLS_UNLESS_LISTED: [&str; 6] = [
    "send_message",
    "view_file",
    "read_url_content",
    "search_web",
    "schedule",
    "generate_image",
];
const MODEL_TIERS: [&str; 5] = ["", "inherit", "flash", "pro", "flash_lite"];
/// Keys that change a run in ways that nobody has measured.
const UNMEASURED_KEYS: [&str; 6] = [
    "mcpServers",
    "skills",
    "rules",
    "agents",
    "plugins",
    "hooks",
];
const COMMAND_POLICY_KEY: &str = "commandExecutionPolicy";

#[derive(Debug, Default, Clone)]
pub struct AgentDefinition {
    pub name: String,
    pub description: String,
    pub instructions: String,
    /// Under any of their names. `call_mcp_tool` stands for all the tools of MCP servers.
    pub tools: Vec<String>,
    /// Whether `--agent` can choose it.
    pub is_main: bool,
    pub is_subagent: bool,
    /// Whether it gets the user's skills, rules, plugins and hooks.
    pub inherits: bool,
    /// Whether its system text lacks agy's own sections.
    pub is_bare: bool,
    pub unmeasured_key: Option<&'static str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Keys {
    name: String,
    description: String,
    tools: Option<Vec<String>>,
    model: Option<String>,
    main_agent: Option<bool>,
    subagent: Option<bool>,
    inherit_customizations: Option<bool>,
    inherit_mcp: Option<bool>,
    exclude_default_components: Option<bool>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

/// Sorted by name. Of two with one name, the first that is found wins.
pub fn load(discovery: &Discovery, release: Release) -> Vec<AgentDefinition> {
    let mut by_name = BTreeMap::new();
    for item in discovery.items(Kind::Agents) {
        if let Some(agent) = read(&item.path, item.root, release) {
            by_name.entry(agent.name.clone()).or_insert(agent);
        }
    }
    by_name.into_values().collect()
}

/// `path` is `NAME.md`, or a folder with an `agent.md`.
fn read(path: &Path, root: &Root, release: Release) -> Option<AgentDefinition> {
    let text = if path.is_dir() {
        root.read(&path.join("agent.md"))?
    } else if path.extension()? == "md" {
        root.read(path)?
    } else {
        return None;
    };
    let document = front_matter::parse::<Keys>(&text, release)?;
    let keys = document.keys;
    let has_tier = MODEL_TIERS.contains(&keys.model.as_deref().unwrap_or_default());
    if keys.name.is_empty() || keys.description.is_empty() || !has_tier {
        return None;
    }
    let is_bare = keys.exclude_default_components == Some(true)
        && release.has(Behaviour::AgentsExcludeDefaults);
    let tools = keys.all_tools(is_bare);
    let chosen_inheritance = keys
        .inherit_customizations
        .filter(|_| release.has(Behaviour::AgentsChooseInheritance));
    Some(AgentDefinition {
        unmeasured_key: keys.unmeasured(&tools),
        name: keys.name,
        description: keys.description,
        instructions: document.body.into(),
        tools,
        is_main: keys.main_agent.unwrap_or(true),
        is_subagent: keys.subagent.unwrap_or(true),
        inherits: chosen_inheritance.unwrap_or(release.has(Behaviour::AgentsInheritByDefault)),
        is_bare,
    })
}

impl Keys {
    fn all_tools(&self, is_bare: bool) -> Vec<String> {
        let mut tools = match &self.tools {
            Some(listed) => listed.clone(),
            None if is_bare => Vec::new(),
            None => TOOLS_UNLESS_LISTED.map(String::from).into(),
        };
        if !is_bare {
            tools.push("manage_task".into());
        }
        if self.inherit_mcp == Some(true) {
            tools.push("call_mcp_tool".into());
        }
        tools
    }

    fn unmeasured(&self, tools: &[String]) -> Option<&'static str> {
        let runs_commands = tools.iter().any(|tool| tool == "run_command");
        let command_policy = runs_commands.then_some(COMMAND_POLICY_KEY);
        let mut keys = UNMEASURED_KEYS.into_iter().chain(command_policy);
        keys.find(|key| match self.others.get(*key) {
            None | Some(Value::Null) => false,
            Some(Value::Sequence(items)) => !items.is_empty(),
            Some(Value::Mapping(entries)) => !entries.is_empty(),
            Some(_) => true,
        })
    }
}

impl AgentDefinition {
    /// To be called before it runs. Merely listing it needs no such check.
    pub fn require_emulated(&self) -> Result<(), Abort> {
        match self.unmeasured_key {
            Some(key) => Err(Abort::NotEmulated(format!(
                "the key `{key}` of the agent {}",
                self.name
            ))),
            None => Ok(()),
        }
    }
}
