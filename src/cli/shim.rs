//! The `shim` command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::launch_args::LaunchArgs;
use super::{ALL_IS_WELL, Destination, own_exe};
use crate::running::shim;
use crate::wrappers::check_outputs;
use crate::wrappers::user_shim::{self, UserShim};

const EXAMPLES: &str = "\
Examples:
  agy-conform shim bin --as 1.3.3                        bin/agy now behaves as that release
  agy-conform shim bin --as 1.3.3 --situation denied
  agy-conform shim bin --as release@latest               a real release, on a scripted model
  agy-conform shim bin --script retry.toml --journal calls.jsonl

It prints the path of the new agy, which needs no environment variable.";

/// Write a fake agy into a folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The fake's release to be, or a real agy to stand in front of [default: that of `exec --as`, or latest]
    #[arg(long = "as", value_name = "SUBJECT")]
    release: Option<String>,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Write JSON: the path, the version, and the environment for a program that is to call it
    #[arg(long)]
    json: bool,
    /// Prepare this folder as that program's HOME
    #[arg(long, value_name = "DIR", requires = "json")]
    home: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let launch = user_shim::launch_for(
        &own_exe()?,
        args.release.as_deref(),
        args.launch.to_launch()?,
    )?;
    let [program, settings] = shim::files_in(&args.folder);
    check_outputs(
        &[
            Some(&program),
            Some(&settings),
            args.destination.out.as_deref(),
        ],
        &args.launch.files(),
    )?;

    let shim = UserShim::write(&own_exe()?, &args.folder, args.home.as_deref(), launch)?;
    let text = if args.json {
        format!("{:#}\n", shim.describe(args.home.as_deref())?)
    } else {
        format!("{}\n", shim.path.display())
    };
    args.destination.write(&text)?;
    Ok(ALL_IS_WELL)
}
