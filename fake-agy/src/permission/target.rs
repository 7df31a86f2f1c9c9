//! Whether a rule's target covers a path, a URL or an MCP tool.
//!
//! Paths are compared as [`Location`]s, so a link in the workspace counts as the file that it leads to.

use std::path::{Path, PathBuf};

use agy_common::files;
use url::Url;

/// Where an absolute path leads.
#[derive(Debug)]
pub struct Location {
    components: Vec<String>,
    windows: bool,
}

impl Location {
    pub fn of(path: &Path, windows: bool) -> Self {
        // A Windows path without its drive names no one file, and is compared as written.
        let resolved = if path.is_absolute() {
            files::resolve(path)
        } else {
            path.into()
        };
        let mut components = Vec::new();
        for part in portable(&resolved.to_string_lossy(), windows).split('/') {
            match part {
                "" | "." => {}
                ".." => drop(components.pop()),
                name => components.push(name.to_owned()),
            }
        }
        Self {
            components,
            windows,
        }
    }

    /// Whether this is `folder` or lies beneath it.
    pub fn is_within(&self, folder: &Path) -> bool {
        is_absolute(&folder.to_string_lossy(), self.windows)
            && self
                .components
                .starts_with(&Self::of(folder, self.windows).components)
    }

    /// A rule's path is literal: agy expands no glob and no `~`, and does not fold a leading `//`.
    pub fn is_covered_by(&self, rule: &str, workspaces: &[PathBuf]) -> bool {
        if rule.is_empty() || (rule.starts_with("//") && !self.windows) {
            return false;
        }
        if is_absolute(rule, self.windows) {
            return self.is_within(Path::new(rule));
        }
        workspaces
            .iter()
            .any(|root| self.is_within(&root.join(rule)))
    }
}

pub fn is_absolute(path: &str, windows: bool) -> bool {
    portable(path, windows).starts_with('/')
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

/// A host covers itself and its subdomains, whatever the path and the port.
pub fn covers_url(rule: &str, url: &str) -> bool {
    let Some(domain) = host(rule) else {
        return false;
    };
    host(url).is_some_and(|host| host == domain || host.ends_with(&format!(".{domain}")))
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
