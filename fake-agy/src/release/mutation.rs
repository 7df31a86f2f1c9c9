//! Lets a test invert one row of the release table, to see whether a scenario notices.

use semver::Version;

use super::{TABLE, number, releases};

/// Names the behaviour to invert.
pub const FLIP_VARIABLE: &str = "FAKE_AGY_FLIP";

/// Each behaviour that shows on this system, with the releases on both sides of each edge of its range.
pub fn behaviours() -> Vec<(&'static str, Vec<Version>)> {
    let known = releases();
    let rows = TABLE.iter().filter(|row| row.shows_on_this_system());
    rows.map(|row| {
        let edges = known.windows(2).filter(|pair| row.covers(number(&pair[0])) != row.covers(number(&pair[1])));
        let mut sides: Vec<Version> = edges.flatten().cloned().collect();
        sides.dedup();
        (row.name, sides)
    })
    .collect()
}

pub(super) fn flipped() -> Result<Option<usize>, String> {
    let Ok(name) = std::env::var(FLIP_VARIABLE) else { return Ok(None) };
    let index = TABLE.iter().position(|row| row.name == name);
    index.map(Some).ok_or_else(|| format!("{FLIP_VARIABLE}: no behaviour is named {name:?}"))
}
