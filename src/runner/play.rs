//! One scenario against one subject.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::invoke::Session;
use super::{Runner, stray};
use crate::check::{self, Unrecorded};
use crate::folders::CACHE_VARIABLE;
use crate::observe::{Ending, Observation, Output};
use crate::record::{Entry, Grade, Kind, RunRecord};
use crate::scenario::{Run, Scenario};
use crate::subject::Subject;

/// What a record keeps of each stream after a flood, in bytes.
const KEPT_OF_A_FLOOD: usize = 4 << 10;

/// How Unix and Windows report a full disk, which is no fault of the subject.
const OUT_OF_SPACE: [&str; 2] = ["no space left on device", "not enough space on the disk"];

/// A scenario's entry, and the input tokens that were masked in it.
pub(super) struct Played {
    pub entry: Entry,
    pub input_tokens: Option<u64>,
}

impl Runner {
    pub fn play(&self, subject: &Subject, scenario: &Scenario) -> Entry {
        self.play_and_measure(subject, scenario).entry
    }

    pub(super) fn play_and_measure(&self, subject: &Subject, scenario: &Scenario) -> Played {
        let not_run = |grade, note| Played { entry: blank_entry(scenario, grade, Some(note)), input_tokens: None };
        if let Some(reason) = self.reason_to_skip(subject, scenario) {
            not_run(Grade::Skipped, reason)
        } else if subject.handicap.is_some() && scenario.invocations().any(|run| run.call().needs_session()) {
            not_run(Grade::Error, "the subject never reached the scripted model".into())
        } else {
            self.try_play(subject, scenario).unwrap_or_else(|error| not_run(Grade::Error, format!("{error:#}")))
        }
    }

    fn try_play(&self, subject: &Subject, scenario: &Scenario) -> Result<Played> {
        let mut session = self.session(subject, &scenario.id)?;
        let mut played = Played { entry: blank_entry(scenario, Grade::Observed, None), input_tokens: None };
        for run in &scenario.runs {
            self.add_run(&mut played, &mut session, subject, run, self.deadline(subject, scenario, run))?;
        }
        let (entry, kind) = (&mut played.entry, subject.identity.kind);
        let has_failed = entry.failures(kind).next().is_some();
        entry.note = entry.note.take().filter(|_| has_failed && entry.faults().next().is_none());
        entry.result = if entry.note.is_some() {
            Grade::Observed
        } else if has_failed || entry.faults().next().is_some() {
            Grade::Fail
        } else if entry.expectations().any(|checked| checked.failures().next().is_none()) {
            Grade::Pass
        } else {
            Grade::Observed
        };
        Ok(played)
    }

    fn add_run(
        &self,
        played: &mut Played,
        session: &mut Session,
        subject: &Subject,
        run: &Run,
        deadline: Duration,
    ) -> Result<()> {
        let (invocation, setting) = (&run.invocation, &subject.identity.setting);
        let (mut finished, traffic) = session.invoke(invocation, deadline)?;
        let is_out_of_space = |words| finished.stderr.to_lowercase().contains(words);
        ensure!(
            !OUT_OF_SPACE.into_iter().any(is_out_of_space),
            "the disk of the sandboxes is full; make room, or name another in {CACHE_VARIABLE}"
        );
        for text in [&mut finished.stdout, &mut finished.stderr] {
            if finished.ending == Ending::Flooded && text.len() > KEPT_OF_A_FLOOD {
                text.replace_range(text.floor_char_boundary(KEPT_OF_A_FLOOD).., "\n[truncated by agy-conform]\n");
            }
        }
        let (stdout, stderr) = (session.names.stdout(&finished.stdout), session.names.text(&finished.stderr));
        let survey = session.sandbox.survey(invocation, &mut session.names);
        let (model, last_request) = traffic.map(|traffic| (traffic.usage, traffic.last_request)).unzip();
        let observed = Observation {
            ending: finished.ending,
            stdout,
            stderr,
            pipe_held: finished.pipe_held,
            files: survey.exists,
            model,
        };

        let output = Output::read(&invocation.args, &observed);
        let entry = &mut played.entry;
        if self.uses_account(subject) && subject.identity.kind == Kind::Real {
            entry.note = entry.note.take().or_else(|| stray::departure(invocation, &output, &session.names));
            played.input_tokens = played.input_tokens.or_else(|| input_tokens(&finished.stdout));
        }
        (entry.outcome, entry.silent, entry.exit) =
            (Some(output.verdict.outcome), output.verdict.silent, observed.ending.exit_code());
        (entry.status, entry.response) =
            (output.result_text("status").map(Into::into), output.response().map(Into::into));
        let unrecorded = Unrecorded { files: survey.text, last_request: last_request.flatten() };
        let (faults, expectations) =
            (check::faults(run, setting, &output), check::expectations(run, setting, &output, &unrecorded));
        entry.runs.push(RunRecord {
            args: invocation.args.clone(),
            stdin: String::from_utf8_lossy(&invocation.stdin).into_owned(),
            settings: invocation.settings.clone(),
            model: invocation.model.clone(),
            observed,
            faults,
            expectations,
        });
        Ok(())
    }

    fn deadline(&self, subject: &Subject, scenario: &Scenario, run: &Run) -> Duration {
        let is_real = subject.identity.kind == Kind::Real;
        let unmeasured = if is_real { Duration::from_secs(20) } else { Duration::ZERO };
        let startup = subject.startup.map_or(unmeasured, |startup| startup.until_request);
        let usual = self.options.deadline.unwrap_or(Duration::from_secs(20) + startup * 10);
        if run.may_hang_on(&subject.identity.setting) {
            // On a real agy, waits of several seconds that are no hang are common.
            usual.min(Duration::from_millis(if is_real { 8000 } else { 1500 }) + startup * 3)
        } else if scenario.slow && is_real {
            usual + Duration::from_secs(15 * 60)
        } else {
            usual
        }
    }
}

fn input_tokens(stdout: &str) -> Option<u64> {
    let result: serde_json::Value = serde_json::from_str(stdout).ok()?;
    result["usage"]["input_tokens"].as_u64().filter(|count| *count > 0)
}

fn blank_entry(scenario: &Scenario, result: Grade, note: Option<String>) -> Entry {
    Entry {
        title: scenario.title.clone(),
        about: scenario.about.clone(),
        file: scenario.file.clone(),
        inputs_hash: scenario.inputs_hash.clone(),
        result,
        note,
        outcome: None,
        silent: false,
        exit: None,
        status: None,
        response: None,
        runs: Vec::new(),
    }
}
