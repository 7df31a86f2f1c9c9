//! agy's folders under HOME, and the files in them that wrappers read.

mod conversation;
mod log;

use std::env;
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

pub use conversation::Conversation;
pub use log::Log;

use crate::launch::PROTECTED_HOME_VARIABLE;
use crate::sys;

#[derive(Debug, Clone)]
pub struct Home {
    /// `~/.gemini`, or what stands in for it.
    pub gemini: PathBuf,
    /// `antigravity-cli` in it.
    pub app_data: PathBuf,
    /// The folders of a real agy.
    protected: Vec<PathBuf>,
}

impl Home {
    /// From HOME and the two hidden flags. A real agy's folder is swapped for `.fake-agy` beside it.
    pub fn locate(gemini_flag: impl AsRef<Path>, app_data_flag: &str) -> Self {
        let gemini_flag = gemini_flag.as_ref();
        let true_homes: Vec<PathBuf> =
            env::var_os(PROTECTED_HOME_VARIABLE).map(PathBuf::from).into_iter().chain(sys::true_home()).collect();
        let protected: Vec<PathBuf> = true_homes.iter().map(|home| resolve(&home.join(".gemini"))).collect();
        let safe = |folder: PathBuf| {
            let resolved = resolve(&folder);
            let stand_in = protected.iter().zip(&true_homes).find_map(|(real, home)| {
                let inside = resolved.strip_prefix(real).ok()?;
                Some(home.join(".fake-agy").components().chain(inside.components()).collect())
            });
            stand_in.unwrap_or(std::path::absolute(&folder).unwrap_or(folder))
        };
        let home = user_home().or(true_homes.first().cloned()).unwrap_or_else(env::temp_dir);
        let gemini = safe(if gemini_flag.as_os_str().is_empty() { home.join(".gemini") } else { gemini_flag.into() });
        let app_data = safe(gemini.join(if app_data_flag.is_empty() { "antigravity-cli" } else { app_data_flag }));
        Self { gemini, app_data, protected }
    }

    /// Whether a path belongs to a real agy.
    pub fn protects(&self, path: &Path) -> bool {
        let resolved = resolve(path);
        self.protected.iter().any(|real| resolved.starts_with(real))
    }
}

/// HOME, as the environment gives it.
pub fn user_home() -> Option<PathBuf> {
    env::var_os(sys::HOME_VARIABLE).filter(|home| !home.is_empty()).map(PathBuf::from)
}

/// The path without links or `..`, whether or not it exists.
fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    dunce::canonicalize(&path).unwrap_or_else(|_| match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(Component::ParentDir)) => resolve(parent).parent().unwrap_or(parent).into(),
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.clone(),
    })
}

pub fn file_uri(path: &Path) -> String {
    url::Url::from_file_path(path).map_or_else(|()| path.display().to_string(), String::from)
}

/// Opens a file to add to its end, and makes it and its folders if need be.
pub fn append_to(path: &Path) -> io::Result<File> {
    let open = || fs_err::OpenOptions::new().read(true).append(true).create(true).open(path).map(File::from);
    open().or_else(|_| fs_err::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open()))
}
