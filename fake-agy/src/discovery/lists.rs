//! What a root holds of one kind: its own folder, and the folders that a list such as `skills.json` adds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use agy_common::files::resolve;
use ignore::{DirEntry, WalkBuilder};
use serde::Deserialize;

use super::Kind;
use super::root::{Root, Scope};
use crate::release::{Behaviour, Release};

#[derive(Default, Deserialize)]
#[serde(default)]
struct List {
    /// Folders to look in.
    entries: Vec<Entry>,
    /// Other lists.
    inherits: Vec<Entry>,
    exclude: Vec<String>,
}

#[derive(Deserialize)]
struct Entry {
    path: PathBuf,
    #[serde(default)]
    include_only: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
}

impl Entry {
    fn admits(&self, item: &Path) -> bool {
        (self.include_only.is_empty() || is_among(item, &self.include_only))
            && !is_among(item, &self.exclude)
    }
}

/// Whether `names` has the name of this folder, or the stem of this file.
fn is_among(item: &Path, names: &[String]) -> bool {
    let own = if item.is_dir() {
        item.file_name()
    } else {
        item.file_stem()
    };
    names.iter().any(|name| own == Some(name.as_ref()))
}

pub(super) fn paths(root: &Root, kind: Kind, release: Release) -> Vec<PathBuf> {
    let folder = root.path.join(kind.folder_name());
    if !root.has_lists {
        return children(&folder);
    }
    let is_confined = matches!(kind, Kind::Skills | Kind::Plugins)
        && release.has(Behaviour::ListsStayInRepository);
    let mut reader = ListReader {
        root,
        is_recursive: release.has(Behaviour::ListsAreRecursive),
        boundary: root.repository.as_deref().filter(|_| is_confined),
        lists_read: HashSet::new(),
    };
    let mut paths = reader.extend(children(&folder), &folder.with_extension("json"));
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    paths
}

struct ListReader<'a> {
    root: &'a Root,
    is_recursive: bool,
    /// The folder that entries may not leave.
    boundary: Option<&'a Path>,
    /// Ends a loop of lists that inherit each other.
    lists_read: HashSet<PathBuf>,
}

impl ListReader<'_> {
    /// `paths` and what the list in `file` adds, less what it excludes.
    fn extend(&mut self, mut paths: Vec<PathBuf>, file: &Path) -> Vec<PathBuf> {
        let Some(text) = self.root.read(file) else {
            return paths;
        };
        if !self.lists_read.insert(resolve(file)) {
            return paths;
        }
        let list: List = serde_json::from_str(&text).unwrap_or_default();
        for entry in &list.entries {
            let found = self.contents(&self.locate(&entry.path));
            paths.extend(found.into_iter().filter(|item| entry.admits(item)));
        }
        for entry in &list.inherits {
            let found = self.extend(Vec::new(), &self.locate(&entry.path));
            paths.extend(found.into_iter().filter(|item| entry.admits(item)));
        }
        paths.retain(|item| !is_among(item, &list.exclude));
        paths
    }

    fn contents(&self, folder: &Path) -> Vec<PathBuf> {
        if (self.boundary).is_some_and(|boundary| !resolve(folder).starts_with(resolve(boundary))) {
            return Vec::new();
        }
        if !self.is_recursive {
            return children(folder);
        }
        // The walk follows no link below `folder`, so it cannot loop.
        let walk = WalkBuilder::new(folder)
            .standard_filters(false)
            .sort_by_file_path(Path::cmp)
            .build();
        walk.flatten().skip(1).map(DirEntry::into_path).collect()
    }

    /// Where a relative path starts is not recorded. We take the folder that holds `.agents`, or else the root.
    fn locate(&self, path: &Path) -> PathBuf {
        let root = &self.root.path;
        let holder = root
            .parent()
            .filter(|_| self.root.scope == Scope::Workspace);
        holder.unwrap_or(root).join(path)
    }
}

/// agy looks one level deep.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let listing = folder.read_dir().into_iter().flatten().flatten();
    let mut children: Vec<_> = listing.map(|child| child.path()).collect();
    children.sort();
    children
}
