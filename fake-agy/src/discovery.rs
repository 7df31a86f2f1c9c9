//! Finds what a user has put where agy looks for customisations.
//!
//! [`Discovery::new`] finds the [roots](agy_common::roots) once, and each kind of customisation is then
//! one method that looks inside them. MCP files take the same roots one workspace at a time, since a
//! server runs in the workspace that names it.

use std::path::{Path, PathBuf};

use agy_common::roots::{global_root, workspace_roots};

#[derive(Debug)]
pub struct Discovery {
    /// The global root first, then each workspace's, nearest first.
    roots: Vec<PathBuf>,
}

impl Discovery {
    pub fn new(gemini_dir: &Path, workspaces: &[PathBuf]) -> Self {
        let mut roots = vec![global_root(gemini_dir)];
        for workspace in workspaces {
            roots.extend(
                workspace_roots(workspace)
                    .into_iter()
                    .filter(|root| root.is_dir()),
            );
        }
        Self { roots }
    }

    pub fn hook_files(&self) -> Vec<PathBuf> {
        self.existing("hooks.json")
    }

    /// The folder of each plugin, and the files that list more of them.
    pub fn plugins(&self) -> Vec<PathBuf> {
        let mut plugins = self.children("plugins");
        plugins.retain(|plugin| plugin.is_dir());
        plugins.extend(self.existing("plugins.json"));
        plugins
    }

    /// The files that name agents in other places.
    pub fn agent_lists(&self) -> Vec<PathBuf> {
        self.existing("agents.json")
    }

    /// The names of the custom agents, sorted. Their definitions are not read.
    pub fn agent_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for agent in self.children("agents") {
            let file_name = agent.file_name().unwrap_or_default().to_string_lossy();
            names.push(file_name.trim_end_matches(".md").to_owned());
        }
        names.sort();
        names.dedup();
        names
    }

    fn existing(&self, name: &str) -> Vec<PathBuf> {
        self.roots
            .iter()
            .map(|root| root.join(name))
            .filter(|path| path.exists())
            .collect()
    }

    /// What the folder of this name holds, in every root. agy looks one level deep.
    fn children(&self, folder: &str) -> Vec<PathBuf> {
        let mut children = Vec::new();
        for root in &self.roots {
            if let Ok(listing) = root.join(folder).read_dir() {
                children.extend(listing.flatten().map(|child| child.path()));
            }
        }
        children
    }
}
