//! Keeps the shim first on PATH in a login shell.
//!
//! Wrappers run `bash -lc 'agy …'` to get their user's PATH. The system's profile then sets PATH anew, and the
//! installed agy would be found. The files written here are read after that profile.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use agy_common::files::write_atomically;
use anyhow::Result;

use crate::support::text::command_line;

/// Names a file that bash reads last before it runs a command or a script.
pub const BASH_ENV: &str = "BASH_ENV";

/// A profile that starts otherwise is someone else's.
const HEADING: &str = "# Written by agy-conform, so that a login shell finds the fake agy.\n";

/// Writes the profiles of sh, bash, ksh, zsh and fish into a throw-away `home`.
pub fn write_profiles(home: &Path, shim_folder: &Path) -> Result<()> {
    let folder = quoted(shim_folder);
    for name in [".profile", ".zlogin"] {
        write_unless_foreign(
            &home.join(name),
            &format!("export PATH={folder}:\"$PATH\"\n"),
        )?;
    }
    write_unless_foreign(
        &home.join(".config/fish/config.fish"),
        &format!("status is-login; and set --export PATH {folder} $PATH\n"),
    )
}

/// Writes a file for [`BASH_ENV`], which first reads the one that it displaces.
pub fn write_bash_env(shim_folder: &Path) -> Result<PathBuf> {
    let mut text = HEADING.to_owned();
    if let Some(earlier) = agy_common::launch::path_variable(BASH_ENV) {
        text.push_str(&format!(
            "if [ -r {0} ]; then . {0}; fi\n",
            quoted(&earlier)
        ));
    }
    // Any other shell keeps its PATH, on which a test may have put a shim of its own first.
    text.push_str(&format!(
        "if shopt -q login_shell; then export PATH={}:\"$PATH\"; fi\n",
        quoted(shim_folder)
    ));
    let path = shim_folder.join("bash-env");
    fs_err::write(&path, text)?;
    Ok(path)
}

fn write_unless_foreign(path: &Path, commands: &str) -> Result<()> {
    match fs_err::read(path) {
        Ok(old) if !old.starts_with(HEADING.as_bytes()) => Ok(()),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(write_atomically(
            path,
            format!("{HEADING}{commands}").as_bytes(),
        )?),
    }
}

fn quoted(path: &Path) -> String {
    command_line([path.to_string_lossy().as_ref()])
}
