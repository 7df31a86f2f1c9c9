//! `mcp_config.json`: where it is, and the servers that it describes.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::{Host, Url};

use super::Quirks;

const FILE_NAME: &str = "mcp_config.json";
const WORKSPACE_FOLDERS: [&str; 4] = [".agents", ".agent", "_agents", "_agent"];
pub(super) const SERVERS_KEY: &str = "mcpServers";

pub fn global_file(gemini_dir: &Path) -> PathBuf {
    gemini_dir.join("config").join(FILE_NAME)
}

/// The files of `workspace`, and of its parents up to the root of its repository, nearest first.
pub fn workspace_files(workspace: &Path) -> Vec<PathBuf> {
    let levels = workspace.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let candidates = |folder: &Path| WORKSPACE_FOLDERS.map(|name| folder.join(name).join(FILE_NAME));
    workspace.ancestors().take(levels + 1).flat_map(candidates).filter(|file| file.is_file()).collect()
}

/// One key of `mcpServers`.
#[derive(Debug, Clone)]
pub struct Entry {
    pub name: String,
    pub written: Value,
    /// The error quotes no value, since any may be a secret.
    pub server: Result<Server, String>,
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
    fn read(written: &Value) -> Result<Self, String> {
        let mut keys = written.as_object().ok_or("the entry is not an object")?.clone();
        keys.retain(|_, value| !value.is_null());
        match keys.iter().find(|(key, value)| Self::deserialize(json!({ *key: value })).is_err()) {
            Some((key, _)) => Err(format!("\"{key}\" holds a value of the wrong type")),
            None => Self::deserialize(Value::Object(keys)).map_err(|error| error.to_string()),
        }
    }

    /// The address of a server that is reached over HTTP.
    pub fn address(&self) -> Option<&str> {
        let address = [&self.server_url, &self.url].into_iter().find(|address| !address.is_empty())?;
        self.command.is_empty().then_some(address)
    }

    /// Whether reaching the server stays on this machine.
    pub fn is_local(&self) -> bool {
        let is_loopback = |url: Url| match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        self.address().is_none_or(|address| Url::parse(address).is_ok_and(is_loopback))
    }

    /// Whether the tool passes both `enabledTools` and `disabledTools`.
    pub fn offers(&self, tool: &str) -> bool {
        let among = |names: &[String]| names.iter().any(|name| name == tool);
        (self.enabled_tools.is_empty() || among(&self.enabled_tools)) && !among(&self.disabled_tools)
    }

    pub(super) fn is_eager(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|options| options.eager)
    }

    /// How long to wait: a positive `timeoutSeconds` replaces `default`, and a negative one lifts the limit.
    pub fn limit(&self, default: Duration) -> Option<Duration> {
        let seconds = u32::try_from(self.timeout_seconds).ok()?;
        Some(if seconds == 0 { default } else { Duration::from_secs(seconds.into()) })
    }
}

/// The entries of a file's text, as the newest release reads it.
pub fn parse(text: &str) -> Result<Vec<Entry>, String> {
    entries(&syntax(text, true)?)
}

/// Opens a file as strictly as the release does. A missing file is an empty one.
pub(super) fn open(path: &Path, quirks: Quirks) -> Result<CstRootNode, String> {
    let text = match fs_err::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| error.to_string())?,
    };
    let parsed = match text.strip_prefix('\u{feff}') {
        Some(_) if !quirks.config_takes_bom => Err("it starts with a byte order mark".into()),
        rest => syntax(rest.unwrap_or(&text), quirks.config_takes_comments),
    };
    let checked = parsed.and_then(|root| entries(&root).map(|_| root));
    checked.map_err(|why| format!("failed to parse {}: {why}", path.display()))
}

fn syntax(text: &str, commented: bool) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_comments: commented,
        allow_trailing_commas: commented,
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
    CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &options).map_err(|error| error.to_string())
}

pub(super) fn entries(root: &CstRootNode) -> Result<Vec<Entry>, String> {
    let Value::Object(mut file) = root.to_serde_value().unwrap_or_else(|| json!({})) else {
        return Err("the file does not hold a JSON object".into());
    };
    let servers = match file.remove(SERVERS_KEY) {
        None | Some(Value::Null) => Map::new(),
        Some(Value::Object(servers)) => servers,
        Some(_) => return Err(format!("\"{SERVERS_KEY}\" is not an object")),
    };
    Ok(servers.into_iter().map(|(name, written)| Entry { name, server: Server::read(&written), written }).collect())
}
