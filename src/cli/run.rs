use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use semver::Version;

use super::selection::{Selection, run_with_progress};
use super::{ALL_IS_WELL, FINDINGS, note, print, save};
use crate::baseline::{Baseline, Section};
use crate::download::Release;
use crate::record::{Grade, Identity, Kind, Record};
use crate::report::terminal::{self, Column};
use crate::report::text::counted;
use crate::report::{junit, markdown};
use crate::scenario::Suite;
use crate::scope::{Route, System};
use crate::subject::{Program, Spec, file_hash};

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
    /// Leave out, before downloading it, a subject of which --out has a complete record of these scenarios
    #[arg(long, requires = "out")]
    skip_recorded: bool,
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
    let route = args.selection.route.unwrap_or(Route::Scripted);
    let programs = programs(&args, &suite, route)?;
    if programs.is_empty() {
        note("Every subject has a current record, so nothing was run.");
        return Ok(ALL_IS_WELL);
    }
    args.out.as_ref().map(fs_err::create_dir_all).transpose().context("--out needs a folder that can be written")?;
    let (runner, subjects) = args.selection.prepare(&programs, &suite, route)?;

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

/// The programs that the subjects name, less those that `--skip-recorded` spares.
fn programs(args: &Args, suite: &Suite, route: Route) -> Result<Vec<Program>> {
    let (folder, hash) = (args.out.as_deref().filter(|_| args.skip_recorded), suite.identity().hash);
    // Records are named after their release, so that `prefix` spares reading the others.
    let is_recorded = |prefix: &str, is_subject: &dyn Fn(&Identity) -> bool| {
        let files = folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let named = files.filter(|file| {
            file.file_name().to_str().is_some_and(|name| name.starts_with(prefix) && name.ends_with(".json"))
        });
        named.filter_map(|file| Record::read(&file.path()).ok()).any(|record| {
            let setting = &record.subject.setting;
            (setting.route, setting.system) == (route, System::CURRENT)
                && is_subject(&record.subject)
                && record.suite.hash == hash
                && record.count(Grade::Error) == 0
        })
    };
    let has_release = |version: &Version, kind| {
        is_recorded(&format!("{version}-"), &|subject| subject.setting.version == *version && subject.kind == kind)
    };
    let unrecorded = |mut releases: Vec<Release>| {
        releases.retain(|release| !has_release(&release.version, Kind::Real));
        Ok(releases)
    };
    let mut programs = Vec::new();
    for subject in &args.subjects {
        match Spec::resolve_with(subject, unrecorded)? {
            Spec::Programs(more) => programs.extend(more),
            Spec::Record(_) => bail!("{subject} is a record, which cannot be run; give it to `diff` or `report`"),
        }
    }
    programs.retain(|program| match program {
        _ if folder.is_none() => true,
        Program::Fake(version) => !has_release(version, Kind::Emulated),
        Program::File { path, .. } => !file_hash(path).is_ok_and(|its| is_recorded("", &|other| other.sha256 == its)),
    });
    Ok(programs)
}
