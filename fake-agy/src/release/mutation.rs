//! Lets a test invert one row of the release table, to see whether a scenario notices.

use semver::Version;

use super::row::{Edge, Number};
use super::{ReleaseError, TABLE, numbers};

/// Names the behaviour to invert.
pub const FLIP_VARIABLE: &str = "FAKE_AGY_FLIP";

/// Each behaviour that a scenario can pin on this system, with pairs of releases that differ in it:
/// the neighbours at each edge, and for an undated edge the two in which it was seen to differ.
pub fn behaviours() -> Vec<(&'static str, Vec<[Version; 2]>)> {
    let mut behaviours = Vec::new();
    for row in TABLE {
        let mut pairs = Vec::new();
        for edge in row.edges {
            match *edge {
                Edge::At(release) => pairs.extend(around(release, release)),
                Edge::Between {
                    earliest,
                    latest,
                    placed_at,
                    ..
                } => {
                    pairs.extend(around(placed_at, placed_at));
                    pairs.extend(around(earliest, latest));
                }
                // No scenario may expect what agy does by chance.
                Edge::ByChance(_) => {}
            }
        }
        if row.shows_on_system(cfg!(windows)) && !pairs.is_empty() {
            behaviours.push((row.name, pairs));
        }
    }
    behaviours
}

/// The release before `first`, if there is one, and `last`.
fn around(first: Number, last: Number) -> Option<[Version; 2]> {
    let before = numbers().take_while(|&number| number < first).last()?;
    Some([before.into(), last.into()])
}

pub(super) fn flipped() -> Result<Option<usize>, ReleaseError> {
    let Ok(name) = std::env::var(FLIP_VARIABLE) else {
        return Ok(None);
    };
    match TABLE.iter().position(|row| row.name == name) {
        Some(index) => Ok(Some(index)),
        None => Err(ReleaseError::UnknownBehaviour(name)),
    }
}
