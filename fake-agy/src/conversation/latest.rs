//! agy's `last_conversations.json`: the conversation that `--continue` finds from each folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use agy_common::files;

use super::store;
use crate::go;
use crate::home::{self, Home};

/// Makes `id` the latest conversation of `cwd`.
pub fn mark(home: &Home, cwd: &Path, id: &str) -> io::Result<()> {
    let path = path(home);
    let lock = home::append_to(&path.with_extension("lock"))?;
    lock.lock()?;
    let mut latest = read(home);
    let is_known = latest
        .insert(cwd.to_string_lossy().into(), id.into())
        .is_some();
    let text = go::json::line(&latest);
    if is_known && path.metadata()?.len() == text.len() as u64 {
        // Only one id changes, in one write. Replacing the file would make ext4 flush it, which takes as long
        // as all the rest of a turn.
        File::options()
            .write(true)
            .open(path)?
            .write_all(text.as_bytes())
    } else {
        files::write_atomically(&path, text.as_bytes())
    }
}

/// The latest conversation of `cwd`, or else, if `relatives` count, of a folder above or below it.
pub fn find(home: &Home, cwd: &Path, relatives: bool) -> Option<String> {
    let mut of_relatives = Vec::new();
    for (folder, id) in read(home) {
        let folder = Path::new(&folder);
        let is_related = folder.starts_with(cwd) || cwd.starts_with(folder);
        if !is_related || !store::exists(home, &id) {
            continue;
        }
        if folder == cwd {
            return Some(id);
        }
        if relatives {
            of_relatives.push(id);
        }
    }
    of_relatives.into_iter().max_by_key(|id| modified(home, id))
}

fn modified(home: &Home, id: &str) -> Option<SystemTime> {
    store::path(home, id).metadata().ok()?.modified().ok()
}

fn path(home: &Home) -> PathBuf {
    home.app_data.join("cache").join("last_conversations.json")
}

/// Ids by folder. A file that is missing or broken has none.
fn read(home: &Home) -> BTreeMap<String, String> {
    let bytes = std::fs::read(path(home)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}
