//! What this machine can offer a scenario.
//!
//! A scenario lists its [`Need`]s. Where the machine lacks one, a real agy would behave differently
//! for a reason that is not its own, so the runner asks [`Host::lacks`] and skips the scenario.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::scenario::Need;

pub struct Host {
    sandboxes: PathBuf,
    has_user_namespaces: OnceLock<bool>,
}

impl Host {
    /// `sandboxes` is the folder in which the scenarios will run.
    pub fn new(sandboxes: &Path) -> Self {
        Self { sandboxes: sandboxes.to_owned(), has_user_namespaces: OnceLock::new() }
    }

    pub fn lacks(&self, need: Need) -> bool {
        match need {
            Need::UserNamespaces => {
                cfg!(target_os = "linux") && !self.has_user_namespaces.get_or_init(can_enter_user_namespace)
            }
            Need::NonTempFolders => is_in_temp_folder(&self.sandboxes),
        }
    }
}

/// Only trying tells: a kernel setting, AppArmor or a container's filter can each forbid it.
fn can_enter_user_namespace() -> bool {
    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--mount", "true"]);
    unshare.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    unshare.status().is_ok_and(|status| status.success())
}

fn is_in_temp_folder(folder: &Path) -> bool {
    let temp_folders = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    temp_folders.iter().filter_map(|temp| dunce::canonicalize(temp).ok()).any(|temp| folder.starts_with(temp))
}
