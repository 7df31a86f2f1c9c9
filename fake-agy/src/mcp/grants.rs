//! What a user's settings let a headless run of the newest release do with MCP tools.

use std::path::{Path, PathBuf};

use crate::permission::{Decision, Policy, Request};
use crate::release::Release;
use crate::settings::{self, Settings};

pub struct Grants {
    policy: Policy,
    /// `settings.json` exists, and agy cannot parse it.
    pub settings_are_broken: bool,
}

impl Grants {
    /// Reads `settings.json` and the shared grants, and changes neither.
    pub fn load(gemini_dir: &Path, app_data: &Path) -> Self {
        let release = Release::default();
        let settings = Settings::load(gemini_dir, app_data, None, release);
        let policy = Policy {
            rules: settings.rules(),
            preset: settings.preset(),
            release,
            ..Policy::default()
        };
        Self {
            policy,
            settings_are_broken: settings.is_broken,
        }
    }

    /// The files that [`load`](Self::load) reads.
    pub fn files(gemini_dir: &Path, app_data: &Path) -> Vec<PathBuf> {
        let mut files = vec![app_data.join("settings.json")];
        files.extend(settings::grant_files(gemini_dir, None).map(|(file, _)| file));
        files
    }

    pub fn allows(&self, server: &str, tool: &str) -> bool {
        self.policy.decide(&Request::mcp(server, tool)) == Decision::Allow
    }

    pub fn denies(&self, server: &str, tool: &str) -> bool {
        self.policy.decide(&Request::mcp(server, tool)) == Decision::Deny
    }
}
