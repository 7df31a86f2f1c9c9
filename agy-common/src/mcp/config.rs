//! `mcp_config.json`: where it is, and the servers that it describes.
//!
//! [`parse`] and [`open`] give one [`ServerEntry`] for each key. A malformed entry is an error of that entry alone. No
//! error quotes a value, since any may be a secret.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::roots;

const FILE_NAME: &str = "mcp_config.json";
pub const SERVERS_KEY: &str = "mcpServers";

pub fn global_file(gemini_dir: &Path) -> PathBuf {
    roots::global_root(gemini_dir).join(FILE_NAME)
}

/// The files of `workspace`, and of its parents up to the root of its repository, nearest first.
pub fn workspace_files(workspace: &Path) -> Vec<PathBuf> {
    workspace_candidates(workspace)
        .into_iter()
        .filter(|file| file.is_file())
        .collect()
}

/// Where [`workspace_files`] looks.
pub fn workspace_candidates(workspace: &Path) -> Vec<PathBuf> {
    roots::workspace_roots(workspace)
        .iter()
        .map(|root| root.join(FILE_NAME))
        .collect()
}

/// What a release takes beyond plain JSON.
#[derive(Debug, Clone, Copy)]
pub struct Syntax {
    pub takes_bom: bool,
    /// Comments and trailing commas.
    pub takes_comments: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("failed to parse {}: {cause}", path.display())]
    Unparsable { path: PathBuf, cause: ContentError },
}

#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("it starts with a byte order mark")]
    Bom,
    #[error(transparent)]
    Syntax(#[from] jsonc_parser::errors::ParseError),
    #[error("the file does not hold a JSON object")]
    NotAnObject,
    #[error("\"{SERVERS_KEY}\" is not an object")]
    ServersNotAnObject,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum EntryError {
    #[error("the entry is not an object")]
    NotAnObject,
    #[error("\"{0}\" holds a value of the wrong type")]
    WrongType(String),
}

/// A file that parses.
pub struct ConfigFile {
    /// Its text as a tree, which can be edited without losing comments.
    pub root: CstRootNode,
    pub entries: Vec<ServerEntry>,
}

/// One key of `mcpServers`.
#[derive(Debug, Clone)]
pub struct ServerEntry {
    pub name: String,
    pub written: Value,
    pub server: Result<Server, EntryError>,
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Server {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    server_url: String,
    url: String,
    pub headers: BTreeMap<String, String>,
    pub disabled: bool,
    pub enabled_tools: Vec<String>,
    pub disabled_tools: Vec<String>,
    tools: BTreeMap<String, ToolOptions>,
    timeout_seconds: i64,
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default)]
struct ToolOptions {
    eager: bool,
}

impl Server {
    pub fn read(written: &Value) -> Result<Self, EntryError> {
        let mut keys = written.as_object().ok_or(EntryError::NotAnObject)?.clone();
        keys.retain(|_, value| !value.is_null());
        // Tried key by key, because serde's own message would quote the value.
        for (key, value) in &keys {
            if Self::deserialize(json!({ key: value })).is_err() {
                return Err(EntryError::WrongType(key.clone()));
            }
        }
        Self::deserialize(Value::Object(keys)).map_err(|_| EntryError::NotAnObject)
    }

    /// The address of a server that is reached over HTTP.
    pub fn address(&self) -> Option<&str> {
        let address = [&self.server_url, &self.url]
            .into_iter()
            .find(|address| !address.is_empty())?;
        self.command.is_empty().then_some(address)
    }

    /// Whether the tool passes both `enabledTools` and `disabledTools`.
    pub fn offers(&self, tool: &str) -> bool {
        let among = |names: &[String]| names.iter().any(|name| name == tool);
        (self.enabled_tools.is_empty() || among(&self.enabled_tools))
            && !among(&self.disabled_tools)
    }

    pub fn is_eager(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|options| options.eager)
    }

    /// How long to wait: a positive `timeoutSeconds` replaces `default`, and a negative one lifts the limit.
    pub fn limit(&self, default: Duration) -> Option<Duration> {
        let seconds = u32::try_from(self.timeout_seconds).ok()?;
        Some(if seconds == 0 {
            default
        } else {
            Duration::from_secs(seconds.into())
        })
    }
}

/// A missing file is an empty one.
pub fn open(path: &Path, syntax: Syntax) -> Result<ConfigFile, FileError> {
    let text = match fs_err::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read?,
    };
    parse(&text, syntax).map_err(|cause| FileError::Unparsable {
        path: path.into(),
        cause,
    })
}

pub fn parse(text: &str, syntax: Syntax) -> Result<ConfigFile, ContentError> {
    let text = match text.strip_prefix('\u{feff}') {
        Some(_) if !syntax.takes_bom => return Err(ContentError::Bom),
        rest => rest.unwrap_or(text),
    };
    let options = ParseOptions {
        allow_comments: syntax.takes_comments,
        allow_trailing_commas: syntax.takes_comments,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    // agy creates the global file with no bytes in it.
    let root = CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &options)?;
    Ok(ConfigFile {
        entries: entries(&root)?,
        root,
    })
}

fn entries(root: &CstRootNode) -> Result<Vec<ServerEntry>, ContentError> {
    let Value::Object(mut file) = root.to_serde_value().unwrap_or_else(|| json!({})) else {
        return Err(ContentError::NotAnObject);
    };
    let servers = match file.remove(SERVERS_KEY) {
        None | Some(Value::Null) => Map::new(),
        Some(Value::Object(servers)) => servers,
        Some(_) => return Err(ContentError::ServersNotAnObject),
    };
    Ok(servers
        .into_iter()
        .map(|(name, written)| ServerEntry {
            name,
            server: Server::read(&written),
            written,
        })
        .collect())
}
