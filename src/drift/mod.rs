//! What changed between two records. It compares observations, and so sees what no check foresaw.

mod behaviour;
mod shape;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::record::{Entry, Grade, Identity, Record};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// A caller that worked may stop working.
    Breaking,
    /// An addition, or other words.
    Notable,
}

crate::scope::display_as_serialized!(Severity);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    pub severity: Severity,
    /// What changed, as a baseline names it: `exit`, `field:result.usage`, `flag:--effort`.
    pub what: String,
    /// What a caller will notice.
    pub text: String,
}

impl Change {
    fn breaking(what: impl Into<String>, text: String) -> Self {
        Self { severity: Severity::Breaking, what: what.into(), text }
    }

    fn notable(what: impl Into<String>, text: String) -> Self {
        Self { severity: Severity::Notable, what: what.into(), text }
    }
}

/// Changes by scenario id.
pub type Changes = BTreeMap<String, Vec<Change>>;

#[derive(Debug, Clone, Serialize)]
pub struct Drift {
    pub old: Identity,
    pub new: Identity,
    /// How the two sides differ in more than their release.
    pub caveats: Vec<String>,
    pub changes: Changes,
    /// Changes that a second run did not repeat.
    pub flaky: Changes,
    /// Changes that the baseline accepts, each with its reason.
    pub accepted: BTreeMap<String, Vec<(Change, String)>>,
    pub unchanged: Vec<String>,
    /// Why each of these was run by one side at most.
    pub not_compared: BTreeMap<String, String>,
    /// How many of those could not run, as opposed to being skipped.
    pub errors: usize,
}

impl Drift {
    pub fn between(old: &Record, new: &Record) -> Self {
        let mut drift = Self {
            old: old.subject.clone(),
            new: new.subject.clone(),
            caveats: caveats(&old.subject, &new.subject),
            changes: Changes::new(),
            flaky: Changes::new(),
            accepted: BTreeMap::new(),
            unchanged: Vec::new(),
            not_compared: BTreeMap::new(),
            errors: old.count(Grade::Error).max(new.count(Grade::Error)),
        };
        let mut rewritten = Vec::new();
        for id in old.scenarios.keys().chain(new.scenarios.keys()).collect::<BTreeSet<_>>() {
            match (ran(old, id), ran(new, id)) {
                (Ok(before), Ok(after)) if before.runs.len() == after.runs.len() => {
                    if before.inputs_hash != after.inputs_hash {
                        rewritten.push(id.as_str());
                    }
                    match changes(before, after) {
                        found if found.is_empty() => drift.unchanged.push(id.clone()),
                        found => drop(drift.changes.insert(id.clone(), found)),
                    }
                }
                (before, after) => {
                    let why = match (before, after) {
                        (Ok(_), Ok(_)) => "the scenario's text differs in its number of invocations".into(),
                        (Err(why), Ok(_)) => format!("not run on the old side: {why}"),
                        (Ok(_), Err(why)) => format!("not run on the new side: {why}"),
                        (Err(_), Err(_)) => "run on neither side".into(),
                    };
                    drift.not_compared.insert(id.clone(), why);
                }
            }
        }
        if !rewritten.is_empty() {
            drift.caveats.push(format!(
                "The scenario text differs between the sides, which may explain a change in: {}.",
                rewritten.join(", ")
            ));
        }
        drift
    }

    pub fn compared(&self) -> usize {
        let differing: BTreeSet<_> = self.changes.keys().chain(self.flaky.keys()).chain(self.accepted.keys()).collect();
        differing.len() + self.unchanged.len()
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.changes.values().filter(|changes| changes.iter().any(|change| change.severity == severity)).count()
    }

    /// The scenarios that were not compared, by reason.
    pub fn not_compared_by_reason(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        self.not_compared.iter().for_each(|(id, why)| by_reason.entry(why.as_str()).or_default().push(id.as_str()));
        by_reason
    }

    /// Moves to `flaky` each change that `again`, a rerun of the changed scenarios, does not show.
    pub fn keep_repeated(&mut self, again: &Self) {
        for (id, changes) in self.changes.iter_mut().filter(|(id, _)| !again.not_compared.contains_key(*id)) {
            // A breaking change that comes back with other values has still come back.
            let repeats = |change: &Change| {
                let mut rerun = again.changes.get(id).into_iter().flatten();
                rerun.any(|other| {
                    other == change || (change.severity == Severity::Breaking && other.what == change.what)
                })
            };
            let vanished: Vec<_> = changes.extract_if(.., |change| !repeats(change)).collect();
            self.flaky.extend((!vanished.is_empty()).then(|| (id.clone(), vanished)));
        }
        self.changes.retain(|_, changes| !changes.is_empty());
    }
}

