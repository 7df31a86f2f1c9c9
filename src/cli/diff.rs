use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::selection::{Selection, run_with_progress};
use super::{ALL_IS_WELL, FINDINGS, note, print, save};
use crate::baseline::{Baseline, Section};
use crate::drift::Drift;
use crate::record::Record;
use crate::report::verdict::Verdict;
use crate::report::{markdown, terminal};
use crate::runner::Runner;
use crate::scenario::Suite;
use crate::scope::Route;
use crate::subject::{Program, Spec, Subject};

const EXAMPLES: &str = "\
Examples:
  agy-conform diff agy release@latest              before upgrading
  agy-conform diff fake@1.3.3 fake@1.5.13          two emulated releases
  agy-conform diff old.json agy --out drift.md     against a record, for a pull request

Exits 1 on breaking drift: a changed exit code, status or outcome; a field, event or flag gone or
retyped; an action allowed that was refused, or the reverse. Additions and wording exit 0.";

/// Show what changes between two releases, and whether it can break a caller
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// agy, a path, fake@VERSION, release@VERSION, or a record FILE.json
    old: String,
    /// The same, for the side to upgrade to
    new: String,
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
}

enum Side {
    Live(Program),
    Recorded(Box<Record>),
}

pub fn main(args: Args) -> Result<ExitCode> {
    let baseline = Baseline::load(args.selection.baseline.as_deref())?;
    let (mut drift, known_ids) = compare([side(&args.old)?, side(&args.new)?], &args.selection)?;
    baseline.accept_drift(&mut drift);
    let stale = baseline.stale(Section::Drift, &Vec::from_iter(known_ids.iter().map(String::as_str)));

    let has_ending = |ending: &str| {
        args.out.as_ref().is_some_and(|path| path.extension().is_some_and(|its| its.eq_ignore_ascii_case(ending)))
    };
    let report = if args.json || (has_ending("json") && !args.markdown) {
        let mut report = json!({"format": 1, "verdict": drift.verdict(), "advice": drift.advice(), "stale": stale});
        report
            .as_object_mut()
            .into_iter()
            .zip(json!(drift).as_object_mut())
            .for_each(|(report, rest)| report.append(rest));
        format!("{report:#}\n")
    } else if args.markdown || has_ending("md") {
        markdown::drift(&drift)
    } else {
        terminal::drift(&drift)
    };
    match &args.out {
        Some(path) => save(path, &report).and_then(|()| print(&terminal::drift(&drift)))?,
        None => print(&report)?,
    }
    stale.iter().for_each(|message| note(message));
    match drift.verdict() {
        Verdict::Incomplete => bail!("the comparison is incomplete"),
        Verdict::Safe | Verdict::SameRelease if stale.is_empty() => Ok(ALL_IS_WELL),
        _ => Ok(FINDINGS),
    }
}

fn side(text: &str) -> Result<Side> {
    match Spec::resolve(text)? {
        Spec::Record(path) => Ok(Side::Recorded(Record::read(&path)?.into())),
        Spec::Programs(mut programs) if programs.len() == 1 => Ok(Side::Live(programs.remove(0))),
        Spec::Programs(programs) => {
            bail!("{text} names {} releases, and each side of a diff is one; name one", programs.len())
        }
    }
}

/// Returns the drift, and every id that either side knows before the filters.
fn compare(sides: [Side; 2], selection: &Selection) -> Result<(Drift, Vec<String>)> {
    let (mut records, mut live, mut known_ids) = ([None, None], Vec::new(), Vec::new());
    let filters = &selection.scenarios.filters;
    for (place, side) in sides.into_iter().enumerate() {
        match side {
            Side::Live(program) => live.push((place, program)),
            Side::Recorded(mut record) => {
                known_ids.extend(record.scenarios.keys().cloned());
                record.scenarios.retain(|id, _| filters.is_empty() || filters.iter().any(|filter| filter.matches(id)));
                records[place] = Some(*record);
            }
        }
    }
    if live.is_empty() {
        if let Some(idle) = filters.iter().find(|filter| !known_ids.iter().any(|id| filter.matches(id))) {
            return Err(idle.unmatched(known_ids.iter().map(String::as_str)));
        }
        return Ok((drift_of(&records), known_ids));
    }

    let whole = Suite::load(selection.scenarios.folder.as_deref())?;
    known_ids.extend(whole.scenarios.iter().map(|scenario| scenario.id.clone()));
    let mut suite = whole.select(filters)?;
    let recorded_route = records.iter().flatten().map(|record| record.subject.setting.route).next();
    let (places, programs): (Vec<_>, Vec<_>) = live.into_iter().unzip();
    let (runner, subjects) =
        selection.prepare(&programs, &suite, selection.route.or(recorded_route).unwrap_or(Route::Scripted))?;
    let mut drift = record_and_compare(&runner, &subjects, &places, &suite, &mut records)?;

    // The fake is deterministic. Anything else gets a second chance to show that it was luck.
    suite.scenarios.retain(|scenario| drift.changes.contains_key(&scenario.id));
    let (places, subjects): (Vec<_>, Vec<_>) =
        places.into_iter().zip(subjects).filter(|(_, subject)| !subject.is_bundled).unzip();
    if !subjects.is_empty() && !suite.scenarios.is_empty() {
        drift.keep_repeated(&record_and_compare(&runner, &subjects, &places, &suite, &mut records)?);
    }
    Ok((drift, known_ids))
}

fn record_and_compare(
    runner: &Runner,
    subjects: &[Subject],
    places: &[usize],
    suite: &Suite,
    records: &mut [Option<Record>; 2],
) -> Result<Drift> {
    run_with_progress(runner, subjects, suite, |index, record| {
        records[places[index]] = Some(record);
        Ok(())
    })?;
    Ok(drift_of(records))
}

fn drift_of(records: &[Option<Record>; 2]) -> Drift {
    let [Some(old), Some(new)] = records else { unreachable!("each side is either read or run") };
    Drift::between(old, new)
}
