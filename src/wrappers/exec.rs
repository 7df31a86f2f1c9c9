//! Runs someone's tests with the fake as their agy, once for each release.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use agy_common::journal::{Call, CallOutcome};
use agy_common::launch::Launch;
use anyhow::{Context, Result};
use semver::Version;

use super::repeated_stdin::RepeatedStdin;
pub use super::shim_pool::HomeChoice;
use agy_common::process::Ending;

use super::shim_pool::ShimPool;
use crate::support::process;
use crate::support::text::one_line;

pub struct Exec<'a> {
    pub command: &'a [OsString],
    pub releases: &'a [Version],
    /// Without a version.
    pub launch: Launch,
    pub home: HomeChoice,
    pub fail_fast: bool,
}

/// The command's run on one release.
pub struct Execution {
    pub version: Version,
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
        on_start: impl Fn(&Version, usize),
    ) -> Result<Vec<Execution>> {
        let mut stdin = RepeatedStdin::new(self.releases.len());
        let mut executions = Vec::new();
        for version in self.releases {
            on_start(version, executions.len() + 1);
            let execution = self.run_once(own_exe, version, stdin.for_next_run()?)?;
            let has_failed = execution.verdict() == ExecVerdict::Fail;
            executions.push(execution);
            if self.fail_fast && has_failed {
                break;
            }
        }
        Ok(executions)
    }

    fn run_once(&self, own_exe: &Path, version: &Version, stdin: Stdio) -> Result<Execution> {
        let pool = ShimPool::open(own_exe)?;
        let launch = Launch {
            version: Some(version.to_string()),
            ..self.launch.clone()
        };
        let shim = pool.prepare(launch, self.home)?;
        let mut command = shim.command(self.command)?;
        command.stdin(stdin);
        let earlier_calls = shim.calls()?.len();
        let started = Instant::now();
        let ending = process::run_in_foreground(command)
            .with_context(|| format!("cannot start {}", self.command[0].display()))?;
        Ok(Execution {
            version: version.clone(),
            ending,
            time: started.elapsed(),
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
            None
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
