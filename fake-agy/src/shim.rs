//! The settings of the shim that any part of the fake may ask for.

use std::path::PathBuf;
use std::sync::OnceLock;

use agy_common::launch::{Launch, OwnShim};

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
        let in_file = OwnShim::get().map(|shim| shim.in_file.clone());
        in_file
            .unwrap_or_default()
            .with_environment()
            .unwrap_or_default()
    })
}
