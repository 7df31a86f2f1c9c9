//! The folder of `run --out`: what it has already, and adding to it without taking anything away.
//!
//! `--skip-recorded` asks [`RecordFolder::current`] which scenarios need no run, and every record is
//! written through [`RecordFolder::save`].

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Grade, Record, ScenarioEntry, SubjectIdentity, SubjectKind};
use crate::suite::scenario::Suite;
use crate::suite::scope::Setting;

pub struct RecordFolder {
    path: PathBuf,
    /// How often this run has used each name, since two subjects may be the same release.
    uses: RefCell<HashMap<String, usize>>,
}

/// A record as it now stands in the folder.
pub struct Saved {
    pub record: Record,
    pub path: PathBuf,
}

impl RecordFolder {
    pub fn create(path: &Path) -> Result<Self> {
        fs_err::create_dir_all(path).context("--out needs a folder that can be written")?;
        Ok(Self {
            path: path.to_owned(),
            uses: RefCell::default(),
        })
    }

    /// All that the folder knows of a subject, as one record of the entries that today's `suite` can judge in full.
    /// Without `sha256`, any program of that release will do.
    pub fn current(
        &self,
        setting: &Setting,
        kind: SubjectKind,
        sha256: Option<&str>,
        suite: &Suite,
    ) -> Option<Record> {
        let prefix = format!(
            "{}-{kind}-{}-{}",
            setting.version, setting.route, setting.system
        );
        let is_named_so = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&prefix) && name.ends_with(".json")
        };
        let is_subject = |subject: &SubjectIdentity| {
            subject.setting == *setting
                && subject.kind == kind
                && sha256.is_none_or(|hash| hash == subject.sha256)
        };
        let paths = std::fs::read_dir(&self.path)
            .ok()?
            .flatten()
            .map(|file| file.path())
            .filter(is_named_so);
        // A record that does not open spares nothing.
        let records = paths.filter_map(|path| Record::open(&path, suite).ok());
        let mut records: Vec<_> = records
            .filter(|record| is_subject(&record.subject))
            .collect();
        for record in &mut records {
            // The bundled suite has not judged a user's own record, whatever its ids.
            let is_judged = suite.folder.is_some() || !record.suite.own;
            record
                .scenarios
                .retain(|id, entry| is_judged && is_current(id, entry, suite));
        }
        records.sort_by(|a, b| a.measurements.recorded_at.cmp(&b.measurements.recorded_at));

        let mut newest = records.pop()?;
        for older in records
            .into_iter()
            .rev()
            .filter(|older| older.subject == newest.subject)
        {
            for (id, entry) in older.scenarios {
                newest.scenarios.entry(id).or_insert(entry);
            }
        }
        Some(newest)
    }

    /// Writes `record`, together with each result that the file of that name has and `record` lacks.
    /// Returns nothing if the file holds just that already.
    pub fn save(&self, mut record: Record, suite: &Suite) -> Result<Option<Saved>> {
        let stem = self.stem_for(&record);
        let path = self.path.join(format!("{stem}.json"));
        // Another run may be adding to the same record. Windows cannot lock a folder.
        let _lock = File::open(&self.path).and_then(|folder| folder.lock().map(|()| folder));
        let stored = if path.exists() {
            self.read_or_set_aside(&path)?
        } else {
            None
        };
        if let Some(mut earlier) = stored.clone() {
            earlier.judge(suite);
            let lacks = |id: &str| {
                record
                    .scenarios
                    .get(id)
                    .is_none_or(|entry| entry.runs.is_empty())
            };
            earlier
                .scenarios
                .retain(|id, entry| !entry.runs.is_empty() && lacks(id));
            if earlier.subject == record.subject {
                record.scenarios.extend(earlier.scenarios);
                record.sources.extend(earlier.sources);
                record.cite(&suite.sources);
            } else if !earlier.scenarios.is_empty() && earlier.subject.kind == SubjectKind::Real {
                // Another program of the same release cannot share a record, and its results cost time.
                self.set_aside(&path)?;
            }
        }
        if stored.as_ref() == Some(&record) && path.exists() {
            return Ok(None);
        }
        record.write(&self.path, &stem)?;
        Ok(Some(Saved { record, path }))
    }

    fn stem_for(&self, record: &Record) -> String {
        let mut stem = record.stem();
        let mut all_uses = self.uses.borrow_mut();
        let uses = all_uses.entry(stem.clone()).or_default();
        *uses += 1;
        // A run that went wrong must not take the place of one that did not.
        if record.count(Grade::Error) > 0 {
            stem += "-incomplete";
        }
        if *uses > 1 {
            stem += &format!("-{uses}");
        }
        stem
    }

    /// A file that does not open may be a later release's record, so it is never overwritten.
    fn read_or_set_aside(&self, path: &Path) -> Result<Option<Record>> {
        match Record::read(path) {
            Ok(record) => Ok(Some(record)),
            Err(_) => self.set_aside(path).map(|()| None),
        }
    }

    fn set_aside(&self, path: &Path) -> Result<()> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let names = (1..).map(|number| self.path.join(format!("{stem}-earlier-{number}.json")));
        let free_name = names
            .into_iter()
            .find(|name| !name.exists())
            .expect("the numbers never end");
        Ok(fs_err::rename(path, free_name)?)
    }
}

/// Whether running the scenario again would tell nothing new.
fn is_current(id: &str, entry: &ScenarioEntry, suite: &Suite) -> bool {
    let has_same_inputs = suite
        .get(id)
        .is_some_and(|scenario| scenario.inputs_hash == entry.inputs_hash);
    has_same_inputs && !entry.runs.is_empty() && entry.unchecked().next().is_none()
}
