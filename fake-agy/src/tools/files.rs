//! What the tools that read, search and change files have in common.

use std::path::{Path, PathBuf};
use std::{fs, io};

use agy_common::machine;
use ignore::{DirEntry, WalkBuilder};

use super::definition::{ToolError, ToolRun};
use crate::abort::Abort;
use crate::go;

pub const READ_LIMIT: u64 = 16 << 20;

/// How many results a search gives.
pub const MOST_RESULTS: usize = 50;

/// What the older tools say after every change to a file.
pub const RUN_IT: &str = "If relevant, proactively run terminal commands to execute this code for the USER. Don't ask for permission.";

/// The path in one of the fields `names`, unless it belongs to a real agy.
///
/// The older tools refuse a relative path. For the newer ones it starts where commands do.
pub fn checked_path(call: &ToolRun, names: &[&str]) -> Result<PathBuf, ToolError> {
    let written = call.text(names);
    if call.is_first_generation() && !Path::new(written).has_root() && !written.starts_with('~') {
        return Err(ToolError::InvalidArguments(format!(
            "{written} must be an absolute path: path is not absolute"
        )));
    }
    let path = call.path(names);
    if call.home.protects(&path) {
        return Err(
            Abort::NotEmulated(format!("access to a real agy's {}", path.display())).into(),
        );
    }
    Ok(path)
}

/// The content of a file that exists.
pub fn read(path: &Path) -> Result<Vec<u8>, ToolError> {
    let metadata = path.metadata().map_err(|error| failure(path, error))?;
    if !metadata.is_file() || metadata.len() > READ_LIMIT {
        let what = format!(
            "reading {}, which is no plain file of at most {} MiB,",
            path.display(),
            READ_LIMIT >> 20
        );
        return Err(Abort::NotEmulated(what).into());
    }
    fs::read(path).map_err(|error| failure(path, error))
}

/// Words an error of the system as agy does.
pub fn failure(path: &Path, error: io::Error) -> ToolError {
    if machine::is_refusal(&error) {
        Abort::Machine(error).into()
    } else if error.raw_os_error().is_some() {
        ToolError::Failed(format!("open {}: {}", path.display(), go::reason(&error)))
    } else {
        ToolError::Failed(error.to_string())
    }
}

/// `root` and all below it that `enters` lets in, in order of names.
///
/// Links are not followed, and what cannot be read or belongs to a real agy is left out.
pub fn walk(
    call: &ToolRun,
    root: &Path,
    enters: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
) -> impl Iterator<Item = DirEntry> {
    let home = call.home.clone();
    WalkBuilder::new(root)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| {
            enters(entry) && !(is_folder(entry) && home.protects(entry.path()))
        })
        .build()
        .flatten()
}

pub fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}
