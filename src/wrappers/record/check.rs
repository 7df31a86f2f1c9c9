//! `record --check`: plays a script back on the fake, with flags like those of the recorded runs.
//!
//! The script runs no tool, and the fake gets a new HOME and workspace, so a playback changes nothing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use agy_common::launch::{JOURNAL_VARIABLE, SCRIPT_VARIABLE, VERSION_VARIABLE};
use agy_common::process::Ending;
use anyhow::{Context, Result};
use semver::Version;
use serde_json::json;

use super::compare::{self, Difference};
use super::failures;
use super::output::{self, Printed};
use super::privacy::Scrubber;
use super::run::{Run, Step, Turn};
use super::transcript::go_json;
use crate::running::sandbox::{Network, Sandbox};
use crate::running::shim;
use crate::suite::outcome::{CommandLine, Format, Outcome};
use crate::support::process::{Plan, Running, Scratch, Signal, StdinMode, Trigger};

/// A playback takes milliseconds, unless it hangs where the run did not.
const DEADLINE: Duration = Duration::from_secs(30);
/// The flags of a watched run that bear on its output and name no file.
const REPEATED_FLAGS: [&str; 4] = ["model", "effort", "mode", "print-timeout"];

pub struct Checked {
    pub release: Version,
    /// None if the fake does the same.
    pub differences: Vec<Difference>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Input {
    OnePrompt,
    Stream,
}

pub struct Playback<'a> {
    scratch: Scratch,
    fake: PathBuf,
    script: PathBuf,
    scrubber: &'a Scrubber,
}

impl<'a> Playback<'a> {
    /// The ending of `name` says whether `text` is TOML or JSON.
    pub fn new(own_exe: &Path, name: &str, text: &str, scrubber: &'a Scrubber) -> Result<Self> {
        let scratch = Scratch::create(own_exe, false)?;
        let script = scratch.path().join(name);
        fs_err::write(&script, text)?;
        Ok(Self {
            fake: shim::copy_as_agy(own_exe, &scratch.path().join("fake"))?,
            scratch,
            script,
            scrubber,
        })
    }

    /// Tries `releases` in their order, and reports on the first of those that differ least.
    pub fn check(&self, runs: &[Run], releases: &[Version]) -> Result<Checked> {
        let mut best: Option<Checked> = None;
        let mut releases = releases.to_vec();
        // Only old releases begin with a checkpoint. A newer one would never show the step at which to interrupt it.
        let first_step = runs
            .first()
            .and_then(|run| run.turns.first()?.steps.as_ref()?.first());
        if first_step == Some(&Step::Checkpoint) {
            releases.sort();
        }
        for release in &releases {
            let mut differences = Vec::new();
            let mut turns_before = 0;
            let mut has_hung = false;
            for run in runs {
                let mut closest: Option<Vec<Difference>> = None;
                for input in likely_inputs(run) {
                    let played = self.play(run, release, input)?;
                    has_hung |= played.ending == Some(Ending::Hung);
                    let found = compare::runs(run, &played, turns_before);
                    if closest
                        .as_ref()
                        .is_none_or(|closest| found.len() < closest.len())
                    {
                        closest = Some(found);
                    }
                }
                differences.extend(closest.unwrap_or_default());
                turns_before += run.turns.len();
            }
            let is_same = differences.is_empty();
            if best
                .as_ref()
                .is_none_or(|best| differences.len() < best.differences.len())
            {
                best = Some(Checked {
                    release: release.clone(),
                    differences,
                });
            }
            if is_same || has_hung {
                break;
            }
        }
        best.context("there is no release to play it on")
    }

