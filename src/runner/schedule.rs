//! Every scenario against every subject, in parallel.
//!
//! [`Runner::run`] takes a [`Task`] for each subject, and hands over each record as soon as it is whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, mpsc};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::Runner;
use super::pacer::Pacer;
use super::play::{Played, skipped};
use crate::record::{Entry, FORMAT, Grade, Measurements, Record, SuiteIdentity};
use crate::scenario::{Scenario, Suite};
use crate::subject::Subject;

/// The most runs at a time. A real agy takes hundreds of megabytes, and the fake a few.
const MOST_PROGRAMS: usize = 16;
const MOST_FAKES: usize = 160;

/// What to do with one subject.
pub struct Task {
    pub subject: Subject,
    /// Entries of earlier records, by id, which are taken in place of a run.
    pub recorded: BTreeMap<String, Entry>,
    /// The ids of scenarios to run whatever their `versions` say.
    pub on_any_release: BTreeSet<String>,
}

impl Task {
    pub fn new(subject: Subject) -> Self {
        Self { subject, recorded: BTreeMap::new(), on_any_release: BTreeSet::new() }
    }
}

impl Runner {
    /// Calls `on_played` after each scenario, and `on_record` with a task's index as soon as it is done.
    pub fn run(
        &self,
        tasks: &[Task],
        suite: &Suite,
        on_played: impl Fn(),
        mut on_record: impl FnMut(usize, Record) -> Result<()>,
    ) -> Result<()> {
        // Those that wait start first, so that the others run meanwhile.
        let mut scenarios: Vec<_> = suite.scenarios.iter().collect();
        scenarios.sort_by_cached_key(|scenario| !scenario.waits());
        let total = tasks.len() * scenarios.len();
        let pacer = Pacer::default();
        let next_job = AtomicUsize::new(0);
        let work = |results: mpsc::Sender<_>| {
            while let job = next_job.fetch_add(1, Ordering::Relaxed)
                && job < total
            {
                let index = job / scenarios.len();
                let scenario = scenarios[job % scenarios.len()];
                let played = self.settle(&tasks[index], scenario, &pacer);
                if results.send((index, &scenario.id, played)).is_err() {
                    return;
                }
            }
        };
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, self.concurrency(tasks).min(total)) {
                let worker = std::thread::Builder::new().spawn_scoped(scope, || work(sender));
                worker.context("this machine would start no more threads; raise its limit, or lower --jobs")?;
            }
            let mut collected: Vec<_> = tasks.iter().map(|_| BTreeMap::new()).collect();
            for (index, id, played) in results {
                on_played();
                collected[index].insert(id.clone(), played);
                if collected[index].len() == scenarios.len() {
                    let subject = &tasks[index].subject;
                    self.ensure_unchanged(subject)?;
                    on_record(index, record(subject, suite, std::mem::take(&mut collected[index])))?;
                }
            }
            Ok(())
        })
    }

    /// Takes one scenario's entry from an earlier record, skips it or runs it.
    fn settle(&self, task: &Task, scenario: &Scenario, pacer: &Pacer) -> Played {
        if let Some(entry) = task.recorded.get(&scenario.id) {
            return Played::new(entry.clone());
        }
        let rules = self.skip_rules(&task.subject);
        let is_forced = task.on_any_release.contains(&scenario.id);
        if let Some(reason) = if is_forced { rules.reason_on_any_release(scenario) } else { rules.reason(scenario) } {
            return Played::new(skipped(scenario, reason));
        }
        let played = {
            let cpu = task.subject.startup.map_or(Duration::ZERO, |startup| startup.cpu);
            let _seat = pacer.admit(cpu, scenario.waits());
            let _beside_others = self.machine.read().unwrap_or_else(PoisonError::into_inner);
            self.play_unskipped(&task.subject, scenario)
        };
        if played.is_worth_retrying {
            self.is_starved.store(true, Ordering::Relaxed);
        }
        // A starved machine does not always say so: an MCP server that cannot start is merely missing.
        if played.is_worth_retrying || (self.is_starved() && played.entry.result == Grade::Fail) {
            let _alone = self.machine.write().unwrap_or_else(PoisonError::into_inner);
            return self.play_unskipped(&task.subject, scenario);
        }
        played
    }

    /// Whether this machine has refused some run a thread, a process, memory or room.
    pub(super) fn is_starved(&self) -> bool {
        self.is_starved.load(Ordering::Relaxed)
    }

    fn concurrency(&self, tasks: &[Task]) -> usize {
        if self.is_starved() || tasks.iter().any(|task| self.uses_account(&task.subject)) {
            return 1;
        }
        let all_bundled = tasks.iter().all(|task| task.subject.is_bundled);
        self.options.jobs.unwrap_or(if all_bundled { MOST_FAKES } else { MOST_PROGRAMS })
    }
}

fn record(subject: &Subject, suite: &Suite, played: BTreeMap<String, Played>) -> Record {
    let measurements = Measurements {
        recorded_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        startup_ms: subject.startup.and_then(|startup| startup.until_request.as_millis().try_into().ok()),
        overhead_bytes: subject.startup.map(|startup| startup.request_bytes),
        overhead_tokens: played.values().filter_map(|played| played.input_tokens).min(),
    };
    let mut record = Record {
        format: FORMAT,
        subject: subject.identity.clone(),
        suite: suite_identity(suite),
        measurements,
        sources: BTreeMap::new(),
        scenarios: played.into_iter().map(|(id, played)| (id, played.entry)).collect(),
    };
    record.cite(&suite.sources);
    record
}

pub(super) fn suite_identity(suite: &Suite) -> SuiteIdentity {
    let line = |scenario: &Scenario| format!("{} {}\n", scenario.id, scenario.inputs_hash);
    let inputs: String = suite.scenarios.iter().map(line).collect();
    SuiteIdentity {
        version: env!("CARGO_PKG_VERSION").parse().expect("cargo checks the package's version"),
        hash: hex::encode(&Sha256::digest(inputs)[..8]),
        whole: suite.folder.is_none() && !suite.is_partial,
        own: suite.folder.is_some(),
    }
}
