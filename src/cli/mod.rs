//! The command line: a file per command.

mod audit;
mod diff;
mod exec;
mod guard;
mod journal;
mod launch_args;
mod list;
mod mcp_check;
mod own_usage;
mod record;
mod report;
mod run;
mod selection;
mod shim;
mod show;
mod sign_in;
mod situations;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

use crate::support::text::inert;

const EXAMPLES: &str = "\
Examples:
  agy-conform run fake@1.2.14 fake@1.3.3      try it without agy
  agy-conform diff agy release@latest -- agy -p {prompt}
                                              will an upgrade break my command?
  agy-conform exec --as 1.3.3 -- pytest       test a wrapper against the fake
  agy-conform audit -- ./wrap {prompt}        where does a wrapper take a failure for a success?
  agy-conform guard -- agy -p \"...\"           make a silent failure exit non-zero

Exit codes: 0 all is well; 1 findings; 2 bad input, or could not run.";

/// The behaviour conformance suite for Google's Antigravity CLI (agy) in headless mode.
#[derive(Parser)]
#[command(name = "agy-conform", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Diff(diff::Args),
    Report(report::Args),
    List(list::Args),
    Show(show::Args),
    Shim(shim::Args),
    Exec(exec::Args),
    Audit(audit::Args),
    Record(record::Args),
    Situations(situations::Args),
    Journal(journal::Args),
    Guard(guard::Args),
    McpCheck(mcp_check::Args),
    SignIn(sign_in::Args),
    /// Print the JSON Schema of scenario files, for editors
    Schema(Destination),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  agy-conform completions bash --out ~/.local/share/bash-completion/completions/agy-conform"
    )]
    Completions {
        shell: clap_complete::Shell,
        #[command(flatten)]
        destination: Destination,
    },
    #[command(hide = true)]
    LabMcp(crate::running::lab::mcp::ServerOptions),
    #[command(hide = true)]
    LabHook {
        name: String,
    },
    #[command(hide = true, name = crate::support::process::janitor::SUBCOMMAND)]
    Janitor,
}

/// Exit 0, and exit 1.
const ALL_IS_WELL: ExitCode = ExitCode::SUCCESS;
const FINDINGS: ExitCode = ExitCode::FAILURE;

pub fn main() -> ExitCode {
    const COULD_NOT_RUN: u8 = 2;
    dispatch(Cli::parse().command).unwrap_or_else(|error| {
        note(&format!("error: {error:#}"));
        ExitCode::from(COULD_NOT_RUN)
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(args) => run::main(args),
        Command::Diff(args) => diff::main(args),
        Command::Report(args) => report::main(args),
        Command::List(args) => list::main(args),
        Command::Show(args) => show::main(args),
        Command::Shim(args) => shim::main(args),
        Command::Exec(args) => exec::main(args),
        Command::Audit(args) => audit::main(args),
        Command::Record(args) => record::main(args),
        Command::Situations(args) => situations::main(args),
        Command::Journal(args) => journal::main(args),
        Command::Guard(args) => guard::main(args),
        Command::McpCheck(args) => mcp_check::main(args),
        Command::SignIn(args) => sign_in::main(args),
        Command::Schema(destination) => destination
            .write(&crate::suite::scenario::json_schema())
            .map(|()| ALL_IS_WELL),
        Command::Completions { shell, destination } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "agy-conform", &mut script);
            destination
                .write(&String::from_utf8(script)?)
                .map(|()| ALL_IS_WELL)
        }
        Command::LabMcp(options) => {
            crate::running::lab::mcp::serve_stdio(options).map(|()| ALL_IS_WELL)
        }
        Command::LabHook { name } => crate::running::lab::hook::serve(&name).map(ExitCode::from),
        Command::Janitor => {
            crate::support::process::janitor::serve();
            Ok(ALL_IS_WELL)
        }
    }
}

#[derive(clap::Args)]
struct Destination {
    /// Write to this file, as UTF-8, in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Destination {
    /// Fails if `--out` names one of the files that the command reads.
    fn spare(&self, inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        Ok(self.out.as_deref().map_or(Ok(()), |path| {
            agy_common::files::refuse_to_replace(path, inputs)
        })?)
    }

    fn write(&self, text: &str) -> Result<()> {
        self.out
            .as_deref()
            .map_or_else(|| print(text), |path| save(path, text))
    }
}

#[derive(Clone, Copy)]
enum ReportFormat {
    Terminal,
    Markdown,
    Json,
}

impl ReportFormat {
    /// A flag wins over the ending of `--out`.
    fn chosen(json: bool, markdown: bool, out: Option<&Path>) -> Self {
        let ending = out.and_then(Path::extension).unwrap_or_default();
        if json || (ending.eq_ignore_ascii_case("json") && !markdown) {
            Self::Json
        } else if markdown || ending.eq_ignore_ascii_case("md") {
            Self::Markdown
        } else {
            Self::Terminal
        }
    }
}

/// Writes to stdout. A reader that has had enough, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn save(path: &Path, text: &str) -> Result<()> {
    let text = console::strip_ansi_codes(text);
    let write = || agy_common::files::write_atomically(path, text.as_bytes());
    // A pipe may wait for its reader for ever, and Ctrl+C must still work then.
    Ok(if agy_common::files::is_stream(path) {
        write()
    } else {
        crate::support::process::uninterrupted(write)
    }?)
}

/// Writes a line to stderr, if anyone is listening.
fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", inert(line));
}

fn own_exe() -> Result<PathBuf> {
    Ok(
        dunce::simplified(&std::env::current_exe().context("cannot find this program's own file")?)
            .to_owned(),
    )
}
