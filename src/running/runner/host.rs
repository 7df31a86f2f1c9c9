//! What this machine can offer a scenario.
//!
//! A scenario lists its [`Need`]s. Where the machine lacks one, a real agy would behave differently
//! for a reason that is not its own, so the skip rules ask [`lacks`] first.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::suite::scenario::Need;

pub fn lacks(need: Need) -> bool {
    static HAS_USER_NAMESPACES: LazyLock<bool> = LazyLock::new(can_enter_user_namespace);
    static IS_CACHE_IN_TEMP: LazyLock<bool> = LazyLock::new(is_cache_in_temp_folder);
    match need {
        Need::UserNamespaces => cfg!(target_os = "linux") && !*HAS_USER_NAMESPACES,
        Need::NonTempFolders => *IS_CACHE_IN_TEMP,
    }
}

/// Only trying tells: a kernel setting, AppArmor or a container's filter can each forbid it.
fn can_enter_user_namespace() -> bool {
    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--mount", "true"]);
    unshare
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    unshare.status().is_ok_and(|status| status.success())
}

/// A real agy's sandboxes are in the cache.
fn is_cache_in_temp_folder() -> bool {
    let Ok(cache) = crate::support::folders::cache() else {
        return false;
    };
    let temp_folders = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    temp_folders
        .iter()
        .filter_map(|temp| dunce::canonicalize(temp).ok())
        .any(|temp| cache.starts_with(temp))
}
