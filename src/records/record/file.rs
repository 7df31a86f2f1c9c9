//! Records on disk.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::{FORMAT, Record};
use crate::suite::scenario::Suite;
use crate::suite::scope::Setting;

/// The largest record, in bytes.
const SIZE_LIMIT: u64 = 512 << 20;

impl<Entry> Record<Entry> {
    /// The file's name without its ending. A selection gets a name of its own, so that it never
    /// replaces the record of a whole run.
    pub fn stem(&self) -> String {
        let Setting {
            version,
            route,
            system,
        } = &self.subject.setting;
        let selection = if self.suite.whole {
            String::new()
        } else {
            format!("-part-{:.8}", self.suite.hash)
        };
        format!(
            "{version}-{}-{route}-{system}{selection}",
            self.subject.kind
        )
    }
}

impl Record {
    /// Reads a record, and judges it by `suite`.
    pub fn open(path: &Path, suite: &Suite) -> Result<Self> {
        let mut record = Self::read(path)?;
        record.judge(suite);
        Ok(record)
    }

    /// Reads a record as it was written.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let text = agy_common::files::read_text(path, SIZE_LIMIT)?;
        let record = serde_json::from_str::<Self>(&text);
        let format = record
            .as_ref()
            .map(|record| record.format)
            .or_else(|_| serde_json::from_str(&text).map(|header: Header| header.format));
        if let Some(format) = format.ok().filter(|format| *format > FORMAT) {
            bail!(
                "{} is a record of format {format}, and this release reads up to {FORMAT}; upgrade agy-conform",
                path.display()
            );
        }
        record.with_context(|| format!("{} is damaged, or is not a record", path.display()))
    }

    /// Writes `folder/stem.json` in one step.
    pub fn write(&self, folder: &Path, stem: &str) -> Result<PathBuf> {
        let path = folder.join(format!("{stem}.json"));
        let mut text = serde_json::to_vec_pretty(self)?;
        text.push(b'\n');
        crate::support::process::uninterrupted(|| {
            agy_common::files::write_atomically(&path, &text)
        })?;
        Ok(path)
    }
}
