//! Puts a site into a folder that may hold other people's files.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use agy_common::files::{read_text, write_atomically};
use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use super::Files;
use crate::support::hash::file_hash;
use crate::support::text::{add_line, some_of};
use crate::support::workers::in_parallel;

/// Lists what we wrote, as `sha256sum` does. Only a file that still has its hash is ours.
const MANIFEST: &str = ".agy-conform-report";
const MANIFEST_LIMIT: u64 = 64 << 20;

/// Replaces the earlier report in `folder`, or changes nothing if another file is in the way.
pub fn publish(files: &Files, folder: &Path) -> Result<()> {
    ensure!(
        !folder.is_file(),
        "--out needs a folder, and {} is a file",
        folder.display()
    );
    let manifest = folder.join(MANIFEST);
    let earlier = if manifest.exists() {
        read_text(&manifest, MANIFEST_LIMIT)?
    } else {
        String::new()
    };
    let earlier: BTreeSet<_> = earlier.lines().collect();
    let line_on_disk =
        |name: &str| Some(format!("{}  {name}", file_hash(&folder.join(name)).ok()?));

    let (mut lines, mut to_write, mut in_the_way) = (String::new(), Vec::new(), Vec::new());
    for (name, content) in files {
        let line = format!("{}  {name}", hex::encode(Sha256::digest(content)));
        match folder
            .join(name)
            .symlink_metadata()
            .map(|_| line_on_disk(name))
        {
            Ok(Some(present)) if present == line => {}
            Ok(present)
                if present
                    .as_deref()
                    .is_none_or(|line| !earlier.contains(line)) =>
            {
                in_the_way.push(&**name)
            }
            _ => to_write.push((name, content)),
        }
        add_line!(lines, "{line}");
    }
    ensure!(
        in_the_way.is_empty(),
        "{} holds files that `report` did not write, or that were edited since: {}. Nothing was changed; move them, \
         or name another folder",
        folder.display(),
        some_of(&in_the_way)
    );

    // With both lists on disk, a report that is cut short can be repeated.
    let both: String = earlier
        .iter()
        .flat_map(|line| [line, "\n"])
        .chain([lines.as_str()])
        .collect();
    write_atomically(&manifest, both.as_bytes())?;
    let written = in_parallel(&to_write, |(name, content)| {
        write_atomically(&folder.join(name), content.as_bytes())
    });
    written.into_iter().collect::<Result<(), _>>()?;
    for line in earlier {
        let Some((_, name)) = line
            .split_once("  ")
            .filter(|(_, name)| !files.contains_key(*name))
        else {
            continue;
        };
        let is_inside = Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if is_inside && line_on_disk(name).as_deref() == Some(line) {
            fs_err::remove_file(folder.join(name))?;
        }
    }
    Ok(write_atomically(&manifest, lines.as_bytes())?)
}
