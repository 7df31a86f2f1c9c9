//! The programs under test.
//!
//! The command line's text is resolved to a [`Program`], and the runner's probe makes a [`Subject`] of that.

mod spec;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, ensure};

pub use spec::{Program, SubjectSpec};

use crate::records::record::SubjectIdentity;
use crate::support::hash::file_hash;

/// A program that has told us its version.
#[derive(Debug, Clone)]
pub struct Subject {
    /// How the user names it.
    pub label: String,
    pub path: PathBuf,
    /// Variables on top of the sandbox's.
    pub env: Vec<(String, String)>,
    /// It is `fake@…`. Whatever else calls itself the fake is still treated with a real agy's care.
    pub is_bundled: bool,
    pub identity: SubjectIdentity,
    pub startup: Option<Startup>,
    /// Why it cannot be given a turn, found once instead of in every scenario.
    pub probe_error: Option<String>,
    /// Whether its commands miss our stubs, once that has been tried.
    pub passes_over_stubs: OnceLock<bool>,
}

/// One trivial turn, from which deadlines and concurrency are scaled.
#[derive(Debug, Clone, Copy)]
pub struct Startup {
    pub until_request: Duration,
    pub cpu: Duration,
    /// In bytes, where the system tells.
    pub peak_memory: Option<u64>,
    pub request_bytes: usize,
}

impl Subject {
    /// Fails if the program has changed since it was probed, as after an update of its own.
    pub fn ensure_unchanged(&self) -> Result<()> {
        let now = file_hash(&self.path).unwrap_or_else(|_| "unreadable".into());
        ensure!(
            now == self.identity.sha256,
            "{} replaced its own file during the run (SHA-256 {:.12} became {now:.12}), so the results may mix two \
             releases and are discarded; stop whatever updates it, and run again",
            self.label,
            self.identity.sha256,
        );
        Ok(())
    }
}
