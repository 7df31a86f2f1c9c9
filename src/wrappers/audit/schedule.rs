//! Runs the cases side by side, unless they turn out to disturb each other.
//!
//! Runs of a wrapper may share a scratch file, a lock or a port. So a case that blames the wrapper is tried again
//! alone. If it ends otherwise there, no verdict of the first round can be trusted, the passes included, and the audit
//! starts again with one case at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::time::Duration;

use anyhow::Result;

use super::case::{Case, CaseResult, CaseRunner};
use super::facts::Facts;
use super::{Audit, AuditResults, AuditVerdict, plain_answer};
use crate::support::workers;

/// The most wrappers at a time. Most of them are waiting.
const MOST_JOBS: usize = 48;
/// Each takes hundreds of megabytes.
const MOST_JOBS_WITH_REAL_AGY: usize = 16;
/// The time for trying cases again, beyond one for each verdict. A really bad wrapper fails hundreds.
const RETRY_BUDGET: Duration = Duration::from_secs(30);

/// How the verdicts were reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Concurrency {
    /// As the user asked.
    OneAtATime,
    /// Each case that was tried again alone ended the same. For `not_retried` there was no time.
    SideBySide { not_retried: usize },
    /// One at a time, after a case had ended otherwise alone.
    Disturbed,
}

/// A case, with the result of its run.
type Ran<'a> = (Case<'a>, CaseResult);

pub fn run(
    audit: &Audit,
    runner: &CaseRunner,
    on_case: &(dyn Fn() + Sync),
) -> Result<AuditResults> {
    let has_only_fakes = audit.releases.iter().all(|subject| subject.is_fake());
    let most_jobs = if has_only_fakes {
        MOST_JOBS
    } else {
        MOST_JOBS_WITH_REAL_AGY
    };
    let jobs = audit.jobs.map_or(most_jobs, NonZero::get);
    let mut first = Round {
        runner,
        jobs,
        on_case,
        results: Vec::new(),
        not_retried: 0,
    };
    if first.run_all(audit)? {
        let concurrency = if jobs == 1 {
            Concurrency::OneAtATime
        } else {
            Concurrency::SideBySide {
                not_retried: first.not_retried,
            }
        };
        return Ok(AuditResults {
            cases: first.results,
            concurrency,
        });
    }
    // These took the longest, and neither pass nor blame the wrapper.
    let mut results = first.results;
    results.retain(|result| result.verdict == AuditVerdict::Undecided);
    let mut second = Round {
        runner,
        jobs: 1,
        on_case: &|| {},
        results,
        not_retried: 0,
    };
    second.run_all(audit)?;
    Ok(AuditResults {
        cases: second.results,
        concurrency: Concurrency::Disturbed,
    })
}

struct Round<'a> {
    runner: &'a CaseRunner<'a>,
    jobs: usize,
    on_case: &'a (dyn Fn() + Sync),
    results: Vec<CaseResult>,
    not_retried: usize,
}

impl Round<'_> {
    /// Runs the cases that have no result yet. Returns whether the results can be trusted.
    fn run_all(&mut self, audit: &Audit) -> Result<bool> {
        let plain = audit.releases.iter().map(|subject| Case {
            subject,
            situation: plain_answer(),
            habits: None,
        });
        let plain = self.run_cases(&Vec::from_iter(plain))?;
        if !self.confirm(&plain)? {
            return Ok(false);
        }
        let mut others = Vec::new();
        for (Case { subject, .. }, plain_result) in plain {
            for situation in audit.other_situations() {
                if self
                    .results
                    .iter()
                    .any(|done| done.subject == *subject && done.situation.name == situation.name)
                {
                    continue;
                }
                if plain_result.verdict == AuditVerdict::NotCalled {
                    // It may be giving the prompt to a real agy, which is not to be done again and again.
                    self.results.push(CaseResult {
                        situation,
                        ..plain_result.clone()
                    });
                    (self.on_case)();
                } else {
                    others.push(Case {
                        subject,
                        situation,
                        habits: Some(plain_result.habits),
                    });
                }
            }
            self.results.push(plain_result);
        }
        others.sort_by_cached_key(|case| !Facts::of(case.situation).waits);
        let others = self.run_cases(&others)?;
        let is_confirmed = self.confirm(&others)?;
        self.results
            .extend(others.into_iter().map(|(_, result)| result));
        Ok(is_confirmed)
    }

    /// The results, in no order. The first error ends the work that has not begun.
    fn run_cases<'c>(&self, cases: &[Case<'c>]) -> Result<Vec<Ran<'c>>> {
        let mut ran = Vec::new();
        let keep = |index, result: Result<CaseResult>| {
            ran.push((cases[index], result?));
            (self.on_case)();
            Ok(())
        };
        workers::for_each(cases, self.jobs, |case| self.runner.run(*case), keep)?;
        Ok(ran)
    }

    /// Tries the cases that blame the wrapper again alone, and returns whether they all end the same.
    fn confirm(&mut self, ran: &[Ran]) -> Result<bool> {
        if self.jobs == 1 || ran.len() == 1 {
            return Ok(true);
        }
        let mut spent = Duration::ZERO;
        let mut confirmed = BTreeSet::new();
        for (case, result) in in_order_of_retry(ran) {
            let is_first_of_its_verdict = confirmed.insert(result.verdict);
            if !is_first_of_its_verdict && spent + result.time > RETRY_BUDGET {
                self.not_retried += 1;
                continue;
            }
            let alone = self.runner.run(*case)?;
            if alone.verdict != result.verdict {
                return Ok(false);
            }
            spent += alone.time;
        }
        Ok(true)
    }
}

/// The cases that blame the wrapper: each finding on one release before any on a second, and the quickest first.
fn in_order_of_retry<'a, 'c>(ran: &'a [Ran<'c>]) -> Vec<&'a Ran<'c>> {
    let mut blaming: Vec<_> = ran
        .iter()
        .filter(|(_, result)| result.verdict.blames())
        .collect();
    blaming.sort_by_key(|(_, result)| result.time);
    let mut seen = BTreeMap::new();
    let mut ranked = Vec::new();
    for entry @ (_, result) in blaming {
        let times_seen = seen
            .entry((result.situation.name, result.verdict))
            .or_insert(0);
        ranked.push((*times_seen, entry));
        *times_seen += 1;
    }
    ranked.sort_by_key(|(times_seen, _)| *times_seen);
    ranked.into_iter().map(|(_, entry)| entry).collect()
}
