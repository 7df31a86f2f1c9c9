//! The user's folders, and where a path below each stands in a sandbox.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

pub struct UserFolders {
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub temp: PathBuf,
}

impl UserFolders {
    /// Those that agy would have if it were started now.
    pub fn current() -> Result<Self> {
        Ok(Self {
            workspace: std::env::current_dir().context("cannot find the current folder")?,
            home: std::env::home_dir().context("this user has no home folder")?,
            temp: std::env::temp_dir(),
        })
    }

    /// An absolute path, moved into the sandbox. Any other text stays as it is.
    pub(crate) fn moved(&self, text: &str) -> String {
        let path = Path::new(text);
        if !path.has_root() {
            return text.to_owned();
        }
        let path = without_dots(path);
        let mut folders = [
            (self.workspace.clone(), "{workspace}"),
            (self.home.join(".gemini"), "{gemini}"),
            (self.home.clone(), "{home}"),
            (self.temp.clone(), "{temp}"),
        ];
        folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.components().count()));
        for (folder, placeholder) in folders {
            if let Ok(below) = path.strip_prefix(folder) {
                return joined(placeholder, below);
            }
        }
        joined("{outside}", &path)
    }

    /// [`moved`](Self::moved), for a path that is relative to the workspace.
    pub(crate) fn moved_from_workspace(&self, text: &str) -> String {
        self.moved(&self.workspace.join(text).to_string_lossy())
    }

    /// Whether `text` is an absolute path to a folder that holds the workspace.
    pub(crate) fn is_above_workspace(&self, text: &str) -> bool {
        let path = without_dots(Path::new(text));
        path.has_root() && self.workspace != path && self.workspace.starts_with(path)
    }

    /// `text`, with `~` for the home folder.
    pub(crate) fn abbreviated(&self, text: &str) -> String {
        match self.home.parent() {
            Some(_) => text.replace(&*self.home.to_string_lossy(), "~"),
            None => text.to_owned(),
        }
    }

    /// A file's name for a report.
    pub(crate) fn shown(&self, file: &Path) -> String {
        match file.strip_prefix(&self.workspace) {
            Ok(below) if !file.starts_with(self.home.join(".gemini")) => {
                below.display().to_string()
            }
            _ => self.abbreviated(&file.to_string_lossy()),
        }
    }
}

pub(super) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

fn joined(placeholder: &str, below: &Path) -> String {
    let mut text = placeholder.to_owned();
    for part in below.components() {
        if let Component::Normal(name) = part {
            text += "/";
            text += &name.to_string_lossy();
        }
    }
    text
}
