use std::process::ExitCode;

use anyhow::Result;
use fake_agy::script::{Duty, Situation, situations};
use serde_json::{Value, json};

use super::{ALL_IS_WELL, Destination, role};
use crate::report::terminal::table;

const EXAMPLES: &str = "\
Examples:
  agy-conform situations
  agy-conform situations timeout-partial --out mine.toml     its script, to start your own from";

/// List the ready-made ways in which the fake's run can go
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Write this situation's script
    #[arg(value_name = "NAME", value_parser = role::situation, conflicts_with = "json")]
    situation: Option<&'static Situation>,
    /// Write JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let run = |situation: &Situation| if situation.duty() == Duty::Success { "success" } else { "failure" };
    let text = if let Some(situation) = args.situation {
        format!("# {}.\n{}", situation.description, situation.source)
    } else if args.json {
        let entry = |it: &Situation| json!({"name": it.name, "run": run(it), "description": it.description});
        format!("{:#}\n", Value::from_iter(situations().iter().map(entry)))
    } else {
        let row = |it: &Situation| [it.name, run(it), it.description].map(String::from).into();
        table(&Vec::from_iter(situations().iter().map(row)))
    };
    args.destination.write(&text).map(|()| ALL_IS_WELL)
}
