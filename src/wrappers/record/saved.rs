//! `record --from`: the runs in a file of saved output, or in a transcript.

use std::path::Path;

use agy_common::files::read_text;
use anyhow::{Context, Result, ensure};

use super::output::{self, Printed};
use super::run::{Run, Turn};
use super::transcript::{self, Transcript};
use crate::suite::outcome::Format;

pub const SIZE_LIMIT: u64 = 256 << 20;

/// `format` is told from the content if it is not given. Without `transcript`, the user's own is looked for.
pub fn read(path: &Path, format: Option<Format>, transcript: Option<&Path>) -> Result<Vec<Run>> {
    let text = read_text(path, SIZE_LIMIT)?;
    let cannot_read = || format!("cannot record from {}", path.display());
    ensure!(
        !text.contains('\0'),
        "{}: it is not text; save it as UTF-8",
        cannot_read()
    );
    if format.is_none() && transcript::is_one(&text) {
        let run = Transcript::parse(&text)
            .with_context(cannot_read)?
            .into_run();
        ensure!(!run.turns.is_empty(), "{}: it has no prompt", cannot_read());
        return Ok(vec![run]);
    }
    let printed = Printed {
        stdout: &text,
        stderr: "",
        ending: None,
    };
    let format = format.unwrap_or_else(|| output::format_of(&text));
    let mut runs = output::read(&printed, format).with_context(cannot_read)?;
    let named = transcript.map(read_transcript).transpose()?;
    for turn in runs.iter_mut().flat_map(|run| &mut run.turns) {
        if turn.steps.is_some() {
            continue;
        }
        if let Some((named, file)) = named.as_ref().zip(transcript) {
            named.complete(turn);
            ensure!(
                turn.steps.is_some(),
                "no turn of {} has the answer that is in {}",
                file.display(),
                path.display()
            );
        } else if let Some(own) = users_transcript(turn) {
            own.complete(turn);
        }
    }
    Ok(runs)
}

pub fn read_transcript(path: &Path) -> Result<Transcript> {
    let text = read_text(path, SIZE_LIMIT)?;
    Transcript::parse(&text).with_context(|| format!("cannot read {}", path.display()))
}

/// That of the conversation which the result names, if the run was on this machine.
fn users_transcript(turn: &Turn) -> Option<Transcript> {
    let id = turn.result["conversation_id"].as_str()?;
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
    let app_data = std::env::home_dir()?
        .join(".gemini")
        .join("antigravity-cli");
    let folder = transcript::conversations_in(&app_data).join(id);
    let file = transcript::file_in(&folder).filter(|_| id.chars().all(is_plain))?;
    read_transcript(&file).ok()
}
