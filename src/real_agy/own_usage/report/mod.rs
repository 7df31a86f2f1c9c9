//! What the probes mean for the user: [`OwnUsage::judge_upgrade`] for `diff`, and [`OwnUsage::judge_release`] for `run`.
//!
//! Both give a [`UsageReport`], which `render` writes for a terminal, as Markdown or as JSON.

mod grading;
mod items;
mod render;
mod sentences;

use anyhow::{Result, bail};
use serde::Serialize;

use super::OwnUsage;
use super::probes::{ANSWER_ID, Decision, Question};
use crate::records::baseline::Baseline;
use crate::records::drift::{Drift, DriftVerdict};
use crate::records::record::{Grade, Record, RunRecord, SubjectIdentity, SubjectKind};
use crate::suite::observation::Output;
use crate::support::text::{counted, some_of};
use sentences::{Finding, Sentence, merged};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    /// Of one release: the command answers, and each rule and server that was probed works.
    Pass,
    Fail,
    #[serde(untagged)]
    Upgrade(DriftVerdict),
}

#[derive(Debug, Serialize)]
pub struct UsageReport {
    pub verdict: Conclusion,
    advice: String,
    /// The release, or the old one and the new.
    subjects: Vec<SubjectIdentity>,
    findings: Vec<Finding>,
    /// The failures that the new release gets over.
    mended: Vec<String>,
    /// The failures after which the command exits 0.
    silent: Vec<String>,
    /// The ids of the probes whose findings the baseline accepts.
    accepted: Vec<String>,
    not_checked: Vec<String>,
    /// The changes of agy that an emulated side has at a guessed release.
    undated: Vec<String>,
}

impl OwnUsage {
    pub fn judge_upgrade(
        &self,
        mut drift: Drift,
        records: &[Record; 2],
        baseline: &Baseline,
    ) -> Result<UsageReport> {
        let [old, new] = records;
        if let Some(why) = why_no_answer(old)? {
            bail!(
                "your command does not work on {}, so there is nothing to compare: {why}",
                old.subject
            );
        }
        let failure = why_no_answer(new)?;
        let mended = self.grade_for_this_user(&mut drift, records);
        baseline.accept_drift(&mut drift);

        let mut findings = self.upgrade_findings(&drift, records);
        if let Some(why) = failure.filter(|_| !findings.is_empty()) {
            // All else follows from this.
            let mut probes: Vec<_> = drift.changes.keys().cloned().collect();
            probes.sort_by_key(|id| urgency(id));
            findings = vec![Finding {
                sentence: format!("Your command no longer works: {why}."),
                probes,
            }];
        }
        let mut not_checked = self.not_checked.clone();
        for (why, ids) in drift.coverage.by_reason() {
            not_checked.push(format!("{} ({why})", some_of(&ids)));
        }
        Ok(UsageReport {
            verdict: Conclusion::Upgrade(drift.verdict()),
            advice: upgrade_advice(&drift),
            subjects: vec![drift.old, drift.new],
            findings,
            mended,
            silent: Vec::new(),
            accepted: drift.accepted.into_keys().collect(),
            not_checked,
            undated: drift.undated,
        })
    }

    fn upgrade_findings(&self, drift: &Drift, records: &[Record; 2]) -> Vec<Finding> {
        let mut said = Vec::new();
        for (id, changes) in &drift.changes {
            let breaking: Vec<_> = changes.iter().filter(|it| it.is_breaking()).collect();
            let outputs = records.each_ref().map(|record| last_output(record, id));
            let (Some(probe), [Some(old), Some(new)]) = (self.probes.get(id), &outputs) else {
                continue;
            };
            let question = &probe.question;
            let sentence = match self.decisions(id, records) {
                _ if breaking.is_empty() => continue,
                Some([was, is]) if was != is => {
                    sentences::decision(question, Some(was), is, &drift.new, new)
                }
                _ => sentences::change(question, &breaking, [old, new]),
            };
            said.push((id.as_str(), question, sentence));
        }
        said.sort_by_key(|(id, ..)| urgency(id));
        merged(said)
    }

