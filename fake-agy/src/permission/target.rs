//! Whether a rule's target covers a path, a URL or an MCP tool. Nothing here touches the disk.

use std::path::{Path, PathBuf};

use url::Url;

/// Whether `path` is `folder` or lies beneath it.
pub fn contains(folder: &Path, path: &str, windows: bool) -> bool {
    let folder = portable(&folder.to_string_lossy(), windows);
    folder.starts_with('/')
        && components(&portable(path, windows)).starts_with(&components(&folder))
}

pub fn covers_path(rule: &str, workspaces: &[PathBuf], path: &str, windows: bool) -> bool {
    if portable(rule, windows).starts_with('/') {
        return contains(Path::new(rule), path, windows);
    }
    !rule.is_empty()
        && workspaces
            .iter()
            .any(|root| contains(&root.join(rule), path, windows))
}

/// Windows paths lose their drive letter, their backslashes and their case.
fn portable(path: &str, windows: bool) -> String {
    if !windows {
        return path.into();
    }
    let path = path.replace('\\', "/").to_lowercase();
    match path.as_bytes() {
        [b'a'..=b'z', b':', ..] => path[2..].into(),
        _ => path,
    }
}

fn components(path: &str) -> Vec<&str> {
    let mut kept = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(kept.pop()),
            name => kept.push(name),
        }
    }
    kept
}

/// A host covers itself and its subdomains, whatever the path and the port.
pub fn covers_url(rule: &str, url: &str) -> bool {
    let (Some(domain), Some(host)) = (host(rule), host(url)) else {
        return false;
    };
    host.strip_suffix(&domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn host(address: &str) -> Option<String> {
    let url = if address.contains("://") {
        Url::parse(address)
    } else {
        Url::parse(&format!("https://{address}"))
    };
    Some(url.ok()?.host_str()?.trim_end_matches('.').into())
}

/// `server/tool` or `server/*`; neither half takes a pattern.
pub fn covers_tool(rule: &str, tool: &str) -> bool {
    rule == tool
        || rule
            .strip_suffix('*')
            .is_some_and(|server| server.ends_with('/') && tool.starts_with(server))
}
