//! What an invocation left in its sandbox.
//!
//! After each invocation the runner takes a [`Survey`], which goes into the observation.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Sandbox, expand_file};
use crate::suite::observation::{Normaliser, cut_mark};
use crate::suite::scenario::Invocation;
use crate::support::process::OUTPUT_LIMIT;

/// The most files that are listed of one folder.
const MOST_FILES: usize = 1000;

/// Paths are normalised, and so is their text.
#[derive(Default)]
pub struct Survey {
    /// Whether each watched or new path exists.
    pub exists: BTreeMap<String, bool>,
    /// The text of each file that is new, changed or asked for.
    pub contents: BTreeMap<String, String>,
    /// The invocation's own files that are gone.
    pub removed: Vec<String>,
}

impl Sandbox<'_> {
    /// Looks at the watched paths, and at every file of the workspace and the outside folder.
    pub fn survey(&self, invocation: &Invocation, names: &mut Normaliser) -> Survey {
        let mut survey = Survey::default();
        for file in files_in(&self.workspace).chain(files_in(&self.outside)) {
            let name = names.text(&file.to_string_lossy());
            let given = invocation
                .files
                .get(&name)
                .map(|content| expand_file(&name, content, names));
            if given.is_none() {
                survey.exists.insert(name.clone(), true);
            }
            let bytes = read(&file);
            if given.is_none_or(|given| given.as_bytes() != bytes) {
                survey.contents.insert(name, as_text(&bytes, names));
            }
        }
        for name in &invocation.watch {
            let path = PathBuf::from(names.expand(name));
            survey.exists.insert(name.clone(), path.exists());
            // agy's own files hold times and may hold a sign-in, so they are read only when asked for.
            let is_wanted =
                invocation.read_afterwards.contains(name) || path.starts_with(&self.temp);
            if is_wanted && let Ok(target) = path.canonicalize() {
                survey
                    .contents
                    .insert(name.clone(), as_text(&read(&target), names));
            }
        }
        let is_gone = |name: &&String| !Path::new(&names.expand(name)).exists();
        survey.removed = invocation.files.keys().filter(is_gone).cloned().collect();
        survey
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    let outside_git = entries
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten();
    let files = outside_git.filter(|entry| !entry.file_type().is_dir());
    files.take(MOST_FILES).map(walkdir::DirEntry::into_path)
}

/// Nothing for a folder, for a pipe, which would never end, or for a link, which may lead to the user's files.
fn read(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
    {
        let _ = File::open(path)
            .and_then(|file| file.take(OUTPUT_LIMIT as u64).read_to_end(&mut bytes));
    }
    bytes
}

/// Ids in files are numbered on a copy of `names`, so that they do not shift those of later output.
fn as_text(bytes: &[u8], names: &Normaliser) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => names.clone().text(text),
        Err(_) => names.clone().text(&String::from_utf8_lossy(bytes)) + &cut_mark(bytes),
    }
}
