//! A second process that cleans up after this one, however it ends.
//!
//! We tell it of each process group and scratch folder as it comes and goes. When its standard
//! input closes, because we exited or were killed, it removes whatever is still there.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{cleanup, system};

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "janitor";

static JANITOR: Mutex<Option<Child>> = Mutex::new(None);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Leftover {
    Group(u32),
    Folder(PathBuf),
}

#[derive(Serialize, Deserialize)]
enum Message {
    Watch(Leftover),
    Forget(Leftover),
}

/// Something that the janitor removes if we die, until this is dropped.
pub struct Watched(Leftover);

pub fn watch_group(leader: u32) -> Watched {
    watch(Leftover::Group(leader))
}

pub(super) fn watch_folder(folder: &Path) -> Watched {
    watch(Leftover::Folder(folder.to_owned()))
}

fn watch(leftover: Leftover) -> Watched {
    send(&Message::Watch(leftover.clone()));
    Watched(leftover)
}

impl Drop for Watched {
    fn drop(&mut self) {
        send(&Message::Forget(self.0.clone()));
    }
}

fn janitor() -> MutexGuard<'static, Option<Child>> {
    JANITOR.lock().unwrap_or_else(PoisonError::into_inner)
}

fn send(message: &Message) {
    let Ok(line) = serde_json::to_string(message) else {
        return;
    };
    if let Some(pipe) = janitor().as_mut().and_then(|child| child.stdin.as_mut()) {
        // Without the janitor we still clean up by ourselves, unless we are killed.
        let _ = pipe.write_all((line + "\n").as_bytes());
    }
}

/// Starts the janitor, once. `own_exe` is the `agy-conform` binary.
pub fn start(own_exe: &Path) -> Result<()> {
    let mut janitor = janitor();
    if janitor.is_none() {
        let mut command = Command::new(own_exe);
        command
            .arg(SUBCOMMAND)
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        system::detach(&mut command);
        *janitor = Some(
            command
                .spawn()
                .with_context(|| format!("cannot start {}", own_exe.display()))?,
        );
    }
    Ok(())
}

/// Has the janitor clean up now, and ends this process with `code`.
pub(super) fn clean_up_and_exit(code: i32) -> ! {
    // Held to the end, so that no other thread tells it of anything more.
    let mut janitor = janitor();
    if let Some(child) = janitor.as_mut() {
        let _ = child.wait();
    }
    std::process::exit(code)
}

pub fn serve() {
    let mut leftovers = HashSet::new();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(Message::Watch(leftover)) => leftovers.insert(leftover),
            Ok(Message::Forget(leftover)) => leftovers.remove(&leftover),
            Err(_) => break,
        };
    }
    // Processes go first, since they may still be writing into the folders.
    let mut leftovers = Vec::from_iter(leftovers);
    leftovers.sort_by_key(|leftover| matches!(leftover, Leftover::Folder(_)));
    for leftover in leftovers {
        match leftover {
            Leftover::Group(leader) => system::kill_group(leader),
            Leftover::Folder(folder) => cleanup::clear(&folder),
        }
    }
}
