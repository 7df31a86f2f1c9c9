//! What things are called on the pages, and the files in which they are.

use std::sync::LazyLock;

use semver::Version;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::reports::collection::{Collection, Standing, Table};
use crate::suite::scope::System;

/// A link to a scenario's page.
#[derive(Clone, Serialize)]
pub struct ScenarioLink<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub slug: String,
}

impl<'a> ScenarioLink<'a> {
    pub fn new(collection: &Collection<'a>, id: &'a str) -> Self {
        Self {
            id,
            title: &collection.scenarios[id].entry.title,
            slug: slug(id),
        }
    }
}

/// A link to a table's matrix.
#[derive(Serialize)]
pub struct TableLink {
    pub name: String,
    /// Its anchor on other pages.
    pub key: String,
    /// Its file, without the ending.
    pub page: String,
}

impl TableLink {
    pub fn new(collection: &Collection, table: &Table) -> Self {
        let system = match table.system {
            System::Linux => "Linux",
            System::Macos => "macOS",
            System::Windows => "Windows",
        };
        let key = format!("{}-{}", table.route, table.system);
        let page = if std::ptr::eq(table, &collection.tables[0]) {
            "index".into()
        } else {
            key.clone()
        };
        Self {
            name: format!("{system}, {} route", table.route),
            key,
            page,
        }
    }
}

/// A file name for any id: different for different ids, also where case is ignored, and valid on every system.
pub fn slug(id: &str) -> String {
    let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-');
    let readable: String = id
        .chars()
        .take(100)
        .map(|letter| if is_plain(letter) { letter } else { '_' })
        .collect();
    if id.contains('/') && readable.replace('_', "/") == id {
        readable
    } else {
        format!("{readable}_.{}", hex::encode(&Sha256::digest(id)[..6]))
    }
}

pub fn area(id: &str) -> &str {
    id.split_once('/').map_or("other", |(area, _)| area)
}

/// `1.2.0–1.2.5, 1.3.3`: the sorted `versions`, with neighbours among `all` folded. A range never spans a release
/// that is known to exist and has no record, since it would speak for it.
pub fn ranges(versions: &[&Version], all: &[&Version]) -> String {
    static KNOWN: LazyLock<Vec<Version>> = LazyLock::new(crate::suite::releases::all);
    let are_neighbours = |a: &&Version, b: &&Version| {
        let next_recorded = all.get(all.partition_point(|other| other <= a));
        let next_known = KNOWN.get(KNOWN.partition_point(|other| other <= a));
        next_recorded == Some(b) && next_known.is_none_or(|next| next >= b)
    };
    let range = |neighbours: &[&Version]| match neighbours {
        [first, _, .., last] => format!("{first}–{last}"),
        few => few
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", "),
    };
    versions
        .chunk_by(are_neighbours)
        .map(range)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Standing {
    pub fn words(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::Measured => "measured",
            Self::Carried => "measured elsewhere",
            Self::Emulated => "emulated",
        }
    }
}

/// The start of a text that may be megabytes long. The record has all of it.
pub fn excerpt(text: &str, longest: usize) -> String {
    let end = text.floor_char_boundary(longest);
    if end == text.len() {
        text.into()
    } else {
        format!("{}… ({} more bytes)", &text[..end], text.len() - end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_gets_a_harmless_name_of_its_own() {
        let ids = [
            "a/b",
            "a_b",
            "A/b",
            "../a/b",
            "con",
            "답/한글",
            "답/영어",
            "",
            &"a/".repeat(300),
        ];
        let slugs = std::collections::BTreeSet::from(ids.map(slug));
        assert_eq!(slugs.len(), ids.len());
        assert!(slugs.contains("a_b") && !slugs.contains("con"));
        assert!(
            slugs
                .iter()
                .all(|slug| slug.len() < 120 && !slug.contains('/') && !slug.starts_with('.'))
        );
    }

    #[test]
    fn only_neighbours_are_folded() {
        let all: Vec<_> = (0..8).map(|patch| Version::new(1, 0, patch)).collect();
        let some = [0, 1, 2, 4, 6, 7].map(|index| &all[index]);
        assert_eq!(
            ranges(&some, &Vec::from_iter(&all)),
            "1.0.0–1.0.2, 1.0.4, 1.0.6, 1.0.7"
        );
    }
}
