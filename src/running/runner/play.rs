//! One scenario against one subject: run it, observe it, judge it.
//!
//! [`Runner::play`] gives the scenario's entry of the record. The scheduler calls it from many threads.

use std::time::Duration;

use agy_common::process::Ending;
use agy_common::script::Action;
use anyhow::{Result, ensure};

use super::invoke::SandboxedSubject;
use super::machine_fault::MachineFault;
use super::skip::SkipReason;
use super::{Runner, off_script};
use crate::records::record::{Grade, Privacy, RunRecord, ScenarioEntry, SubjectKind};
use crate::running::lab::hook;
use crate::running::subject::Subject;
use crate::suite::check::{self, CheckResults};
use crate::suite::fixtures::is_stubbed;
use crate::suite::hook_stub::{self, HookCall};
use crate::suite::observation::{ModelUse, Observation, Output};
use crate::suite::scenario::{Invocation, Run, Scenario};
use crate::support::process::Finished;

/// What a record keeps of each stream after a flood, in bytes.
const KEPT_OF_A_FLOOD: usize = 4 << 10;

/// A scenario's entry, and the input tokens that were masked in it.
pub(super) struct PlayedScenario {
    pub entry: ScenarioEntry,
    pub input_tokens: Option<u64>,
    /// It could not run, and might once the machine is less busy.
    pub is_worth_retrying: bool,
}

impl PlayedScenario {
    pub fn new(entry: ScenarioEntry) -> Self {
        Self {
            entry,
            input_tokens: None,
            is_worth_retrying: false,
        }
    }

    fn error(scenario: &Scenario, note: String) -> Self {
        Self::new(ScenarioEntry {
            note: Some(note),
            ..ScenarioEntry::new(scenario, Grade::Error)
        })
    }
}

pub(super) fn skipped(scenario: &Scenario, reason: SkipReason) -> ScenarioEntry {
    let mut entry = ScenarioEntry::new(scenario, Grade::Skipped);
    entry.mark_skipped(reason.skip, reason.note);
    entry
}

impl Runner {
    pub fn play(&self, subject: &Subject, scenario: &Scenario) -> ScenarioEntry {
        match self.reason_to_skip(subject, scenario) {
            Some(reason) => skipped(scenario, reason),
            None => self.play_unskipped(subject, scenario).entry,
        }
    }

    pub(super) fn play_unskipped(&self, subject: &Subject, scenario: &Scenario) -> PlayedScenario {
        let needs_session = scenario.invocations().any(|run| run.call().needs_session());
        let mut played = if subject.probe_error.is_some() && needs_session {
            PlayedScenario::error(
                scenario,
                "the subject never reached the scripted model".into(),
            )
        } else {
            self.try_play(subject, scenario).unwrap_or_else(|error| {
                let note = format!("{error:#}")
                    .replace(&*self.scratch.path().to_string_lossy(), "{sandboxes}");
                let is_worth_retrying = error.is::<MachineFault>() || error.is::<std::io::Error>();
                PlayedScenario {
                    is_worth_retrying,
                    ..PlayedScenario::error(scenario, note)
                }
            })
        };
        let entry = &mut played.entry;
        if !scenario.is_bundled {
            Privacy::of_entry(entry).apply(entry);
        } else if !subject.is_bundled || entry.result == Grade::Error {
            Privacy::of_bundled_entry(entry).apply(entry);
        }
        entry.cut_long_texts();
        played
    }

    fn try_play(&self, subject: &Subject, scenario: &Scenario) -> Result<PlayedScenario> {
        ensure!(
            !relies_on_stubs(scenario) || !self.passes_over_stubs(subject)?,
            "the subject changes PATH, so its commands would reach the real rm and git in place of our stubs"
        );
        let mut sandboxed = self.sandboxed(subject, &scenario.id)?;
        let mut played = PlayedScenario::new(ScenarioEntry::new(scenario, Grade::Observed));
        let setting = &subject.identity.setting;
        // `diff` also runs a scenario on a release that it is not for. Nothing is expected there.
        let applies = scenario.scope.excludes(setting).is_none();
        for run in &scenario.runs {
            let invocation = &run.invocation;
            let (finished, traffic) =
                sandboxed.invoke(invocation, self.deadline(subject, scenario, run))?;
            if let Some(fault) = MachineFault::find(&finished, invocation) {
                return Err(fault.into());
            }
            let tokens =
                input_tokens(&finished.stdout).filter(|_| !subject.identity.follows_script());
            played.input_tokens = played.input_tokens.or(tokens);

            let spoken = finished.spoken.clone();
            let observed = observe(
                &mut sandboxed,
                invocation,
                finished,
                traffic.map(|traffic| traffic.usage),
            );
            // After the output, which gives the ids their numbers.
            let stdin = String::from_utf8_lossy(&invocation.stdin).into_owned()
                + &sandboxed.names.text(&spoken);
            let output = Output::read(&invocation.args, &stdin, &observed);
            if !subject.identity.follows_script() && played.entry.note.is_none() {
                played.entry.note = off_script::how(invocation, &output, &sandboxed.names);
            }
            let findings = if applies {
                check::judge(run, setting, &output, None)
            } else {
                CheckResults::default()
            };
            played
                .entry
                .runs
                .push(run_record(invocation, stdin, observed, findings));
        }
        played.entry.grade(subject.identity.kind);
        Ok(played)
    }

