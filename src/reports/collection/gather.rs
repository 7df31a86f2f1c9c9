//! Finds and reads the records that a command line names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::records::record::Record;
use crate::suite::scenario::Suite;
use crate::support::workers::in_parallel;

pub struct Gathered {
    pub records: Vec<Record>,
    /// JSON files of the folders that are something else.
    pub unrelated: Vec<PathBuf>,
}

/// Reads each named file, and the records in each named folder and below it, and judges them by `suite`.
pub fn gather(places: &[PathBuf], suite: &Suite) -> Result<Gathered> {
    // By true path, so that a file named twice counts once.
    let mut files = BTreeMap::new();
    for place in places {
        ensure!(
            place.exists(),
            "there is no file or folder {}",
            place.display()
        );
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(place).into_iter().filter_entry(is_visible) {
            let path = entry?.into_path();
            let is_named = path == *place;
            let is_json = path
                .extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
            if (is_named && !path.is_dir()) || (is_json && path.is_file()) {
                let true_path = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
                files.entry(true_path).or_insert((path, false)).1 |= is_named;
            }
        }
    }
    let files = Vec::from_iter(files.into_values());
    let read = in_parallel(&files, |(path, _)| Record::open(path, suite));
    let mut gathered = Gathered {
        records: Vec::new(),
        unrelated: Vec::new(),
    };
    for ((path, is_named), record) in files.into_iter().zip(read) {
        match record {
            Ok(record) => gathered.records.push(record),
            Err(error) if is_named || was_meant_as_record(&path) => return Err(error),
            Err(_) => gathered.unrelated.push(path),
        }
    }
    Ok(gathered)
}

/// Whether a file that does not open has a record's name, or starts as one does.
fn was_meant_as_record(path: &Path) -> bool {
    use std::io::Read;

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut start = Vec::new();
    let is_unreadable = std::fs::File::open(path)
        .and_then(|file| file.take(4096).read_to_end(&mut start))
        .is_err();
    let has_key = |key: &str| {
        start
            .windows(key.len())
            .any(|window| window == key.as_bytes())
    };
    is_unreadable
        || (name.starts_with(|letter: char| letter.is_ascii_digit())
            && ["-real-", "-emulated-"]
                .iter()
                .any(|kind| name.contains(kind)))
        || (has_key("\"format\"") && (has_key("\"subject\"") || has_key("\"scenarios\"")))
}
