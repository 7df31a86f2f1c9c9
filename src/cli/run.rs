use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::selection::{Selection, run_with_progress};
use super::{ALL_IS_WELL, FINDINGS, note, print, save};
use crate::baseline::{Baseline, Section};
use crate::record::Grade;
use crate::report::terminal::{self, Column};
use crate::report::text::counted;
use crate::report::{junit, markdown};
use crate::scenario::Suite;
use crate::scope::Route;
use crate::subject::Spec;

const EXAMPLES: &str = "\
Examples:
  agy-conform run                                  the agy on PATH
  agy-conform run fake@1.2.14 fake@1.3.3           two emulated releases, side by side
  agy-conform run release@latest --out records     Google's newest, without installing it
  agy-conform run ./agy --filter 'timeout/*'";

/// Run the scenarios against agy or the fake, and record what happens
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// agy, a path, fake@VERSION or release@VERSION; VERSION may be a range or `latest`, and for the fake `all`
    #[arg(value_name = "SUBJECT", default_value = "agy")]
    subjects: Vec<String>,
    /// Write a record and its Markdown for each subject into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let whole = Suite::load(args.selection.scenarios.folder.as_deref())?;
    let known_ids: Vec<_> = whole.scenarios.iter().map(|scenario| scenario.id.clone()).collect();
    let suite = whole.select(&args.selection.scenarios.filters)?;
    let baseline = Baseline::load(args.selection.baseline.as_deref())?;
    let mut programs = Vec::new();
    for subject in &args.subjects {
        match Spec::resolve(subject)? {
            Spec::Programs(more) => programs.extend(more),
            Spec::Record(_) => bail!("{subject} is a record, which cannot be run; give it to `diff` or `report`"),
        }
    }
    args.out.as_ref().map(fs_err::create_dir_all).transpose().context("--out needs a folder that can be written")?;
    let (runner, subjects) =
        args.selection.prepare(&programs, &suite, args.selection.route.unwrap_or(Route::Scripted))?;

    let (mut columns, mut stems) = (Vec::new(), HashMap::<_, usize>::new());
    run_with_progress(&runner, &subjects, &suite, |index, record| {
        if let Some(folder) = &args.out {
            let mut stem = record.stem();
            let count = stems.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
            // A run that went wrong must not take the place of one that did not.
            stem += if record.count(Grade::Error) > 0 { "-incomplete" } else { "" };
            stem.extend((*count > 1).then(|| format!("-{count}")));
            record.write(folder, &stem)?;
            save(&folder.join(stem + ".md"), &markdown::record(&record))?;
        }
        let accepted = baseline.accepted_failures(&record);
        columns.push((index, Column::new(subjects[index].label.clone(), record, accepted)));
        Ok(())
    })?;
    columns.sort_by_key(|(index, _)| *index);
    let columns: Vec<_> = columns.into_iter().map(|(_, column)| column).collect();

    print(&terminal::run(&columns, |subject, id| args.selection.rerun(subject, id)))?;
    if let Some(path) = &args.junit {
        junit::write(path, columns.iter().map(junit::suite))?;
    }
    if let Some(folder) = &args.out {
        note(&format!("Wrote {} to {}", counted(columns.len(), "record"), folder.display()));
    }
    let stale = baseline.stale(Section::Failure, &Vec::from_iter(known_ids.iter().map(String::as_str)));
    stale.iter().for_each(|message| note(message));

    let total = |grade| columns.iter().map(|column| column.record.count(grade)).sum::<usize>();
    ensure!(total(Grade::Error) == 0, "{} could not run", counted(total(Grade::Error), "scenario"));
    if total(Grade::Pass) + total(Grade::Fail) == 0 {
        let mut entries = columns.iter().flat_map(|column| &column.record.scenarios);
        let why = entries.find_map(|(id, entry)| Some(format!("{id}: {}", entry.note.as_ref()?)));
        bail!("nothing was checked ({})", why.as_deref().unwrap_or("no expectation applies to this release"));
    }
    Ok(if stale.is_empty() && columns.iter().all(|column| column.unaccepted_failures() == 0) {
        ALL_IS_WELL
    } else {
        FINDINGS
    })
}