    fn deadline(&self, subject: &Subject, scenario: &Scenario, run: &Run) -> Duration {
        let is_real = subject.identity.kind == SubjectKind::Real;
        let unmeasured = if is_real {
            Duration::from_secs(20)
        } else {
            Duration::ZERO
        };
        let startup = subject
            .startup
            .map_or(unmeasured, |startup| startup.until_request);
        let usual = self
            .options
            .deadline
            .unwrap_or(Duration::from_secs(20) + startup * 10);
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

fn relies_on_stubs(scenario: &Scenario) -> bool {
    let has_own = scenario.invocations().any(|run| !run.stubs.is_empty());
    has_own
        || scenario
            .invocations()
            .flat_map(Invocation::actions)
            .any(|action| match action {
                Action::Run { command, .. } => is_stubbed(command),
                Action::Call { arguments, .. } => arguments
                    .values()
                    .filter_map(|value| value.as_str())
                    .any(is_stubbed),
                _ => false,
            })
}

fn observe(
    sandboxed: &mut SandboxedSubject,
    invocation: &Invocation,
    mut finished: Finished,
    mut model: Option<ModelUse>,
) -> Observation {
    for text in [&mut finished.stdout, &mut finished.stderr] {
        if finished.ending == Ending::Flooded && text.len() > KEPT_OF_A_FLOOD {
            text.replace_range(
                text.floor_char_boundary(KEPT_OF_A_FLOOD)..,
                "\n[truncated by agy-conform]\n",
            );
        }
    }
    let stdout = sandboxed.names.stdout(&finished.stdout);
    let stderr = sandboxed.names.text(&finished.stderr);
    let survey = sandboxed.sandbox.survey(invocation, &mut sandboxed.names);
    if let Some(model) = &mut model {
        model.request = model.request.take().filter(|_| invocation.keeps_request);
        if !invocation.keeps_earlier_requests {
            model.earlier_requests.clear();
        }
        if !invocation.keeps_subagent_bodies {
            model.subagent_bodies.clear();
        }
        // On a copy, so that the ids of a request do not shift those of later output.
        let mut names = sandboxed.names.clone();
        model.texts_mut().for_each(|text| *text = names.text(text));
    }
    let mut hooks = hook::take_calls(sandboxed.names.expand(hook_stub::FOLDER).as_ref());
    if !hooks.is_empty() {
        let mut names = sandboxed.names.clone();
        hooks
            .iter_mut()
            .flat_map(HookCall::texts_mut)
            .for_each(|text| *text = names.text(text));
    }
    Observation {
        hooks,
        ending: finished.ending,
        stdout,
        stderr,
        pipe_held: finished.pipe_held,
        dialogue_stopped_at: finished.speaker_stopped_at,
        files: survey.exists,
        contents: Some(survey.contents),
        removed: survey.removed,
        model,
    }
}

fn run_record(
    invocation: &Invocation,
    stdin: String,
    observed: Observation,
    findings: CheckResults,
) -> RunRecord {
    RunRecord {
        args: invocation.args.clone(),
        stdin,
        settings: invocation.settings.clone(),
        model: invocation.model.clone(),
        files: invocation.files.clone(),
        env: invocation.env.clone(),
        cwd: invocation.cwd.clone(),
        observed,
        findings,
    }
}

fn input_tokens(stdout: &str) -> Option<u64> {
    let result: serde_json::Value = serde_json::from_str(stdout).ok()?;
    result["usage"]["input_tokens"]
        .as_u64()
        .filter(|count| *count > 0)
}
