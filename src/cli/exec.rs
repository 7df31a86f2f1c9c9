//! The `exec` command: its flags, and the table of releases.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::launch_args::LaunchArgs;
use super::{ALL_IS_WELL, FINDINGS, note, own_exe, save};
use crate::reports::terminal::table;
use crate::wrappers::exec::{Exec, ExecVerdict, Execution, HomeChoice};
use crate::wrappers::{check_outputs, files_of_command, subjects};

const EXAMPLES: &str = "\
Examples:
  agy-conform exec --as 1.3.3 -- pytest
  agy-conform exec --as distinct -- npm test                once for each way in which agy has behaved
  agy-conform exec --as 1.3.3,release@latest -- pytest       also on the real release of today
  agy-conform exec --as 1.2.14,latest --situation quota -- ./wrap hello
  agy-conform exec --as '>=1.5.0' --script retry.toml -- sh test.sh

The command's own output passes through, and the table goes to standard error.
Exit codes: 0 it passed on every release; 1 it failed on one; 2 bad input, or it never called the fake.";

const HEADINGS: [&str; 5] = [
    "release (emulated)",
    "result",
    "command",
    "time",
    "agy calls",
];

/// Run a command with the fake or a scripted real agy on PATH, and a throw-away HOME, once per release
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A list of the fake's releases (1.3.3, a range, latest, distinct, all) and real ones (release@…, agy, a path)
    #[arg(long = "as", value_name = "SUBJECTS", default_value = "latest")]
    releases: String,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Leave HOME as it is; the fake still stays out of its .gemini
    #[arg(long)]
    keep_home: bool,
    /// Stop at the first release on which the command fails
    #[arg(long)]
    fail_fast: bool,
    /// Exit 0 even if the command never called the fake
    #[arg(long)]
    allow_no_calls: bool,
    /// Also write the table to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The command and its arguments; the -- before them is optional
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let releases = subjects::choose(&own_exe()?, &args.releases)?;
    let exec = Exec {
        command: &args.command,
        subjects: &releases,
        launch: args.launch.to_launch()?,
        home: if args.keep_home {
            HomeChoice::Users
        } else {
            HomeChoice::ThrowAway
        },
        fail_fast: args.fail_fast,
    };
    let mut inputs = files_of_command(&args.command);
    inputs.extend(args.launch.files());
    check_outputs(&[args.out.as_deref()], &inputs)?;

    let executions = exec.run(&own_exe()?, |subject, number| {
        if releases.len() > 1 {
            note(&format!(
                "== agy {subject} ({number} of {})",
                releases.len()
            ));
        }
    })?;
    let mut rows: Vec<Vec<String>> = vec![HEADINGS.map(String::from).into()];
    if !releases.iter().all(|subject| subject.is_fake()) {
        rows[0][0] = "release (emulated, unless marked)".into();
    }
    rows.extend(executions.iter().map(row));
    let table = table(&rows);
    note(&format!("\n{}", table.trim_end()));
    if let Some(path) = &args.out {
        save(path, &table)?;
    }

    let first_with = |verdict| {
        executions
            .iter()
            .find(|execution| execution.verdict() == verdict)
    };
    if first_with(ExecVerdict::Fail).is_some() {
        return Ok(FINDINGS);
    }
    if let Some(execution) = first_with(ExecVerdict::NotCalled)
        && !args.allow_no_calls
    {
        bail!(
            "the fake was never called on {}, so nothing was tested. If the command runs agy by a fixed path or \
             with a PATH of its own, it has run the installed one. If it needs no agy, pass --allow-no-calls",
            execution.subject
        );
    }
    Ok(ALL_IS_WELL)
}

fn row(execution: &Execution) -> Vec<String> {
    let calls = match execution.remark() {
        Some(remark) => format!("{} ({remark})", execution.call_count),
        None => execution.call_count.to_string(),
    };
    vec![
        execution.subject.to_string(),
        execution.verdict().to_string(),
        execution.ending.to_string(),
        format!("{:.1}s", execution.time.as_secs_f64()),
        calls,
    ]
}
