use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{ALL_IS_WELL, FINDINGS, note};
use crate::guard::{self, Guarded};
use crate::observe::Ending;
use crate::outcome::Outcome;

/// Run agy, and exit non-zero when it fails in silence
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  agy-conform guard --deadline 15m -- agy -p \"Run the tests\" --output-format json

Output, input and signals pass through. Exit codes: 0 a whole answer; 1 a refused tool, a timeout, an empty
answer or an error that agy reported with 0; 2 could not start it; otherwise agy's own.")]
pub struct Args {
    /// End the run after this long, start-up included, such as 90s or 15m
    #[arg(long, visible_alias = "timeout", value_name = "DURATION", value_parser = humantime::parse_duration)]
    deadline: Option<Duration>,
    /// agy and its arguments; the -- before them is optional
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let (program, arguments) = args.command.split_first().context("name the program to run")?;
    let Guarded { ending, verdict, stderr_is_mid_line } = guard::run(program, arguments, args.deadline)?;
    if verdict.outcome == Outcome::Answered {
        return Ok(ALL_IS_WELL);
    }
    let cause = match (ending, args.deadline) {
        (Ending::Hung, Some(limit)) => {
            format!("still running at the deadline of {}", humantime::format_duration(limit))
        }
        _ => verdict.cause.replace(char::is_control, " "),
    };
    note(&format!("{}agy-conform guard: {}: {cause}", if stderr_is_mid_line { "\n" } else { "" }, verdict.outcome));
    match ending {
        Ending::Exit(0) | Ending::Hung | Ending::Flooded => Ok(FINDINGS),
        // Windows has exit codes that `ExitCode` cannot hold.
        Ending::Exit(code) => std::process::exit(code),
        Ending::Signal(number) => std::process::exit(128 + number),
    }
}
