//! Finds what a user has put where agy looks for customisations.
//!
//! [`Discovery::new`] finds the [roots](agy_common::roots) and the plugins in them, which are roots too.
//! Each kind of customisation then looks inside [`Discovery::roots`], or asks for its [`Discovery::items`].
//! MCP files take the same roots one workspace at a time, since a server runs in the workspace that names it.

mod lists;
mod plugin;
mod root;

use std::path::{Path, PathBuf};

use agy_common::roots::{FOLDER_NAMES, global_root, workspace_and_parents};

pub use root::{Root, Scope};

use crate::release::Release;
use plugin::Plugin;

/// A kind of customisation that has a folder in a root, and a list that names more such folders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Agents,
    Plugins,
}

impl Kind {
    fn folder_name(self) -> &'static str {
        match self {
            Self::Agents => "agents",
            Self::Plugins => "plugins",
        }
    }
}

/// A file or folder where a customisation may be. Its kind decides whether it is one.
#[derive(Debug)]
pub struct Item<'a> {
    pub path: PathBuf,
    #[expect(dead_code, reason = "no kind reads its files yet")]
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
    roots: Vec<Root>,
    plugins: Vec<Plugin>,
}

impl Discovery {
    pub fn new(gemini_dir: &Path, workspaces: &[PathBuf], release: Release) -> Self {
        let mut discovery = Self {
            roots: Vec::new(),
            plugins: Vec::new(),
        };
        let global = Root::new(global_root(gemini_dir), Scope::Global, release);
        for folder in folders_of(workspaces) {
            for name in FOLDER_NAMES {
                let root = Root::new(folder.join(name), Scope::Workspace, release);
                discovery.add(root, &global, release);
            }
        }
        discovery.add(global.clone(), &global, release);
        discovery
    }

    /// Adds a root that exists, and then its plugins.
    fn add(&mut self, root: Root, global: &Root, release: Release) {
        if !root.path.is_dir() {
            return;
        }
        let candidates = lists::paths(&root, Kind::Plugins);
        let scope = root.scope;
        self.roots.push(root);
        for folder in candidates {
            let Some(plugin) = Plugin::read(folder, scope, global, release) else {
                continue;
            };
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

    /// Disabled ones too.
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    /// In the order of the roots, and by name within a folder.
    pub fn items(&self, kind: Kind) -> Vec<Item<'_>> {
        let mut items = Vec::new();
        for root in &self.roots {
            let paths = lists::paths(root, kind);
            items.extend(paths.into_iter().map(|path| Item { path, root }));
        }
        items
    }
}

/// Each workspace folder and its parents in the repository, nearest first, and each once.
fn folders_of(workspaces: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in workspaces
        .iter()
        .flat_map(|workspace| workspace_and_parents(workspace))
    {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}
