//! The flags that `run` and `diff` share, and the terminal on which both show their progress.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::note;
use crate::running::runner::{Console, RunOptions};
use crate::suite::scenario::{Filter, Suite};
use crate::suite::scope::{Route, System};
use crate::support::text::{command_line, counted};

#[derive(clap::Args)]
pub struct Scenarios {
    /// Use the scenario files in this folder in place of the bundled ones
    #[arg(long = "scenarios", value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Only the scenarios with this id, in this folder, or matching this glob; may be repeated
    #[arg(long = "filter", value_name = "GLOB")]
    pub filters: Vec<Filter>,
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
    ensure!(
        !deadline.is_zero() && deadline.as_secs() <= 24 * 3600,
        "it must be more than 0, and a day at most"
    );
    Ok(deadline)
}

impl Console for Selection {
    fn note(&self, line: &str) {
        note(line);
    }

    fn progress(&self, steps: usize, doing: &'static str) -> Box<dyn Fn()> {
        let bar = progress(steps, doing).with_finish(ProgressFinish::AndClear);
        Box::new(move || bar.inc(1))
    }

    fn confirm_spending(&self, turns: usize) -> Result<()> {
        note(&format!(
            "The account route spends up to {} of your Google account, one at a time; `diff` repeats those that differ.",
            counted(turns, "model turn")
        ));
        if System::CURRENT != System::Linux {
            note(
                "On this system it shares your own agy's sign-in. Your ~/.gemini is neither read nor changed.",
            );
        }
        if self.yes {
            return Ok(());
        }
        note("Go on? [y/N]");
        let answer = std::io::stdin()
            .lines()
            .next()
            .transpose()?
            .unwrap_or_default();
        ensure!(
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            "nothing was run; answer y, or pass --yes"
        );
        Ok(())
    }
}

impl Selection {
    pub fn options(&self) -> RunOptions {
        RunOptions {
            slow: self.slow,
            beyond_core: !self.scenarios.filters.is_empty() || self.scenarios.folder.is_some(),
            keep: self.keep,
            jobs: self.jobs.map(NonZero::get),
            deadline: self.deadline,
            ..RunOptions::on(self.route.unwrap_or(Route::Scripted))
        }
    }

    /// The files that a command reads, and so must not write: its subjects, the baseline and the suite.
    pub fn inputs(&self, subjects: &[impl AsRef<Path>], suite: &Suite) -> Vec<PathBuf> {
        let subjects = subjects.iter().map(AsRef::as_ref);
        let programs = subjects.clone().filter_map(|name| which::which(name).ok());
        subjects
            .map(Path::to_owned)
            .chain(programs)
            .chain(self.baseline.clone())
            .chain(suite.files())
            .collect()
    }

    /// The command that runs one scenario again and keeps its sandbox.
    pub fn rerun(&self, subject: &str, id: &str) -> String {
        let folder = self
            .scenarios
            .folder
            .as_ref()
            .map(|folder| folder.to_string_lossy());
        let mut words = vec!["agy-conform", "run", subject, "--filter", id];
        words.extend(folder.iter().flat_map(|folder| ["--scenarios", folder]));
        words.extend((self.route == Some(Route::Account)).then_some("--route=account"));
        words.extend(self.slow.then_some("--slow"));
        command_line(words.into_iter().chain(["--keep"]))
    }
}

/// A bar on stderr, if that is a terminal.
pub fn progress(steps: usize, doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}")
        .expect("the template is valid");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style)
        .with_message(doing);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(250));
    }
    bar
}
