//! Refuses, before any work, an output file that would take the place of something that the command uses.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use agy_common::files::{is_stream, refuse_to_replace};
use anyhow::{Context, Result, ensure};

/// Fails if one of `outputs` is another of them, or one of `inputs`.
pub fn check_outputs(outputs: &[Option<&Path>], inputs: &[PathBuf]) -> Result<()> {
    for (index, output) in outputs.iter().enumerate() {
        let Some(output) = output else { continue };
        refuse_to_replace(output, inputs)?;
        for (other_index, other) in outputs.iter().enumerate() {
            if other_index != index {
                refuse_to_replace(output, other)?;
            }
        }
    }
    Ok(())
}

/// Fails unless a file can be put at `output`. It leaves nothing there but the folder.
pub fn check_writable(output: &Path) -> Result<()> {
    if is_stream(output) {
        return Ok(());
    }
    ensure!(
        !output.is_dir(),
        "{} is a folder; name a file",
        output.display()
    );
    let folder = agy_common::files::resolve(output).with_file_name("");
    std::fs::create_dir_all(&folder)
        .and_then(|()| tempfile::tempfile_in(&folder))
        .map(drop)
        .with_context(|| format!("cannot write {}", output.display()))
}

/// Fails unless the fake can add lines to `journal` and lose nothing. A command may well name its own journal.
pub fn check_journal(journal: &Path, script: Option<&Path>) -> Result<()> {
    refuse_to_replace(journal, script)?;
    let can_be_updated = !is_stream(journal) || journal == Path::new("/dev/null");
    ensure!(
        can_be_updated,
        "{} cannot be a journal, whose lines are updated in place; name a file",
        journal.display()
    );
    let is_journal = agy_common::journal::read(journal).is_ok();
    ensure!(
        is_journal,
        "{} is not a journal, and is left alone; name another file",
        journal.display()
    );
    Ok(())
}

/// The existing files that a user's command names: its program, its arguments, and values such as `--config=FILE`.
pub fn files_of_command(words: &[OsString]) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = words.iter().map(PathBuf::from).collect();
    for word in words {
        if let Some((_, value)) = word.to_string_lossy().split_once('=') {
            files.push(value.into());
        }
    }
    files.extend(words.first().and_then(|program| which::which(program).ok()));
    files.retain(|file| file.is_file());
    files
}
