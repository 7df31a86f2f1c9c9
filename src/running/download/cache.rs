//! The place of one release in our cache: a folder with the binary, and a receipt of its hashes.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::support::hash::file_hash;
use crate::support::process;

const RECEIPT: &str = "receipt.json";

/// A release's folder, which no other process fills while this exists.
pub struct Slot {
    folder: PathBuf,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    archive_sha256: String,
    binary_sha256: String,
}

impl Slot {
    /// Waits for any other process that is downloading the same release.
    pub fn lock(source: &str, version: &Version, asset: &str) -> Result<Self> {
        let parent = source_folder(source)?;
        let name = folder_name(version, asset);
        fs_err::create_dir_all(&parent)?;
        let lock = fs_err::File::create(parent.join(format!("{name}.lock")))?.into_file();
        lock.lock()
            .with_context(|| format!("cannot lock {}", parent.display()))?;
        Ok(Self {
            folder: parent.join(name),
            _lock: lock,
        })
    }

    /// Whether the release was downloaded before. It neither waits nor verifies.
    pub fn is_filled(source: &str, version: &Version, asset: &str) -> Result<bool> {
        Ok(source_folder(source)?
            .join(folder_name(version, asset))
            .join(RECEIPT)
            .exists())
    }

    /// The binary, if it is still what was unpacked, and from the archive now published where that is known.
    pub fn intact_binary(&self, archive_sha256: Option<&str>) -> Option<PathBuf> {
        let receipt: Receipt =
            serde_json::from_slice(&std::fs::read(self.folder.join(RECEIPT)).ok()?).ok()?;
        let binary = binary_in(&self.folder);
        let is_current = archive_sha256.is_none_or(|published| published == receipt.archive_sha256);
        (is_current && file_hash(&binary).ok()? == receipt.binary_sha256).then_some(binary)
    }

    /// Has `unpack` write the binary in `scratch`, and then moves it here in one step.
    pub fn fill(
        &self,
        scratch: &Path,
        archive_sha256: &str,
        unpack: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<PathBuf> {
        let draft = scratch.join("release");
        fs_err::create_dir(&draft)?;
        let mut options = fs_err::OpenOptions::new();
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
        unpack(
            &mut options
                .write(true)
                .create_new(true)
                .open(binary_in(&draft))?,
        )?;
        let receipt = Receipt {
            archive_sha256: archive_sha256.into(),
            binary_sha256: file_hash(&binary_in(&draft))?,
        };
        fs_err::write(draft.join(RECEIPT), serde_json::to_vec_pretty(&receipt)?)?;
        process::uninterrupted(|| {
            if self.folder.exists() {
                fs_err::rename(&self.folder, scratch.join("replaced"))?;
            }
            fs_err::rename(&draft, &self.folder)
        })?;
        Ok(binary_in(&self.folder))
    }
}

pub fn source_folder(source: &str) -> Result<PathBuf> {
    Ok(crate::support::folders::cache()?
        .join("releases")
        .join(source))
}

fn folder_name(version: &Version, asset: &str) -> String {
    let platform = asset
        .split('.')
        .next()
        .unwrap_or(asset)
        .trim_start_matches("agy_cli_");
    format!("{version}-{platform}")
}

/// agy prints its file's name in its usage text, so a download has the name of an installed one.
fn binary_in(folder: &Path) -> PathBuf {
    folder.join(format!("agy{EXE_SUFFIX}"))
}
