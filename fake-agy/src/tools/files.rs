//! What the tools that read and change files have in common.

use std::path::Path;
use std::{fs, io};

use agy_common::machine;

use super::definition::{Effect, ToolError, ToolRun};
use crate::abort::Abort;
use crate::conversation::Output;
use crate::go;

const READ_LIMIT: u64 = 16 << 20;

/// Does `work` on a path, unless that belongs to a real agy, and words a failure as agy does.
pub fn access(
    call: &ToolRun,
    path: &Path,
    work: impl FnOnce() -> io::Result<Output>,
) -> Result<Effect, ToolError> {
    if call.home.protects(path) {
        return Err(
            Abort::NotEmulated(format!("access to a real agy's {}", path.display())).into(),
        );
    }
    match work() {
        Ok(output) => Ok(Effect::Done(output)),
        Err(error) if machine::is_refusal(&error) => Err(Abort::Machine(error).into()),
        Err(error) if error.raw_os_error().is_some() => Err(ToolError::Failed(format!(
            "open {}: {}",
            path.display(),
            go::reason(&error)
        ))),
        Err(error) => Err(ToolError::Failed(error.to_string())),
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > READ_LIMIT {
        return Err(unfit(
            path,
            &format!("not a file of at most {} MiB", READ_LIMIT >> 20),
        ));
    }
    fs::read(path)
}

/// The error for a file that does not suit the call.
pub fn unfit(path: &Path, why: &str) -> io::Error {
    io::Error::other(format!("{}: {why}", path.display()))
}
