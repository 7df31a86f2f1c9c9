//! Finds what a user has put where agy looks for customisations.
//!
//! [`Discovery::new`] finds the [roots](agy_common::roots) and the plugins in them, which are roots too.
//! Each kind of customisation then looks inside [`Discovery::roots`], or asks for its [`Discovery::items`].
//! MCP files take the same roots one workspace at a time, since a server runs in the workspace that names it.

mod lists;
mod plugin;
mod root;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use agy_common::roots::{FOLDER_NAMES, global_root, workspace_and_parents};
use serde_json::Value;

pub use lists::children;
pub use plugin::Plugin;
pub use root::{Root, Scope, read_json, read_text};

use crate::release::{Behaviour, Release};

/// A kind of customisation that has a folder in a root, and a list that names more such folders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Agents,
    Plugins,
    Rules,
    Skills,
}

impl Kind {
    fn folder_name(self) -> &'static str {
        match self {
            Self::Agents => "agents",
            Self::Plugins => "plugins",
            Self::Rules => "rules",
            Self::Skills => "skills",
        }
    }
}

/// A file or folder where a customisation may be. Its kind decides whether it is one.
#[derive(Debug)]
pub struct Item<'a> {
    pub path: PathBuf,
    pub root: &'a Root,
}

/// Where a discovery starts. agy looks again for each turn.
#[derive(Debug, Clone)]
pub struct Places {
    pub gemini_dir: PathBuf,
    pub workspaces: Vec<PathBuf>,
    pub release: Release,
}

impl Places {
    pub fn discover(&self) -> Discovery {
        Discovery::new(&self.gemini_dir, &self.workspaces, self.release)
    }
}

#[derive(Debug, Clone)]
pub struct Discovery {
    places: Places,
    folders: Vec<PathBuf>,
    roots: Vec<Root>,
    plugins: Vec<Plugin>,
}

impl Discovery {
    pub fn new(gemini_dir: &Path, workspaces: &[PathBuf], release: Release) -> Self {
        let mut discovery = Self {
            places: Places {
                gemini_dir: gemini_dir.into(),
                workspaces: workspaces.into(),
                release,
            },
            folders: Vec::new(),
            roots: Vec::new(),
            plugins: Vec::new(),
        };
        let global = Root::new(global_root(gemini_dir), Scope::Global, release);
        let choices = LazyCell::new(|| plugin::read_choices(&global_root(gemini_dir), release));
        for workspace in workspaces {
            discovery.add_workspace(workspace, &|| &choices);
        }
        discovery.add(global, &|| &choices);
        discovery
    }

    /// What is there now.
    pub fn again(&self) -> Self {
        self.places.discover()
    }

    fn add_workspace<'a>(&mut self, workspace: &Path, choices: &dyn Fn() -> &'a Value) {
        let folders = workspace_and_parents(workspace);
        for (height, folder) in folders.iter().enumerate() {
            if self.folders.contains(folder) {
                continue;
            }
            self.folders.push(folder.clone());
            for name in FOLDER_NAMES {
                let mut root = Root::new(folder.join(name), Scope::Workspace, self.places.release);
                root.has_lists =
                    height == 0 || self.places.release.has(Behaviour::ParentListsAreRead);
                root.repository = folders.last().cloned();
                self.add(root, choices);
            }
        }
    }

    /// Adds a root that exists, and then its plugins.
    fn add<'a>(&mut self, root: Root, choices: &dyn Fn() -> &'a Value) {
        let release = self.places.release;
        if !root.path.is_dir() {
            return;
        }
        let candidates = lists::paths(&root, Kind::Plugins, release);
        let scope = root.scope;
        self.roots.push(root);
        for folder in candidates {
            let Some(mut plugin) = Plugin::read(folder, scope, release) else {
                continue;
            };
            plugin.apply_choice(choices());
            if self.plugins.iter().any(|known| known.name == plugin.name) {
                continue;
            }
            if plugin.is_enabled {
                self.roots.push(Root::of_plugin(plugin.clone(), release));
            }
            self.plugins.push(plugin);
        }
    }

    /// In the order in which they win a name: each workspace's, nearest first, then the global one.
    /// Each is followed by its enabled plugins.
    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// Each workspace folder and its parents in the repository, nearest first, and each once.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Disabled ones too.
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    /// In the order of the roots, and by name within a folder.
    pub fn items(&self, kind: Kind) -> Vec<Item<'_>> {
        let mut items = Vec::new();
        for root in &self.roots {
            let paths = lists::paths(root, kind, self.places.release);
            items.extend(paths.into_iter().map(|path| Item { path, root }));
        }
        items
    }
}
