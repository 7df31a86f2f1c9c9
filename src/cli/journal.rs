//! The `journal` command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{ALL_IS_WELL, Destination};
use crate::wrappers::{JOURNAL_VARIABLE, check_outputs};

/// Print the calls in the fake's journal as a JSON list, safely while others are being added
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agy-conform journal calls.jsonl")]
pub struct Args {
    /// The fake creates it at its first call; until then the list is empty
    #[arg(value_name = "FILE", env = JOURNAL_VARIABLE)]
    path: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

pub fn main(args: Args) -> Result<ExitCode> {
    check_outputs(
        &[args.destination.out.as_deref()],
        std::slice::from_ref(&args.path),
    )?;
    let calls = agy_common::journal::read(&args.path)?;
    args.destination
        .write(&(serde_json::to_string_pretty(&calls)? + "\n"))?;
    Ok(ALL_IS_WELL)
}
