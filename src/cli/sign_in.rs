//! `sign-in`: a sign-in for the account route, apart from the user's own.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::{ALL_IS_WELL, note};
use crate::running::sandbox::account::AccountFolder;
use crate::running::subject::{Program, SubjectSpec};

/// Sign in once for --route account, apart from your own ~/.gemini
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agy-conform sign-in\n  agy-conform run --route account")]
pub struct Args {
    /// agy, a path or release@VERSION
    #[arg(default_value = "agy")]
    subject: String,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let SubjectSpec::Programs(programs) = SubjectSpec::resolve(&args.subject)? else {
        bail!("a record cannot sign in; name an agy")
    };
    let Some(Program::File { path, .. }) = programs.last() else {
        bail!("the fake needs no sign-in; name a real agy")
    };
    let folder = AccountFolder::open()?;
    note(&format!(
        "Starting agy with its files in {}. Sign in, then quit it. Do not use /logout: on macOS and Windows that signs out your own agy too.",
        folder.path().display()
    ));
    let status = folder
        .sign_in(path)
        .status()
        .with_context(|| format!("cannot run {}", args.subject))?;
    ensure!(status.success(), "{} ended with {status}", args.subject);
    Ok(ALL_IS_WELL)
}
