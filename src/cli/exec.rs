use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fake_agy::journal::Outcome;
use fake_agy::launch::Launch;
use semver::Version;

use super::role::Role;
use super::{ALL_IS_WELL, FINDINGS, note, own_exe, save};
use crate::releases;
use crate::report::terminal::table;
use crate::report::text::one_line;
use crate::wrapper::exec::{self, Execution};

const EXAMPLES: &str = "\
Examples:
  agy-conform exec --as 1.3.3 -- pytest
  agy-conform exec --as distinct -- npm test                once for each way in which agy has behaved
  agy-conform exec --as 1.2.14,latest --situation quota -- ./wrap hello
  agy-conform exec --as '>=1.5.0' --script retry.toml -- sh test.sh

The command's own output passes through, and the table goes to standard error.
Exit codes: 0 it passed on every release; 1 it failed on one; 2 bad input, or it could not be started.";

/// Run a command with the fake on PATH and a throw-away HOME, once per release
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A release, a list, a range, `latest`, `distinct` or `all`
    #[arg(long = "as", value_name = "VERSIONS", default_value = "latest")]
    releases: String,
    #[command(flatten)]
    role: Role,
    /// Leave HOME as it is; the fake still stays out of its .gemini
    #[arg(long)]
    keep_home: bool,
    /// Stop at the first release on which the command fails
    #[arg(long)]
    fail_fast: bool,
    /// Also write the table to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The command and its arguments; the -- before them is optional
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let (releases, launch, own_exe) = (releases::choose(&args.releases)?, args.role.launch()?, own_exe()?);
    let mut rows = vec![["release (emulated)", "result", "command", "time", "agy calls"].map(String::from).into()];
    let mut all_passed = true;
    for (version, number) in releases.iter().zip(1..) {
        if releases.len() > 1 {
            note(&format!("== agy {version} ({number} of {})", releases.len()));
        }
        let launch = Launch { version: Some(version.to_string()), ..launch.clone() };
        let execution = exec::run(&own_exe, launch, args.keep_home, &args.command)?;
        rows.push(row(version, &execution));
        all_passed &= execution.passed();
        if args.fail_fast && !all_passed {
            break;
        }
    }
    let table = table(&rows);
    note(&format!("\n{}", table.trim_end()));
    args.out.map(|path| save(&path, &table)).transpose()?;
    Ok(if all_passed { ALL_IS_WELL } else { FINDINGS })
}

fn row(version: &Version, execution: &Execution) -> Vec<String> {
    let Execution { ending, time, calls } = execution;
    // A test that expects a failure would not notice that it got the wrong one.
    let remark = if let Some(call) = calls.iter().find(|call| call.outcome == Outcome::NotEmulated) {
        format!(" ({})", one_line(call.note.as_deref().unwrap_or("one was not emulated")))
    } else if calls.iter().any(|call| call.situation.is_some()) && !calls.iter().any(|call| call.happened) {
        " (their flags ruled the situation out)".into()
    } else {
        String::new()
    };
    let result = if execution.passed() { "pass" } else { "FAIL" };
    vec![
        version.to_string(),
        result.into(),
        ending.to_string(),
        format!("{:.1}s", time.as_secs_f64()),
        format!("{}{remark}", calls.len()),
    ]
}