    fn play(&self, run: &Run, release: &Version, input: Input) -> Result<Run> {
        let sandbox = Sandbox::create(&self.scratch, "playback", None)?;
        // The fake contacts nothing.
        let mut command = sandbox.command(&self.fake, &Network::Refused { proxy: "" })?;
        command
            .env(VERSION_VARIABLE, release.to_string())
            .env(SCRIPT_VARIABLE, &self.script)
            .env(JOURNAL_VARIABLE, self.scratch.path().join("journal.jsonl"));
        if run
            .turns
            .iter()
            .any(|turn| failures::is_of_api_key(turn.error()))
        {
            let settings = sandbox.gemini.join("antigravity-cli/settings.json");
            agy_common::files::write_atomically(&settings, br#"{"modelProvider":"gemini"}"#)?;
            command.env("GEMINI_API_KEY", "playback");
        }
        let trigger = interruption(run);
        // Only a stream shows when to interrupt.
        let format = if trigger.is_some() || input == Input::Stream {
            Format::StreamJson
        } else {
            run.format
        };
        command.args(flags(run, format));
        let mut plan = Plan {
            speaker: None,
            stdin_mode: StdinMode::Pipe,
            stdin: Vec::new(),
            deadline: DEADLINE,
            trigger,
        };
        if input == Input::Stream {
            command.args(["--input-format", "stream-json"]);
            for turn in &run.turns {
                let event = json!({"event": "user", "message": {"content": prompt_of(turn)}});
                plan.stdin.extend(format!("{event}\n").bytes());
            }
        } else {
            plan.stdin = run.turns.first().map_or("Go on", prompt_of).into();
        }
        let finished = Running::default()
            .finish(command, plan)
            .context("cannot start the fake")?;
        let printed = Printed {
            stdout: &finished.stdout,
            stderr: &finished.stderr,
            ending: Some(finished.ending),
        };
        let played = output::read(&printed, format).context("cannot read what the fake printed")?;
        let mut played = played.into_iter().next_back().unwrap_or_default();
        played.ending = Some(finished.ending);
        if played.turns.is_empty() && played.other_results.is_empty() {
            played
                .other_results
                .push(json!({"error": finished.stderr.lines().next()}));
        }
        Ok(self.scrubber.run(played))
    }
}

/// Saved output does not say how its prompt was given, which bears on how a turn that is cut short ends.
fn likely_inputs(run: &Run) -> Vec<Input> {
    let is_cut_short =
        |turn: &Turn| matches!(turn.outcome, Outcome::TimedOut | Outcome::Interrupted);
    if run.turns.len() > 1 || CommandLine::from_args(&run.args).has_stream_input {
        vec![Input::Stream]
    } else if run.args.is_empty()
        && run.format == Format::StreamJson
        && run.turns.iter().any(is_cut_short)
    {
        vec![Input::OnePrompt, Input::Stream]
    } else {
        vec![Input::OnePrompt]
    }
}

fn prompt_of(turn: &Turn) -> &str {
    let has_compacted = turn.outcome == Outcome::Answered
        && turn.steps.as_ref().and_then(|steps| steps.last()) == Some(&Step::Checkpoint);
    let otherwise = if has_compacted { "/compact" } else { "Go on" };
    turn.prompt.as_deref().unwrap_or(otherwise)
}

fn flags(run: &Run, format: Format) -> Vec<String> {
    let mut flags = Vec::new();
    match format {
        Format::Text => {}
        Format::Json => flags.push("--output-format=json".into()),
        Format::StreamJson => flags.push("--output-format=stream-json".into()),
    }
    if run.skips_permissions {
        flags.push("--dangerously-skip-permissions".into());
    }
    flags.extend(
        run.schema
            .as_ref()
            .map(|schema| format!("--json-schema={schema}")),
    );
    if let Some(turn) = run
        .turns
        .iter()
        .find(|turn| turn.outcome == Outcome::TimedOut)
    {
        let stated = turn.error().strip_prefix("print timeout after ");
        let limit = stated.and_then(|rest| rest.split(' ').next());
        flags.push(format!("--print-timeout={}", limit.unwrap_or("1m")));
    }
    for name in REPEATED_FLAGS {
        let value = crate::wrappers::flags::value_of(&run.args, name);
        flags.extend(value.map(|value| format!("--{name}={value}")));
    }
    flags
}

/// For a run that was interrupted: a signal once the playback has shown as much as the run did.
fn interruption(run: &Run) -> Option<Trigger> {
    let last = run.turns.last()?;
    if last.outcome != Outcome::Interrupted {
        return None;
    }
    let last_delta = match last.steps.as_ref().and_then(|steps| steps.last()) {
        Some(Step::Reply(reply)) => reply.deltas.last().map(String::as_str),
        Some(_) => None,
        None => Some(last.response()).filter(|text| !text.is_empty()),
    };
    let after_stdout = match last_delta {
        Some(delta) => format!(r#""text_delta":{}"#, go_json(&delta.into())),
        None => {
            // Each turn has one more step, for its prompt.
            let counts = run
                .turns
                .iter()
                .map(|turn| turn.steps.as_ref().map_or(0, Vec::len) + 1);
            format!(r#""step_index":{},"#, counts.sum::<usize>() - 1)
        }
    };
    Some(Trigger {
        send: Signal::Int,
        after_requests: 0,
        after_stdout,
        after_stderr: String::new(),
    })
}
