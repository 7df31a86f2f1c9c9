//! Regrades drift for one user, so that each cause is told once and the alarm rings only for what can break them.

use crate::real_agy::own_usage::OwnUsage;
use crate::real_agy::own_usage::probes::{ANSWER_ID, Decision, Question};
use crate::records::drift::{Change, Drift, Topic};
use crate::records::record::Record;
use crate::suite::outcome::Outcome;

use super::{last_output, last_run, sentences};

impl OwnUsage {
    /// Gives the situations that failed, and now end in the ordinary answer.
    pub(super) fn grade_for_this_user(
        &self,
        drift: &mut Drift,
        records: &[Record; 2],
    ) -> Vec<String> {
        let mut has_changed_decision = false;
        for id in self.probes.keys() {
            let is_chance = drift.flaky.contains_key(id) && !drift.changes.contains_key(id);
            let decisions = self.decisions(id, records).filter(|_| !is_chance);
            if let Some([was, is]) = decisions.filter(|[was, is]| was != is) {
                // The rest of the output differs because of this.
                let text = format!(
                    "it was {}, and is now {}",
                    sentences::state(was),
                    sentences::state(is)
                );
                drift
                    .changes
                    .insert(id.clone(), vec![Change::breaking(Topic::Permission, text)]);
                drift.unchanged.retain(|other| other != id);
                has_changed_decision |= id.starts_with("actions/");
            }
        }

        let mut mended = Vec::new();
        for (id, probe) in &self.probes {
            let Some(changes) = drift.changes.get_mut(id) else {
                continue;
            };
            let is_harmless = match &probe.question {
                Question::Situation { phrase, .. } if is_mended(id, records) => {
                    mended.push(phrase.to_string());
                    true
                }
                // An action's probe tells it better.
                Question::Situation { .. } => {
                    has_changed_decision && changes.iter().any(|it| it.what == Topic::Permission)
                }
                // No model calls a server that was never loaded.
                Question::Server { .. } => {
                    self.decisions(id, records) == Some([Decision::Stopped; 2])
                }
                // Whatever else has changed, the other probes tell.
                Question::Customisation { .. } => {
                    let has_changed = self
                        .decisions(id, records)
                        .is_some_and(|[was, is]| was != is);
                    changes.retain(|change| has_changed || change.what == Topic::Hook("input"));
                    changes.is_empty()
                }
                Question::Action { .. } | Question::Rule { .. } => false,
            };
            if is_harmless {
                drift.changes.remove(id);
                drift.unchanged.push(id.clone());
            }
        }
        mended
    }

    pub(super) fn decisions(&self, id: &str, [old, new]: &[Record; 2]) -> Option<[Decision; 2]> {
        let proof = self.probes.get(id)?.question.proof()?;
        let decision = |record| Some(Decision::read(proof, last_run(record, id)?));
        Some([decision(old)?, decision(new)?])
    }
}

fn is_mended(id: &str, [old, new]: &[Record; 2]) -> bool {
    let outputs = [
        last_output(old, id),
        last_output(new, id),
        last_output(new, ANSWER_ID),
    ];
    let [Some(before), Some(after), Some(ordinary)] = outputs else {
        return false;
    };
    matches!(
        before.classification.outcome,
        Outcome::ModelError | Outcome::Hung
    ) && after.classification.outcome == Outcome::Answered
        && after.response() == ordinary.response()
}
