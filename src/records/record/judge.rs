//! From an entry's observations to its result.
//!
//! The runner calls [`ScenarioEntry::grade`] on what it has just seen. [`Record::judge`] does it again for a
//! stored record, by the checks and the classifier of today.

use agy_common::launch::NOT_EMULATED;
use agy_common::process::Ending;

use super::{
    FORMAT, Grade, Privacy, Record, RunRecord, ScenarioEntry, Skip, SubjectIdentity, SubjectKind,
};
use crate::suite::check::{self, CheckResults};
use crate::suite::evidence::Sources;
use crate::suite::scenario::{Scenario, Suite};

impl Record {
    /// Applies `suite`'s checks to each entry that was run with the same inputs. Any other keeps its own.
    pub fn judge(&mut self, suite: &Suite) {
        let is_format_1 = self.format == 1;
        for (id, entry) in &mut self.scenarios {
            // A user's copy of a bundled scenario has the same inputs, and expectations of its own.
            let is_same = |scenario: &&Scenario| {
                let is_meant =
                    suite.folder.is_some() || (!self.suite.own && scenario.file == entry.file);
                is_meant && scenario.inputs_hash == entry.inputs_hash
            };
            let scenario = suite.get(id).filter(is_same);
            if is_format_1 {
                entry.migrate_from_format_1(&self.subject, &self.sources);
            }
            if let Some(scenario) = scenario {
                entry.apply_checks(scenario, &self.subject);
            }
            entry.grade(self.subject.kind);
            // Format 1 kept whatever was printed. The fake, on our own scenarios, had nothing to give away.
            let is_bundled =
                self.suite.whole || scenario.is_some_and(|scenario| scenario.is_bundled);
            if is_format_1 && !is_bundled {
                Privacy::of_entry(entry).apply(entry);
            } else if is_format_1 && self.subject.kind == SubjectKind::Real {
                Privacy::of_bundled_entry(entry).apply(entry);
            }
        }
        self.format = FORMAT;
        self.cite(&suite.sources);
    }

    /// Makes `sources` hold what the expectations cite, from `known` where that has it.
    pub fn cite(&mut self, known: &Sources) {
        let expectations = self
            .scenarios
            .values()
            .flat_map(ScenarioEntry::expectations);
        let mut cited = Sources::new();
        for name in expectations.filter_map(|checked| checked.basis.evidence.source()) {
            let own = self.sources.get(name).filter(|_| self.suite.own);
            let source = own.or(known.get(name)).or(self.sources.get(name));
            if let Some(source) = source.filter(|_| !cited.contains_key(name)) {
                cited.insert(name.to_owned(), source.clone());
            }
        }
        self.sources = cited;
    }
}

impl ScenarioEntry {
    fn migrate_from_format_1(&mut self, subject: &SubjectIdentity, sources: &Sources) {
        if self.result == Grade::Skipped {
            self.skip = self.note.as_deref().map(Skip::from_format_1);
        }
        for checked in self
            .runs
            .iter_mut()
            .flat_map(|run| &mut run.findings.expectations)
        {
            let oldest = checked
                .basis
                .evidence
                .inferred_before(&checked.basis.scope.versions, sources);
            checked.carried_back = oldest
                .as_ref()
                .is_some_and(|oldest| subject.setting.version < *oldest);
            checked.basis.inferred_before = oldest;
        }
    }

    fn apply_checks(&mut self, scenario: &Scenario, subject: &SubjectIdentity) {
        self.title.clone_from(&scenario.title);
        self.about.clone_from(&scenario.about);
        let applies = scenario.scope.excludes(&subject.setting).is_none();
        if applies && self.ran_outgrown() {
            self.skip = None;
            self.note = None;
        }
        for (recorded, run) in self.runs.iter_mut().zip(&scenario.runs) {
            recorded.findings = if applies {
                check::judge(
                    run,
                    &subject.setting,
                    &recorded.output(),
                    Some(&recorded.findings),
                )
            } else {
                CheckResults::default()
            };
        }
    }

    /// Sets the result, and the fields that repeat the last invocation.
    pub fn grade(&mut self, kind: SubjectKind) {
        if self.runs.is_empty() || self.ran_outgrown() {
            return;
        }
        self.summarise();
        if let Some(refusal) = self
            .runs
            .iter()
            .find_map(|run| run.refusal_of_the_fake(kind))
        {
            self.mark_skipped(Skip::NotEmulated, format!("not emulated: {refusal}"));
            self.runs
                .iter_mut()
                .for_each(|run| run.findings = CheckResults::default());
            return;
        }
        let has_fault = self.faults().next().is_some();
        let has_failure = self.failures(kind).next().is_some();
        // A note says that a real model left the script, which excuses failed checks and nothing else.
        if has_fault || !has_failure {
            self.note = None;
        }
        let is_proven = self.expectations().next().is_some()
            && self.wrong_inferences(kind).next().is_none()
            && self.unchecked().next().is_none();
        self.result = if self.note.is_some() {
            Grade::Observed
        } else if has_fault || has_failure {
            Grade::Fail
        } else if is_proven {
            Grade::Pass
        } else {
            Grade::Observed
        };
    }

    pub(super) fn summarise(&mut self) {
        let Some(output) = self.runs.last().map(RunRecord::output) else {
            return;
        };
        self.outcome = Some(output.classification.outcome);
        self.silent = output.classification.silent;
        self.exit = output.observation.ending.exit_code();
        self.status = output.status().map(String::from);
        self.response = output.response().map(String::from);
    }
}

impl RunRecord {
    /// What the fake said that it lacks, if it ended this run for that. A script may hide that it is the fake.
    fn refusal_of_the_fake(&self, kind: SubjectKind) -> Option<&str> {
        if self.observed.ending != Ending::Exit(NOT_EMULATED.into()) {
            return None;
        }
        let mut lines = self
            .observed
            .stderr
            .lines()
            .chain(self.observed.stdout.lines());
        let words = lines.find_map(|line| line.strip_prefix("fake-agy: "));
        let feature = words.map(|words| words.trim_end().trim_end_matches(" is not emulated"));
        feature.or((kind == SubjectKind::Emulated).then_some("the fake gave no reason"))
    }
}
