//! `show`: one scenario, with its history and evidence.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{ALL_IS_WELL, Destination};
use crate::reports::terminal;
use crate::suite::scenario::{Filter, Suite};

/// Show a scenario, with its history and evidence
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agy-conform show timeout/one-second")]
pub struct Args {
    /// A scenario's id; a folder or a glob shows several
    id: Filter,
    /// Look in this folder in place of the bundled scenarios
    #[arg(long, value_name = "DIR")]
    scenarios: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let suite = Suite::load(args.scenarios.as_deref())?;
    args.destination.spare(suite.files())?;
    let suite = suite.select(&[args.id])?;
    let shown: Vec<_> = suite
        .scenarios
        .iter()
        .map(|scenario| terminal::show(scenario, &suite.sources))
        .collect();
    args.destination
        .write(&shown.join("\n"))
        .map(|()| ALL_IS_WELL)
}
