//! Where the user's folders stand in the sandbox of a customisation's probe.
//!
//! Other probes start in the sandbox's workspace. Here that is the top of the user's repository, and agy starts as
//! far below it as the user does, since releases differ in what they take from a folder's parents.

use std::path::{Path, PathBuf};

use agy_common::roots::workspace_and_parents;

use crate::real_agy::own_usage::set_up::UserFolders;
use crate::real_agy::own_usage::set_up::mask::harmless_words;

pub struct Layout {
    /// With the top of the repository as their workspace.
    folders: UserFolders,
    gemini: PathBuf,
    /// Where agy starts.
    pub launch: String,
    /// The value of each `--add-dir`.
    pub added: Vec<String>,
    /// The folders at which agy's search for parents must end, as it does for the user.
    pub tops: Vec<String>,
}

impl Layout {
    pub(super) fn new(user: &UserFolders, gemini: &Path, added: &[PathBuf]) -> Self {
        let top_of = |folder: &Path| workspace_and_parents(folder).pop().unwrap_or_default();
        let mut layout = Self {
            folders: UserFolders {
                workspace: top_of(&user.workspace),
                home: user.home.clone(),
                temp: user.temp.clone(),
            },
            gemini: gemini.into(),
            launch: String::new(),
            added: Vec::new(),
            tops: Vec::new(),
        };
        layout.launch = layout.place(&user.workspace);
        layout.added = added.iter().map(|folder| layout.place(folder)).collect();
        layout.tops = added
            .iter()
            .map(|folder| layout.place(&top_of(folder)))
            .collect();
        layout
    }

    /// The path in the sandbox for an absolute one of the user's.
    pub(super) fn place(&self, path: &Path) -> String {
        let path = match path.strip_prefix(&self.gemini) {
            Ok(below) => self.folders.home.join(".gemini").join(below),
            Err(_) => path.into(),
        };
        let moved = self.folders.moved(&path.to_string_lossy());
        let mut parts = moved.split('/');
        let placeholder = parts.next().unwrap_or_default().to_owned();
        parts.fold(placeholder, |placed, name| {
            placed + "/" + &harmless_words(name)
        })
    }
}
