use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use fake_agy::script::{Situation, situations};

use super::selection::{parse_deadline, progress};
use super::{ALL_IS_WELL, Destination, FINDINGS, note, own_exe, role};
use crate::baseline::{Baseline, Section};
use crate::releases;
use crate::report::audit::{self as report, Graded};
use crate::report::junit;
use crate::report::text::command_line;
use crate::wrapper::audit::{Audit, Cell};

const EXAMPLES: &str = "\
Examples:
  agy-conform audit -- ./wrap {prompt}
  agy-conform audit --as distinct --junit audit.xml -- python -m mywrapper --timeout 2 {prompt}
  agy-conform audit --as 1.3.3 --situation denied -- node wrap.js          the prompt goes to stdin
  agy-conform audit .\\wrap.cmd '@PROMPT@'                                  in PowerShell

The wrapper's verdict is its exit code, or a line {\"ok\":…,\"text\":…,\"error\":…} on its standard output.
Exit codes: 0 all is well; 1 findings, or a stale baseline; 2 bad input, or nothing was checked on a release.";

const DEFAULT_WAIT: &str = "1m";
/// What PowerShell makes of an unquoted `{prompt}`.
const ENCODED_PLACEHOLDER: &str = "cAByAG8AbQBwAHQA";

/// Put a wrapper through every situation, and say where it reports a failure as success
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A release, a list, a range, `latest`, `distinct` or `all`
    #[arg(long = "as", value_name = "VERSIONS", default_value = "latest")]
    releases: String,
    /// Only these situations; with one, the wrapper's calls and output are shown too
    #[arg(long = "situation", value_name = "NAME", value_delimiter = ',', value_parser = role::situation)]
    situations: Vec<&'static Situation>,
    /// Accept the findings listed in this file, and fail on those that no longer happen
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Call the wrapper hung after this long [default: scaled from its --print-timeout]
    #[arg(long, value_name = "DURATION", value_parser = parse_deadline)]
    deadline: Option<Duration>,
    /// Wait out a --print-timeout up to this long; a longer one expires at once
    #[arg(long, value_name = "DURATION", value_parser = role::parse_wait, default_value = DEFAULT_WAIT)]
    wait_up_to: Duration,
    /// The most runs of the wrapper at a time [default: 48]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Write JSON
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
    ensure!(!is_mangled, "PowerShell took {{prompt}} for code; write '@PROMPT@' or '{{prompt}}', with the quotes");
    let mut releases = releases::choose(&args.releases)?;
    releases.sort();
    releases.dedup();
    let baseline = Baseline::load(args.baseline.as_deref())?;
    let is_chosen =
        |it: &&Situation| args.situations.is_empty() || args.situations.iter().any(|one| one.name == it.name);
    let chosen: Vec<_> = situations().iter().filter(is_chosen).collect();
    let Args { command, wait_up_to, deadline, jobs, .. } = &args;
    let audit = Audit {
        command,
        releases: &releases,
        situations: &chosen,
        wait_up_to: *wait_up_to,
        deadline: *deadline,
        jobs: *jobs,
    };
    let bar = progress(releases.len() * (1 + chosen.iter().filter(|it| it.name != "answer").count()), "auditing");
    let cells = audit.run(&own_exe()?, || bar.inc(1));
    bar.finish_and_clear();

    let grade = |cell: Cell| {
        let finding = cell.verdict.is_finding().then(|| cell.verdict.to_string());
        let accepted = baseline.judge(Section::Audit, cell.situation.name, &cell.version, finding.as_deref());
        Graded { accepted: accepted.map(String::from), reproduce: args.reproduction(&cell), cell }
    };
    let cells: Vec<_> = cells?.into_iter().map(grade).collect();
    args.destination.write(&if args.json {
        report::json(&cells)
    } else {
        report::terminal(&cells, chosen.len() == 1)
    })?;
    if let Some(path) = &args.junit {
        junit::write(path, report::by_release(&cells).map(report::junit))?;
    }
    let stale = baseline.stale(Section::Audit, &Vec::from_iter(situations().iter().map(|situation| situation.name)));
    stale.iter().for_each(|message| note(message));

    let mut unchecked =
        report::by_release(&cells).filter(|release| !release.iter().any(|it| it.cell.verdict.is_checked()));
    // With the plain answer among them, one release that checks nothing means that the wrapper does not work there.
    let is_idle = !cells.iter().any(|graded| graded.cell.verdict.is_checked());
    if let Some([first, ..]) = unchecked.find(|release| is_idle || release[0].cell.situation.name == "answer") {
        bail!("nothing was checked on {}: {}", first.cell.version, first.cell.reason);
    }
    Ok(if stale.is_empty() && !cells.iter().any(Graded::fails) { ALL_IS_WELL } else { FINDINGS })
}

impl Args {
    fn reproduction(&self, cell: &Cell) -> String {
        let program = std::env::args_os().next().unwrap_or("agy-conform".into());
        let mut words = vec![program.to_string_lossy().into_owned(), "audit".into()];
        words.extend(["--as".into(), cell.version.to_string(), "--situation".into(), cell.situation.name.into()]);
        let wait = Some(self.wait_up_to).filter(|wait| Ok(*wait) != humantime::parse_duration(DEFAULT_WAIT));
        for (flag, limit) in [("--deadline", self.deadline), ("--wait-up-to", wait)] {
            words.extend(
                limit.into_iter().flat_map(|limit| [flag.into(), humantime::format_duration(limit).to_string()]),
            );
        }
        words.push("--".into());
        words.extend(self.command.iter().map(|word| word.to_string_lossy().into_owned()));
        command_line(words.iter().map(String::as_str))
    }
}
