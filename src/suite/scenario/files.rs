//! Finds a suite's TOML files: those embedded in the binary, or those of a user's folder.
//!
//! A file's id is its path below the folder, without `.toml`.

use std::path::Path;

use anyhow::{Result, ensure};
use include_dir::{Dir, include_dir};
use walkdir::{DirEntry, WalkDir};

use crate::suite::toml_file::TomlFile;

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

pub struct SuiteFile {
    pub id: String,
    pub toml: TomlFile,
}

impl SuiteFile {
    /// It lists the sources of evidence, and is no scenario.
    pub fn is_source_list(&self) -> bool {
        self.id == "sources"
    }
}

pub fn bundled() -> Vec<SuiteFile> {
    bundled_below(&BUNDLED)
}

pub fn bundled_source_list() -> TomlFile {
    let text = BUNDLED
        .get_file("sources.toml")
        .and_then(|file| file.contents_utf8());
    TomlFile::new("scenarios/sources.toml".into(), text.unwrap_or_default())
}

/// The text of a bundled file, by a path such as `scenarios/answer/normal.toml`.
pub fn bundled_text(path: &str) -> Option<&'static str> {
    BUNDLED
        .get_file(path.strip_prefix("scenarios/")?)?
        .contents_utf8()
}

fn bundled_below(folder: &Dir) -> Vec<SuiteFile> {
    let mut files = Vec::new();
    for file in folder.files() {
        if let (Some(id), Some(text)) = (id_of(file.path()), file.contents_utf8()) {
            let toml = TomlFile::new(format!("scenarios/{id}.toml"), text);
            files.push(SuiteFile { id, toml });
        }
    }
    files.extend(folder.dirs().flat_map(bundled_below));
    files
}

pub fn in_folder(folder: &Path) -> Result<Vec<SuiteFile>> {
    ensure!(
        folder.is_dir(),
        "{} is not a folder; --scenarios takes the folder that holds your files",
        folder.display()
    );
    let mut files = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry?;
        if entry.file_type().is_file()
            && let Some(id) = id_of(entry.path().strip_prefix(folder)?)
        {
            files.push(SuiteFile {
                id,
                toml: TomlFile::read(entry.path())?,
            });
        }
    }
    Ok(files)
}

/// Editors and macOS leave hidden files beside the real ones.
pub fn is_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn id_of(relative: &Path) -> Option<String> {
    if !relative.extension()?.eq_ignore_ascii_case("toml") {
        return None;
    }
    let stem = relative.with_extension("");
    Some(
        stem.iter()
            .map(|part| part.to_string_lossy())
            .collect::<Vec<_>>()
            .join("/"),
    )
}
