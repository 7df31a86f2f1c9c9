//! Every scenario against every subject, in parallel.
//!
//! [`Runner::run`] takes a [`SubjectTask`] for each subject, and hands over each record as soon as it is whole.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::PoisonError;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Runner;
use super::play::{PlayedScenario, skipped};
use crate::records::record::{FORMAT, Grade, Measurements, Record, ScenarioEntry, SuiteIdentity};
use crate::running::subject::Subject;
use crate::suite::scenario::{Scenario, Suite};
use crate::support::pacer::{Demand, Idling, Pacer};
use crate::support::workers;

/// How many runs of a program may go on at a time. Within this range, as many as [`MEMORY_FOR_RUNS`] holds.
const PROGRAMS_AT_ONCE: RangeInclusive<usize> = 16..=64;
const MEMORY_FOR_RUNS: u64 = 2 << 30;
const FAKES_AT_ONCE: usize = 160;
/// A subject that takes this much longer to start than a busy machine explains is waiting for something.
const SLOW_START: Duration = Duration::from_millis(300);

/// What to do with one subject.
pub struct SubjectTask {
    pub subject: Subject,
    /// Entries of earlier records, by id, which are taken in place of a run.
    pub recorded: BTreeMap<String, ScenarioEntry>,
    /// The ids of scenarios to run whatever their `versions` say.
    pub on_any_release: BTreeSet<String>,
}

impl SubjectTask {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            recorded: BTreeMap::new(),
            on_any_release: BTreeSet::new(),
        }
    }
}

impl Runner {
    /// Calls `on_played` after each scenario, and `on_record` with a task's index as soon as it is done.
    pub fn run(
        &self,
        tasks: &[SubjectTask],
        suite: &Suite,
        on_played: impl Fn(),
        mut on_record: impl FnMut(usize, Record) -> Result<()>,
    ) -> Result<()> {
        // Those that wait start first, so that the others run meanwhile.
        let mut scenarios: Vec<_> = suite.scenarios.iter().collect();
        scenarios.sort_by_cached_key(|scenario| !scenario.waits());
        let mut jobs = Vec::new();
        for task_index in 0..tasks.len() {
            jobs.extend(scenarios.iter().map(|scenario| (task_index, *scenario)));
        }
        let pacer = Pacer::default();
        let work = |(task_index, scenario): &(usize, &Scenario)| {
            self.settle(&tasks[*task_index], scenario, &pacer)
        };
        let mut collected: Vec<_> = tasks.iter().map(|_| BTreeMap::new()).collect();
        workers::for_each(&jobs, self.concurrency(tasks), work, |job, played| {
            let (task_index, scenario) = jobs[job];
            on_played();
            collected[task_index].insert(scenario.id.clone(), played);
            if collected[task_index].len() < scenarios.len() {
                return Ok(());
            }
            let subject = &tasks[task_index].subject;
            self.ensure_unchanged(subject)?;
            on_record(
                task_index,
                record(subject, suite, std::mem::take(&mut collected[task_index])),
            )
        })
    }

    /// Takes one scenario's entry from an earlier record, skips it or runs it.
    fn settle(&self, task: &SubjectTask, scenario: &Scenario, pacer: &Pacer) -> PlayedScenario {
        if let Some(entry) = task.recorded.get(&scenario.id) {
            return PlayedScenario::new(entry.clone());
        }
        let rules = self.skip_rules(&task.subject);
        let is_forced = task.on_any_release.contains(&scenario.id);
        let reason = if is_forced {
            rules.reason_on_any_release(scenario)
        } else {
            rules.reason(scenario)
        };
        let Some(reason) = reason else {
            return self.play_in_turn(task, scenario, pacer);
        };
        let mut entry = skipped(scenario, reason);
        if rules.plays_outgrown(scenario) {
            let played = self.play_in_turn(task, scenario, pacer).entry;
            if played.ran() {
                entry.runs = played.runs;
            }
        }
        PlayedScenario::new(entry)
    }

    /// Plays a scenario once the machine has room for it, and again alone if it was starved.
    fn play_in_turn(
        &self,
        task: &SubjectTask,
        scenario: &Scenario,
        pacer: &Pacer,
    ) -> PlayedScenario {
        let played = {
            let _permit = pacer.admit(demand_of(&task.subject, scenario));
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

    fn concurrency(&self, tasks: &[SubjectTask]) -> usize {
        if self.is_starved() || tasks.iter().any(|task| self.uses_account(&task.subject)) {
            return 1;
        }
        let most = tasks.iter().map(|task| runs_at_once(&task.subject)).min();
        self.options.jobs.or(most).unwrap_or(1)
    }
}

/// A real agy takes hundreds of megabytes, and the fake a few.
fn runs_at_once(subject: &Subject) -> usize {
    if subject.is_bundled {
        return FAKES_AT_ONCE;
    }
    let each = subject.startup.and_then(|startup| startup.peak_memory);
    let fitting = each
        .and_then(|bytes| MEMORY_FOR_RUNS.checked_div(bytes))
        .unwrap_or(0);
    (fitting as usize).clamp(*PROGRAMS_AT_ONCE.start(), *PROGRAMS_AT_ONCE.end())
}

/// What a run will do with a processor, as far as the subject's start and the scenario tell.
fn demand_of(subject: &Subject, scenario: &Scenario) -> Demand {
    let mut demand = Demand {
        cpu: Duration::ZERO,
        idling: if scenario.waits() {
            Idling::Later
        } else {
            Idling::Never
        },
    };
    match subject.startup {
        // The fake never idles as it starts, so its time also tells how busy the machine is.
        Some(startup) if subject.is_bundled => demand.cpu = startup.cpu.max(startup.until_request),
        Some(startup) => {
            demand.cpu = startup.cpu;
            if startup.until_request.saturating_sub(startup.cpu * 10) > SLOW_START {
                demand.idling = Idling::AtStart;
            }
        }
        None => {}
    }
    demand
}

fn record(subject: &Subject, suite: &Suite, played: BTreeMap<String, PlayedScenario>) -> Record {
    let measurements = Measurements {
        recorded_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        startup_ms: subject
            .startup
            .and_then(|startup| startup.until_request.as_millis().try_into().ok()),
        overhead_bytes: subject.startup.map(|startup| startup.request_bytes),
        overhead_tokens: played
            .values()
            .filter_map(|played| played.input_tokens)
            .min(),
    };
    let mut record = Record {
        format: FORMAT,
        subject: subject.identity.clone(),
        suite: suite_identity(suite),
        measurements,
        sources: BTreeMap::new(),
        scenarios: played
            .into_iter()
            .map(|(id, played)| (id, played.entry))
            .collect(),
    };
    record.cite(&suite.sources);
    record
}

pub(super) fn suite_identity(suite: &Suite) -> SuiteIdentity {
    let line = |scenario: &Scenario| format!("{} {}\n", scenario.id, scenario.inputs_hash);
    let inputs: String = suite.scenarios.iter().map(line).collect();
    SuiteIdentity {
        version: env!("CARGO_PKG_VERSION")
            .parse()
            .expect("cargo checks the package's version"),
        hash: hex::encode(&Sha256::digest(inputs)[..8]),
        whole: suite.folder.is_none() && !suite.is_partial,
        own: suite.folder.is_some(),
    }
}
