//! `diff`: what changes between two subjects or records.

use std::path::PathBuf;
use std::process::ExitCode;

use agy_common::files::refuse_to_replace;
use anyhow::{Result, bail};

use super::own_usage::{UsageArgs, UsageJob};
use super::selection::Selection;
use super::{ALL_IS_WELL, FINDINGS, ReportFormat, note, own_exe, print, save};
use crate::records::baseline::{Baseline, Section};
use crate::records::drift::DriftVerdict;
use crate::reports::terminal::Detail;
use crate::reports::{json, markdown, terminal};
use crate::running::runner::{Comparison, DiffJob};
use crate::suite::scenario::Suite;

const EXAMPLES: &str = "\
Examples:
  agy-conform diff agy release@latest -- agy -p {prompt} --print-timeout 10m
                                                   what an upgrade means for your command and set-up
  agy-conform diff agy release@latest              all that an upgrade changes
  agy-conform diff fake@1.3.3 fake@1.5.13          two emulated releases
  agy-conform diff old.json agy --out drift.md     against a record, for a pull request

Exits 1 on breaking drift: a changed answer, prompt or written file; output that no longer parses; a changed
exit code, status or outcome; a field, event or flag gone or renamed; an action allowed that was refused, or
the reverse. Additions and agy's own wording exit 0. Exits 2 when too little could be compared.";

/// Show what changes between two releases, and whether it can break a caller
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// agy, a path, fake@VERSION, release@VERSION, or a record FILE.json
    old: String,
    /// The same, for the side to upgrade to
    new: String,
    /// List every change, the notable ones too, and what was not compared
    #[arg(short, long, conflicts_with = "usage")]
    verbose: bool,
    /// Write JSON
    #[arg(long, conflicts_with = "markdown")]
    json: bool,
    /// Write Markdown
    #[arg(long)]
    markdown: bool,
    /// Write to this file too; its ending, .md or .json, chooses the format
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    usage: UsageArgs,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let selection = &args.selection;
    let sides = [args.old.as_str(), args.new.as_str()];
    let format = ReportFormat::chosen(args.json, args.markdown, args.out.as_deref());
    if args.usage.is_given() {
        let job = UsageJob {
            usage: &args.usage,
            selection,
            format,
            out: args.out.as_deref(),
        };
        return job.diff(sides);
    }
    let suite = Suite::load(selection.scenarios.folder.as_deref())?;
    if let Some(path) = &args.out {
        refuse_to_replace(path, selection.inputs(&sides, &suite))?;
    }
    let baseline = Baseline::load(selection.baseline.as_deref())?;
    let job = DiffJob {
        own_exe: &own_exe()?,
        sides,
        suite,
        filters: &selection.scenarios.filters,
        route: selection.route,
        options: selection.options(),
    };
    let Comparison {
        mut drift,
        known_ids,
        ..
    } = job.run(selection)?;
    baseline.accept_drift(&mut drift);
    let stale = baseline.stale(
        Section::Drift,
        &Vec::from_iter(known_ids.iter().map(String::as_str)),
    );

    let detail = Detail::chosen(args.verbose);
    let report = match format {
        ReportFormat::Json => json::drift(&drift, &stale),
        ReportFormat::Markdown => markdown::drift(&drift),
        ReportFormat::Terminal => terminal::drift(&drift, detail),
    };
    match &args.out {
        Some(path) => {
            save(path, &report)?;
            print(&terminal::drift(&drift, detail))?;
        }
        None => print(&report)?,
    }
    stale.iter().for_each(|message| note(message));
    match drift.verdict() {
        DriftVerdict::Incomplete => bail!("the comparison is incomplete"),
        DriftVerdict::Safe | DriftVerdict::SameRelease if stale.is_empty() => Ok(ALL_IS_WELL),
        _ => Ok(FINDINGS),
    }
}
