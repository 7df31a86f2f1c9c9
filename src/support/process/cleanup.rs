//! Removes a scratch folder, with the processes that were started for it.
//!
//! Three parties do this, whichever is still alive: the command itself, its janitor, or a later command.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use super::system;

/// The variable, set to the folder's path, by which a process that has left its group is found.
pub const MARK: &str = "AGY_CONFORM_SCRATCH";
/// Locked by the command that uses the folder. One that is to be kept has none.
const LOCK_FILE: &str = "agy-conform-in-use";

pub fn kill_marked(folder: &Path) {
    let variable = [MARK.as_bytes(), b"=", folder.as_os_str().as_encoded_bytes()].concat();
    system::kill_marked(&variable, folder);
}

pub fn clear(folder: &Path) {
    // A process that is still dying may add a file or, on Windows, hold one.
    for _ in 0..40 {
        kill_marked(folder);
        if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Marks `folder` as in use for as long as the returned file is open.
pub fn claim(folder: &Path) -> io::Result<File> {
    // It gets its name only once it is locked, or another command could take the folder for abandoned.
    let draft = folder.join("claim");
    let file = File::create(&draft)?;
    file.lock()?;
    std::fs::rename(draft, folder.join(LOCK_FILE))?;
    Ok(file)
}

/// Clears each folder of `parent` whose command and janitor were both killed.
pub fn clear_abandoned(parent: &Path) {
    for entry in std::fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let lock = entry.path().join(LOCK_FILE);
        if is_folder && lock.is_file() && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            clear(&entry.path());
        }
    }
}
