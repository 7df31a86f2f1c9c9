//! This program under the name `agy`, which makes it the fake.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fake_agy::launch::{self, Launch};

use crate::process::janitor;

/// Every build of this program holds these bytes, and a real agy or someone's script does not.
const SIGNATURE: &str = "agy-conform:shim:7c1e52b09d4a";

/// Whether this program's file has one of agy's names. Google's archives call it `antigravity`.
pub fn is_current_program() -> bool {
    let is_agy = |name: &std::ffi::OsStr| ["agy", "antigravity"].iter().any(|agy| name.eq_ignore_ascii_case(agy));
    std::env::current_exe().is_ok_and(|path| path.file_stem().is_some_and(is_agy))
}

/// Copies `own_exe` to `folder/agy`. A link would resolve away from the name, or share its fate.
pub fn copy_as_agy(own_exe: &Path, folder: &Path) -> Result<PathBuf> {
    let path = agy_in(folder);
    fs_err::create_dir_all(folder)?;
    // A program that is running cannot be written to, but its name can be taken.
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs_err::copy(own_exe, &draft)?;
    draft.persist(&path).map_err(|failed| failed.error).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Writes a user's shim, in place of an earlier one but of nothing else.
pub fn write(own_exe: &Path, folder: &Path, launch: &Launch) -> Result<PathBuf> {
    let (agy, settings) = (agy_in(folder), folder.join(launch::FILE_NAME));
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let refusal =
        |path: &Path| format!("{} is not a shim's file, and is left alone; name another folder", path.display());
    if exists(&agy) {
        ensure!(is_this_program(&agy)?, refusal(&agy));
    } else if exists(&settings) {
        ensure!(fs_err::read(&settings)? == settings_text(launch)?.as_bytes(), refusal(&settings));
    }
    ensure!(!settings.is_symlink(), refusal(&settings));
    copy_as_agy(own_exe, folder)?;
    configure(folder, launch)?;
    Ok(agy)
}

/// Writes a throw-away shim that shares the bytes of `original`, which must be throw-away too.
pub(crate) fn link(original: &Path, folder: &Path, launch: &Launch) -> Result<PathBuf> {
    let agy = agy_in(folder);
    fs_err::create_dir_all(folder)?;
    // On macOS a copy costs nothing, and the true path of a hard link may be that of its twin.
    if cfg!(target_os = "macos") || std::fs::hard_link(original, &agy).is_err() {
        fs_err::copy(original, &agy)?;
    }
    configure(folder, launch)?;
    Ok(agy)
}

fn agy_in(folder: &Path) -> PathBuf {
    folder.join(format!("agy{EXE_SUFFIX}"))
}

fn is_this_program(path: &Path) -> Result<bool> {
    let signature = regex::bytes::Regex::new(SIGNATURE)?;
    Ok(path.symlink_metadata()?.is_file() && signature.is_match(&fs_err::read(path)?))
}

fn settings_text(launch: &Launch) -> Result<String> {
    Ok(serde_json::to_string_pretty(launch)? + "\n")
}

fn configure(folder: &Path, launch: &Launch) -> Result<()> {
    let (path, text) = (folder.join(launch::FILE_NAME), settings_text(launch)?);
    Ok(janitor::uninterrupted(|| fake_agy::files::write_atomically(&path, text.as_bytes()))?)
}
