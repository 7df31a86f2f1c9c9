//! A second process that cleans up after this one, however it ends.
//!
//! We tell it of each process group and scratch folder as it comes and goes. When its standard
//! input closes, because we exited or were killed, it removes whatever is still there.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{scratch, system};

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "janitor";

static JANITOR: Mutex<Option<Child>> = Mutex::new(None);
/// Held for writing, and for good, from Ctrl+C on.
static GATE: RwLock<()> = RwLock::new(());
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Duty {
    Group(u32),
    Scratch(PathBuf),
}

/// A duty of the janitor, until this is dropped.
pub(super) struct Entrusted(Duty);

pub(super) fn entrust(duty: Duty) -> Entrusted {
    tell(true, &duty);
    Entrusted(duty)
}

impl Drop for Entrusted {
    fn drop(&mut self) {
        tell(false, &self.0);
    }
}

fn tell(is_due: bool, duty: &Duty) {
    let mut janitor = JANITOR.lock().unwrap_or_else(PoisonError::into_inner);
    if let (Some(pipe), Ok(line)) =
        (janitor.as_mut().and_then(|child| child.stdin.as_mut()), serde_json::to_string(&(is_due, duty)))
    {
        // Without the janitor we still clean up by ourselves, unless we are killed.
        let _ = pipe.write_all((line + "\n").as_bytes());
    }
}

/// Starts the janitor, once, and makes Ctrl+C wait for it. `own_exe` is the `agy-conform` binary.
pub(super) fn start(own_exe: &Path) -> Result<()> {
    let mut janitor = JANITOR.lock().unwrap_or_else(PoisonError::into_inner);
    if janitor.is_none() {
        let mut command = Command::new(own_exe);
        system::detach(command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::null()));
        *janitor = Some(command.spawn().with_context(|| format!("cannot start {}", own_exe.display()))?);
        ctrlc::set_handler(stop).context("cannot watch for Ctrl+C")?;
    }
    Ok(())
}

fn stop() {
    const INTERRUPTED: i32 = 130;
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
    let _closed = GATE.write();
    let _ = console::Term::stderr().is_term().then(|| console::Term::stderr().clear_line());
    if let Some(janitor) = JANITOR.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
        let _ = janitor.wait();
    }
    std::process::exit(INTERRUPTED);
}

/// Whether Ctrl+C is waiting for some [`uninterrupted`] work to end.
pub(super) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}

/// Does `work` whole before Ctrl+C takes effect, or never if that came first. Must not be nested.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _open = GATE.read();
    work()
}

pub fn serve() {
    let mut duties = HashSet::new();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok((true, duty)) => duties.insert(duty),
            Ok((false, duty)) => duties.remove(&duty),
            Err(_) => break,
        };
    }
    let mut duties = Vec::from_iter(duties);
    duties.sort_by_key(|duty| matches!(duty, Duty::Scratch(_)));
    for duty in duties {
        match duty {
            Duty::Group(leader) => system::kill_group(leader),
            Duty::Scratch(folder) => scratch::clear(&folder),
        }
    }
}
