//! What changed between two records. It compares observations, and so sees what no check foresaw.
//!
//! [`Drift::between`] compares two records, and [`changes`] one scenario. Each file looks at one aspect:
//!
//! | File | Looks at | Grade |
//! |---|---|---|
//! | `behaviour` | The exit code, status and outcome; what was refused | Breaking |
//! | `payload` | What we scripted: the prompt, the answer, a tool's output, written files | Breaking |
//! | `framing` | Whether stdout parses; which events come, and how many | Breaking, but for additions |
//! | `fields` | The fields of each event | By field |
//! | `hooks` | Which hooks run, and what they get | Breaking, but for additions |
//! | `acp` | What an ACP client is asked, and which of the frames' values are for programs | Breaking |
//! | `wording` | agy's own prose, and its help | Notable, but for a flag that is gone |
//! | `checks` | Checks that held and now fail | By check |
//!
//! `causes` gives the breaking changes of one cause one sentence. `coverage` says what could not be compared, `rerun` sorts out chance, and `verdict` sums it all up.

mod acp;
mod behaviour;
mod causes;
mod checks;
mod coverage;
mod fields;
mod framing;
mod hooks;
mod payload;
mod phrases;
mod rerun;
mod undated;
mod values;
mod verdict;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use causes::{Cause, by_cause, rename_without};
pub use undated::{Placement, undated_between, undated_sentence};
pub use values::{Values, values_of};
pub use verdict::DriftVerdict;

use crate::records::record::{Record, RunRecord, ScenarioEntry, SubjectIdentity};
use crate::suite::observation::Output;
use coverage::Coverage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// A caller that worked may stop working.
    Breaking,
    /// An addition, or other words.
    Notable,
}

crate::support::display_as_serialized!(Severity);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    pub severity: Severity,
    /// What changed.
    pub what: Topic,
    /// What a caller will notice.
    pub text: String,
    /// The sentence that a breaking change shares with the others of its cause.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cause: String,
}

/// What a change is about. Baselines name it as it is displayed, such as `exit` or `field:result.usage`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Exit,
    Status,
    Outcome,
    Permission,
    Pipe,
    Stdout,
    Stderr,
    Usage,
    Events,
    ToolOutput,
    Check,
    Event(String),
    Field(String),
    File(String),
    Flag(String),
    Subcommand(String),
    /// Something that the model got, such as its `prompt`.
    Model(&'static str),
    /// The `runs` or the `input` of hooks.
    Hook(&'static str),
}

impl std::fmt::Display for Topic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exit => write!(formatter, "exit"),
            Self::Status => write!(formatter, "status"),
            Self::Outcome => write!(formatter, "outcome"),
            Self::Permission => write!(formatter, "permission"),
            Self::Pipe => write!(formatter, "pipe"),
            Self::Stdout => write!(formatter, "stdout"),
            Self::Stderr => write!(formatter, "stderr"),
            Self::Usage => write!(formatter, "usage"),
            Self::Events => write!(formatter, "events"),
            Self::ToolOutput => write!(formatter, "tool-output"),
            Self::Check => write!(formatter, "check"),
            Self::Event(kind) => write!(formatter, "event:{kind}"),
            Self::Field(path) => write!(formatter, "field:{path}"),
            Self::File(path) => write!(formatter, "file:{path}"),
            Self::Flag(name) => write!(formatter, "flag:{name}"),
            Self::Subcommand(name) => write!(formatter, "subcommand:{name}"),
            Self::Model(aspect) => write!(formatter, "model:{aspect}"),
            Self::Hook(aspect) => write!(formatter, "hook:{aspect}"),
        }
    }
}

impl Serialize for Topic {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Change {
    pub fn breaking(what: Topic, text: impl Into<String>) -> Self {
        Self {
            severity: Severity::Breaking,
            what,
            text: text.into(),
            cause: String::new(),
        }
    }

    fn notable(what: Topic, text: impl Into<String>) -> Self {
        Self {
            severity: Severity::Notable,
            what,
            text: text.into(),
            cause: String::new(),
        }
    }

    pub fn is_breaking(&self) -> bool {
        self.severity == Severity::Breaking
    }
}

/// Changes by scenario id.
pub type Changes = BTreeMap<String, Vec<Change>>;

#[derive(Debug, Clone, Serialize)]
pub struct Drift {
    pub old: SubjectIdentity,
    pub new: SubjectIdentity,
    /// How the two sides differ in more than their release.
    pub caveats: Vec<String>,
    /// Changes of agy that may or may not fall between these two releases.
    pub undated: Vec<String>,
    pub changes: Changes,
    /// Changes that only one of two runs showed.
    pub flaky: Changes,
    /// The flaky scenarios in which it was the new side that broke.
    pub unsteady: BTreeSet<String>,
    /// Changes that the baseline accepts, each with its reason.
    pub accepted: BTreeMap<String, Vec<(Change, String)>>,
    pub unchanged: Vec<String>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Drift {
    pub fn between(old: &Record, new: &Record) -> Self {
        let mut drift = Self {
            old: old.subject.clone(),
            new: new.subject.clone(),
            caveats: caveats(old, new),
            undated: undated_between(&old.subject, &new.subject),
            changes: Changes::new(),
            flaky: Changes::new(),
            unsteady: BTreeSet::new(),
            accepted: BTreeMap::new(),
            unchanged: Vec::new(),
            coverage: Coverage::default(),
        };
        let is_scripted = old.subject.follows_script() && new.subject.follows_script();
        let ids: BTreeSet<_> = old.scenarios.keys().chain(new.scenarios.keys()).collect();
        for id in ids {
            let Some((before, after)) = drift.coverage.admit(id, old, new) else {
                continue;
            };
            let found = changes(before, after, is_scripted);
            if found.is_empty() {
                drift.unchanged.push(id.clone());
            } else {
                drift.changes.insert(id.clone(), found);
            }
        }
        drift
    }

    /// How many scenarios have a change of this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.changes
            .values()
            .filter(|changes| changes.iter().any(|change| change.severity == severity))
            .count()
    }
}

/// One invocation on both sides.
struct Pair<'a> {
    /// The new side's inputs, which are the old side's too.
    given: &'a RunRecord,
    old: Output<'a>,
    new: Output<'a>,
    /// Both models said what the scenario scripts, so the payload is known.
    is_scripted: bool,
}

