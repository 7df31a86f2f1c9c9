//! This program under the name `agy`, which makes it the fake.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::Result;

/// Whether this program's file has one of agy's names. Google's archives call it `antigravity`.
pub fn is_current_program() -> bool {
    let is_agy = |name: &std::ffi::OsStr| ["agy", "antigravity"].iter().any(|agy| name.eq_ignore_ascii_case(agy));
    std::env::current_exe().is_ok_and(|path| path.file_stem().is_some_and(is_agy))
}

/// Copies `own_exe` to `folder/agy`. A link would resolve away from the name, or share its fate.
pub fn copy_as_agy(own_exe: &Path, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(format!("agy{EXE_SUFFIX}"));
    fs_err::create_dir_all(folder)?;
    fs_err::copy(own_exe, &path)?;
    Ok(path)
}
