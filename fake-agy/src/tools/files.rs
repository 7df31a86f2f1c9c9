//! The tools that read and change files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::Output;
use crate::{files, go, home};

const READ_LIMIT: u64 = 16 << 20;

#[derive(Debug)]
pub enum FileAction {
    Read { first: Option<usize>, last: Option<usize> },
    List,
    Write { content: String, overwrite: bool, append: bool },
    Edit { target: String, replacement: String, everywhere: bool },
}

impl FileAction {
    pub fn writes(&self) -> bool {
        matches!(self, Self::Write { .. } | Self::Edit { .. })
    }

    pub fn perform(&self, path: &Path) -> Result<Output, String> {
        self.attempt(path).map_err(|error| match error.raw_os_error() {
            Some(_) => format!("open {}: {}", path.display(), go::reason(&error)),
            None => error.to_string(),
        })
    }

    fn attempt(&self, path: &Path) -> io::Result<Output> {
        let told = |told: &str| Output { shown: String::new(), told: told.into() };
        let refuse = |why: &str| Err(io::Error::other(format!("{}: {why}", path.display())));
        match self {
            Self::Read { first, last } => {
                let bytes = read(path)?;
                let text = String::from_utf8_lossy(&bytes);
                let lines = text.split_inclusive('\n').take(last.unwrap_or(usize::MAX));
                Ok(Output {
                    shown: format!("{} lines, {} bytes", text.split('\n').count(), bytes.len()),
                    told: lines.skip(first.unwrap_or(0).saturating_sub(1)).collect(),
                })
            }
            Self::List => {
                let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
                let mut names = names.collect::<io::Result<Vec<_>>>()?;
                names.sort();
                Ok(Output::both(names.join("\n")))
            }
            Self::Write { content, append: true, .. } => {
                home::append_to(path)?.write_all(content.as_bytes()).map(|()| told("Appended to file."))
            }
            Self::Write { overwrite: false, .. } if path.exists() => {
                refuse("the file exists, and Overwrite is not set")
            }
            Self::Write { content, .. } => {
                files::write_atomically(path, content.as_bytes()).map(|()| told("Created file."))
            }
            Self::Edit { target, replacement, everywhere } => {
                let text = String::from_utf8(read(path)?).map_err(io::Error::other)?;
                match text.matches(target).count() {
                    0 => refuse("the target text was not found"),
                    2.. if !everywhere => refuse("the target text occurs more than once"),
                    _ => files::write_atomically(path, text.replace(target, replacement).as_bytes())
                        .map(|()| told("Edited file.")),
                }
            }
        }
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > READ_LIMIT {
        return Err(io::Error::other(format!("{}: not a file of at most {} MiB", path.display(), READ_LIMIT >> 20)));
    }
    fs::read(path)
}