/// What a caller will notice in one scenario that both sides ran with the same inputs.
pub fn changes(before: &ScenarioEntry, after: &ScenarioEntry, is_scripted: bool) -> Vec<Change> {
    let mut all = Vec::new();
    for (index, (old, new)) in before.runs.iter().zip(&after.runs).enumerate() {
        for mut change in invocation_changes(old, new, is_scripted) {
            if change.is_breaking() && after.runs.len() > 1 {
                change.text += &format!(" (invocation {})", index + 1);
            }
            if !all.contains(&change) {
                all.push(change);
            }
        }
    }
    if !all.iter().any(Change::is_breaking) {
        all.extend(framing::conversation_change(before, after));
    }
    causes::name_the_rest(&mut all);
    all.sort_by_key(|change| change.severity);
    all
}

fn invocation_changes(old: &RunRecord, new: &RunRecord, is_scripted: bool) -> Vec<Change> {
    let mut found = Vec::new();
    if old.observed != new.observed {
        let pair = Pair {
            given: new,
            old: old.output(),
            new: new.output(),
            is_scripted,
        };
        found = behaviour::changes(&pair);
        found.extend(payload::file_changes(&pair));
        found.extend(framing::changes(&pair));
        found.extend(fields::changes(&pair));
        found.extend(acp::changes(&pair));
        found.extend(hooks::changes(&pair));
        found.extend(wording::changes(&pair));
        if pair.has_same_outcome() {
            found.extend(payload::changes(&pair));
        } else {
            // With another outcome, the counters, steps and answer differ as a matter of course.
            let is_error_text =
                |what: &Topic| matches!(what, Topic::Field(path) if path == "result.error");
            found.retain(|change| {
                change.is_breaking() || change.what == Topic::Stderr || is_error_text(&change.what)
            });
        }
        causes::name_shared(&pair, &mut found);
    }
    let is_explained = found.iter().any(Change::is_breaking);
    found.extend(checks::changes(&old.findings, &new.findings, is_explained));

    let broken: Vec<_> = found
        .iter()
        .filter(|it| it.is_breaking())
        .map(|it| it.what.clone())
        .collect();
    found.retain(|change| change.is_breaking() || !broken.contains(&change.what));
    found
}

impl Pair<'_> {
    fn has_same_outcome(&self) -> bool {
        self.old.classification.outcome == self.new.classification.outcome
    }
}

/// Scenario ids with the changes that they share, breaking ones first.
///
/// A scenario's breaking changes stay together, since they have one cause as a rule. A notable change
/// is listed once, however many scenarios show it.
pub fn grouped(changes: &Changes) -> Vec<(Vec<&str>, Vec<&Change>)> {
    let mut ids_by_changes = BTreeMap::<Vec<&Change>, Vec<&str>>::new();
    for (id, changes) in changes {
        let (breaking, notable): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.is_breaking());
        for change in notable {
            ids_by_changes.entry(vec![change]).or_default().push(id);
        }
        if !breaking.is_empty() {
            ids_by_changes.entry(breaking).or_default().push(id);
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (changes, ids) in ids_by_changes {
        groups
            .entry((changes[0].severity, ids))
            .or_default()
            .extend(changes);
    }
    groups
        .into_iter()
        .map(|((_, ids), changes)| (ids, changes))
        .collect()
}

fn caveats(old_record: &Record, new_record: &Record) -> Vec<String> {
    let old = &old_record.subject;
    let new = &new_record.subject;
    let aspects = [
        ("kind", old.kind.to_string(), new.kind.to_string()),
        (
            "route",
            old.setting.route.to_string(),
            new.setting.route.to_string(),
        ),
        (
            "system",
            old.setting.system.to_string(),
            new.setting.system.to_string(),
        ),
    ];
    let mut caveats = Vec::new();
    for (aspect, was, is) in aspects.into_iter().filter(|(_, was, is)| was != is) {
        caveats.push(format!(
            "The sides differ in {aspect} ({was}, then {is}), which may explain a change."
        ));
    }
    if !old.follows_script() || !new.follows_script() {
        caveats.push(
            "A real model chose its own words, so answers and written files were not held equal."
                .into(),
        );
    }
    let mut runs = old_record
        .scenarios
        .values()
        .chain(new_record.scenarios.values())
        .flat_map(|entry| &entry.runs);
    if runs.any(|run| run.observed.contents.is_none()) {
        caveats
            .push("A record of format 1 lacks prompts and the text of files, so only checks looked at those.".into());
    }
    caveats
}
