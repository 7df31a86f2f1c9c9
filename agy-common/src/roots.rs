//! The folders in which agy looks for MCP files, hooks, agents and every other customisation.
//!
//! A root is `~/.gemini/config`, or an `.agents` folder (under any of its four names) of a workspace
//! folder or of a parent up to the repository's root.

use std::path::{Component, Path, PathBuf};

pub const FOLDER_NAMES: [&str; 4] = [".agents", ".agent", "_agents", "_agent"];

pub fn global_root(gemini_dir: &Path) -> PathBuf {
    gemini_dir.join("config")
}

/// Where the roots of one workspace folder may be, nearest first.
pub fn workspace_roots(workspace: &Path) -> Vec<PathBuf> {
    let folders = workspace_and_parents(workspace);
    folders
        .iter()
        .flat_map(|folder| FOLDER_NAMES.map(|name| folder.join(name)))
        .collect()
}

/// A workspace folder and its parents up to the repository's root. Outside a repository no parent is tried.
pub fn workspace_and_parents(workspace: &Path) -> Vec<PathBuf> {
    // The parents of `a/../b` are those of `b`.
    let mut workspace = workspace.to_owned();
    if workspace
        .components()
        .any(|part| part == Component::ParentDir)
    {
        workspace = dunce::canonicalize(&workspace).unwrap_or(workspace);
    }
    let parents = workspace
        .ancestors()
        .position(|folder| folder.join(".git").exists())
        .unwrap_or(0);
    workspace
        .ancestors()
        .take(parents + 1)
        .map(Path::to_owned)
        .collect()
}