/// Scenario ids with the changes that they share, breaking ones first.
///
/// A scenario's breaking changes stay together, since they tell one story. A notable change is
/// told once, however many scenarios show it.
pub fn grouped(changes: &Changes) -> Vec<(Vec<&str>, Vec<&Change>)> {
    let mut ids_by_story = BTreeMap::<Vec<&Change>, Vec<&str>>::new();
    for (id, changes) in changes {
        let (breaking, notable): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.severity == Severity::Breaking);
        let stories = notable.into_iter().map(|change| vec![change]).chain([breaking]);
        stories.filter(|story| !story.is_empty()).for_each(|story| ids_by_story.entry(story).or_default().push(id));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (story, ids) in ids_by_story {
        groups.entry((story[0].severity, ids)).or_default().extend(story);
    }
    groups.into_iter().map(|((_, ids), changes)| (ids, changes)).collect()
}

fn ran<'a>(record: &'a Record, id: &str) -> Result<&'a Entry, &'a str> {
    let entry = record.scenarios.get(id).ok_or("not in its suite")?;
    if entry.ran() { Ok(entry) } else { Err(entry.note.as_deref().unwrap_or("no invocation is recorded")) }
}

/// What a caller will notice in one scenario that both sides ran.
pub fn changes(before: &Entry, after: &Entry) -> Vec<Change> {
    let mut all = Vec::new();
    for (index, (old, new)) in
        before.runs.iter().zip(&after.runs).enumerate().filter(|(_, (old, new))| old.observed != new.observed)
    {
        let (old, new) = (old.output(), new.output());
        let mut found = behaviour::changes(&old, &new);
        found.extend(shape::changes(&old, &new));
        found.extend(wording::changes(&old, &new));
        for mut change in found {
            let is_breaking = change.severity == Severity::Breaking;
            if is_breaking && after.runs.len() > 1 {
                change.text += &format!(" (invocation {})", index + 1);
            }
            // With another outcome, the counters, steps and answer differ as a matter of course.
            let is_news = is_breaking
                || old.verdict.outcome == new.verdict.outcome
                || ["stderr", "field:result.error"].contains(&&*change.what);
            if is_news && !all.contains(&change) {
                all.push(change);
            }
        }
    }
    all.sort_by_key(|change| change.severity);
    all
}

fn caveats(old: &Identity, new: &Identity) -> Vec<String> {
    let aspects = [
        ("kind", old.kind.to_string(), new.kind.to_string()),
        ("route", old.setting.route.to_string(), new.setting.route.to_string()),
        ("system", old.setting.system.to_string(), new.setting.system.to_string()),
    ];
    let differing = aspects.into_iter().filter(|(_, old, new)| old != new);
    differing
        .map(|(aspect, old, new)| {
            format!("The sides differ in {aspect} ({old}, then {new}), which may explain a change.")
        })
        .collect()
}

/// A value or a line, short enough for one line of a report.
fn brief(text: &str) -> String {
    const LONGEST: usize = 160;
    if text.len() > LONGEST { format!("{}…", &text[..text.floor_char_boundary(LONGEST)]) } else { text.into() }
}

/// Two texts without the words that they share at either end, so that the difference shows,
/// and reads the same wherever it occurs.
fn contrast(old: &str, new: &str) -> (String, String) {
    const SHOWN_WHOLE: usize = 40;
    if old.len().max(new.len()) <= SHOWN_WHOLE {
        return (old.into(), new.into());
    }
    let words = |text| str::split_inclusive(text, [' ', '\n']);
    let shared = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = words(old).zip(words(new)).map_while(shared).sum();
    let end: usize = words(&old[start..]).rev().zip(words(&new[start..]).rev()).map_while(shared).sum();
    let middle = |text: &str| brief(text[start..text.len() - end].trim_matches(' '));
    (middle(old), middle(new))
}

/// Such as "says `b` in place of `a`".
fn rewording(old: &str, new: &str) -> String {
    match contrast(old, new) {
        (from, to) if from == to => "differs only in spaces or far from its start".into(),
        (from, to) if from.is_empty() => format!("now says `{to}`"),
        (from, to) if to.is_empty() => format!("no longer says `{from}`"),
        (from, to) => format!("says `{to}` in place of `{from}`"),
    }
}
