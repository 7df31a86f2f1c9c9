//! `diff` and `run` with a command: the user's own usage in place of the suite.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agy_common::files::refuse_to_replace;
use anyhow::{Result, bail, ensure};

use super::selection::Selection;
use super::{ALL_IS_WELL, FINDINGS, ReportFormat, note, own_exe, print, save};
use crate::real_agy::own_usage::{Conclusion, OwnUsage, UsageReport, UserFolders};
use crate::records::baseline::{Baseline, Section};
use crate::records::drift::DriftVerdict;
use crate::running::runner::{DiffJob, RunJob, RunOptions};
use crate::running::subject::SubjectSpec;
use crate::suite::scenario::Suite;
use crate::support::text::counted;

#[derive(clap::Args)]
#[command(next_help_heading = "Your own usage")]
pub struct UsageArgs {
    /// Your agy command, to probe with your settings, rules, MCP files, hooks and skills in place of the suite
    #[arg(last = true, value_name = "COMMAND", group = "usage", conflicts_with_all = SUITE_FLAGS)]
    after_dashes: Vec<String>,
    /// The same without `--`, which PowerShell may drop; it takes the rest of the line
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true, group = "usage", conflicts_with_all = SUITE_FLAGS)]
    command: Vec<String>,
    /// Also write the probes into this folder, as scenario files
    #[arg(long = "save", value_name = "DIR", requires = "usage")]
    save_to: Option<PathBuf>,
}

const SUITE_FLAGS: [&str; 3] = ["folder", "filters", "route"];

/// One run of the probes, with all that the command line says about it.
pub struct UsageJob<'a> {
    pub usage: &'a UsageArgs,
    pub selection: &'a Selection,
    pub format: ReportFormat,
    pub out: Option<&'a Path>,
}

impl UsageArgs {
    pub fn is_given(&self) -> bool {
        !self.words().is_empty()
    }

    fn words(&self) -> &[String] {
        if self.command.is_empty() {
            &self.after_dashes
        } else {
            &self.command
        }
    }
}

impl UsageJob<'_> {
    pub fn diff(&self, sides: [&str; 2]) -> Result<ExitCode> {
        let baseline = Baseline::load(self.selection.baseline.as_deref())?;
        let (usage, suite) = self.prepare(&sides)?;
        let ids = suite.ids();
        let job = DiffJob {
            own_exe: &own_exe()?,
            sides,
            suite,
            filters: &[],
            route: Some(usage.route),
            options: self.selection.options(),
        };
        let comparison = job.run(self.selection)?;
        let report = usage.judge_upgrade(comparison.drift, &comparison.records, &baseline)?;
        self.finish(&report, &stale(&baseline, Section::Drift, &ids))
    }

    pub fn run(&self, subjects: &[String]) -> Result<ExitCode> {
        const ONLY_ONE: &str = "with a command, `run` takes one release; compare two with `diff`";
        let [subject] = subjects else { bail!(ONLY_ONE) };
        let baseline = Baseline::load(self.selection.baseline.as_deref())?;
        let (usage, suite) = self.prepare(&[subject])?;
        let is_one = matches!(SubjectSpec::resolve(subject)?, SubjectSpec::Programs(found) if found.len() == 1);
        ensure!(is_one, ONLY_ONE);
        let job = RunJob {
            own_exe: &own_exe()?,
            subjects,
            suite: &suite,
            options: RunOptions {
                route: usage.route,
                ..self.selection.options()
            },
            recorded_in: None,
        };
        let mut reports = Vec::new();
        job.run(self.selection, |result| {
            reports.push(usage.judge_release(&result.record, &baseline)?);
            Ok(())
        })?;
        let [report] = &reports[..] else {
            bail!(ONLY_ONE)
        };
        self.finish(report, &stale(&baseline, Section::Failure, &suite.ids()))
    }

    fn prepare(&self, subjects: &[&str]) -> Result<(OwnUsage, Suite)> {
        if let Some(record) = subjects
            .iter()
            .find(|name| SubjectSpec::names_a_record(name))
        {
            bail!("{record} is a record, which cannot run your command; name a release");
        }
        let only_fakes = subjects.iter().all(|name| name.starts_with("fake@"));
        let usage = OwnUsage::read(self.usage.words(), UserFolders::current()?, only_fakes)?;
        let suite = usage.suite()?;
        if let Some(path) = self.out {
            let inputs = self.selection.inputs(subjects, &suite);
            refuse_to_replace(path, inputs.into_iter().chain(usage.files.clone()))?;
        }
        if let Some(folder) = &self.usage.save_to {
            let saved = counted(usage.save(folder)?, "scenario");
            note(&format!(
                "Wrote {saved}, for the {} route, to {}",
                usage.route,
                folder.display()
            ));
        }
        Ok((usage, suite))
    }

    fn finish(&self, report: &UsageReport, stale: &[String]) -> Result<ExitCode> {
        let text = match self.format {
            ReportFormat::Terminal => report.terminal(),
            ReportFormat::Markdown => report.markdown(),
            ReportFormat::Json => report.json(stale),
        };
        match self.out {
            Some(path) => {
                save(path, &text)?;
                print(&report.terminal())?;
            }
            None => print(&text)?,
        }
        stale.iter().for_each(|message| note(message));
        match report.verdict {
            Conclusion::Upgrade(DriftVerdict::Incomplete) => bail!("the comparison is incomplete"),
            Conclusion::Pass
            | Conclusion::Upgrade(DriftVerdict::Safe | DriftVerdict::SameRelease)
                if stale.is_empty() =>
            {
                Ok(ALL_IS_WELL)
            }
            _ => Ok(FINDINGS),
        }
    }
}

fn stale(baseline: &Baseline, section: Section, ids: &[String]) -> Vec<String> {
    baseline.stale(section, &Vec::from_iter(ids.iter().map(String::as_str)))
}
