//! Puts a site into a folder that may hold other people's files.
//!
//! [`publish`] keeps a manifest there of what it wrote, with hashes. Only a file that still has its
//! listed hash is ours, and no other is ever replaced or removed.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use agy_common::files::{read_text, write_atomically};
use anyhow::{Result, ensure};

use super::SiteFiles;
use crate::support::hash::file_hash;
use crate::support::text::{add_line, some_of};
use crate::support::workers::in_parallel;

/// Has a line for each file, as `sha256sum` prints it.
const MANIFEST: &str = ".agy-conform-report";
const MANIFEST_LIMIT: u64 = 64 << 20;
/// Stands between a hash and its file's name.
const SEPARATOR: &str = "  ";

/// Replaces the earlier report in `folder`, or changes nothing if another file is in the way.
pub fn publish(files: &SiteFiles, folder: &Path) -> Result<()> {
    ensure!(
        !folder.is_file(),
        "--out needs a folder, and {} is a file",
        folder.display()
    );
    let manifest_path = folder.join(MANIFEST);
    let old_manifest = if manifest_path.exists() {
        read_text(&manifest_path, MANIFEST_LIMIT)?
    } else {
        String::new()
    };
    let old_lines: BTreeSet<_> = old_manifest.lines().collect();

    let mut new_manifest = String::new();
    let mut to_write = Vec::new();
    let mut in_the_way = Vec::new();
    for (name, file) in files {
        let new_line = manifest_line(&file.sha256, name);
        add_line!(new_manifest, "{new_line}");
        let is_free = folder.join(name).symlink_metadata().is_err();
        if is_free {
            to_write.push(name);
            continue;
        }
        match line_on_disk(folder, name) {
            Some(line) if line == new_line => {}
            Some(line) if old_lines.contains(line.as_str()) => to_write.push(name),
            _ => in_the_way.push(name.as_str()),
        }
    }
    ensure!(
        in_the_way.is_empty(),
        "{} holds files that `report` did not write, or that were edited since: {}. \
         Nothing was changed; move them, or name another folder",
        folder.display(),
        some_of(&in_the_way)
    );

    // With both lists on disk, a report that is cut short can be repeated.
    let mut both_manifests = String::new();
    for line in &old_lines {
        add_line!(both_manifests, "{line}");
    }
    both_manifests += &new_manifest;
    write_atomically(&manifest_path, both_manifests.as_bytes())?;

    let written = in_parallel(&to_write, |&name| {
        write_atomically(&folder.join(name), &files[name].content()?)
    });
    for result in written {
        result?;
    }
    remove_outdated(&old_lines, files, folder)?;
    write_atomically(&manifest_path, new_manifest.as_bytes())?;
    Ok(())
}

/// Removes the earlier report's files that the new one lacks, unless they were edited.
fn remove_outdated(old_lines: &BTreeSet<&str>, files: &SiteFiles, folder: &Path) -> Result<()> {
    for line in old_lines {
        if let Some((_, name)) = line.split_once(SEPARATOR)
            && !files.contains_key(name)
            && stays_inside_folder(name)
            && line_on_disk(folder, name).as_deref() == Some(line)
        {
            fs_err::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}

fn stays_inside_folder(name: &str) -> bool {
    Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
}

fn manifest_line(hash: &str, name: &str) -> String {
    format!("{hash}{SEPARATOR}{name}")
}

/// The manifest's line for a file as it is now, if it can be read.
fn line_on_disk(folder: &Path, name: &str) -> Option<String> {
    let hash = file_hash(&folder.join(name)).ok()?;
    Some(manifest_line(&hash, name))
}
