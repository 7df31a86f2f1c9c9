//! The file names of scenarios, tables and records, by which pages link to each other.
//!
//! A record may come from anyone, so no text of it becomes a file name unchecked.

use std::collections::HashMap;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::reports::collection::{Collection, ResultTable, SharedRecord};
use crate::suite::scope::{Route, System};

/// How many characters of an id its file name keeps.
const LONGEST_SLUG: usize = 100;

/// A link to a scenario's page.
#[derive(Serialize)]
pub struct ScenarioLink<'a> {
    pub id: &'a str,
    pub title: &'a str,
    /// Its file, without the folder and the ending.
    pub slug: String,
}

impl<'a> ScenarioLink<'a> {
    /// `id` is one of the collection's scenarios.
    pub fn new(collection: &Collection<'a>, id: &str) -> Self {
        let (id, recorded) = collection
            .scenarios
            .get_key_value(id)
            .expect("a collection lists the scenarios of all its records");
        Self {
            id,
            title: &recorded.entry.title,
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
    /// The file on which two of its releases are compared.
    pub compare_page: String,
    pub route: Route,
}

impl TableLink {
    pub fn new(collection: &Collection, table: &ResultTable) -> Self {
        let system = match table.system {
            System::Linux => "Linux",
            System::Macos => "macOS",
            System::Windows => "Windows",
        };
        let key = format!("{}-{}", table.route, table.system);
        let is_front_page = std::ptr::eq(table, &collection.tables[0]);
        let (page, compare_page) = if is_front_page {
            ("index".into(), "compare".into())
        } else {
            (key.clone(), format!("compare-{key}"))
        };
        Self {
            name: format!("{system}, {} route", table.route),
            compare_page,
            route: table.route,
            key,
            page,
        }
    }
}

pub struct NamedRecord<'a> {
    pub record: &'a SharedRecord,
    /// Its file, without the folder and the ending.
    pub name: String,
}

/// Gives each record a different file name, also where case is ignored.
pub fn name_records<'a>(records: &[&'a SharedRecord]) -> Vec<NamedRecord<'a>> {
    let is_unsafe = |letter: char| !letter.is_ascii_alphanumeric() && letter != '.';
    let mut uses_by_name = HashMap::<String, usize>::new();
    let mut named = Vec::new();
    for record in records {
        // The stem holds a part of the suite's hash, which is any text that a record claims.
        let mut name = record.stem().replace(is_unsafe, "-");
        let uses = uses_by_name.entry(name.to_lowercase()).or_default();
        *uses += 1;
        if *uses > 1 {
            name += &format!("_{uses}");
        }
        named.push(NamedRecord { record, name });
    }
    named
}

/// A file name for any id: different for different ids, also where case is ignored, and valid on every system.
pub fn slug(id: &str) -> String {
    let mut readable = String::new();
    for letter in id.chars().take(LONGEST_SLUG) {
        let is_plain = matches!(letter, 'a'..='z' | '0'..='9' | '-');
        readable.push(if is_plain { letter } else { '_' });
    }
    // Without a slash, an id could be a name that Windows reserves, such as `con`.
    let is_reversible = readable.replace('_', "/") == id;
    if is_reversible && id.contains('/') {
        readable
    } else {
        format!("{readable}_.{}", hex::encode(&Sha256::digest(id)[..6]))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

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
        let slugs = BTreeSet::from(ids.map(slug));
        assert_eq!(slugs.len(), ids.len());
        assert!(slugs.contains("a_b") && !slugs.contains("con"));
        for slug in slugs {
            assert!(slug.len() < 120 && !slug.contains('/') && !slug.starts_with('.'));
        }
    }
}
