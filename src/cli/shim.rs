use std::path::{PathBuf, absolute};
use std::process::ExitCode;

use anyhow::{Result, bail};
use fake_agy::launch::Launch;
use serde_json::{Map, json};

use super::role::Role;
use super::{ALL_IS_WELL, Destination, own_exe};
use crate::wrapper::{Environment, RELEASE_VARIABLE};
use crate::{releases, shim};

const EXAMPLES: &str = "\
Examples:
  agy-conform shim bin --as 1.3.3                        bin/agy now behaves as that release
  agy-conform shim bin --as 1.3.3 --situation denied
  agy-conform shim bin --script retry.toml --journal calls.jsonl

It prints the path of the new agy, which needs no environment variable.";

/// Write a fake agy into a folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The release to be
    #[arg(long = "as", value_name = "VERSION", env = RELEASE_VARIABLE, default_value = "latest")]
    release: String,
    #[command(flatten)]
    role: Role,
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
    let [version] = &releases::choose(&args.release)?[..] else {
        bail!("a shim is one release, and `{}` is several; `exec --as` takes several", args.release)
    };
    let launch = Launch { version: Some(version.to_string()), ..args.role.launch()? };
    let agy = shim::write(&own_exe()?, &absolute(&args.folder)?, &launch)?;
    let text = if args.json {
        let mut environment = Environment::new(&agy, &launch)?;
        args.home.map(|home| environment.move_home(&absolute(home)?)).transpose()?;
        // The next shim of the same test must not take this one's release for its default.
        let changes = environment.changes().filter(|(name, _)| *name != RELEASE_VARIABLE);
        let changes = changes.map(|(name, value)| (name.into(), json!(value.map(|value| value.to_string_lossy()))));
        format!("{:#}\n", json!({"path": agy.to_string_lossy(), "version": version, "env": Map::from_iter(changes)}))
    } else {
        format!("{}\n", agy.display())
    };
    args.destination.write(&text).map(|()| ALL_IS_WELL)
}
