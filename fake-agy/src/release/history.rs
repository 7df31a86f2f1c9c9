//! What each release changed, in the words of our own table. `agy changelog` prints it.

use semver::Version;

use super::row::{Edge, Number, Row};
use super::{OLDEST, Release, TABLE, numbers};

pub(crate) struct ReleaseChanges {
    pub release: Version,
    pub changes: Vec<String>,
}

impl Release {
    /// This release and every older one, newest first.
    pub fn history(self) -> Vec<ReleaseChanges> {
        let mut history = Vec::new();
        for number in numbers().filter(|number| *number <= self.number) {
            let changes = TABLE.iter().filter_map(|row| change_at(row, number));
            history.push(ReleaseChanges {
                release: number.into(),
                changes: changes.collect(),
            });
        }
        history.reverse();
        history
    }
}

fn change_at(row: &Row, number: Number) -> Option<String> {
    let edge = row.edges.iter().find(|edge| edge.release() == number)?;
    match edge {
        Edge::Between { summary, .. } => Some((*summary).to_owned()),
        Edge::At(_) if number != OLDEST => {
            let verb = if row.covers(number) { "starts" } else { "ends" };
            Some(format!("the behaviour `{}` {verb}", row.name))
        }
        Edge::At(_) | Edge::ByChance(_) => None,
    }
}
