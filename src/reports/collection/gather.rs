//! Finds and reads the records that `report`'s command line names.
//!
//! A folder may hold other JSON files, which [`gather`] leaves out. A damaged record must never be
//! taken for one of those, since the report would then lack its results without saying so.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::{DirEntry, WalkDir};

use super::sharing::{EntryPool, SharedRecord};
use crate::records::record::Record;
use crate::suite::scenario::Suite;
use crate::support::workers::in_parallel;

/// How much of a file is searched for a record's first keys.
const START_BYTES: u64 = 4096;

pub struct Gathered {
    pub records: Vec<SharedRecord>,
    /// JSON files of the folders that are something else.
    pub unrelated: Vec<PathBuf>,
}

/// A file that may be a record.
struct CandidateFile {
    path: PathBuf,
    /// The command line names the file itself, so it has to be one.
    is_named: bool,
}

/// Reads each named file, and the records in each named folder and below it, and judges them by `suite`.
pub fn gather(places: &[PathBuf], suite: &Suite) -> Result<Gathered> {
    let files = candidate_files(places)?;
    let pool = EntryPool::default();
    let opened = in_parallel(&files, |file| {
        Record::open(&file.path, suite).map(|record| pool.share(record))
    });
    let mut records = Vec::new();
    let mut unrelated = Vec::new();
    for (file, result) in files.into_iter().zip(opened) {
        match result {
            Ok(record) => records.push(record),
            Err(error) if file.is_named || was_meant_as_record(&file.path) => return Err(error),
            Err(_) => unrelated.push(file.path),
        }
    }
    Ok(Gathered { records, unrelated })
}

fn candidate_files(places: &[PathBuf]) -> Result<Vec<CandidateFile>> {
    // By true path, so that a file named twice counts once.
    let mut files = BTreeMap::new();
    for place in places {
        ensure!(
            place.exists(),
            "there is no file or folder {}",
            place.display()
        );
        for entry in WalkDir::new(place).into_iter().filter_entry(is_searched) {
            let path = entry?.into_path();
            let is_named = path == *place && !path.is_dir();
            if is_named || is_json_file(&path) {
                let true_path = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
                let file = files
                    .entry(true_path)
                    .or_insert(CandidateFile { path, is_named });
                file.is_named |= is_named;
            }
        }
    }
    Ok(files.into_values().collect())
}

/// Hidden files and folders are left out, unless the command line names them.
fn is_searched(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn is_json_file(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("json") && path.is_file()
}

/// Whether a file that does not open has a record's name, or starts as one does. One that cannot
/// even be read may be a record too.
fn was_meant_as_record(path: &Path) -> bool {
    has_name_of_record(path) || starts_like_record(path).unwrap_or(true)
}

fn has_name_of_record(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let starts_with_version = name.starts_with(|letter: char| letter.is_ascii_digit());
    starts_with_version && (name.contains("-real-") || name.contains("-emulated-"))
}

fn starts_like_record(path: &Path) -> io::Result<bool> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(START_BYTES)
        .read_to_end(&mut bytes)?;
    let start = String::from_utf8_lossy(&bytes);
    let has_content_key = start.contains(r#""subject""#) || start.contains(r#""scenarios""#);
    Ok(start.contains(r#""format""#) && has_content_key)
}
