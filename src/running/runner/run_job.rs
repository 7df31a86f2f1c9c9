//! The work of `run`: from the subjects on the command line to a record of each.
//!
//! With `--skip-recorded`, a scenario runs only if no record has it, and a release is downloaded only
//! if some scenario must run on it. Either way every subject gets a record, judged by today's checks.

use std::path::Path;

use anyhow::{Result, bail};
use semver::Version;

use super::play::skipped;
use super::schedule::suite_identity;
use super::skip::SkipRules;
use super::{Console, RunOptions, Runner, SubjectTask};
use crate::records::record::{Record, RecordFolder, SubjectKind};
use crate::running::download::Release;
use crate::running::subject::{Program, SubjectSpec};
use crate::suite::scenario::Suite;
use crate::suite::scope::{Setting, System};

pub struct RunJob<'a> {
    pub own_exe: &'a Path,
    /// As the command line names them.
    pub subjects: &'a [String],
    pub suite: &'a Suite,
    pub options: RunOptions,
    /// The folder whose records spare a run.
    pub recorded_in: Option<&'a RecordFolder>,
}

/// One subject's record, and how it came about.
pub struct SubjectResult {
    /// Sorts the results as the command line has them, and the releases of a range by version.
    pub order: (usize, Option<usize>, Version),
    pub label: String,
    pub record: Record,
    /// The user named this very subject, and not a range that happens to hold it.
    pub is_named: bool,
    pub has_run: bool,
}

impl RunJob<'_> {
    /// Calls `on_result` as soon as a subject is done.
    pub fn run(
        &self,
        console: &impl Console,
        mut on_result: impl FnMut(SubjectResult) -> Result<()>,
    ) -> Result<()> {
        let mut report = |place: usize, label: String, record: Record, has_run: bool| {
            let version = record.subject.setting.version.clone();
            let place_in_list = place_in_list(&self.subjects[place], &version);
            let is_named = place_in_list.is_some();
            on_result(SubjectResult {
                order: (place, place_in_list, version),
                label,
                record,
                is_named,
                has_run,
            })
        };
        let mut places = Vec::new();
        let mut programs = Vec::new();
        for (place, subject) in self.subjects.iter().enumerate() {
            let mut spared = Vec::new();
            let SubjectSpec::Programs(found) = SubjectSpec::resolve_with(subject, |all| {
                Ok(self.worth_downloading(all, &mut spared))
            })?
            else {
                bail!("{subject} is a record, which cannot be run; give it to `diff` or `report`");
            };
            for record in spared {
                report(
                    place,
                    format!("release@{}", record.subject.setting.version),
                    record,
                    false,
                )?;
            }
            places.extend(std::iter::repeat_n(place, found.len()));
            programs.extend::<Vec<Program>>(found);
        }
        if programs.is_empty() {
            return Ok(());
        }

        let (runner, subjects) = Runner::start(
            self.own_exe,
            self.options.clone(),
            &programs,
            self.suite,
            console,
        )?;
        let mut tasks = Vec::new();
        let mut task_places = Vec::new();
        for (place, subject) in places.into_iter().zip(subjects) {
            // The probe has asked for the version, so a launcher script whose agy was upgraded is not taken as recorded.
            let identity = &subject.identity;
            let earlier = self.recorded(&identity.setting, identity.kind, Some(&identity.sha256));
            match earlier
                .clone()
                .and_then(|earlier| self.completed(earlier, &runner.skip_rules(&subject)))
            {
                Some(record) => report(place, subject.label, record, false)?,
                None => {
                    let recorded = earlier.map(|earlier| earlier.scenarios).unwrap_or_default();
                    tasks.push(SubjectTask {
                        recorded,
                        ..SubjectTask::new(subject)
                    });
                    task_places.push(place);
                }
            }
        }
        runner.run_with_progress(&tasks, self.suite, console, |index, record| {
            report(
                task_places[index],
                tasks[index].subject.label.clone(),
                record,
                true,
            )
        })
    }

    /// The releases on which something is left to run. The records of the others go into `spared`.
    fn worth_downloading(&self, releases: Vec<Release>, spared: &mut Vec<Record>) -> Vec<Release> {
        let mut wanted = Vec::new();
        for release in releases {
            let setting = Setting {
                version: release.version.clone(),
                route: self.options.route,
                system: System::CURRENT,
            };
            let rules = SkipRules {
                options: &self.options,
                setting: &setting,
                kind: SubjectKind::Real,
                is_bundled: false,
            };
            match self
                .recorded(&setting, SubjectKind::Real, None)
                .and_then(|earlier| self.completed(earlier, &rules))
            {
                Some(record) => spared.push(record),
                None => wanted.push(release),
            }
        }
        wanted
    }

    fn recorded(
        &self,
        setting: &Setting,
        kind: SubjectKind,
        sha256: Option<&str>,
    ) -> Option<Record> {
        self.recorded_in?.current(setting, kind, sha256, self.suite)
    }

    /// `earlier` as a record of the whole selection, if all that it lacks would be skipped anyway.
    fn completed(&self, mut earlier: Record, rules: &SkipRules) -> Option<Record> {
        for scenario in &self.suite.scenarios {
            if !earlier.scenarios.contains_key(&scenario.id) {
                earlier.scenarios.insert(
                    scenario.id.clone(),
                    skipped(scenario, rules.reason(scenario)?),
                );
            }
        }
        earlier.suite = suite_identity(self.suite);
        earlier.cite(&self.suite.sources);
        Some(earlier)
    }
}

/// Where a subject such as `fake@1.2.14,latest` names this release. A range names none.
fn place_in_list(subject: &str, version: &Version) -> Option<usize> {
    let Some(releases) = subject
        .strip_prefix("fake@")
        .or(subject.strip_prefix("release@"))
    else {
        return Some(0);
    };
    let place_of = |wanted: &str| releases.split(',').position(|name| name.trim() == wanted);
    place_of(&version.to_string()).or(place_of("latest"))
}
