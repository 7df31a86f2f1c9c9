//! Runs a wrapper in one situation on one release, and judges it.
//!
//! The plain answer comes first on each release. What it shows of the wrapper's [`Habits`] decides how the other
//! situations are played and timed.

use std::path::Path;
use std::time::{Duration, Instant};

use agy_common::journal::Call;
use agy_common::launch::Launch;
use agy_common::script::Situation;
use anyhow::{Context, Result};

use super::Audit;
use super::claim::Claim;
use super::facts::Facts;
use super::judge::{AuditVerdict, Trial, in_brief};
use super::prompt::{self, Attempts, PROMPT};
use super::script::{self, ScriptChanges};
use super::start_limiter::{StartLimiter, WrapperRun};
use super::timeouts::{self, Timing};
use crate::support::process::{Plan, StdinMode};
use crate::support::secrets::Redactor;
use crate::wrappers::shim_pool::{HomeChoice, ShimPool};
use crate::wrappers::subjects::ShimSubject;

/// How much of each of a wrapper's streams is kept to be shown.
const KEPT_OUTPUT: usize = 4 << 10;

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub subject: &'a ShimSubject,
    pub situation: &'static Situation,
    /// `None` for the plain answer, which finds them out.
    pub habits: Option<Habits>,
}

#[derive(Debug, Clone, Copy)]
pub struct Habits {
    timing: Timing,
    /// It asks agy things of its own, even when all is well.
    has_other_prompts: bool,
}

/// All its texts are redacted.
#[derive(Clone)]
pub struct CaseResult {
    pub subject: ShimSubject,
    pub situation: &'static Situation,
    pub verdict: AuditVerdict,
    pub reason: String,
    /// The command line of each call of agy.
    pub calls: Vec<Vec<String>>,
    pub output: WrapperOutput,
    pub(super) time: Duration,
    pub(super) habits: Habits,
}

/// A wrapper's own words. No filter knows every secret in free text, so they are for the screen and never for a file.
#[derive(Clone)]
pub struct WrapperOutput {
    /// Why it failed, if it said.
    pub error: Option<String>,
    pub stdout: String,
    pub stderr: String,
}

pub struct CaseRunner<'a> {
    audit: &'a Audit<'a>,
    pool: ShimPool,
    limiter: StartLimiter,
    redactor: Redactor,
}

struct WatchedRun {
    run: WrapperRun,
    time: Duration,
    calls: Vec<Call>,
}

struct Attempt {
    result: CaseResult,
    timed_out_instead: bool,
}

impl<'a> CaseRunner<'a> {
    pub fn new(audit: &'a Audit, own_exe: &Path) -> Result<Self> {
        Ok(Self {
            audit,
            pool: ShimPool::open(own_exe)?,
            limiter: StartLimiter::default(),
            redactor: audit.redactor(),
        })
    }

    pub fn run(&self, case: Case) -> Result<CaseResult> {
        let may_have_other_prompts = case.habits.is_none_or(|habits| habits.has_other_prompts);
        let changes = ScriptChanges {
            only_our_prompt: may_have_other_prompts && !self.audit.takes_any_prompt,
            without_back_off: false,
        };
        let played = self.play(case, changes)?;
        if played.timed_out_instead && Facts::of(case.situation).has_broken_reply {
            return Ok(self
                .play(
                    case,
                    ScriptChanges {
                        without_back_off: true,
                        ..changes
                    },
                )?
                .result);
        }
        Ok(played.result)
    }

