//! Neighbouring releases that behave alike, as one cell.

use std::collections::BTreeMap;

use agy_common::process::Ending;
use semver::Version;
use serde::Serialize;

use super::names::ranges;
use crate::records::record::{Grade, ScenarioEntry};
use crate::reports::collection::{Point, Standing};
use crate::suite::outcome::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    Answered,
    /// A failure that the exit code tells of.
    Reported,
    Silent,
    /// It hung or crashed.
    Stuck,
    NotRun,
}

#[derive(Serialize)]
pub struct Cell<'a> {
    pub first: &'a Version,
    /// In releases.
    pub width: usize,
    pub range: String,
    pub tone: Tone,
    /// Such as `timed out`.
    pub outcome: String,
    /// Such as `exit 0`; or why it was not run.
    pub ending: String,
    pub status: Option<&'a str>,
    pub standings: Vec<Share>,
    marks: Vec<Mark>,
    pub flags: Vec<&'static str>,
}

/// The releases of a cell that have one standing.
#[derive(Serialize)]
pub struct Share {
    standing: Standing,
    words: &'static str,
    count: usize,
    releases: String,
}

/// Where in a cell, in percent, releases are more than emulated.
#[derive(Serialize)]
struct Mark {
    standing: Standing,
    left: f64,
    width: f64,
}

/// Splits a row wherever a caller could break, or a cell's words would stop being true.
pub fn fold<'p, 'a>(points: &'p [Point<'a>]) -> impl Iterator<Item = &'p [Point<'a>]> {
    points.chunk_by(|before, after| match (before.shown(), after.shown()) {
        (Some(old), Some(new)) => {
            headline(old.entry) == headline(new.entry)
                && (old.entry.inputs_hash == new.entry.inputs_hash && !after.is_breaking())
                && flags(before).eq(flags(after))
        }
        (None, None) => before.excuse() == after.excuse(),
        _ => false,
    })
}

fn headline(entry: &ScenarioEntry) -> (Option<Outcome>, bool, Option<Ending>, Option<&str>) {
    (
        entry.outcome,
        entry.silent,
        entry.runs.last().map(|run| run.observed.ending),
        entry.status.as_deref(),
    )
}

fn flags(point: &Point) -> impl Iterator<Item = &'static str> {
    let all = [
        (
            point
                .shown()
                .is_some_and(|seen| seen.entry.result == Grade::Fail),
            "fails a check",
        ),
        (!point.disagreement.is_empty(), "the emulator disagrees"),
        (point.has_other_text, "another text of the scenario"),
    ];
    all.into_iter()
        .filter_map(|(holds, words)| holds.then_some(words))
}

impl<'a> Cell<'a> {
    /// `points` are one or more that [`fold`] keeps together.
    pub fn new(points: &[Point<'a>]) -> Self {
        let versions: Vec<_> = points.iter().map(|point| point.version).collect();
        let standings: Vec<_> = points
            .iter()
            .filter_map(|point| Some(point.shown()?.standing()))
            .collect();
        let entry = points[0].shown().map(|seen| seen.entry);
        let (outcome, is_silent, ending, status) = entry.map(headline).unwrap_or_default();
        Self {
            first: versions[0],
            width: points.len(),
            range: ranges(&versions, &versions),
            tone: match outcome {
                None => Tone::NotRun,
                Some(_) if is_silent => Tone::Silent,
                Some(Outcome::Answered) => Tone::Answered,
                Some(Outcome::Hung | Outcome::Crashed) => Tone::Stuck,
                Some(_) => Tone::Reported,
            },
            outcome: outcome.map_or("not run".into(), |outcome| {
                outcome.to_string().replace('-', " ")
            }),
            ending: ending.map_or_else(|| points[0].excuse().into(), |ending| ending.to_string()),
            status,
            marks: marks(&standings),
            standings: shares(&standings, &versions),
            flags: flags(&points[0]).collect(),
        }
    }
}

fn shares(standings: &[Standing], versions: &[&Version]) -> Vec<Share> {
    let mut by_standing = BTreeMap::<Standing, Vec<_>>::new();
    for (standing, version) in standings.iter().zip(versions) {
        by_standing.entry(*standing).or_default().push(*version);
    }
    let share = |(standing, some): (Standing, Vec<_>)| Share {
        standing,
        words: standing.words(),
        count: some.len(),
        releases: ranges(&some, versions),
    };
    by_standing.into_iter().map(share).collect()
}

fn marks(standings: &[Standing]) -> Vec<Mark> {
    let percent = |count: usize| (count * 1000 / standings.len()) as f64 / 10.0;
    let (mut marks, mut start) = (Vec::new(), 0);
    for run in standings.chunk_by(|a, b| a == b && *a == Standing::Real) {
        if run[0] != Standing::Emulated {
            marks.push(Mark {
                standing: run[0],
                left: percent(start),
                width: percent(run.len()),
            });
        }
        start += run.len();
    }
    marks
}
