//! The flags that `run` and `diff` share, and the steps from them to records.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::{note, own_exe};
use crate::record::Record;
use crate::report::text::{command_line, counted};
use crate::runner::{Options, Runner, planned_turns};
use crate::scenario::{Filter, Suite};
use crate::scope::{Route, System};
use crate::subject::{Program, Subject};

#[derive(clap::Args)]
pub struct Scenarios {
    /// Use the scenario files in this folder in place of the bundled ones
    #[arg(long = "scenarios", value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Only the scenarios with this id, in this folder, or matching this glob; may be repeated
    #[arg(long = "filter", value_name = "GLOB")]
    pub filters: Vec<Filter>,
}

impl Scenarios {
    pub fn load(&self) -> Result<Suite> {
        Suite::load(self.folder.as_deref())?.select(&self.filters)
    }
}

#[derive(clap::Args)]
pub struct Selection {
    #[command(flatten)]
    pub scenarios: Scenarios,
    /// How the subject reaches a model [default: scripted]
    #[arg(long)]
    pub route: Option<Route>,
    /// Accept the findings listed in this file, and fail on those that no longer happen
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Also run on a real agy the scenarios that take it minutes
    #[arg(long)]
    slow: bool,
    /// Leave the sandboxes in place
    #[arg(long)]
    keep: bool,
    /// The most scenarios at a time [default: scaled from the subject's start-up]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Kill an invocation after this long, such as 90s [default: scaled from the subject's start-up]
    #[arg(long, value_name = "DURATION", value_parser = parse_deadline)]
    deadline: Option<std::time::Duration>,
    /// Spend model turns on the account route without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn parse_deadline(text: &str) -> Result<std::time::Duration> {
    let deadline = humantime::parse_duration(text)?;
    ensure!(!deadline.is_zero() && deadline.as_secs() <= 24 * 3600, "it must be more than 0, and a day at most");
    Ok(deadline)
}

impl Selection {
    /// Asks for consent if `programs` could spend tokens, and then meets them.
    pub fn prepare(&self, programs: &[Program], suite: &Suite, route: Route) -> Result<(Runner, Vec<Subject>)> {
        let spenders = programs.iter().filter(|program| matches!(program, Program::File { .. })).count();
        let options = Options {
            route,
            slow: self.slow,
            beyond_core: !self.scenarios.filters.is_empty() || self.scenarios.folder.is_some(),
            keep: self.keep,
            only_fakes: spenders == 0,
            jobs: self.jobs.map(NonZero::get),
            deadline: self.deadline,
        };
        if route == Route::Account && spenders > 0 {
            self.ask_consent(planned_turns(&suite.scenarios, &options) * spenders)?;
        }
        let runner = Runner::new(&own_exe()?, options)?;
        let bar = progress(programs.len(), "starting");
        let subjects: Result<Vec<_>> = bar.wrap_iter(programs.iter()).map(|program| runner.probe(program)).collect();
        bar.finish_and_clear();
        let subjects = subjects?;
        for handicap in subjects.iter().filter_map(|subject| subject.handicap.as_ref()) {
            note(&format!("error: {handicap}"));
        }
        if let Some(folder) = runner.kept_folder() {
            note(&format!("The sandboxes are kept in {}", folder.display()));
        }
        Ok((runner, subjects))
    }

    fn ask_consent(&self, turns: usize) -> Result<()> {
        note(&format!(
            "The account route spends up to {} of your Google account, one at a time; `diff` repeats those that differ.",
            counted(turns, "model turn")
        ));
        if System::CURRENT != System::Linux {
            note("On this system it shares your own agy's sign-in. Your ~/.gemini is neither read nor changed.");
        }
        if self.yes {
            return Ok(());
        }
        note("Go on? [y/N]");
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            "nothing was run; answer y, or pass --yes"
        );
        Ok(())
    }

    /// The command that runs one scenario again and keeps its sandbox.
    pub fn rerun(&self, subject: &str, id: &str) -> String {
        let folder = self.scenarios.folder.as_ref().map(|folder| folder.to_string_lossy());
        let mut words = vec!["agy-conform", "run", subject, "--filter", id];
        words.extend(folder.iter().flat_map(|folder| ["--scenarios", folder]));
        words.extend((self.route == Some(Route::Account)).then_some("--route=account"));
        words.extend(self.slow.then_some("--slow"));
        command_line(words.into_iter().chain(["--keep"]))
    }
}

/// Runs `suite`, with a progress bar if stderr is a terminal.
pub fn run_with_progress(
    runner: &Runner,
    subjects: &[Subject],
    suite: &Suite,
    on_record: impl FnMut(usize, Record) -> Result<()>,
) -> Result<()> {
    let bar = progress(subjects.len() * suite.scenarios.len(), "running");
    let ran = runner.run(subjects, suite, || bar.inc(1), on_record);
    bar.finish_and_clear();
    ran
}

pub fn progress(steps: usize, doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}").expect("the template is valid");
    let bar = ProgressBar::new(steps as u64).with_style(style).with_message(doing);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(250));
    }
    bar
}
