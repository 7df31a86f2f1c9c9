//! Writes what the model did in real runs as a script, which the fake then plays on any release and in any format.
//!
//! | Module | Job |
//! |---|---|
//! | `live`, `saved` | Where runs come from: a command that is watched, or a file |
//! | `output`, `transcript`, `run` | What agy printed and what it wrote down, read into one form |
//! | `privacy` | What must not be in a script |
//! | `replies`, `calls`, `tasks`, `failures`, `script` | From turns to steps, and to the file |
//! | `check`, `compare` | The playback, and where it differs |

mod calls;
mod check;
mod compare;
mod failures;
pub mod live;
mod output;
mod privacy;
mod replies;
mod run;
pub mod saved;
mod script;
mod tasks;
pub(super) mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use semver::Version;

pub use check::Checked;
pub use run::Run;

use crate::suite::releases;
use crate::support::secrets::Redactor;
use crate::support::text::counted;
use privacy::Scrubber;
use script::RecordedScript;

/// A script that is ready to be saved.
pub struct Recording {
    /// As asked for, or with the ending `.json` if TOML cannot hold the script.
    pub path: PathBuf,
    pub text: String,
    /// What its user must know, in whole sentences.
    pub remarks: Vec<String>,
    /// Scrubbed.
    runs: Vec<Run>,
    scrubber: Scrubber,
}

impl Recording {
    /// `kept` are words that the user knows to be harmless.
    pub fn new(mut runs: Vec<Run>, out: &Path, kept: &[String]) -> Self {
        let scrubber = Scrubber::new(kept);
        // The fake answers listings and refuses flags by itself.
        if runs.iter().any(|run| !run.turns.is_empty()) {
            runs.retain(|run| !run.turns.is_empty());
        } else {
            runs.drain(..runs.len().saturating_sub(1));
        }
        let runs: Vec<_> = runs.into_iter().map(|run| scrubber.run(run)).collect();
        let script = RecordedScript::of(&runs, &scrubber);
        let json = script.json();
        let mut remarks = remarks(&runs, &json);
        let (path, text) = match script.toml(&remarks) {
            _ if is_json(out) => (out.into(), json),
            Some(toml) => (out.into(), toml),
            None => {
                remarks.push(
                    "It is JSON, since TOML cannot hold one of its values, such as null.".into(),
                );
                (out.with_added_extension("json"), json)
            }
        };
        Self {
            path,
            text,
            remarks,
            runs,
            scrubber,
        }
    }

    pub fn turn_count(&self) -> usize {
        self.runs.iter().map(|run| run.turns.len()).sum()
    }

    /// Plays it back on the first of `releases` that does the same, or else on the one that comes closest.
    pub fn check(&self, own_exe: &Path, releases: &[Version]) -> Result<Checked> {
        let name = if is_json(&self.path) {
            "script.json"
        } else {
            "script.toml"
        };
        check::Playback::new(own_exe, name, &self.text, &self.scrubber)?.check(&self.runs, releases)
    }
}

/// The releases of the fake on which to check a run of agy `recorded`: that or the nearest, or each kind if it is not known.
pub fn releases_for(recorded: Option<&Version>) -> Vec<Version> {
    let Some(recorded) = recorded else {
        let mut distinct = releases::choose("distinct").unwrap_or_default();
        distinct.reverse();
        return distinct;
    };
    let known = releases::all();
    let nearest = known
        .iter()
        .rfind(|known| *known <= recorded)
        .or(known.first());
    Vec::from_iter(nearest.cloned())
}

fn is_json(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("json")
}

fn remarks(runs: &[Run], script: &str) -> Vec<String> {
    let turns = || runs.iter().flat_map(|run| &run.turns);
    let has_calls = |run: &Run| {
        let mut steps = run
            .turns
            .iter()
            .flat_map(|turn| turn.steps.iter().flatten());
        steps.any(|step| matches!(step, run::Step::Call(_)))
    };
    let mut remarks = Vec::new();
    if turns().next().is_none() && script.contains(r#""stdout""#) {
        remarks.push(
            "agy asked no model, so the script prints what agy printed, whatever the release and the format.".into(),
        );
    }
    if turns().any(|turn| turn.steps.is_none()) {
        remarks.push(
            "The output has no steps and no transcript was found, so the model's tool calls are not known.".into(),
        );
    }
    if runs
        .iter()
        .any(|run| run.skips_permissions && has_calls(run))
    {
        remarks.push(
            "Its calls ran under --dangerously-skip-permissions, and need that flag again.".into(),
        );
    }
    if runs.iter().any(|run| run.schema.is_some()) {
        remarks.push("It needs the --json-schema of the recorded run.".into());
    }
    match script.matches(Redactor::MASK).count() {
        0 => {}
        count => remarks.push(format!(
            "{} stands in {} for what may be private; --keep WORD keeps a word.",
            Redactor::MASK,
            counted(count, "place")
        )),
    }
    remarks
}
