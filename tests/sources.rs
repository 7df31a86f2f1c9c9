//! A reader must be able to find the sources that the bundled scenarios cite.

use agy_conform::suite::scenario::Suite;

/// Two Korean articles, and the public reports and captures of which only the text is known.
const WITHOUT_AN_ADDRESS: [&str; 3] = ["headless-article", "mcp-article", "unattributed"];

#[test]
fn only_the_listed_sources_lack_an_address() {
    let mut lacking = Vec::new();
    for (name, source) in Suite::load(None).unwrap().sources {
        match source.url {
            Some(url) => assert!(url.starts_with("https://"), "{name} has the address {url}"),
            None => lacking.push(name),
        }
    }
    assert_eq!(lacking, WITHOUT_AN_ADDRESS);
}

#[test]
fn the_changelog_is_a_source() {
    let sources = Suite::load(None).unwrap().sources;
    assert!(
        sources["changelog"]
            .url
            .as_ref()
            .unwrap()
            .ends_with("/CHANGELOG.md")
    );
}

#[test]
fn every_page_of_the_documentation_is_dated() {
    for (name, source) in Suite::load(None).unwrap().sources {
        if name.starts_with("docs-") {
            assert!(
                source.since.is_some(),
                "{name} has no `since`, so it would vouch for every earlier release"
            );
        }
    }
}
