//! One folder of customisations, and how a release reads the files in it.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::plugin::Plugin;
use crate::release::{Behaviour, Release};

/// No more of a file is read, in bytes.
const LONGEST_FILE: u64 = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Workspace,
    Global,
}

#[derive(Debug, Clone)]
pub struct Root {
    pub path: PathBuf,
    /// For a plugin, that of the root in which it was found.
    pub scope: Scope,
    /// The plugin whose folder this is.
    pub plugin: Option<Plugin>,
    /// Whether a file here may start with a byte order mark.
    pub takes_bom: bool,
    /// Whether its `skills.json` and the like are read.
    pub(super) has_lists: bool,
    /// For a workspace's root: the top of the repository, or the workspace folder outside one.
    pub(super) repository: Option<PathBuf>,
}

impl Root {
    pub(super) fn new(path: PathBuf, scope: Scope, release: Release) -> Self {
        Self {
            path,
            scope,
            plugin: None,
            takes_bom: release.has(Behaviour::CustomisationTakesBom),
            has_lists: true,
            repository: None,
        }
    }

    pub(super) fn of_plugin(plugin: Plugin, release: Release) -> Self {
        Self {
            path: plugin.folder.clone(),
            scope: plugin.scope,
            plugin: Some(plugin),
            takes_bom: release.has(Behaviour::PluginsTakeBom),
            has_lists: true,
            repository: None,
        }
    }

    /// The text of a file. It keeps a byte order mark that the release would stumble over.
    pub fn read(&self, file: &Path) -> Option<String> {
        read_text(file, self.takes_bom)
    }
}

/// `None` for anything but a regular file, since a pipe would never end.
pub fn read_text(file: &Path, takes_bom: bool) -> Option<String> {
    if !file.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    let opened = std::fs::File::open(file).ok()?;
    opened.take(LONGEST_FILE).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let unmarked = text.strip_prefix('\u{feff}').filter(|_| takes_bom);
    Some(unmarked.unwrap_or(&text).to_owned())
}

/// `None` if the file is missing or does not parse, which agy does not tell apart.
pub fn read_json<T: DeserializeOwned>(file: &Path, takes_bom: bool) -> Option<T> {
    serde_json::from_str(&read_text(file, takes_bom)?).ok()
}
