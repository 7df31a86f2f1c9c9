//! `list`: the scenarios, one to a line.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::selection::Scenarios;
use super::{ALL_IS_WELL, Destination};
use crate::reports::terminal;
use crate::suite::scenario::{Scenario, Suite};

/// List the scenarios
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agy-conform list --filter timeout\n  agy-conform list --scenarios my-scenarios     also checks their files"
)]
pub struct Args {
    #[command(flatten)]
    scenarios: Scenarios,
    /// Write JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let suite = Suite::load(args.scenarios.folder.as_deref())?;
    args.destination.spare(suite.files())?;
    let scenarios = suite.select(&args.scenarios.filters)?.scenarios;
    let summary = |it: &Scenario| json!({"id": it.id, "title": it.title, "scope": it.scope, "core": it.core, "slow": it.slow});
    let text = if args.json {
        format!("{:#}\n", Value::from_iter(scenarios.iter().map(summary)))
    } else {
        terminal::list(&scenarios)
    };
    args.destination.write(&text).map(|()| ALL_IS_WELL)
}
