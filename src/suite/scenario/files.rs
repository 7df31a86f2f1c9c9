//! Finds a suite's TOML files: those embedded in the binary, or those of a user's folder.
//!
//! A file's id is its path below the folder, without `.toml`.

use std::path::Path;

use anyhow::{Result, ensure};
use include_dir::{Dir, File, include_dir};
use walkdir::{DirEntry, WalkDir};

use crate::suite::toml_file::TomlFile;

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

const SOURCE_LIST: &str = "sources";

pub struct SuiteFile {
    pub id: String,
    pub toml: TomlFile,
}

impl SuiteFile {
    /// It lists the sources of evidence, and is no scenario.
    pub fn is_source_list(&self) -> bool {
        self.id == SOURCE_LIST
    }
}

/// The bundled scenario files whose ids are wanted.
pub fn bundled(is_wanted: impl Fn(&str) -> bool) -> Vec<SuiteFile> {
    let wanted = bundled_below(&BUNDLED)
        .into_iter()
        .filter(|(id, _)| is_wanted(id));
    wanted
        .filter_map(|(id, file)| {
            let toml = TomlFile::new(format!("scenarios/{id}.toml"), file.contents_utf8()?);
            Some(SuiteFile { id, toml })
        })
        .collect()
}

pub fn bundled_count() -> usize {
    bundled_below(&BUNDLED).len()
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

/// Each scenario file with its id.
fn bundled_below(folder: &'static Dir) -> Vec<(String, &'static File<'static>)> {
    let own = folder
        .files()
        .filter_map(|file| Some((id_of(file.path())?, file)));
    own.filter(|(id, _)| id != SOURCE_LIST)
        .chain(folder.dirs().flat_map(bundled_below))
        .collect()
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
