//! Runs someone's tests with a shim as their agy, once for each subject.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use agy_common::journal::{Call, CallOutcome};
use agy_common::launch::Launch;
use anyhow::{Context, Result};

use super::repeated_stdin::RepeatedStdin;
pub use super::shim_pool::HomeChoice;
use agy_common::process::Ending;

use super::shim_pool::ShimPool;
use super::subjects::{self, ShimSubject};
use crate::support::process;
use crate::support::text::one_line;

pub struct Exec<'a> {
    pub command: &'a [OsString],
    pub subjects: &'a [ShimSubject],
    /// Without a version.
    pub launch: Launch,
    pub home: HomeChoice,
    pub fail_fast: bool,
}

/// The command's run on one release.
pub struct Execution {
    pub subject: ShimSubject,
    pub ending: Ending,
    pub time: Duration,
    /// Of any fake, also of the shims that the command wrote itself.
    pub call_count: u64,
    /// The calls that this run added to the journal.
    calls: Vec<Call>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExecVerdict {
    Pass,
    Fail,
    /// The command succeeded, which says nothing of the release: it used no agy, or the installed one.
    NotCalled,
}

impl Exec<'_> {
    /// Runs the command on our own standard streams. Nothing of a run is left when the next begins.
    /// `on_start` is given each release and its number, from 1.
    pub fn run(
        &self,
        own_exe: &Path,
        on_start: impl Fn(&ShimSubject, usize),
    ) -> Result<Vec<Execution>> {
        for subject in self.subjects {
            subjects::check_playable(&subject.launch(self.launch.clone()))?;
        }
        let mut stdin = RepeatedStdin::new(self.subjects.len());
        let mut executions = Vec::new();
        for subject in self.subjects {
            on_start(subject, executions.len() + 1);
            let execution = self.run_once(own_exe, subject, stdin.for_next_run()?)?;
            let has_failed = execution.verdict() == ExecVerdict::Fail;
            executions.push(execution);
            if self.fail_fast && has_failed {
                break;
            }
        }
        Ok(executions)
    }

    fn run_once(&self, own_exe: &Path, subject: &ShimSubject, stdin: Stdio) -> Result<Execution> {
        let pool = ShimPool::open(own_exe)?;
        let shim = pool.prepare(subject.launch(self.launch.clone()), self.home)?;
        let mut command = shim.command(self.command)?;
        command.stdin(stdin);
        let earlier_calls = shim.calls()?.len();
        let started = Instant::now();
        let ending = process::run_in_foreground(command)
            .with_context(|| format!("cannot start {}", self.command[0].display()))?;
        let time = started.elapsed();
        subject.ensure_unchanged()?;
        Ok(Execution {
            subject: subject.clone(),
            ending,
            time,
            call_count: shim.call_count()?,
            calls: shim.calls()?.into_iter().skip(earlier_calls).collect(),
        })
    }
}

impl Execution {
    pub fn verdict(&self) -> ExecVerdict {
        if self.ending != Ending::Exit(0) {
            ExecVerdict::Fail
        } else if self.call_count == 0 {
            ExecVerdict::NotCalled
        } else {
            ExecVerdict::Pass
        }
    }

    /// Why the command may not have met what was meant. A test that expects a failure would not notice that it got
    /// the wrong one.
    pub fn remark(&self) -> Option<String> {
        if self.call_count == 0 {
            return Some("the fake was never called".into());
        }
        if let Some(call) = self.call_with(CallOutcome::NotEmulated) {
            return Some(one_line(
                call.note.as_deref().unwrap_or("one was not emulated"),
            ));
        }
        let has_situation = self.calls.iter().any(|call| call.situation.is_some());
        let missed_situation = has_situation && !self.calls.iter().any(|call| call.happened);
        if let Some(call) = self.call_with(CallOutcome::Refused)
            && (missed_situation || self.verdict() == ExecVerdict::Fail)
        {
            return Some(format!(
                "agy refused a call: {}",
                one_line(call.note.as_deref().unwrap_or("bad input"))
            ));
        }
        if !missed_situation {
            // Such as that a real agy did not get the caller's HOME.
            let answered = self
                .calls
                .iter()
                .filter(|call| call.outcome == CallOutcome::Answered);
            let mut notes = answered.filter_map(|call| call.note.as_deref());
            notes
                .next()
                .filter(|_| !self.subject.is_fake())
                .map(one_line)
        } else if self
            .calls
            .iter()
            .all(|call| call.outcome == CallOutcome::Probe)
        {
            Some("none had a prompt, so the situation was not played".into())
        } else if self.call_with(CallOutcome::TimedOut).is_some() {
            Some("the deadline passed before the situation was played".into())
        } else {
            Some("their flags ruled the situation out".into())
        }
    }

    fn call_with(&self, outcome: CallOutcome) -> Option<&Call> {
        self.calls.iter().find(|call| call.outcome == outcome)
    }
}

impl fmt::Display for ExecVerdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Pass => "pass",
            Self::Fail => "FAIL",
            Self::NotCalled => "not-called",
        })
    }
}
