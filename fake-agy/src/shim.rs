//! The fake as a shim: where its executable is, and what the [`Launch`] file beside it says.

use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use agy_common::launch::{FILE_NAME, Launch, NOT_EMULATED};

/// How soon a fake notices that its shim is gone.
const SHIM_POLL: Duration = Duration::from_millis(200);

/// The settings of this call, which is [counted](Launch::call_counter): the environment, over the file in `folder`.
pub fn settings(folder: &Path) -> io::Result<Launch> {
    let launch = Launch::read(folder)?.with_environment()?;
    if let Some(counter) = &launch.call_counter {
        // A shim may outlive the command that was counting.
        let _ = File::options()
            .append(true)
            .open(counter)
            .and_then(|mut file| file.write_all(b"."));
    }
    Ok(launch)
}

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

/// The folder of this executable, where a shim keeps its [`FILE_NAME`], and the executable's file stem.
pub fn place() -> io::Result<(PathBuf, String)> {
    // macOS reports the path that was called, links and all.
    let executable = dunce::canonicalize(env::current_exe()?)?;
    Ok((
        executable.with_file_name(""),
        executable
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
    ))
}

/// Ends this process when the shim in `folder` is removed. Nothing else reaches a hung fake that its
/// caller has put in a session of its own.
pub fn end_with_shim(folder: &Path) {
    let file = folder.join(FILE_NAME);
    if !file.exists() {
        return;
    }
    let watcher = std::thread::Builder::new().spawn(move || {
        while file.exists() {
            std::thread::sleep(SHIM_POLL);
        }
        std::process::exit(NOT_EMULATED.into())
    });
    if let Err(error) = watcher {
        let _ = writeln!(io::stderr(), "fake-agy: cannot start a thread: {error}");
        std::process::exit(NOT_EMULATED.into())
    }
}
