//! The `audit` command.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use agy_common::script::Situation;
use anyhow::{Result, ensure};

use super::selection::{parse_deadline, progress};
use super::{ALL_IS_WELL, Destination, FINDINGS, launch_args, note, own_exe};
use crate::records::baseline::Baseline;
use crate::reports::junit;
use crate::wrappers::audit::report::{self as report, TextOptions};
use crate::wrappers::audit::{Audit, DEFAULT_WAIT, Findings};
use crate::wrappers::{check_outputs, files_of_command, subjects};

const EXAMPLES: &str = "\
Examples:
  agy-conform audit -- ./wrap {prompt}
  agy-conform audit --as distinct --junit audit.xml -- python -m mywrapper --timeout 2 {prompt}
  agy-conform audit --as 1.3.3 --situation denied -- node wrap.js          the prompt goes to stdin
  agy-conform audit .\\wrap.cmd '@PROMPT@'                                  in PowerShell

The wrapper's verdict is its exit code, or a line {\"ok\":…,\"text\":…,\"error\":…} on its standard output.
Exit codes: 0 all is well; 1 findings, or a stale baseline; 2 bad input, nothing checked on a release, or undecided.";

/// What PowerShell makes of an unquoted `{prompt}`.
const ENCODED_PLACEHOLDER: &str = "cAByAG8AbQBwAHQA";

/// Put a wrapper through every situation, and say where it reports a failure as success
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A list of the fake's releases (1.3.3, a range, latest, distinct, all) and real ones (release@…, agy, a path)
    #[arg(long = "as", value_name = "SUBJECTS", default_value = "latest")]
    releases: String,
    /// Only these situations; with one, the wrapper's calls and output are shown too
    #[arg(long = "situation", value_name = "NAME", value_delimiter = ',', value_parser = launch_args::situation)]
    situations: Vec<&'static Situation>,
    /// Accept the findings listed in this file, and fail on those that no longer happen
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Call the wrapper hung after this long [default: wait a minute or more, and call it undecided]
    #[arg(long, value_name = "DURATION", value_parser = parse_deadline)]
    deadline: Option<Duration>,
    /// Wait out a --print-timeout up to this long; a longer one expires at once
    #[arg(long, value_name = "DURATION", value_parser = launch_args::parse_wait, default_value = DEFAULT_WAIT)]
    wait_up_to: Duration,
    /// The seed for what agy varies by chance: where deltas are cut, how a refused step ends
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The most runs of the wrapper at a time [default: 48, or 16 with a real agy]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Do not look for the answer in the wrapper's output
    #[arg(long)]
    ignore_text: bool,
    /// Take every prompt for the audit's, for a wrapper that hands it to agy in a file
    #[arg(long)]
    any_prompt: bool,
    /// Write JSON, as --out FILE.json does too
    #[arg(long)]
    json: bool,
    /// Write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    /// The wrapper and its arguments. {prompt} or @PROMPT@ stands for the prompt, which otherwise goes to stdin
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let is_mangled = args.command.iter().any(|word| word == ENCODED_PLACEHOLDER);
    ensure!(
        !is_mangled,
        "PowerShell took {{prompt}} for code; write '@PROMPT@' or '{{prompt}}', with the quotes"
    );
    let baseline = Baseline::load(args.baseline.as_deref())?;
    let mut inputs = files_of_command(&args.command);
    inputs.extend(args.baseline.clone());
    check_outputs(
        &[args.destination.out.as_deref(), args.junit.as_deref()],
        &inputs,
    )?;

    let mut releases = subjects::choose(&own_exe()?, &args.releases)?;
    releases.sort_by_key(|subject| subject.key());
    releases.dedup();

    let audit = Audit {
        command: &args.command,
        releases: &releases,
        situations: &args.situations,
        wait_up_to: args.wait_up_to,
        deadline: args.deadline,
        seed: args.seed,
        jobs: args.jobs,
        ignores_text: args.ignore_text,
        takes_any_prompt: args.any_prompt,
    };
    let bar = progress(audit.case_count(), "auditing");
    let results = audit.run(&own_exe()?, || bar.inc(1));
    bar.finish_and_clear();
    let program = std::env::args_os().next().unwrap_or("agy-conform".into());
    let findings = Findings::new(&audit, results?, &baseline, &program.to_string_lossy());

    args.destination.write(&args.report(&findings))?;
    if let Some(path) = &args.junit {
        junit::write(path, findings.by_release().map(report::junit))?;
    }
    for message in &findings.stale {
        note(message);
    }
    Ok(if findings.passes()? {
        ALL_IS_WELL
    } else {
        FINDINGS
    })
}

impl Args {
    fn report(&self, findings: &Findings) -> String {
        let out = self.destination.out.as_deref();
        let extension = out.and_then(|path| path.extension());
        if self.json || extension.is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return report::json(findings);
        }
        report::text(
            findings,
            TextOptions {
                is_detailed: self.situations.len() == 1,
                quotes_wrapper: out.is_none(),
            },
        )
    }
}
