//! The `situations` command.

use std::process::ExitCode;

use agy_common::script::{Situation, situations};
use anyhow::Result;
use serde_json::{Value, json};

use super::{ALL_IS_WELL, Destination, launch_args};
use crate::reports::terminal::table;

const EXAMPLES: &str = "\
Examples:
  agy-conform situations
  agy-conform situations timeout-partial --out mine.toml     its script, to start your own from";

/// List the ready-made ways in which the fake's run can go
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Write this situation's script
    #[arg(value_name = "NAME", value_parser = launch_args::situation, conflicts_with = "json")]
    situation: Option<&'static Situation>,
    /// Write JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let text = if let Some(situation) = args.situation {
        format!("# {}.\n{}", situation.description, situation.source)
    } else if args.json {
        format!(
            "{:#}\n",
            Value::from_iter(situations().iter().map(json_entry))
        )
    } else {
        table(&Vec::from_iter(situations().iter().map(row)))
    };
    args.destination.write(&text)?;
    Ok(ALL_IS_WELL)
}

fn json_entry(situation: &Situation) -> Value {
    json!({"name": situation.name, "run": expected_report(situation), "description": situation.description})
}

fn row(situation: &Situation) -> Vec<String> {
    vec![
        situation.name.into(),
        expected_report(situation).into(),
        situation.description.into(),
    ]
}

fn expected_report(situation: &Situation) -> &'static str {
    if situation.is_success() {
        "success"
    } else {
        "failure"
    }
}
