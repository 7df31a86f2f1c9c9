//! The `record` command.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use agy_common::process::Ending;
use anyhow::{Result, ensure};
use semver::Version;

use super::{ALL_IS_WELL, FINDINGS, note, own_exe, save};
use crate::suite::outcome::Format;
use crate::suite::releases;
use crate::support::process::delegate;
use crate::support::text::counted;
use crate::wrappers::record::{Recording, Run, live, releases_for, saved};
use crate::wrappers::{check_outputs, check_writable, files_of_command};

const EXAMPLES: &str = "\
Examples:
  agy-conform record --out review.toml -- ./wrap \"Review this\"     runs your own agy, as it is
  agy-conform record --from run.ndjson --out review.toml --check
  agy-conform exec --as 1.2.14,latest --script review.toml -- pytest

Exit codes: that of the command if it fails; else 0 the script is written; 1 --check found a difference; 2 bad input,
or nothing was recorded.";

/// Write what the model did in a real run as a script for the fake
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The script to write: TOML, or JSON if the name ends in .json
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Read saved output or a transcript, in place of running a command
    #[arg(long, value_name = "FILE", conflicts_with_all = ["command", "agy"])]
    from: Option<PathBuf>,
    /// The format of that output [default: told from its content]
    #[arg(long, requires = "from", conflicts_with = "command")]
    format: Option<OutputFormat>,
    /// agy's transcript, for output without steps [default: the one in ~/.gemini that the result names]
    #[arg(
        long,
        value_name = "FILE",
        requires = "from",
        conflicts_with = "command"
    )]
    transcript: Option<PathBuf>,
    /// The agy to record [default: the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    agy: Option<PathBuf>,
    /// Keep this word, although it looks private
    #[arg(long, value_name = "WORD")]
    keep: Vec<String>,
    /// Play the script back on the fake, and show where it differs from the run
    #[arg(long)]
    check: bool,
    /// The release to check on [default: the one that was recorded, or else the one that fits best]
    #[arg(long = "as", value_name = "VERSION", requires = "check")]
    release: Option<String>,
    /// A command that runs agy, or agy itself; the -- before it is optional
    #[arg(
        required_unless_present = "from",
        trailing_var_arg = true,
        value_name = "COMMAND"
    )]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OutputFormat {
    Text,
    Json,
    StreamJson,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let named = args.release.as_deref().map(releases::choose).transpose()?;
    let mut inputs = files_of_command(&args.command);
    inputs.extend(
        [&args.from, &args.transcript, &args.agy]
            .into_iter()
            .flatten()
            .cloned(),
    );
    check_outputs(&[Some(&args.out)], &inputs)?;
    if let Some(file) = &args.from {
        let format = args.format.map(Format::from);
        let runs = saved::read(file, format, args.transcript.as_deref())?;
        return args.finish(runs, || named.unwrap_or_else(|| releases_for(None)));
    }

    // A run costs tokens, so it must not be the first to find this out.
    check_writable(&args.out)?;
    let watched = live::watch(&own_exe()?, &args.command, args.agy.as_deref())?;
    let releases = || {
        named.unwrap_or_else(|| {
            let version = watched.version();
            if let Some(version) = version
                .as_ref()
                .filter(|version| !releases::all().contains(version))
            {
                note(&format!(
                    "The fake has no release {version}, so the nearest one plays the script."
                ));
            }
            releases_for(version.as_ref())
        })
    };
    let finished = watched.runs().and_then(|runs| args.finish(runs, releases));
    let ending = watched.ending;
    if ending == Ending::Exit(0) {
        return finished;
    }
    if let Err(error) = finished {
        note(&format!("error: {error:#}"));
    }
    drop(watched);
    delegate::end_as(ending)
}

impl Args {
    fn finish(&self, runs: Vec<Run>, releases: impl FnOnce() -> Vec<Version>) -> Result<ExitCode> {
        let recording = Recording::new(runs, &self.out, &self.keep);
        let is_renamed = recording.path != self.out;
        ensure!(
            !is_renamed || !agy_common::files::is_stream(&self.out),
            "TOML cannot hold one of the script's values, such as null; name a file that ends in .json"
        );
        save(&recording.path, &recording.text)?;
        // A program that reads the command's stderr must find nothing of ours there.
        if self.from.is_some() || self.check || is_renamed || std::io::stderr().is_terminal() {
            let turns = counted(recording.turn_count(), "turn");
            note(&format!(
                "Recorded {turns} in {}.",
                recording.path.display()
            ));
            recording.remarks.iter().for_each(|remark| note(remark));
        }
        if !self.check {
            return Ok(ALL_IS_WELL);
        }
        let checked = recording.check(&own_exe()?, &releases())?;
        if checked.differences.is_empty() {
            note(&format!("The fake as {} does the same.", checked.release));
            return Ok(ALL_IS_WELL);
        }
        let places = counted(checked.differences.len(), "place");
        note(&format!(
            "The fake as {} differs in {places}:",
            checked.release
        ));
        for difference in &checked.differences {
            note(&difference.to_string());
        }
        Ok(FINDINGS)
    }
}

impl From<OutputFormat> for Format {
    fn from(format: OutputFormat) -> Self {
        match format {
            OutputFormat::Text => Self::Text,
            OutputFormat::Json => Self::Json,
            OutputFormat::StreamJson => Self::StreamJson,
        }
    }
}
