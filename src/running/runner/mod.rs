//! Runs scenarios against subjects and makes records.
//!
//! [`RunJob`] and [`DiffJob`] are the work of the two commands. Each makes a [`Runner`], which probes
//! the subjects (`probe`), spreads the scenarios over threads (`schedule`), and plays each one (`play`)
//! through the one way of starting a subject (`invoke`).

mod default_deadline;
mod dialogue;
mod diff_job;
mod host;
mod invoke;
mod machine_fault;
mod off_script;
mod play;
mod probe;
mod run_job;
mod schedule;
mod shortfalls;
mod skip;
mod start;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{OnceLock, RwLock};
use std::time::Duration;

use anyhow::Result;

pub use diff_job::{Comparison, DiffJob};
pub use run_job::{RunJob, SubjectResult};
pub use schedule::SubjectTask;
pub use shortfalls::Shortfalls;
pub use start::Console;

use crate::running::lab::Lab;
use crate::running::sandbox::account::AccountFolder;
use crate::suite::scope::Route;
use crate::support::process::Scratch;

#[derive(Debug, Clone)]
pub struct RunOptions {
    pub route: Route,
    /// Run on a real agy the scenarios that take it minutes.
    pub slow: bool,
    /// On a real account, run more than the core scenarios.
    pub beyond_core: bool,
    /// Also play the scenarios of earlier releases, unjudged, so that a record shows what is gone since.
    pub outgrown: bool,
    /// Give the fake's records its hash. That takes longer than a scenario, and the terminal does not show it.
    pub hashes_fake: bool,
    /// Leave the sandboxes in place.
    pub keep: bool,
    /// Every subject is `fake@…`, so the sandboxes will be small.
    pub only_fakes: bool,
    /// The most scenarios at a time.
    pub jobs: Option<usize>,
    /// Replaces the deadline that is scaled from the subject's start-up.
    pub deadline: Option<Duration>,
}

impl RunOptions {
    pub fn on(route: Route) -> Self {
        Self {
            route,
            slow: false,
            beyond_core: false,
            outgrown: false,
            hashes_fake: true,
            keep: false,
            only_fakes: false,
            jobs: None,
            deadline: None,
        }
    }
}

pub struct Runner {
    options: RunOptions,
    own_exe: PathBuf,
    /// `own_exe` under the name `agy`, and its hash.
    fake: OnceLock<(PathBuf, String)>,
    account: OnceLock<AccountFolder>,
    sandboxes: AtomicUsize,
    /// Shared by the runs, and taken whole by one that must run alone.
    machine: RwLock<()>,
    is_starved: AtomicBool,
    lab: Lab,
    scratch: Scratch,
}

impl Runner {
    /// `own_exe` is the `agy-conform` binary, which under `cargo test` is not the current one.
    pub fn new(own_exe: &Path, options: RunOptions) -> Result<Self> {
        let scratch = if options.only_fakes && !options.keep {
            Scratch::in_memory_if_possible(own_exe)?
        } else {
            Scratch::create(own_exe, options.keep)?
        };
        crate::running::sandbox::write_stubs(&scratch)?;
        Ok(Self {
            options,
            own_exe: own_exe.into(),
            fake: OnceLock::new(),
            account: OnceLock::new(),
            sandboxes: AtomicUsize::new(0),
            machine: RwLock::new(()),
            is_starved: AtomicBool::new(false),
            lab: Lab::start()?,
            scratch,
        })
    }

    pub fn options(&self) -> &RunOptions {
        &self.options
    }
}
