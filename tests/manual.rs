//! The commands that the README and the guides show, with their output, and the links of the whole manual.
//!
//! Each `console` block of a page is run in order, in one folder. In its output, `…` stands for any text in a line, and
//! alone for any lines. A block that says `file=PATH` after its language is written there first.

#![cfg(unix)]

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Bench, OWN_EXE, Ran};
use regex::Regex;
use rstest::rstest;

#[rstest]
fn what_a_page_shows_is_what_happens(
    #[files("README.md")]
    #[files("docs/guides/*.md")]
    page: PathBuf,
) {
    let bench = Bench::new();
    let text = std::fs::read_to_string(&page).unwrap();
    let mut sessions = 0;
    for block in Regex::new(r"(?ms)^```([^\n]*)\n(.*?)^```$")
        .unwrap()
        .captures_iter(&text)
    {
        if let Some((_, path)) = block[1].split_once(" file=") {
            bench.write(path, &block[2]);
        } else if &block[1] == "console" {
            let shown = &block[2];
            let happened = type_in(&bench, shown);
            assert!(
                pattern_of(shown).is_match(&happened),
                "--- shown\n{shown}--- happened\n{happened}"
            );
            sessions += 1;
        }
    }
    assert!(sessions > 0);
}

/// Runs the block's commands in one shell, and returns the screen.
fn type_in(bench: &Bench, shown: &str) -> String {
    let mut script = String::from("exec 2>&1\n");
    for line in shown.lines().filter(|line| line.starts_with("$ ")) {
        let command = line[2..].replace("cargo run --", "agy-conform");
        let quoted = shlex::try_quote(line).unwrap();
        script += &format!("status=$?; printf '%s\\n' {quoted}; (exit $status)\n{command}\n");
    }
    let folder = Path::new(OWN_EXE).parent().unwrap().display();
    let output = Command::new("sh")
        .args(["-c", &script])
        .current_dir(bench.root())
        .env("PATH", format!("{folder}:/usr/bin:/bin"))
        .env("HOME", bench.path("home"))
        .env("AGY_CONFORM_CACHE", bench.path("cache"))
        .env_remove("CLICOLOR_FORCE")
        .output();
    Ran::from(output.unwrap()).stdout
}

/// The width of a column follows the longest cell, so spaces match any number of them.
fn pattern_of(shown: &str) -> Regex {
    let spaces = Regex::new(" +").unwrap();
    let mut pattern = String::from("^");
    for line in shown.lines() {
        if line == "…" {
            pattern += r"(?:.*\n)*";
        } else {
            pattern += &spaces
                .replace_all(&regex::escape(line), " +")
                .replace('…', ".*");
            pattern += r"\n";
        }
    }
    Regex::new(&format!("{pattern}$")).unwrap()
}

#[rstest]
fn every_link_leads_to_a_file_and_its_heading(
    #[files("*.md")]
    #[files("docs/**/*.md")]
    page: PathBuf,
) {
    let text = std::fs::read_to_string(&page).unwrap();
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    for found in link.captures_iter(&text) {
        let target = match &found[1] {
            "" => page.clone(),
            path => page.with_file_name(path),
        };
        assert!(target.exists(), "{}", &found[0]);
        if let Some(anchor) = found.get(2) {
            let linked = std::fs::read_to_string(target).unwrap();
            let mut headings = linked.lines().filter(|line| line.starts_with('#'));
            assert!(
                headings.any(|line| anchor_of(line) == anchor.as_str()),
                "{}",
                &found[0]
            );
        }
    }
}

fn anchor_of(heading: &str) -> String {
    let mut words = heading.trim_start_matches('#').trim().to_lowercase();
    words.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
    words.replace(' ', "-")
}
