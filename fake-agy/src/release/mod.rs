//! The releases that the fake knows, and all that differs between them.

use semver::Version;

/// The first and last patch of each minor series of version 1.
const SERIES: [(u64, u64, u64); 5] = [(1, 8, 28), (2, 0, 17), (3, 0, 6), (4, 0, 12), (5, 0, 19)];

/// Every release that the fake can be, oldest first.
pub fn releases() -> Vec<Version> {
    SERIES
        .into_iter()
        .flat_map(|(minor, first, last)| (first..=last).map(move |patch| Version::new(1, minor, patch)))
        .collect()
}

/// One release of each run of neighbours that behave alike, oldest first.
pub fn distinct_releases() -> Vec<Version> {
    releases()
}
