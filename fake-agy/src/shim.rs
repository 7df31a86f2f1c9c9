//! The fake as a shim: where its executable is, and what the [`Launch`] file beside it says.

use std::path::PathBuf;
use std::sync::OnceLock;

use agy_common::launch::Launch;
pub use agy_common::launch::{end_with_shim, shim_place as place};

/// The [protected homes](Launch::protected_homes) of this process.
pub fn protected_homes() -> Vec<PathBuf> {
    checked_settings().protected_homes.clone()
}

/// The seed of the [`realistic`](Launch::realistic) setting.
pub fn realistic_seed() -> Option<u64> {
    checked_settings().realistic
}

/// Settings that cannot be read have stopped the call before this is asked.
fn checked_settings() -> &'static Launch {
    static SETTINGS: OnceLock<Launch> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        let in_file = place().and_then(|(folder, _)| Launch::read(&folder));
        in_file
            .unwrap_or_default()
            .with_environment()
            .unwrap_or_default()
    })
}
