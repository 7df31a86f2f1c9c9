//! `record -- COMMAND`: runs a command with a shim in front of the user's own agy, and reads what that shim kept.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use agy_common::launch::{Launch, Recording};
use agy_common::process::Ending;
use anyhow::{Context, Result, bail};
use semver::Version;

use super::output::{self, Printed};
use super::replies::split_finish;
use super::run::{Run, Turn};
use super::saved::read_transcript;
use crate::real_agy::guard::prompt_of_event;
use crate::running::shim;
use crate::suite::outcome::{CommandLine, Format, Outcome};
use crate::support::process::delegate::Delegate;
use crate::support::process::{Plan, Running, Scratch};
use crate::wrappers::flags;
use crate::wrappers::front::recorded::{self, KeptCall};

const SIGKILL: i32 = 9;
const VERSION_TIMEOUT: Duration = Duration::from_secs(60);

/// A command that has run.
pub struct Watched {
    pub ending: Ending,
    agy: PathBuf,
    /// Holds the calls as they were, secrets and all, until it is dropped.
    scratch: Scratch,
}

/// Runs `words` on our own streams. `agy` is the program to stand in front of, if not the one on PATH.
pub fn watch(own_exe: &Path, words: &[OsString], agy: Option<&Path>) -> Result<Watched> {
    let (program, arguments) = words.split_first().context("name the command to run")?;
    let found = |name: &Path| -> Result<PathBuf> {
        let path = which::which(name).ok().with_context(|| {
            format!(
                "{} is not an executable file, or not on PATH",
                name.display()
            )
        })?;
        Ok(std::path::absolute(path)?)
    };
    let is_agy_itself = shim::has_name_of_agy(program.as_ref());
    let agy = match agy {
        Some(agy) => found(agy)?,
        None if is_agy_itself => found(program.as_ref())?,
        None => found("agy".as_ref()).context("there is no agy to record; name one with --agy")?,
    };
    let scratch = Scratch::leaving_signals_alone(own_exe)?;
    let recording = Recording {
        program: agy.clone(),
        folder: scratch.path().join("calls"),
    };
    fs_err::create_dir(&recording.folder)?;
    let launch = Launch {
        recording: Some(recording),
        ..Launch::default()
    };
    let shim_folder = scratch.path().join("bin");
    let shim = shim::write(own_exe, &shim_folder, &launch)?;

    let mut command = Command::new(if is_agy_itself {
        shim
    } else {
        found(program.as_ref())?
    });
    let mut path = vec![shim_folder];
    path.extend(crate::wrappers::front::path_without(|_| false));
    command
        .args(arguments)
        .env("PATH", std::env::join_paths(path)?);
    let ending = Delegate::spawn(command)
        .and_then(Delegate::wait)
        .with_context(|| format!("cannot start {}", program.display()))?;
    Ok(Watched {
        ending,
        agy,
        scratch,
    })
}

impl Watched {
    /// In the order of their starts. It is an error if none could be recorded.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let mut folders = Vec::new();
        for entry in fs_err::read_dir(self.scratch.path().join("calls"))? {
            folders.push(entry?.path());
        }
        folders.sort();
        let mut runs = Vec::new();
        for folder in &folders {
            let call = std::fs::read(folder.join(recorded::CALL_FILE)).unwrap_or_default();
            let call: KeptCall = serde_json::from_slice(&call)
                .ok()
                .context("a call of agy could not be kept, as when the cache's disk is full")?;
            let line = CommandLine::from_args(&call.args);
            if line.subcommand.as_deref() == Some("acp") && !line.is_probe && !call.is_watched {
                bail!("the command ran `agy acp`, and only print mode can be recorded");
            }
            if call.is_watched {
                runs.extend(read_call(folder, call, &line)?);
            }
        }
        if folders.is_empty() {
            bail!(
                "the command never ran the agy on PATH, so nothing was recorded. If it runs agy by a fixed path, \
                 have it run `agy`, or save agy's output and use --from"
            );
        }
        if runs.is_empty() {
            bail!("agy got no prompt in print mode, or refused its flags, so nothing was recorded");
        }
        Ok(runs)
    }

    /// Asks the agy that was recorded.
    pub fn version(&self) -> Option<Version> {
        let mut command = Command::new(&self.agy);
        command
            .arg("--version")
            .env("AGY_CLI_DISABLE_AUTO_UPDATE", "true");
        let finished = Running::default().finish(command, Plan::without_input(VERSION_TIMEOUT));
        finished.ok()?.stdout.trim().parse().ok()
    }
}

fn read_call(folder: &Path, call: KeptCall, line: &CommandLine) -> Result<Option<Run>> {
    let bytes = |name: &str| std::fs::read(folder.join(name)).unwrap_or_default();
    let text = |name: &str| String::from_utf8_lossy(&bytes(name)).into_owned();
    let ending = serde_json::from_slice(&bytes(recorded::ENDING_FILE)).ok();
    let printed = Printed {
        stdout: &text(recorded::STDOUT_FILE),
        stderr: &text(recorded::STDERR_FILE),
        ending: Some(ending.unwrap_or(Ending::Signal(SIGKILL))),
    };
    let runs = output::read(&printed, line.format).context("cannot read what agy printed")?;
    let Some(mut run) = runs.into_iter().next_back() else {
        return Ok(None);
    };
    let stdin = text(recorded::STDIN_FILE);
    let prompts: Vec<String> = if line.has_stream_input {
        let events = stdin.lines();
        events
            .filter_map(|event| prompt_of_event(event.as_bytes()))
            .collect()
    } else {
        vec![line.prompt.clone().unwrap_or_else(|| stdin.trim().into())]
    };
    for (turn, prompt) in run.turns.iter_mut().zip(prompts) {
        turn.prompt = Some(prompt);
    }
    let schema = call
        .schema
        .and_then(|text| serde_json::from_str(&text).ok());
    run.schema = run.schema.or(schema);
    for turn in run.turns.iter_mut().filter(|turn| turn.steps.is_none()) {
        complete_from_transcripts(turn, folder);
        if line.format == Format::Text && run.schema.is_some() && turn.outcome == Outcome::Answered
        {
            let (_, handed_in) = split_finish(turn.response());
            if !handed_in.is_empty() {
                turn.result["structured_output"] = handed_in.into();
            }
        }
    }
    // In text, only the lack of a transcript tells that agy answered a slash command by itself.
    run.turns.retain(|turn| {
        let is_command = turn
            .prompt
            .as_deref()
            .is_some_and(|prompt| prompt.starts_with('/'));
        !(line.format == Format::Text && is_command && turn.steps.is_none())
    });
    run.skips_permissions = flags::is_on(&call.args, "dangerously-skip-permissions");
    run.workspace.get_or_insert(call.cwd);
    run.args = call.args;
    // A caller that kills agy once it has its result has not ended the run.
    run.ending = ending;
    Ok(Some(run))
}

/// One that is being written or that belongs to another call is passed over.
fn complete_from_transcripts(turn: &mut Turn, folder: &Path) {
    let id = turn.result["conversation_id"].as_str().map(OsString::from);
    let files = std::fs::read_dir(folder.join(recorded::TRANSCRIPTS_FOLDER));
    for file in files.into_iter().flatten().flatten() {
        if turn.steps.is_none()
            && id.as_ref().is_none_or(|id| *id == file.file_name())
            && let Ok(transcript) = read_transcript(&file.path())
        {
            transcript.complete(turn);
        }
    }
}
