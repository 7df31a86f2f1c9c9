//! Puts a wrapper through the situations, and says where it misreports what agy did.
//!
//! A *case* is one situation on one release. [`Audit::run`] plays them all, and [`Findings`] holds the results against
//! a baseline.
//!
//! | Module | Job |
//! |---|---|
//! | `schedule` | Which cases run side by side, and which are tried again alone |
//! | `case` | Runs the wrapper once |
//! | `script`, `facts` | What the fake plays, and what follows from a situation |
//! | `prompt`, `claim`, `judge` | The turn that had our prompt, what the wrapper said of it, and the verdict |
//! | `timeouts`, `start_limiter` | How long a wrapper is given, and from when |

mod case;
mod claim;
mod facts;
mod findings;
mod judge;
mod prompt;
pub mod report;
mod schedule;
mod script;
mod start_limiter;
mod timeouts;

use std::ffi::OsString;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use agy_common::script::{Situation, situations};
use anyhow::Result;

pub use case::CaseResult;
pub use findings::{Findings, GradedCase};
pub use judge::AuditVerdict;
pub use schedule::Concurrency;

use super::files_of_command;
use super::subjects::ShimSubject;
use crate::support::secrets::Redactor;

/// The default of [`Audit::wait_up_to`], as it is written on the command line.
pub const DEFAULT_WAIT: &str = "1m";

pub struct Audit<'a> {
    pub command: &'a [OsString],
    /// Oldest first.
    pub releases: &'a [ShimSubject],
    /// None stands for all.
    pub situations: &'a [&'static Situation],
    /// The longest `--print-timeout` that is waited out in real time.
    pub wait_up_to: Duration,
    pub deadline: Option<Duration>,
    /// For the fake's [`realistic`](agy_common::launch::Launch::realistic) setting, in every case.
    pub seed: u64,
    pub jobs: Option<NonZero<usize>>,
    /// The wrapper is not meant to print the answer.
    pub ignores_text: bool,
    /// The wrapper hands the prompt over in a way that the journal does not show, such as in a file.
    pub takes_any_prompt: bool,
}

pub struct AuditResults {
    /// By release, and then by situation. The plain answer is among them if it was chosen or did not pass.
    pub cases: Vec<CaseResult>,
    pub concurrency: Concurrency,
}

impl Audit<'_> {
    /// `on_case` is called as each of the [`case_count`](Self::case_count) cases ends for the first time.
    pub fn run(&self, own_exe: &Path, on_case: impl Fn() + Sync) -> Result<AuditResults> {
        let runner = case::CaseRunner::new(self, own_exe)?;
        let mut results = schedule::run(self, &runner, &on_case)?;
        self.releases
            .iter()
            .try_for_each(ShimSubject::ensure_unchanged)?;
        results
            .cases
            .retain(|case| self.is_chosen(case.situation) || case.verdict != AuditVerdict::Pass);
        results.cases.sort_by_cached_key(|case| {
            let place = situations()
                .iter()
                .position(|situation| situation.name == case.situation.name);
            (case.subject.key(), place)
        });
        Ok(results)
    }

    pub fn case_count(&self) -> usize {
        self.releases.len() * (1 + self.other_situations().count())
    }

    /// The chosen situations but the plain answer, which is always played.
    fn other_situations(&self) -> impl Iterator<Item = &'static Situation> {
        situations()[1..]
            .iter()
            .filter(|situation| self.is_chosen(situation))
    }

    fn is_chosen(&self, situation: &Situation) -> bool {
        self.situations.is_empty()
            || self
                .situations
                .iter()
                .any(|chosen| chosen.name == situation.name)
    }

    fn command_words(&self) -> Vec<String> {
        self.command
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect()
    }

    /// Knows our own words, the names of files, and the values that the wrapper is given and may repeat.
    fn redactor(&self) -> Redactor {
        let mut redactor = Redactor::new();
        redactor.allow(prompt::PROMPT);
        for placeholder in prompt::PLACEHOLDERS {
            redactor.allow(placeholder);
        }
        for file in files_of_command(self.command) {
            redactor.allow(&file.to_string_lossy());
        }
        redactor.hide_environment();
        redactor.hide_arguments(&self.command_words());
        redactor
    }
}

/// The situation that shows how a wrapper behaves when all is well.
fn plain_answer() -> &'static Situation {
    &situations()[0]
}
