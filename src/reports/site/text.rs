//! Short forms that several pages use: of a list of releases, and of a long text.

use std::sync::LazyLock;

use semver::Version;

use crate::suite::releases;
use crate::support::text::shortened;

static KNOWN_RELEASES: LazyLock<Vec<Version>> = LazyLock::new(releases::all);

/// `1.2.0–1.2.5, 1.3.3`: `versions`, with three or more neighbours among `recorded` as a range.
/// Both are sorted.
pub fn version_ranges(versions: &[&Version], recorded: &[&Version]) -> String {
    let mut parts = Vec::new();
    for neighbours in versions.chunk_by(|a, b| are_neighbours(a, b, recorded)) {
        match neighbours {
            [first, _, .., last] => parts.push(format!("{first}–{last}")),
            few => parts.extend(few.iter().map(ToString::to_string)),
        }
    }
    parts.join(", ")
}

/// A range never spans a release that is known to exist and has no record, since it would speak for it.
fn are_neighbours(older: &Version, newer: &Version, recorded: &[&Version]) -> bool {
    let next_recorded = recorded.get(recorded.partition_point(|other| *other <= older));
    let next_known = KNOWN_RELEASES.get(KNOWN_RELEASES.partition_point(|other| other <= older));
    next_recorded == Some(&newer) && next_known.is_none_or(|next| next >= newer)
}

/// The start of a text that may be megabytes long, and how much is left out. The record has all of it.
pub fn excerpt(text: &str, most_bytes: usize) -> String {
    let start = shortened(text, most_bytes);
    match text.len() - text.floor_char_boundary(most_bytes) {
        0 => start.into_owned(),
        left_out => format!("{start} ({left_out} more bytes)"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_neighbours_make_a_range() {
        let all: Vec<_> = (0..8).map(|patch| Version::new(1, 0, patch)).collect();
        let some = [0, 1, 2, 4, 6, 7].map(|index| &all[index]);
        assert_eq!(
            version_ranges(&some, &Vec::from_iter(&all)),
            "1.0.0–1.0.2, 1.0.4, 1.0.6, 1.0.7"
        );
    }

    #[test]
    fn an_excerpt_ends_at_a_character_and_counts_the_rest() {
        assert_eq!(excerpt("한글", 6), "한글");
        assert_eq!(excerpt("한글", 5), "한… (3 more bytes)");
    }
}
