//! Lets a test invert one row of the release table, to see whether a scenario notices.

use semver::Version;

use super::row::{Edge, Number};
use super::{ReleaseError, TABLE, numbers};

/// Names the behaviour to invert.
pub const FLIP_VARIABLE: &str = "FAKE_AGY_FLIP";

/// Each behaviour that a scenario can pin on this system, with the releases on both sides of each edge.
pub fn behaviours() -> Vec<(&'static str, Vec<Version>)> {
    let known: Vec<Number> = numbers().collect();
    let mut behaviours = Vec::new();
    for row in TABLE {
        // No scenario may expect what agy does by chance.
        let is_chance = row.edges.iter().any(|edge| matches!(edge, Edge::ByChance(_)));
        if is_chance || !row.shows_on_this_system() {
            continue;
        }
        let edges = known.windows(2).filter(|pair| row.covers(pair[0]) != row.covers(pair[1]));
        let mut sides: Vec<Version> = edges.flatten().map(|&side| side.into()).collect();
        sides.dedup();
        behaviours.push((row.name, sides));
    }
    behaviours
}

pub(super) fn flipped() -> Result<Option<usize>, ReleaseError> {
    let Ok(name) = std::env::var(FLIP_VARIABLE) else { return Ok(None) };
    match TABLE.iter().position(|row| row.name == name) {
        Some(index) => Ok(Some(index)),
        None => Err(ReleaseError::UnknownBehaviour(name)),
    }
}
