//! Mistakes that let a server connect here and still fail a headless run.
//!
//! Each `on_…` function looks at one thing and gives its warnings, ready to print.

use std::path::{Path, PathBuf};

use agy_common::mcp::config::{Server, ServerEntry};
use agy_common::mcp::{cache_folder, cache_root};
use serde_json::Value;

use super::{FILE_LIMIT, Grants, ServerReport, State};
use crate::support::secrets::Redactor;

/// Keys of Gemini CLI, and what agy has in their place.
const OLD_KEYS: [(&str, &str); 6] = [
    ("url", "\"serverUrl\", which every release reads"),
    ("httpUrl", "\"serverUrl\""),
    ("includeTools", "\"enabledTools\""),
    ("excludeTools", "\"disabledTools\""),
    ("timeout", "\"timeoutSeconds\""),
    ("trust", "an allow rule in settings.json"),
];

const SCRIPT_EXTENSIONS: [&str; 11] = [
    "js", "mjs", "cjs", "ts", "py", "rb", "sh", "ps1", "jar", "dll", "json",
];

pub fn on_keys(written: &Value) -> Vec<String> {
    let old = OLD_KEYS
        .iter()
        .filter(|(key, _)| written.get(key).is_some());
    old.map(|(key, cure)| format!("\"{key}\" is an old key; use {cure}"))
        .collect()
}

pub fn on_text(text: &str, entries: &[ServerEntry]) -> Option<String> {
    let warning = match serde_json::from_str::<Value>(text) {
        Ok(Value::Object(keys))
            if entries.is_empty() && !keys.is_empty() && !keys.contains_key("mcpServers") =>
        {
            "there is no \"mcpServers\" key, and agy reads no other"
        }
        Err(_) if !entries.is_empty() => "comments and trailing commas need agy 1.1.24 or later",
        _ => return None,
    };
    Some(warning.into())
}

fn is_script(word: &str) -> bool {
    Path::new(word)
        .extension()
        .is_some_and(|found| SCRIPT_EXTENSIONS.iter().any(|known| found == *known))
}

/// A server of the global file starts in whichever folder agy does.
pub fn on_relative_paths(server: &Server, workspace: &Path, redactor: &Redactor) -> Option<String> {
    if server.cwd.has_root() || server.address().is_some() {
        return None;
    }
    let path = paths_of(server, workspace)
        .into_iter()
        .find(|path| is_relative(path))?;
    let path = redactor.text(path);
    Some(format!(
        "\"{path}\" is a relative path in the global file, so it depends on where agy starts; make it absolute, or set an absolute \"cwd\""
    ))
}

/// The words of a server's entry that name a file or a folder.
fn paths_of<'a>(server: &'a Server, workspace: &Path) -> Vec<&'a str> {
    let mut paths = Vec::from_iter(server.cwd.to_str());
    if server.command.contains(['/', '\\']) && !server.command.contains(' ') {
        paths.push(&server.command);
    }
    for argument in &server.args {
        let value = argument.rsplit('=').next().unwrap_or(argument);
        let looks_like_file = (value.starts_with('.') || is_script(value)) && !value.contains(' ');
        if looks_like_file || workspace.join(value).is_file() {
            paths.push(value);
        }
    }
    paths
}

fn is_relative(path: &str) -> bool {
    !path.is_empty() && !Path::new(path).has_root() && !path.contains("://")
}

pub fn on_grants(
    grants: &Grants,
    server: &str,
    tools: &[&str],
    redactor: &Redactor,
) -> Option<String> {
    let is_refused = |tool: &&str| !grants.allows(server, tool) && !grants.denies(server, tool);
    let refused: Vec<_> = tools.iter().copied().filter(is_refused).collect();
    let which = if refused.len() == tools.len() {
        "its tools".into()
    } else {
        redactor.text(&refused.join(", "))
    };
    let cure = format!(
        "add \"mcp({server}/*)\" to permissions.allow in settings.json, with no ask rule or strict preset over it"
    );
    (!refused.is_empty())
        .then(|| format!("no allow rule covers {which}, so a headless run is refused; {cure}"))
}

/// agy never removes a cache folder, so one proves nothing about today.
pub fn on_cache(app_data: &Path, servers: &[ServerReport]) -> Vec<String> {
    let live = servers
        .iter()
        .filter(|server| matches!(server.state, State::Connected | State::NotChecked));
    let live: Vec<_> = live
        .map(|server| cache_folder(app_data, &server.name))
        .collect();
    let folders = std::fs::read_dir(cache_root(app_data))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut stale: Vec<_> = folders
        .filter(|folder| folder.is_dir() && !live.contains(folder))
        .collect();
    stale.sort();
    let warning = |folder: &Path| {
        format!(
            "{} is a stale cache folder: no server of that name connects from here",
            folder.display()
        )
    };
    stale.iter().map(|folder| warning(folder)).collect()
}

/// Where people put servers that agy does not read.
pub fn other_files(gemini_dir: &Path, app_data: &Path, workspace: &Path) -> Vec<PathBuf> {
    let mut files = vec![
        gemini_dir.join("settings.json"),
        app_data.join("settings.json"),
    ];
    files.extend(
        [
            ".mcp.json",
            ".gemini/settings.json",
            ".gemini/mcp_config.json",
        ]
        .map(|name| workspace.join(name)),
    );
    files.sort();
    files.dedup();
    files
}

pub fn on_other_files(
    gemini_dir: &Path,
    app_data: &Path,
    workspace: &Path,
    grants: &Grants,
) -> Vec<String> {
    let settings = app_data.join("settings.json");
    let files = other_files(gemini_dir, app_data, workspace);
    let names_servers = |file: &Path| {
        agy_common::files::read_text(file, FILE_LIMIT)
            .is_ok_and(|text| text.contains("\"mcpServers\""))
    };
    let warning = |file: &Path| {
        format!(
            "{} has \"mcpServers\", but agy does not look for servers there",
            file.display()
        )
    };
    let mut warnings: Vec<_> = files
        .iter()
        .filter(|file| names_servers(file))
        .map(|file| warning(file))
        .collect();
    if grants.settings_are_broken {
        warnings.push(format!(
            "{} is not a JSON object in UTF-8, so none of its rules apply",
            settings.display()
        ));
    }
    warnings
}
