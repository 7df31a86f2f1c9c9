//! Shims: this program under the name `agy`, which makes it the fake.
//!
//! A shim is a folder with that copy and the fake's settings. [`write`] makes one for a user, and `link` a throw-away
//! one. A search of PATH passes over a file that cannot be run, and goes on to the installed agy, so every copy is
//! run once before it gets its name.

use std::env::consts::EXE_SUFFIX;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use agy_common::launch::{self, Launch};
use agy_common::process::Ending;
use anyhow::{Context, Result, ensure};

use crate::support::process::{self, Plan, Running};

/// Every build of this program holds these bytes, and a real agy or someone's script does not.
const SIGNATURE: &str = "agy-conform:shim:7c1e52b09d4a";
/// Google's archives use the second.
const NAMES_OF_AGY: [&str; 2] = ["agy", "antigravity"];
/// A virus scanner may hold a new program for a long time.
const TRIAL_TIMEOUT: Duration = Duration::from_secs(120);

/// A copy of this program did not run in `folder`.
#[derive(Debug, thiserror::Error)]
#[error("{} cannot hold programs, as when it is mounted noexec", folder.display())]
pub struct CannotHoldPrograms {
    folder: PathBuf,
    source: io::Error,
}

/// Whether this program was started under one of agy's names, or its file has one.
pub fn is_current_program() -> bool {
    let started_as = std::env::args_os().next().unwrap_or_default();
    has_name_of_agy(started_as.as_ref())
        || std::env::current_exe().is_ok_and(|program| has_name_of_agy(&program))
}

pub fn has_name_of_agy(program: &Path) -> bool {
    let stem = program.file_stem().unwrap_or_default();
    NAMES_OF_AGY
        .iter()
        .any(|name| stem.eq_ignore_ascii_case(name))
}

/// Whether the `agy` in `folder` is a shim, or a link to one.
pub fn is_in(folder: &Path) -> bool {
    dunce::canonicalize(agy_in(folder))
        .is_ok_and(|agy| agy.with_file_name(launch::FILE_NAME).exists())
}

/// Copies `own_exe` to `folder/agy`, or fails with [`CannotHoldPrograms`]. A link would resolve away from the name,
/// or share its fate.
pub fn copy_as_agy(own_exe: &Path, folder: &Path) -> Result<PathBuf> {
    let path = agy_in(folder);
    fs_err::create_dir_all(folder)?;
    // A program that is running cannot be written to, but its name can be taken.
    let draft = tempfile::Builder::new()
        .suffix(EXE_SUFFIX)
        .tempfile_in(folder)?
        .into_temp_path();
    fs_err::copy(own_exe, &draft)?;
    try_running(&draft).map_err(|source| CannotHoldPrograms {
        folder: folder.into(),
        source,
    })?;
    draft
        .persist(&path)
        .map_err(|failed| failed.error)
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Makes `folder/agy` the fake for a caller that starts it by that very path, which a symbolic link is enough for.
pub(crate) fn fake_for_own_use(own_exe: &Path, folder: &Path) -> Result<PathBuf> {
    // The fake would take the settings of a shim that stands beside the link's target.
    #[cfg(unix)]
    if !dunce::canonicalize(own_exe)?
        .with_file_name(launch::FILE_NAME)
        .exists()
    {
        fs_err::create_dir_all(folder)?;
        return match fs_err::os::unix::fs::symlink(own_exe, agy_in(folder)) {
            // Another thread may have been first.
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error.into()),
            _ => Ok(agy_in(folder)),
        };
    }
    copy_as_agy(own_exe, folder)
}

/// Writes a user's shim, in place of an earlier one but of nothing else.
pub fn write(own_exe: &Path, folder: &Path, launch: &Launch) -> Result<PathBuf> {
    let [agy, settings] = files_in(folder);
    if exists(&agy) {
        ensure!(is_this_program(&agy)?, not_ours(&agy));
    } else if exists(&settings) {
        ensure!(
            fs_err::read(&settings)? == settings_text(launch)?.as_bytes(),
            not_ours(&settings)
        );
    }
    ensure!(!settings.is_symlink(), not_ours(&settings));
    fs_err::create_dir_all(folder)?;
    if !link_to_shared_copy(own_exe, &agy) {
        copy_as_agy(own_exe, folder)?;
    }
    configure(folder, launch)?;
    Ok(agy)
}

#[cfg(target_os = "linux")]
fn link_to_shared_copy(own_exe: &Path, agy: &Path) -> bool {
    super::shared_copy::link(own_exe, agy, |copy| {
        fs_err::copy(own_exe, copy)?;
        Ok(try_running(copy)?)
    })
}

#[cfg(not(target_os = "linux"))]
fn link_to_shared_copy(_own_exe: &Path, _agy: &Path) -> bool {
    false
}

/// Writes a throw-away shim that shares the bytes of `original`, a throw-away copy on the same file system.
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

/// The program and the settings of a shim in `folder`.
pub fn files_in(folder: &Path) -> [PathBuf; 2] {
    [agy_in(folder), folder.join(launch::FILE_NAME)]
}

fn agy_in(folder: &Path) -> PathBuf {
    folder.join(format!("agy{EXE_SUFFIX}"))
}

/// `copy` does not have agy's name yet, so it answers as `agy-conform` and leaves no call in a journal.
fn try_running(copy: &Path) -> io::Result<()> {
    let mut command = Command::new(copy);
    command.arg("--version");
    let finished = Running::default().finish(command, Plan::without_input(TRIAL_TIMEOUT))?;
    if finished.ending == Ending::Exit(0) && finished.stdout.starts_with(env!("CARGO_PKG_NAME")) {
        Ok(())
    } else {
        Err(io::Error::other(format!(
            "a copy of this program did not print its version ({})",
            finished.ending
        )))
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn not_ours(path: &Path) -> String {
    format!(
        "{} is not a shim's file, and is left alone; name another folder",
        path.display()
    )
}

fn is_this_program(path: &Path) -> Result<bool> {
    let signature = regex::bytes::Regex::new(SIGNATURE)?;
    Ok(path.symlink_metadata()?.is_file() && signature.is_match(&fs_err::read(path)?))
}

fn settings_text(launch: &Launch) -> Result<String> {
    Ok(serde_json::to_string_pretty(launch)? + "\n")
}

fn configure(folder: &Path, launch: &Launch) -> Result<()> {
    let path = folder.join(launch::FILE_NAME);
    let text = settings_text(launch)?;
    Ok(process::uninterrupted(|| {
        agy_common::files::write_atomically(&path, text.as_bytes())
    })?)
}
