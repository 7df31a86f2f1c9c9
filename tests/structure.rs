//! The folders import each other in one direction only, and the harness hardly knows the fake.

use std::path::Path;

use regex::Regex;
use rstest::rstest;

/// The path below `folder`, and the text, of each source file.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().flatten() {
        if entry
            .path()
            .extension()
            .is_some_and(|ending| ending == "rs")
        {
            let name = entry
                .path()
                .strip_prefix(&root)
                .unwrap()
                .to_str()
                .unwrap()
                .replace('\\', "/");
            sources.push((name, std::fs::read_to_string(entry.path()).unwrap()));
        }
    }
    sources
}

/// Each pair of modules directly below `parent` of which the first imports the second.
fn imports(folder: &str, parent: &str) -> Vec<(String, String)> {
    let path = Regex::new(&format!(r"\bcrate::{parent}(\w+|\{{[^}}]*)")).unwrap();
    let mut imports = Vec::new();
    for (name, text) in sources(folder) {
        let importer = name.split(['/', '.']).next().unwrap();
        for found in path.captures_iter(&text) {
            let imported = found[1]
                .split([',', '{'])
                .map(|item| item.trim().split(':').next().unwrap());
            imports.extend(
                imported
                    .filter(|name| *name != importer)
                    .map(|name| (importer.into(), name.into())),
            );
        }
    }
    imports
}

#[rstest]
#[case("src", "")]
#[case("src/records", "records::")]
#[case("src/running", "running::")]
#[case("src/suite", "suite::")]
#[case("src/support", "support::")]
#[case("agy-common/src", "")]
#[case("fake-agy/src", "")]
fn no_folders_import_each_other_in_a_circle(#[case] folder: &str, #[case] parent: &str) {
    let mut left = imports(folder, parent);
    assert!(!left.is_empty());
    // Take away what imports nothing, again and again. Only a circle remains.
    loop {
        let before = left.clone();
        left.retain(|(_, imported)| before.iter().any(|(importer, _)| importer == imported));
        if left.len() == before.len() {
            break;
        }
    }
    left.sort();
    left.dedup();
    assert_eq!(left, []);
}

#[test]
fn at_most_five_files_of_the_harness_import_the_fake() {
    let mut importers = sources("src");
    importers.retain(|(_, text)| text.contains("fake_agy::"));
    let names: Vec<_> = importers.iter().map(|(name, _)| name).collect();
    assert!((1..=5).contains(&names.len()), "{names:?}");
}
