//! The flags and subcommands of a usage text.
//!
//! `diff` takes each side's help apart with [`Help::extract`], to tell a flag that is gone from other words.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

/// Entries by name; a flag's has its dashes.
#[derive(Debug, PartialEq)]
pub struct Help(pub BTreeMap<String, HelpEntry>);

#[derive(Debug, PartialEq)]
pub struct HelpEntry {
    pub description: String,
    /// The choices listed in brackets, such as `(low|medium|high)`.
    pub values: Vec<String>,
    pub default: Option<String>,
}

static ROW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^  ([-a-zA-Z][-_a-zA-Z0-9]*) {2,}(.*)$").unwrap());
static VALUES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\(([-a-z]+(?:(?:\||, )[-a-z]+)+)\)").unwrap());
static DEFAULT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(default ([^)]*)\)").unwrap());

impl Help {
    /// Takes the entries out of `text`, and returns them with the lines that are left.
    pub fn extract(text: &str) -> (Self, Vec<&str>) {
        let mut entries = BTreeMap::new();
        let mut rest = Vec::new();
        let mut in_usage = false;
        for line in text.lines() {
            in_usage |= line.starts_with("Usage");
            let Some(row) = in_usage.then(|| ROW.captures(line)).flatten() else {
                rest.push(line);
                continue;
            };
            let listed = VALUES.captures(&row[2]);
            let values = listed
                .iter()
                .flat_map(|list| list[1].split(['|', ',']))
                .map(|value| value.trim().into());
            let default = DEFAULT.captures(&row[2]).map(|default| default[1].into());
            entries.insert(
                row[1].into(),
                HelpEntry {
                    description: row[2].into(),
                    values: values.collect(),
                    default,
                },
            );
        }
        (Self(entries), rest)
    }
}