    fn play(&self, case: Case, changes: ScriptChanges) -> Result<Attempt> {
        let WatchedRun { run, time, calls } = self.observe(case, changes)?;
        let WrapperRun { finished, timeout } = run;
        let mut redactor = self.redactor.clone();
        let command_lines: Vec<_> = calls.iter().map(command_line).collect();
        for words in &command_lines {
            redactor.hide_arguments(words);
        }
        let which_attempts = if self.audit.takes_any_prompt {
            Attempts::All
        } else if changes.only_our_prompt {
            Attempts::Carrying
        } else {
            Attempts::FromFirstCarrying
        };
        let claim = Claim::read(finished.ending, &finished.stdout, &finished.stderr);
        let trial = Trial {
            situation: case.situation,
            ending: finished.ending,
            timeout,
            is_timeout_users: self.audit.deadline.is_some(),
            checks_text: !self.audit.ignores_text,
            claim: &claim,
            calls: &calls,
            attempts: &prompt::attempts(&calls, which_attempts),
            redactor: &redactor,
        };
        let judgement = trial.judge();

        let has_error = !claim.is_success && !claim.error.is_empty();
        let usual_time = if finished.ending.exit_code().is_some() {
            time
        } else {
            Duration::ZERO
        };
        let result = CaseResult {
            subject: case.subject.clone(),
            situation: case.situation,
            verdict: judgement.verdict,
            reason: judgement.reason,
            calls: command_lines
                .iter()
                .map(|words| redactor.command(words))
                .collect(),
            output: WrapperOutput {
                error: has_error.then(|| in_brief(&redacted_tail(&redactor, &claim.error))),
                stdout: redacted_tail(&redactor, &finished.stdout),
                stderr: redacted_tail(&redactor, &finished.stderr),
            },
            time,
            habits: Habits {
                timing: Timing {
                    usual_time,
                    print_timeout: self.print_timeout(&calls),
                },
                has_other_prompts: prompt::has_other_prompts(&calls),
            },
        };
        Ok(Attempt {
            result,
            timed_out_instead: trial.timed_out_instead(),
        })
    }

    fn observe(&self, case: Case, changes: ScriptChanges) -> Result<WatchedRun> {
        let permit = self.limiter.wait_for_permit();
        let shim = self
            .pool
            .prepare(self.launch(case, changes)?, HomeChoice::ThrowAway)?;
        let start_up = match case.habits {
            Some(_) => timeouts::START_UP,
            None => timeouts::first_start_up(self.audit.deadline),
        };
        let timing = case.habits.map(|habits| habits.timing).unwrap_or_default();
        let words: Vec<_> = self.audit.command.iter().map(prompt::fill_in).collect();
        let mut plan = Plan::without_input(start_up);
        if words == self.audit.command {
            plan.stdin_mode = StdinMode::Pipe;
            plan.stdin = format!("{PROMPT}\n").into();
        }
        let timeout = self
            .audit
            .deadline
            .unwrap_or(timing.timeout(case.situation))
            + timeouts::agys_own_wait(case.subject, case.situation);
        let started = Instant::now();
        let run = permit
            .run(&shim, shim.command(&words)?, plan, timeout)
            .with_context(|| format!("cannot start {}", words[0].display()))?;
        Ok(WatchedRun {
            run,
            time: started.elapsed(),
            calls: shim.calls()?,
        })
    }

    fn launch(&self, case: Case, changes: ScriptChanges) -> Result<Launch> {
        let mut launch = case.subject.launch(Launch {
            wait_up_to: Some(format!("{}ms", self.audit.wait_up_to.as_millis())),
            realistic: Some(self.audit.seed),
            ..Launch::default()
        });
        if let Some(script) = script::changed(case.situation, changes)? {
            let place = self
                .audit
                .releases
                .iter()
                .position(|subject| subject == case.subject);
            let name = format!("{}-{}.toml", place.unwrap_or_default(), case.situation.name);
            let path = self.pool.folder().join(name);
            fs_err::write(&path, script)?;
            launch.script = Some(path);
        } else {
            launch.situation = Some(case.situation.name.into());
        }
        Ok(launch)
    }

    /// The longest deadline that the wrapper gave agy, of those that are waited out.
    fn print_timeout(&self, calls: &[Call]) -> Duration {
        let timeouts = calls
            .iter()
            .filter_map(|call| Duration::try_from_secs_f64(call.deadline_seconds?).ok());
        timeouts
            .filter(|timeout| *timeout <= self.audit.wait_up_to)
            .max()
            .unwrap_or_default()
    }
}

fn command_line(call: &Call) -> Vec<String> {
    let mut words = vec!["agy".to_owned()];
    words.extend_from_slice(&call.args);
    words
}

/// More is redacted than is kept, since a secret that is cut in two is no longer known.
fn redacted_tail(redactor: &Redactor, text: &str) -> String {
    tail(&redactor.text(tail(text, KEPT_OUTPUT * 2)), KEPT_OUTPUT).into()
}

/// The last whole words of `text`, in at most `length` bytes.
fn tail(text: &str, length: usize) -> &str {
    if text.len() <= length {
        return text;
    }
    let end = &text[text.ceil_char_boundary(text.len() - length)..];
    end.split_once(char::is_whitespace)
        .map_or("", |(_, words)| words)
}
