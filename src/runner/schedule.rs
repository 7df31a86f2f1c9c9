//! Every scenario against every subject, in parallel.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Runner;
use super::pacer::Pacer;
use super::play::Played;
use crate::record::{FORMAT, Measurements, Record, SuiteIdentity};
use crate::scenario::Suite;
use crate::subject::Subject;

/// The most runs at a time. A real agy takes hundreds of megabytes, and the fake a few.
const MOST_PROGRAMS: usize = 16;
const MOST_FAKES: usize = 160;

impl Runner {
    /// Calls `on_played` after each scenario, and `on_record` with a subject's index as soon as it is done.
    pub fn run(
        &self,
        subjects: &[Subject],
        suite: &Suite,
        on_played: impl Fn(),
        mut on_record: impl FnMut(usize, Record) -> Result<()>,
    ) -> Result<()> {
        let mut scenarios = Vec::from_iter(suite.scenarios.iter().map(|scenario| (scenario, scenario.waits())));
        scenarios.sort_by_key(|(_, waits)| !waits);
        let total = subjects.len() * scenarios.len();
        let (pacer, next) = (Pacer::default(), AtomicUsize::new(0));

        let work = |results: mpsc::Sender<_>| {
            while let job = next.fetch_add(1, Ordering::Relaxed)
                && job < total
            {
                let (index, (scenario, waits)) = (job / scenarios.len(), scenarios[job % scenarios.len()]);
                let cpu = subjects[index].startup.map_or(Duration::ZERO, |startup| startup.cpu);
                let seat = pacer.admit(cpu, waits);
                let played = self.play_and_measure(&subjects[index], scenario);
                drop(seat);
                if results.send((index, &scenario.id, played)).is_err() {
                    return;
                }
            }
        };
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, self.concurrency(subjects).min(total)) {
                std::thread::Builder::new().spawn_scoped(scope, || work(sender))?;
            }
            let mut collected: Vec<_> = subjects.iter().map(|_| BTreeMap::new()).collect();
            for (index, id, played) in results {
                on_played();
                collected[index].insert(id.clone(), played);
                if collected[index].len() == scenarios.len() {
                    if !subjects[index].is_bundled {
                        subjects[index].ensure_unchanged()?;
                    }
                    on_record(index, record(&subjects[index], suite, std::mem::take(&mut collected[index])))?;
                }
            }
            Ok(())
        })
    }

    fn concurrency(&self, subjects: &[Subject]) -> usize {
        if subjects.iter().any(|subject| self.uses_account(subject)) {
            return 1;
        }
        let all_bundled = subjects.iter().all(|subject| subject.is_bundled);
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
    let scenarios: BTreeMap<_, _> = played.into_iter().map(|(id, played)| (id, played.entry)).collect();
    let cited =
        scenarios.values().flat_map(|entry| entry.expectations()).filter_map(|checked| checked.basis.evidence.source());
    let sources = cited.filter_map(|name| Some((name.to_owned(), suite.sources.get(name)?.clone()))).collect();
    Record {
        format: FORMAT,
        subject: subject.identity.clone(),
        suite: suite.identity(),
        measurements,
        sources,
        scenarios,
    }
}

impl Suite {
    pub fn identity(&self) -> SuiteIdentity {
        let inputs: String =
            self.scenarios.iter().map(|scenario| format!("{} {}\n", scenario.id, scenario.inputs_hash)).collect();
        SuiteIdentity {
            version: env!("CARGO_PKG_VERSION").parse().expect("cargo checks the package's version"),
            hash: hex::encode(&Sha256::digest(inputs)[..8]),
            whole: self.folder.is_none() && !self.is_partial,
        }
    }
}
