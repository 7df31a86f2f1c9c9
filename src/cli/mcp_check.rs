//! `mcp-check`: its arguments and its exit code. The checking is in [`crate::real_agy::mcp_check`].

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agy_common::mcp::config::global_file;
use anyhow::{Context, Result, bail, ensure};

use super::{ALL_IS_WELL, Destination, FINDINGS, note, own_exe};
use crate::real_agy::mcp_check::{CheckOptions, Configuration, State};
use crate::support::process;

/// Say which configured MCP servers would not connect, and why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  agy-conform mcp-check
  agy-conform mcp-check --dry-run --workspace ../cloned-repo     what would agy start there?

It starts every enabled server, as agy does, calls no tool and changes no file.
Exit codes: 0 all connect; 1 a server or a file is broken; 2 no server was checked.")]
pub struct Args {
    /// Check as if agy started in this folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    workspace: PathBuf,
    /// Read this folder in place of ~/.gemini
    #[arg(long, value_name = "DIR")]
    gemini_dir: Option<PathBuf>,
    /// The longest wait for one server
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Read the files, but start and contact nothing
    #[arg(long)]
    dry_run: bool,
    /// Write JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn main(args: Args) -> Result<ExitCode> {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    for folder in args.gemini_dir.iter().chain([&args.workspace]) {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    }
    let gemini_dir = args
        .gemini_dir
        .or_else(|| Some(std::env::home_dir()?.join(".gemini")));
    let gemini_dir =
        gemini_dir.context("this user has no home folder; name agy's with --gemini-dir")?;
    let workspace = dunce::canonicalize(&args.workspace)?;

    let configuration = Configuration::read(&gemini_dir, &workspace);
    if let Some(out) = &args.destination.out {
        agy_common::files::refuse_to_replace(out, configuration.inputs())?;
    }
    for line in configuration.announcements(args.dry_run) {
        note(&line);
    }
    // The servers are out of the terminal's reach, so we must live to end them.
    process::on_interrupt(|| INTERRUPTED.store(true, Ordering::Relaxed))
        .context("cannot watch for Ctrl+C")?;
    process::janitor::start(&own_exe()?)?;
    let is_interrupted = || INTERRUPTED.load(Ordering::Relaxed);
    let limit = if args.dry_run {
        None
    } else {
        Some(args.timeout)
    };
    let report = configuration.check(CheckOptions {
        limit,
        stop: &is_interrupted,
    })?;
    if is_interrupted() {
        return Ok(ExitCode::from(130));
    }

    args.destination.write(&if args.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        report.to_string()
    })?;
    if report.has_fault() {
        Ok(FINDINGS)
    } else if report.count(State::Connected) > 0 {
        Ok(ALL_IS_WELL)
    } else if report.servers.is_empty() {
        let global = global_file(&gemini_dir);
        let local = workspace.join(".agents");
        bail!(
            "no MCP server is configured in {} or in {}",
            global.display(),
            local.display()
        )
    } else {
        bail!("no server was checked")
    }
}
