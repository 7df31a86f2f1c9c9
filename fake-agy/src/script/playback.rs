//! Output that is played back byte for byte: written in the script, or taken from a record.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regex::bytes::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::error::{StepMistake, UnknownName};
use crate::{files, go, stamp};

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

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ending {
    Exit(i32),
    Signal(i32),
    Hung,
    Flooded,
}

#[derive(Debug)]
pub(crate) struct Playback {
    streams: [Vec<u8>; 2],
    pub ending: Ending,
    has_placeholders: bool,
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
        let wrong = |why: String| StepMistake::Record { path: path.clone(), why };
        let text = files::read_text(&path, RECORD_LIMIT)?;
        let record: Value = serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
        let scenarios = record["scenarios"].as_object().ok_or_else(|| wrong("not a record".into()))?;
        let scenario =
            scenarios.get(id).ok_or_else(|| wrong(UnknownName::new("scenario", id, scenarios.keys()).to_string()))?;
        let runs = scenario["runs"].as_array().map_or(&[][..], Vec::as_slice);
        let run = runs.get(self.invocation.unwrap_or(runs.len()).wrapping_sub(1));
        let run =
            run.ok_or_else(|| wrong(format!("{id} has {} recorded invocation(s), counted from 1", runs.len())))?;
        let Observed { ending, stdout, stderr } =
            Observed::deserialize(&run["observed"]).map_err(|error| wrong(format!("{id}: {error}")))?;
        Ok(Playback { streams: [stdout.into(), stderr.into()], ending, has_placeholders: true })
    }
}

impl Playback {
    pub(super) fn raw(stdout: Vec<u8>, stderr: String, exit: u8) -> Self {
        Self { streams: [stdout, stderr.into()], ending: Ending::Exit(exit.into()), has_placeholders: false }
    }

    /// Standard output and standard error, with fresh ids and times and with these named folders.
    pub fn streams(&self, folders: &[(&str, PathBuf)]) -> [Vec<u8>; 2] {
        if !self.has_placeholders {
            return self.streams.clone();
        }
        let placeholder = Regex::new(r"(running )?\{([a-z]+[0-9]*)\}").expect("the pattern is valid");
        let mut ids: HashMap<String, String> = HashMap::new();
        let mut fill = |found: &Captures, is_json: bool| {
            let name = String::from_utf8_lossy(&found[2]);
            let value = match folders.iter().find(|(known, _)| *known == name) {
                Some((_, folder)) if is_json => go::json::to_string(&folder.to_string_lossy()).trim_matches('"').into(),
                Some((_, folder)) => folder.to_string_lossy().into(),
                None if name == "time" && found.get(1).is_some() => "1s".into(),
                None if name == "time" => stamp::rfc3339(),
                None if name.strip_prefix("id").is_some_and(|number| number.parse::<u32>().is_ok()) => {
                    ids.entry(name.into()).or_insert_with(stamp::uuid).clone()
                }
                None => return found[0].to_vec(),
            };
            [found.get(1).map_or(&[][..], |lead| lead.as_bytes()), value.as_bytes()].concat()
        };
        self.streams.each_ref().map(|stream| {
            let mut filled = Vec::new();
            for line in stream.split_inclusive(|&byte| byte == b'\n') {
                let is_json = line.starts_with(b"{\"") || line.starts_with(b"AGY_ERROR: ");
                filled.extend_from_slice(&placeholder.replace_all(line, |found: &Captures| fill(found, is_json)));
            }
            filled
        })
    }
}
