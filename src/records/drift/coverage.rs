//! Which scenarios could be compared, and whether they are enough for a verdict.
//!
//! [`Coverage::admit`] is asked about each scenario, and [`Coverage::shortfall`] at the end.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::records::record::{Grade, Record, ScenarioEntry, Skip};
use crate::support::text::{counted, some_of};

#[derive(Debug, Default, Clone, Serialize)]
pub struct Coverage {
    pub compared: usize,
    /// Why each of these was run by one side at most.
    pub not_compared: BTreeMap<String, String>,
    /// How many of those could not run, as opposed to being skipped.
    pub errors: usize,
    /// Those that the old side ran, and of which the new side cannot show that they still work.
    #[serde(skip)]
    lost: Vec<String>,
    /// Those that matter to a user of the old side: not the ones for other settings or later releases.
    #[serde(skip)]
    gaps: Vec<String>,
}

impl Coverage {
    /// The two entries of a scenario, if they can be compared. Otherwise it notes why not.
    pub(super) fn admit<'a>(
        &mut self,
        id: &str,
        old: &'a Record,
        new: &'a Record,
    ) -> Option<(&'a ScenarioEntry, &'a ScenarioEntry)> {
        let before = old.scenarios.get(id);
        let after = new.scenarios.get(id);
        if let (Some(before), Some(after)) = (before, after)
            && before.can_be_compared_with(after)
        {
            self.compared += 1;
            return Some((before, after));
        }
        let why = match (
            before.filter(|entry| entry.ran()),
            after.filter(|entry| entry.ran()),
        ) {
            (Some(_), Some(_)) => "the scenario's text differs between the sides".into(),
            (None, Some(_)) => format!("not run on the old side: {}", why_not_run(before)),
            (Some(_), None) => format!("not run on the new side: {}", why_not_run(after)),
            (None, None) => format!("run on neither side: {}", why_not_run(before)),
        };
        self.not_compared.insert(id.into(), why);

        let is_error =
            |entry: Option<&ScenarioEntry>| entry.is_some_and(|entry| entry.result == Grade::Error);
        let old_skip = before.and_then(|entry| entry.skip);
        let new_skip = after.and_then(|entry| entry.skip);
        // An id that a whole suite lacks has been retired from it.
        let is_missing = after.is_none() && !new.suite.whole;
        let is_beyond_new = matches!(
            new_skip,
            Some(Skip::OtherRelease | Skip::NoScriptedModel | Skip::NotEmulated)
        );
        let is_left_out = |skip| matches!(skip, Some(Skip::OtherSetting | Skip::NotAsked));
        if is_error(before) || is_error(after) {
            self.errors += 1;
        } else if before.is_some_and(ScenarioEntry::ran) && (is_missing || is_beyond_new) {
            self.lost.push(id.into());
        } else if old_skip != Some(Skip::OtherRelease)
            && !is_left_out(old_skip)
            && !is_left_out(new_skip)
        {
            self.gaps.push(id.into());
        }
        None
    }

    /// Why too little was compared to call anything safe, if so.
    pub(super) fn shortfall(&self) -> Option<String> {
        let why = |ids: &[String]| {
            ids.first()
                .map(|id| format!(" ({})", self.not_compared[id]))
                .unwrap_or_default()
        };
        if self.errors > 0 {
            Some(format!(
                "{} could not run",
                counted(self.errors, "scenario")
            ))
        } else if self.compared == 0 {
            Some(format!(
                "no scenario was run by both sides{}",
                why(&[&self.lost[..], &self.gaps].concat())
            ))
        } else if !self.lost.is_empty() {
            let ids = Vec::from_iter(self.lost.iter().map(String::as_str));
            Some(format!(
                "only the old side shows {}{}",
                some_of(&ids),
                why(&self.lost)
            ))
        } else if self.gaps.len() > self.compared {
            let all = self.compared + self.gaps.len();
            Some(format!(
                "only {} of {all} scenarios could be compared{}",
                self.compared,
                why(&self.gaps)
            ))
        } else {
            None
        }
    }

    /// The scenarios that were not compared, by reason.
    pub fn by_reason(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for (id, why) in &self.not_compared {
            by_reason.entry(why.as_str()).or_default().push(id.as_str());
        }
        by_reason
    }
}

fn why_not_run(entry: Option<&ScenarioEntry>) -> &str {
    match entry {
        Some(entry) => entry.note.as_deref().unwrap_or("no invocation is recorded"),
        None => "not in its record, so narrow the selection with --filter or record it",
    }
}
