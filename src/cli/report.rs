//! `report`: a site or Markdown from records.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::{ALL_IS_WELL, note};
use crate::reports::collection::{Gathered, gather};
use crate::reports::site;
use crate::suite::scenario::Suite;
use crate::support::process;
use crate::support::text::{counted, some_of};

const EXAMPLES: &str = "\
Example:
  agy-conform run fake@all --out records
  agy-conform report records --out site      then open site/index.html";

/// Make a static site and Markdown from records
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Records that `run --out` wrote, or folders that hold them
    #[arg(value_name = "RECORD-OR-DIR", required = true)]
    records: Vec<PathBuf>,
    /// The folder for the report; an earlier report in it is replaced, and other files are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Judge the records by the scenario files in this folder, in place of the bundled ones
    #[arg(long, value_name = "DIR")]
    scenarios: Option<PathBuf>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let Gathered { records, unrelated } =
        gather(&args.records, &Suite::load(args.scenarios.as_deref())?)?;
    let listed = |paths: &[PathBuf]| {
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        some_of(&Vec::from_iter(names.iter().map(AsRef::as_ref)))
    };
    if !unrelated.is_empty() {
        note(&format!(
            "Left out, as they are not records: {}",
            listed(&unrelated)
        ));
    }
    ensure!(
        !records.is_empty(),
        "there is no record in {}; make one with `agy-conform run --out DIR`",
        listed(&args.records)
    );
    let files = site::build(&records)?;
    process::uninterrupted(|| site::publish(&files, &args.out))?;
    note(&format!(
        "Wrote the report of {}: {}",
        counted(records.len(), "record"),
        args.out.join("index.html").display()
    ));
    Ok(ALL_IS_WELL)
}
