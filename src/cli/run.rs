//! `run`: the scenarios against each subject.

use std::path::PathBuf;
use std::process::ExitCode;

use agy_common::files::refuse_to_replace;
use anyhow::{Result, bail};

use super::own_usage::{UsageArgs, UsageJob};
use super::selection::Selection;
use super::{ALL_IS_WELL, FINDINGS, ReportFormat, note, own_exe, print, save};
use crate::records::baseline::{Baseline, Section};
use crate::records::record::RecordFolder;
use crate::reports::terminal::{self, Column, Detail};
use crate::reports::{junit, markdown};
use crate::running::runner::{RunJob, RunOptions, Shortfalls};
use crate::suite::scenario::Suite;
use crate::support::text::counted;

const EXAMPLES: &str = "\
Examples:
  agy-conform run                                  the agy on PATH
  agy-conform run fake@1.2.14 fake@1.3.3           two emulated releases, side by side
  agy-conform run release@latest --out records     Google's newest, without installing it
  agy-conform run agy -- agy -p {prompt}           do my rules work, and which failures are silent?
  agy-conform run ./agy --filter 'timeout/*'";

/// Run the scenarios against agy or the fake, and record what happens
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// agy, a path, fake@VERSION or release@VERSION; VERSION may be a range or `latest`, and for the fake `all`
    #[arg(value_name = "SUBJECT", default_value = "agy")]
    subjects: Vec<String>,
    /// Print a row for every scenario
    #[arg(short, long, conflicts_with = "usage")]
    verbose: bool,
    /// Write a record and its Markdown for each subject into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "usage")]
    out: Option<PathBuf>,
    /// Run only what --out has no record of, and judge the rest from its records
    #[arg(long, requires = "out")]
    skip_recorded: bool,
    /// Write JUnit XML to this file
    #[arg(long, value_name = "FILE", conflicts_with = "usage")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    usage: UsageArgs,
    /// With a command: write JSON
    #[arg(long, requires = "usage", conflicts_with = "markdown")]
    json: bool,
    /// With a command: write Markdown
    #[arg(long, requires = "usage")]
    markdown: bool,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let selection = &args.selection;
    if args.usage.is_given() {
        let format = ReportFormat::chosen(args.json, args.markdown, None);
        let job = UsageJob {
            usage: &args.usage,
            selection,
            format,
            out: None,
        };
        return job.run(&args.subjects);
    }
    let scenario_folder = selection.scenarios.folder.as_deref();
    let filters = &selection.scenarios.filters;
    // A baseline may name, and the JUnit file must not replace, what the filters leave out.
    let mut known_ids = Vec::new();
    let suite = if selection.baseline.is_some() || args.junit.is_some() {
        let whole = Suite::load(scenario_folder)?;
        if let Some(path) = &args.junit {
            refuse_to_replace(path, selection.inputs(&args.subjects, &whole))?;
        }
        known_ids = whole.ids();
        whole.select(filters)?
    } else {
        Suite::load_selected(scenario_folder, filters)?
    };
    let baseline = Baseline::load(selection.baseline.as_deref())?;
    let folder = args.out.as_deref().map(RecordFolder::create).transpose()?;
    let job = RunJob {
        own_exe: &own_exe()?,
        subjects: &args.subjects,
        suite: &suite,
        options: RunOptions {
            outgrown: folder.is_some(),
            hashes_fake: folder.is_some() || args.junit.is_some(),
            ..selection.options()
        },
        recorded_in: folder.as_ref().filter(|_| args.skip_recorded),
    };

    let mut columns = Vec::new();
    let mut shortfalls = Shortfalls::default();
    let mut written = 0;
    let mut has_run = false;
    job.run(selection, |result| {
        if let Some(folder) = &folder
            && let Some(saved) = folder.save(result.record.clone(), &suite)?
        {
            save(
                &saved.path.with_extension("md"),
                &markdown::record(&saved.record),
            )?;
            written += 1;
        }
        has_run |= result.has_run;
        shortfalls.add(&result);
        let accepted = baseline.accepted_failures(&result.record);
        columns.push((
            result.order,
            Column::new(result.label, result.record, accepted),
        ));
        Ok(())
    })?;
    columns.sort_by(|(a, _), (b, _)| a.cmp(b));
    let columns: Vec<_> = columns.into_iter().map(|(_, column)| column).collect();

    print(&terminal::run(
        &columns,
        Detail::chosen(args.verbose),
        |subject, id| selection.rerun(subject, id),
    ))?;
    if let Some(path) = &args.junit {
        junit::write(path, columns.iter().map(junit::suite))?;
    }
    if !has_run {
        note("Every scenario has a current record, so nothing was run.");
    }
    if let Some(path) = args.out.as_ref().filter(|_| written > 0) {
        note(&format!(
            "Wrote {} to {}",
            counted(written, "record"),
            path.display()
        ));
    }
    let stale = baseline.stale(
        Section::Failure,
        &Vec::from_iter(known_ids.iter().map(String::as_str)),
    );
    stale
        .iter()
        .chain(&shortfalls.notes())
        .for_each(|message| note(message));
    if let Some(why) = shortfalls.error() {
        bail!(why);
    }
    let has_findings = !stale.is_empty()
        || columns
            .iter()
            .any(|column| column.unaccepted_failures() > 0);
    Ok(if has_findings { FINDINGS } else { ALL_IS_WELL })
}
