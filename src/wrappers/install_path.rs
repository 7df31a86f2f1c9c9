//! Puts a shim where agy's installer puts agy, in a throw-away HOME.
//!
//! Many wrappers look there, before PATH or in its place. On Unix it is a link, which the fake follows to its settings.
//! Windows may forbid links, so there it is a second shim with the same settings.

use std::path::{Path, PathBuf};

use agy_common::files::resolve;
use agy_common::launch::{self, Launch};
use anyhow::Result;

use crate::running::shim;

/// What LOCALAPPDATA names on Windows.
pub fn local_app_data(home: &Path) -> PathBuf {
    home.join("AppData").join("Local")
}

/// The folder in which the installer puts agy for the user of `home`.
pub fn folder_in(home: &Path) -> PathBuf {
    if cfg!(windows) {
        local_app_data(home).join("agy").join("bin")
    } else {
        home.join(".local").join("bin")
    }
}

/// Makes the shim in `shim_folder` the agy that is installed in `home`. It takes the place of an earlier shim there,
/// and any other program is left alone.
pub fn install(home: &Path, shim_folder: &Path) -> Result<()> {
    let folder = folder_in(home);
    let [installed, _] = shim::files_in(&folder);
    let [program, _] = shim::files_in(shim_folder);
    if resolve(&folder) == resolve(shim_folder) {
        return Ok(());
    }
    if installed.symlink_metadata().is_ok() {
        if !is_replaceable(&installed) {
            return Ok(());
        }
        fs_err::remove_file(&installed)?;
    }
    fs_err::create_dir_all(&folder)?;
    #[cfg(unix)]
    fs_err::os::unix::fs::symlink(&program, &installed)?;
    if cfg!(windows) {
        shim::link(&program, &folder, &Launch::read(shim_folder)?)?;
    }
    Ok(())
}

/// Whether `installed` is what [`install`] makes: it leads to a shim, or to one that has since been removed.
fn is_replaceable(installed: &Path) -> bool {
    let leads_to_shim = resolve(installed)
        .with_file_name(launch::FILE_NAME)
        .exists();
    if cfg!(windows) {
        leads_to_shim
    } else {
        installed.is_symlink() && (leads_to_shim || !installed.exists())
    }
}
