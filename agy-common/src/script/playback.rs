//! Output that is played back byte for byte: written in the script, or taken from a record.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::error::{StepMistake, UnknownName};
use crate::files;
use crate::process::Ending;

const RECORD_LIMIT: u64 = 256 << 20;

/// A script's `replay` key.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Recorded {
    record: PathBuf,
    scenario: String,
    /// Counted from 1. The last one by default.
    invocation: Option<usize>,
}

#[derive(Debug)]
pub struct Playback {
    /// Standard output and standard error.
    pub streams: [Vec<u8>; 2],
    pub ending: Ending,
    /// It comes from a record, where ids, times and folders have been replaced.
    pub has_placeholders: bool,
}

#[derive(Deserialize)]
struct Observed {
    ending: Ending,
    #[serde(default)]
    stdout: String,
    #[serde(default)]
    stderr: String,
}

impl Recorded {
    pub fn load(&self, folder: &Path) -> Result<Playback, StepMistake> {
        let path = folder.join(&self.record);
        let id = &self.scenario;
        let wrong = |why: String| StepMistake::Record {
            path: path.clone(),
            why,
        };
        let text = files::read_text(&path, RECORD_LIMIT)?;
        let record: Value =
            serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
        let scenarios = record["scenarios"]
            .as_object()
            .ok_or_else(|| wrong("not a record".into()))?;
        let scenario = scenarios.get(id).ok_or_else(|| {
            wrong(
                UnknownName::new("scenario", id, scenarios.keys().map(String::as_str)).to_string(),
            )
        })?;
        let runs = scenario["runs"].as_array().map_or(&[][..], Vec::as_slice);
        let run = runs.get(self.invocation.unwrap_or(runs.len()).wrapping_sub(1));
        let run = run.ok_or_else(|| {
            wrong(format!(
                "{id} has {} recorded invocation(s), counted from 1",
                runs.len()
            ))
        })?;
        let Observed {
            ending,
            stdout,
            stderr,
        } = Observed::deserialize(&run["observed"])
            .map_err(|error| wrong(format!("{id}: {error}")))?;
        Ok(Playback {
            streams: [stdout.into(), stderr.into()],
            ending,
            has_placeholders: true,
        })
    }
}

impl Playback {
    pub(super) fn raw(stdout: Vec<u8>, stderr: String, exit: u8) -> Self {
        Self {
            streams: [stdout, stderr.into()],
            ending: Ending::Exit(exit.into()),
            has_placeholders: false,
        }
    }
}
