//! A tool as its server lists it, and the reasons for which agy leaves one out without a word.

use serde_json::Value;

/// The longest name of a function that a model takes.
const NAME_LIMIT: usize = 64;

#[derive(Debug, Clone)]
pub struct McpTool {
    pub name: String,
    pub description: Option<String>,
    pub schema: Value,
    pub meta: Value,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum ToolDefect {
    #[error("its name may hold only ASCII letters, digits, _ and -")]
    NameCharacters,
    #[error(
        "its name, with mcp_ and the server's before it, is longer than {NAME_LIMIT} characters"
    )]
    NameLength,
    #[error("it has no inputSchema")]
    NoSchema,
    #[error("its inputSchema is not valid under JSON Schema 2020-12")]
    InvalidSchema,
}

impl McpTool {
    pub(super) fn from_listed(listed: &Value) -> Self {
        Self {
            name: listed["name"].as_str().unwrap_or_default().to_owned(),
            description: listed["description"].as_str().map(String::from),
            schema: listed["inputSchema"].clone(),
            meta: listed["_meta"].clone(),
        }
    }

    /// The name under which the model is given the tool directly.
    pub fn full_name(&self, server: &str) -> String {
        format!("mcp_{server}_{}", self.name)
    }

    /// Why agy does not offer this tool to the model.
    pub fn defect(&self, server: &str) -> Option<ToolDefect> {
        if !self
            .name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        {
            Some(ToolDefect::NameCharacters)
        } else if self.full_name(server).len() > NAME_LIMIT {
            Some(ToolDefect::NameLength)
        } else if self.schema.is_null() {
            Some(ToolDefect::NoSchema)
        } else if !jsonschema::draft202012::meta::is_valid(&self.schema) {
            // agy ignores the draft that `$schema` names.
            Some(ToolDefect::InvalidSchema)
        } else {
            None
        }
    }
}
