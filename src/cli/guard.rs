//! `guard`: run agy, and fail where it fails in silence.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{ALL_IS_WELL, note, own_exe};
use crate::real_agy::guard::{self, Guarded};

/// Run agy, and exit non-zero when it fails in silence
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  agy-conform guard --deadline 15m -- agy -p \"Run the tests\" --output-format json

Output, input and signals pass through. Exit codes: 0 a whole answer; 1 a refused tool, a timeout, an empty
answer or an error that agy reported with 0; 2 could not start it; otherwise agy's own.")]
pub struct Args {
    /// End the run after this long, start-up included, such as 90s or 15m [default: from --print-timeout]
    #[arg(long, visible_alias = "timeout", value_name = "DURATION", value_parser = humantime::parse_duration)]
    deadline: Option<Duration>,
    /// agy and its arguments; the -- before them is optional
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let (program, arguments) = args
        .command
        .split_first()
        .context("name the program to run")?;
    let Guarded {
        exit_code,
        classification,
        stderr_is_mid_line,
    } = guard::run(&own_exe()?, program, arguments, args.deadline)?;
    if exit_code == 0 {
        return Ok(ALL_IS_WELL);
    }
    let line_break = if stderr_is_mid_line { "\n" } else { "" };
    note(&format!(
        "{line_break}agy-conform guard: {}: {}",
        classification.outcome,
        classification.cause.replace(char::is_control, " ")
    ));
    // Windows has exit codes that `ExitCode` cannot hold.
    std::process::exit(exit_code)
}