    pub fn judge_release(&self, record: &Record, baseline: &Baseline) -> Result<UsageReport> {
        let accepted: Vec<_> = baseline
            .accepted_failures(record)
            .into_iter()
            .map(|(id, _)| id)
            .collect();
        let failure = why_no_answer(record)?;
        let mut said = Vec::new();
        let mut silent = Vec::new();
        let mut impossible = Vec::new();
        let mut not_checked = self.not_checked.clone();
        for (id, probe) in &self.probes {
            let entry = &record.scenarios[id];
            let note = entry.note.as_deref().unwrap_or_default();
            if entry.result == Grade::Error {
                bail!("{id} could not run: {note}");
            }
            let Some(output) = last_output(record, id) else {
                not_checked.push(format!("{id} ({note})"));
                continue;
            };
            let question = &probe.question;
            let decision = question
                .proof()
                .zip(entry.runs.last())
                .map(|(proof, run)| Decision::read(proof, run));
            let has_failed = match question {
                Question::Customisation { item, .. } => {
                    decision != Some(Decision::Done) && !item.setting.is_optional
                }
                _ => entry.result == Grade::Fail,
            };
            let is_about_the_command = matches!(
                question,
                Question::Situation { .. } | Question::Action { .. } | Question::Server { .. }
            );
            if decision == Some(Decision::Impossible) {
                impossible.push(sentences::name(question));
            } else if has_failed && !accepted.contains(id) {
                let sentence = match (decision, entry.faults().next()) {
                    (Some(decision), None) => {
                        sentences::decision(question, None, decision, &record.subject, &output)
                    }
                    (_, fault) => Sentence {
                        text: format!(
                            "With {}, {}.",
                            sentences::name(question),
                            fault.unwrap_or_default()
                        ),
                        kind: fault.unwrap_or_default().into(),
                    },
                };
                said.push((id.as_str(), question, sentence));
            } else if output.classification.silent && is_about_the_command {
                silent.push(sentences::name(question));
            }
        }
        if !impossible.is_empty() {
            let names = Vec::from_iter(impossible.iter().map(String::as_str));
            not_checked.push(format!(
                "{} (this release offers the model no such tool)",
                some_of(&names)
            ));
        }
        said.sort_by_key(|(id, ..)| urgency(id));
        let mut findings = merged(said);
        if let Some(why) = failure {
            silent.clear();
            findings = vec![Finding {
                sentence: format!("Your command does not work: {why}."),
                probes: vec![ANSWER_ID.into()],
            }];
        }
        let subject = &record.subject;
        let (verdict, advice) = if findings.is_empty() {
            (
                Conclusion::Pass,
                format!(
                    "On {subject}, your command answers, and what was probed of your set-up works"
                ),
            )
        } else {
            (
                Conclusion::Fail,
                format!("On {subject}, your set-up does not do all that it says"),
            )
        };
        Ok(UsageReport {
            verdict,
            advice: format!("{advice} ({}).", counted(self.probes.len(), "probe")),
            subjects: vec![subject.clone()],
            findings,
            mended: Vec::new(),
            silent,
            accepted,
            not_checked,
            undated: Vec::new(),
        })
    }
}

/// What the user wrote themselves comes first.
fn urgency(id: &str) -> usize {
    const ORDER: [&str; 12] = [
        ANSWER_ID,
        "rules/deny/",
        "hooks/",
        "rules/",
        "mcp/",
        "plugins/",
        "agents/",
        "commands/",
        "instructions/",
        "skills/",
        "situations/timeout",
        "actions/",
    ];
    let place = ORDER.iter().position(|start| id.starts_with(start));
    place.unwrap_or(ORDER.len())
}

fn last_output<'a>(record: &'a Record, id: &str) -> Option<Output<'a>> {
    last_run(record, id).map(RunRecord::output)
}

fn last_run<'a>(record: &'a Record, id: &str) -> Option<&'a RunRecord> {
    record
        .scenarios
        .get(id)
        .filter(|entry| entry.ran())?
        .runs
        .last()
}

/// Fails if the command could not be tried at all.
fn why_no_answer(record: &Record) -> Result<Option<String>> {
    let entry = &record.scenarios[ANSWER_ID];
    let Some(output) = last_output(record, ANSWER_ID) else {
        let note = entry.note.as_deref().unwrap_or_default();
        bail!(
            "your command could not be tried on {}: {note}",
            record.subject
        );
    };
    Ok((entry.result != Grade::Pass).then(|| sentences::no_answer(&output)))
}

fn upgrade_advice(drift: &Drift) -> String {
    let old = &drift.old.setting.version;
    let new = &drift.new.setting.version;
    let is_emulated = [&drift.old, &drift.new]
        .iter()
        .any(|side| side.kind == SubjectKind::Emulated);
    let basis = if is_emulated { ", as emulated" } else { "" };
    let probes = counted(drift.coverage.compared, "probe");
    match drift.verdict() {
        DriftVerdict::Breaking => {
            format!("Going from {old} to {new} can break your command{basis} ({probes}).")
        }
        DriftVerdict::Safe => {
            format!("Going from {old} to {new} looks safe for your command{basis} ({probes}).")
        }
        DriftVerdict::Incomplete | DriftVerdict::SameRelease => drift.advice(),
    }
}
