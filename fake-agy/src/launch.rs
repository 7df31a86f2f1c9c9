//! What the fake is asked to be: its release, its script and its journal.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub const VERSION_VARIABLE: &str = "FAKE_AGY_VERSION";
pub const SITUATION_VARIABLE: &str = "FAKE_AGY_SITUATION";
pub const SCRIPT_VARIABLE: &str = "FAKE_AGY_SCRIPT";
pub const JOURNAL_VARIABLE: &str = "FAKE_AGY_JOURNAL";

/// The file beside the executable that holds a [`Launch`]. The environment wins over it.
pub const FILE_NAME: &str = "fake-agy.json";

/// The exit code for a mistake in the fake's own set-up, or a feature that it does not emulate.
/// No release of agy uses it.
pub const NOT_EMULATED: u8 = 70;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub situation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal: Option<PathBuf>,
}
