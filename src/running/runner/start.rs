//! The steps that `run` and `diff` share before any scenario: consent, a runner, and meeting each subject.
//!
//! Both talk to the user only through a [`Console`], which the command line provides.

use std::path::Path;

use anyhow::Result;

use super::skip::planned_turns;
use super::{RunOptions, Runner, SubjectTask};
use crate::records::record::Record;
use crate::running::subject::{Program, Subject};
use crate::suite::scenario::Suite;
use crate::suite::scope::Route;

/// Where a long job shows how it is going.
pub trait Console {
    /// Fails unless the user agrees to spend this many turns of a real model.
    fn confirm_spending(&self, turns: usize) -> Result<()>;
    fn note(&self, line: &str);
    /// Shows progress until the returned function, which counts one step, is dropped.
    fn progress(&self, steps: usize, doing: &'static str) -> Box<dyn Fn()>;
}

impl Runner {
    /// Asks for consent if `programs` could spend tokens, and then probes each.
    pub(super) fn start(
        own_exe: &Path,
        mut options: RunOptions,
        programs: &[Program],
        suite: &Suite,
        console: &impl Console,
    ) -> Result<(Self, Vec<Subject>)> {
        let files = programs
            .iter()
            .filter(|program| matches!(program, Program::File { .. }))
            .count();
        options.only_fakes = files == 0;
        if options.route == Route::Account && files > 0 {
            console.confirm_spending(planned_turns(&suite.scenarios, &options) * files)?;
        }
        crate::support::process::leave_terminal();
        let runner = Self::new(own_exe, options)?;
        let step = console.progress(programs.len(), "starting");
        let mut subjects = Vec::new();
        for program in programs {
            subjects.push(runner.probe(program)?);
            step();
        }
        drop(step);
        for error in subjects
            .iter()
            .filter_map(|subject| subject.probe_error.as_ref())
        {
            console.note(&format!("error: {error}"));
        }
        if runner.scratch.is_kept() {
            console.note(&format!(
                "The sandboxes are kept in {}",
                runner.scratch.path().display()
            ));
        }
        Ok((runner, subjects))
    }

    pub(super) fn run_with_progress(
        &self,
        tasks: &[SubjectTask],
        suite: &Suite,
        console: &impl Console,
        on_record: impl FnMut(usize, Record) -> Result<()>,
    ) -> Result<()> {
        self.run(
            tasks,
            suite,
            console.progress(tasks.len() * suite.scenarios.len(), "running"),
            on_record,
        )
    }
}
