//! The work of `diff`: from two sides, live or recorded, to their drift.
//!
//! The new side runs all that the old one ran, whatever a scenario's `versions` say, so that a feature
//! that is gone shows as drift. What differs is then run once more, to tell drift from chance.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::{Console, RunOptions, Runner, SubjectTask};
use crate::records::drift::Drift;
use crate::records::record::Record;
use crate::running::subject::{Program, SubjectSpec};
use crate::suite::outcome::Outcome;
use crate::suite::scenario::{Filter, Suite};
use crate::suite::scope::Route;

const OLD: usize = 0;
const NEW: usize = 1;

pub struct DiffJob<'a> {
    pub own_exe: &'a Path,
    /// The old side and the new, as the command line names them.
    pub sides: [&'a str; 2],
    pub suite: Suite,
    pub filters: &'a [Filter],
    /// Replaces the route of `options`. Without it, a live side takes the route of a recorded one.
    pub route: Option<Route>,
    pub options: RunOptions,
}

pub struct Comparison {
    pub drift: Drift,
    /// Every id that either side knows, before the filters.
    pub known_ids: Vec<String>,
    /// The old side's first run, and the new side's.
    pub records: [Record; 2],
}

/// The record of each side, once it has one.
type Records = [Option<Record>; 2];

impl Comparison {
    fn new(drift: Drift, known_ids: Vec<String>, records: Records) -> Self {
        Self {
            drift,
            known_ids,
            records: records.map(|record| record.expect("each side is either read or run")),
        }
    }
}

impl DiffJob<'_> {
    pub fn run(mut self, console: &impl Console) -> Result<Comparison> {
        let mut records = Records::default();
        let mut live_sides = Vec::new();
        let mut programs = Vec::new();
        let mut known_ids = Vec::new();
        for (side, name) in self.sides.into_iter().enumerate() {
            match SubjectSpec::resolve(name)? {
                SubjectSpec::Record(path) => {
                    let mut record = Record::open(&path, &self.suite)?;
                    known_ids.extend(record.scenarios.keys().cloned());
                    record
                        .scenarios
                        .retain(|id, _| Filter::selects(self.filters, id));
                    records[side] = Some(record);
                }
                SubjectSpec::Programs(found) => {
                    live_sides.push(side);
                    programs.push(only_one(name, found)?);
                }
            }
        }
        if programs.is_empty() {
            Filter::require_matches(self.filters, &known_ids)?;
            let [old, new] = both(&records);
            return Ok(Comparison::new(
                Drift::between(old, new),
                known_ids,
                records,
            ));
        }

        known_ids.extend(self.suite.ids());
        let suite = self.suite.select(self.filters)?;
        let recorded_route = records
            .iter()
            .flatten()
            .map(|record| record.subject.setting.route)
            .next();
        self.options.route = self.route.or(recorded_route).unwrap_or(Route::Scripted);
        let (runner, subjects) =
            Runner::start(self.own_exe, self.options, &programs, &suite, console)?;
        let mut live = LiveSides {
            runner,
            sides: live_sides,
            tasks: subjects.into_iter().map(SubjectTask::new).collect(),
        };
        live.run_on_new_what_old_runs(&records, &suite);
        let drift = live.compare(&mut records, suite, console)?;
        Ok(Comparison::new(drift, known_ids, records))
    }
}

/// The sides that are programs: `tasks[i]` is the side `sides[i]`.
struct LiveSides {
    runner: Runner,
    sides: Vec<usize>,
    tasks: Vec<SubjectTask>,
}

impl LiveSides {
    fn run_on_new_what_old_runs(&mut self, records: &Records, suite: &Suite) {
        let old_runs = |scenario| match &records[OLD] {
            Some(record) => record.ran(scenario),
            None => self
                .runner
                .reason_to_skip(&self.tasks[0].subject, scenario)
                .is_none(),
        };
        let ids: BTreeSet<_> = suite
            .scenarios
            .iter()
            .filter(|it| old_runs(it))
            .map(|it| it.id.clone())
            .collect();
        if let Some(index) = self.sides.iter().position(|side| *side == NEW) {
            self.tasks[index].on_any_release = ids;
        }
    }

    fn compare(
        mut self,
        first: &mut Records,
        mut suite: Suite,
        console: &impl Console,
    ) -> Result<Drift> {
        self.record(first, &suite, console)?;
        let [old, new] = both(first);
        let mut drift = Drift::between(old, new);

        // The fake is deterministic, unless the machine gets in its way. A busy one can make it look hung.
        let has_hang = |record: &Record| {
            let mut changed = drift
                .changes
                .keys()
                .filter_map(|id| record.scenarios.get(id));
            changed.any(|entry| entry.outcome == Some(Outcome::Hung))
        };
        let is_fake_steady = !self.runner.is_starved() && !has_hang(old) && !has_hang(new);
        while let Some(index) = self
            .tasks
            .iter()
            .position(|task| task.subject.is_bundled && is_fake_steady)
        {
            self.tasks.remove(index);
            self.sides.remove(index);
        }
        suite
            .scenarios
            .retain(|scenario| drift.changes.contains_key(&scenario.id));
        if !self.tasks.is_empty() && !suite.scenarios.is_empty() {
            let mut second = first.clone();
            self.record(&mut second, &suite, console)?;
            drift.confirm(both(first), both(&second));
        }
        Ok(drift)
    }

    fn record(&self, records: &mut Records, suite: &Suite, console: &impl Console) -> Result<()> {
        self.runner
            .run_with_progress(&self.tasks, suite, console, |index, record| {
                records[self.sides[index]] = Some(record);
                Ok(())
            })
    }
}

fn only_one(name: &str, mut programs: Vec<Program>) -> Result<Program> {
    if programs.len() != 1 {
        bail!(
            "{name} names {} releases, and each side of a diff is one; name one",
            programs.len()
        );
    }
    Ok(programs.remove(0))
}

fn both(records: &Records) -> [&Record; 2] {
    records
        .each_ref()
        .map(|record| record.as_ref().expect("each side is either read or run"))
}
