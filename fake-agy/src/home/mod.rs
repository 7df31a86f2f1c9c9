//! agy's folders under HOME, and the files in them that wrappers read.
//!
//! Every path under `.gemini` starts at a [`Home`], which keeps the fake out of the folder of a real agy.

mod first_start;
mod log;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use agy_common::files::file_uri;
pub use log::Log;

use agy_common::files::resolve;
use agy_common::launch;

use crate::refusal::Refusal;
use crate::sys;

/// The words of Go's `os.UserHomeDir`.
const NO_HOME: &str = if cfg!(windows) {
    "%userprofile% is not defined"
} else {
    "$HOME is not defined"
};

#[derive(Debug, Clone)]
pub struct Home {
    /// `~/.gemini`, or what stands in for it.
    pub gemini: PathBuf,
    /// `antigravity-cli` in it.
    pub app_data: PathBuf,
    protected: Vec<ProtectedFolder>,
}

/// The `.gemini` of a real agy.
#[derive(Debug, Clone)]
struct ProtectedFolder {
    /// Without links.
    real: PathBuf,
    stand_in: PathBuf,
}

impl ProtectedFolder {
    fn of(home: &Path) -> Self {
        Self {
            real: resolve(&home.join(".gemini")),
            stand_in: home.join(".fake-agy"),
        }
    }
}

impl Home {
    /// From HOME and the two hidden flags, as agy does at start-up.
    pub fn from_flags(gemini_flag: &str, app_data_flag: &str) -> Result<Self, Refusal> {
        let Some(home) = user_home() else {
            return Err(failed_to_start(NO_HOME));
        };
        if Path::new(app_data_flag).is_absolute() {
            return Err(failed_to_start("must not be absolute"));
        }
        if gemini_flag.is_empty() {
            return Ok(Self::locate(home.join(".gemini"), app_data_flag));
        }
        Ok(Self::locate(gemini_flag, app_data_flag))
    }

    /// A real agy's folder is swapped for `.fake-agy` beside it.
    pub fn locate(gemini: impl AsRef<Path>, app_data_flag: &str) -> Self {
        let mut real_homes = crate::shim::protected_homes();
        real_homes.extend(sys::true_home());
        let protected: Vec<_> = real_homes
            .iter()
            .map(|home| ProtectedFolder::of(home))
            .collect();

        let gemini = avoid(&protected, gemini.as_ref().into());
        let app_data_name = if app_data_flag.is_empty() {
            "antigravity-cli"
        } else {
            app_data_flag
        };
        let app_data = avoid(&protected, gemini.join(app_data_name));
        Self {
            gemini,
            app_data,
            protected,
        }
    }

    /// Whether a path belongs to a real agy.
    pub fn protects(&self, path: &Path) -> bool {
        let resolved = resolve(path);
        self.protected
            .iter()
            .any(|folder| resolved.starts_with(&folder.real))
    }
}

fn failed_to_start(why: &str) -> Refusal {
    Refusal::new(1, format!("Failed to start: {why}"))
}

/// HOME, as the environment gives it.
pub fn user_home() -> Option<PathBuf> {
    launch::path_variable(sys::HOME_VARIABLE)
}

/// `folder` as an absolute path, or what stands in for it if it is protected.
fn avoid(protected: &[ProtectedFolder], folder: PathBuf) -> PathBuf {
    let resolved = resolve(&folder);
    for ProtectedFolder { real, stand_in } in protected {
        if let Ok(inside) = resolved.strip_prefix(real) {
            return stand_in.components().chain(inside.components()).collect();
        }
    }
    std::path::absolute(&folder).unwrap_or(folder)
}

/// Opens a file to add to its end, and makes it and its folders if need be.
pub fn append_to(path: &Path) -> io::Result<File> {
    let mut options = fs_err::OpenOptions::new();
    options.read(true).append(true).create(true);
    if let Ok(file) = options.open(path) {
        return Ok(file.into());
    }
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(options.open(path)?.into())
}
