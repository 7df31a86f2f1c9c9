//! `report`: merging records, and the files that it writes.
//!
//! The fake makes five small records once. Each test edits copies of them with [`record`], makes a site
//! with [`site_of`] or [`site_with`], and reads its pages.

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use agy_conform::records::drift::{Change, Drift, Severity, Topic};
use agy_conform::records::record::Record;
use agy_conform::reports::{markdown, terminal};
use common::Bench;
use regex::Regex;
use rstest::rstest;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use walkdir::WalkDir;

const TIMEOUT: &str = "timeout/one-second";

/// A record of two scenarios for each of five emulated releases, as if made on Linux.
static RECORDS: LazyLock<BTreeMap<String, Value>> = LazyLock::new(|| {
    let bench = Bench::new();
    let subjects = "fake@1.1.18,1.2.14,1.3.3,1.4.0,1.5.13";
    let run = ["run", subjects, "--out", "records"];
    let filters = ["--filter", TIMEOUT, "--filter", "answer/normal"];
    bench.run(&[run, filters].concat()).exits(0);

    let mut by_version = BTreeMap::new();
    for (name, text) in files(&bench, "records") {
        if name.ends_with(".json") {
            let mut record: Value = serde_json::from_str(&text).unwrap();
            record["subject"]["system"] = "linux".into();
            // So that the bundled suite does not judge anew what a test has edited.
            record["suite"]["own"] = true.into();
            let (version, _) = name.split_once('-').unwrap();
            by_version.insert(version.into(), record);
        }
    }
    by_version
});

/// What the fake did as `version`, with the values at these JSON pointers replaced.
/// In a pointer, `TIMEOUT` stands for that scenario's entry.
fn record(version: &str, edits: &[(&str, Value)]) -> Value {
    let mut record = RECORDS[version].clone();
    for (pointer, value) in edits {
        let pointer = pointer.replace("TIMEOUT", "scenarios/timeout~1one-second");
        *record
            .pointer_mut(&pointer)
            .unwrap_or_else(|| panic!("no {pointer}")) = value.clone();
    }
    record
}

fn real() -> (&'static str, Value) {
    ("/subject/kind", json!("real"))
}

/// The content of each file in `folder` and below it, by its path from there.
fn files(bench: &Bench, folder: &str) -> BTreeMap<String, String> {
    let root = bench.path(folder);
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            let content = std::fs::read_to_string(&path).unwrap();
            files.insert(name.replace('\\', "/"), content);
        }
    }
    files
}

/// The report of the five records and `more`.
fn site_with(more: &[Value]) -> BTreeMap<String, String> {
    site_of(&RECORDS.values().chain(more).cloned().collect::<Vec<_>>())
}

fn site_of(records: &[Value]) -> BTreeMap<String, String> {
    let bench = Bench::new();
    for (index, record) in records.iter().enumerate() {
        bench.write(
            &format!("records/{}/{index}.json", index % 2),
            record.to_string(),
        );
    }
    bench.run(&["report", "records", "--out", "site"]).exits(0);
    files(&bench, "site")
}

/// The timeout's lines of a matrix in Markdown, without its title.
fn timeout_cells(matrix: &str) -> Vec<&str> {
    let lines = matrix
        .lines()
        .skip_while(|line| !line.contains(TIMEOUT))
        .take_while(|line| !line.is_empty());
    lines
        .map(|line| line.splitn(3, '|').last().unwrap().trim_matches([' ', '|']))
        .collect()
}

#[track_caller]
fn assert_has(page: &str, words: &str) {
    assert!(page.contains(words), "no {words:?} in\n{page}");
}

#[test]
fn equal_neighbours_share_a_cell_that_says_where_its_results_come_from() {
    let site = site_with(&[]);
    let cells = timeout_cells(&site["index.md"]);
    assert_eq!(
        cells[1..],
        [
            "1.2.14, 1.3.3, 1.4.0 | timed out, **silent** | exit 0 | SUCCESS | measured elsewhere: 1.2.14, 1.3.3; emulated: the rest",
            "1.5.13 | timed out | exit 3 | ERROR | measured",
        ]
    );
    assert_has(cells[0], "1.1.18 | timed out | exit 1");
    assert_has(&site["index.html"], "No real agy was run");
    for page in ["releases/1.5.13.html", "releases/1.5.13.md"] {
        assert_has(&site[page], "What changed since 1.4.0");
        assert_has(
            &site[page],
            "A run that timed out now exits 3 in place of 0.",
        );
        assert_has(&site[page], "Emulated results come from the fake");
    }
    assert_has(
        &site["releases/1.3.3.md"],
        "- **timeout/one-second**: timed out, exit 0, SUCCESS (measured elsewhere): agy -p ",
    );
    assert_has(&site["docs-disagree.md"], "RUNNING");
    assert_has(&site["docs-disagree.md"], "Last checked in 1.4.0");
    for words in [
        "--print-timeout 1s",
        "returning partial output",
        "Measured on 1.2.14, 1.3.3",
        "account route",
    ] {
        assert_has(&site["scenarios/timeout_one-second.html"], words);
    }
}

#[test]
fn a_real_run_outranks_the_emulator_and_their_difference_is_our_mistake() {
    let exit_7 = ("/TIMEOUT/runs/0/observed/ending", json!({"exit": 7}));
    let inferred = (
        "/TIMEOUT/runs/0/expectations/0/evidence",
        json!({"inferred": "a hunch"}),
    );
    let check = (
        "/TIMEOUT/runs/0/expectations/0/checks",
        json!([{"expected": "exit is 0", "line": 1, "actual": "7"}]),
    );
    let site = site_with(&[record("1.3.3", &[real(), exit_7, inferred, check])]);
    assert_eq!(
        timeout_cells(&site["index.md"])[2],
        "1.3.3 | timed out; the emulator disagrees | exit 7 | SUCCESS | real"
    );
    assert_has(&site["our-mistakes.md"], "exit code — emulator: 0, real: 7");
    assert_has(
        &site["our-mistakes.md"],
        "We expected that exit is 0, and it is 7",
    );
    for release in ["1.3.3", "1.4.0"] {
        assert!(
            !site[&format!("releases/{release}.md")].contains("now exits"),
            "our mistake is not agy's drift"
        );
    }
}

#[test]
fn an_emulated_run_does_not_vouch_for_a_claim_that_a_real_one_contradicts() {
    let mut contradicting = record("1.4.0", &[real()]);
    let expectations = &mut contradicting["scenarios"][TIMEOUT]["runs"][0]["expectations"];
    for expectation in expectations.as_array_mut().unwrap() {
        expectation["checks"][0]["actual"] = "otherwise".into();
    }
    let on_account = record("1.4.0", &[("/subject/route", json!("account"))]);
    let site = site_of(&[record("1.3.3", &[]), contradicting, on_account]);
    assert_has(
        &site["docs-disagree.md"],
        "A real 1.4.0 does not bear this out",
    );
    assert_has(
        &site["releases/1.4.0.md"],
        "**Google's binary fails 1 scenario** of the 2",
    );
}

#[test]
fn a_change_is_dated_no_closer_than_the_records_allow() {
    let site = site_with(&[]);
    let page = &site["scenarios/timeout_one-second.html"];
    assert_has(page, "New between 1.4.1 and 1.5.13 (both sides emulated)");
    assert!(!page.contains("New in 1.5.13"));
    assert_has(&site["releases/1.4.0.md"], "Date not known");
}

#[test]
fn systems_and_routes_are_never_compared() {
    let elsewhere = |pointer, place: &str, code| {
        record(
            "1.3.3",
            &[
                (pointer, json!(place)),
                ("/TIMEOUT/runs/0/observed/ending", json!({"exit": code})),
            ],
        )
    };
    let site = site_with(&[
        elsewhere("/subject/system", "windows", 8),
        elsewhere("/subject/route", "account", 9),
    ]);
    assert_eq!(
        timeout_cells(&site["index.md"]),
        timeout_cells(&site_with(&[])["index.md"])
    );
    assert_has(
        timeout_cells(&site["scripted-windows.md"])[0],
        "1.3.3 | timed out | exit 8",
    );
    assert_has(
        timeout_cells(&site["account-linux.md"])[0],
        "1.3.3 | timed out | exit 9",
    );
    assert_has(&site["our-mistakes.md"], "None is known");
}

#[test]
fn another_text_of_a_scenario_is_marked_and_is_no_drift() {
    let old_suite = |version: &str| {
        let edits = [
            ("/subject/version", json!(version)),
            ("/suite/version", json!("0.0.1")),
            ("/TIMEOUT/inputs_hash", json!("other")),
        ];
        record("1.5.13", &edits)
    };
    let site = site_with(&[old_suite("1.3.3"), old_suite("1.4.1")]);
    let cells = timeout_cells(&site["index.md"]);
    assert_has(cells[1], "1.2.14, 1.3.3, 1.4.0 | timed out, **silent**");
    assert_has(
        cells[2],
        "1.4.1 | timed out; another text of the scenario | exit 3",
    );
    assert!(!site["releases/1.4.1.md"].contains("now exits"));
    assert_eq!(
        site.keys()
            .filter(|name| name.starts_with("results/1.3.3"))
            .count(),
        2
    );
}

#[test]
fn a_later_run_that_went_wrong_hides_nothing() {
    let edits = [
        real(),
        ("/measurements/recorded_at", json!("2999-01-01T00:00:00Z")),
        ("/TIMEOUT/result", json!("error")),
        ("/TIMEOUT/runs", json!([])),
    ];
    let site = site_with(&[record("1.3.3", &edits), record("1.3.3", &[real()])]);
    assert_has(
        timeout_cells(&site["index.md"])[1],
        "1.2.14, 1.3.3, 1.4.0 | timed out, **silent** | exit 0 | SUCCESS | real: 1.3.3",
    );
}

#[test]
fn the_order_of_records_and_their_stored_verdicts_do_not_matter() {
    let mut records: Vec<_> = RECORDS.values().rev().cloned().collect();
    records[1] = record(
        "1.4.0",
        &[
            ("/TIMEOUT/outcome", json!("answered")),
            ("/TIMEOUT/silent", json!(false)),
        ],
    );
    assert!(site_of(&records) == site_with(&[]));
}

#[test]
fn a_records_text_stays_text_and_every_link_leads_somewhere() {
    let nasty = "\"><script>alert(1)</script> [x](javascript:alert(1)) | \u{1b}[2J {{ 7*7 }}";
    let texts = [
        "/TIMEOUT/title",
        "/TIMEOUT/runs/0/observed/stderr",
        "/TIMEOUT/runs/0/args/1",
        "/suite/hash",
    ];
    let mut edits = Vec::from(texts.map(|pointer| (pointer, json!(nasty))));
    edits.push((
        "/sources/headless-article",
        json!({"title": nasty, "url": "javascript:alert(1)"}),
    ));
    edits.push((
        "/TIMEOUT/runs/0/observed/stdout",
        json!(json!({"status": nasty, "response": nasty}).to_string()),
    ));
    let mut hostile = record("1.3.3", &edits);
    for id in ["../../outside", "답/한글", nasty] {
        hostile["scenarios"][id] = hostile["scenarios"][TIMEOUT].clone();
    }
    let site = site_of(&[
        hostile,
        record("1.5.13", &[]),
        record("1.4.0", &[("/subject/route", json!("account"))]),
    ]);
    assert_eq!(
        site.keys()
            .filter(|name| name.starts_with("scenarios/"))
            .count(),
        5
    );
    assert_has(
        &site["scenarios/timeout_one-second.html"],
        "&lt;script&gt;alert(1)",
    );
    for (name, page) in &site {
        assert!(
            !page.contains("<script>") && !page.contains('\u{1b}'),
            "{name}"
        );
    }

    let linked = follow_every_link(&site);
    let orphans = Vec::from_iter(site.keys().filter(|name| !linked.contains(*name)));
    assert_eq!(orphans, [".agy-conform-report"]);
}

/// Asserts that each link within the site has its file and anchor, and returns those files.
fn follow_every_link(site: &BTreeMap<String, String>) -> BTreeSet<String> {
    let html_link = Regex::new(r#"(?:href|src)="([^"]*)""#).unwrap();
    let markdown_link = Regex::new(r"[^\\]\]\(([^)]*)\)").unwrap();
    let mut linked = BTreeSet::new();
    for (name, page) in site {
        let is_html = name.ends_with(".html");
        if !is_html && !name.ends_with(".md") {
            continue;
        }
        let pattern = if is_html { &html_link } else { &markdown_link };
        let here = Url::parse("file:///").unwrap().join(name).unwrap();
        for link in pattern.captures_iter(page) {
            let target = here.join(&link[1].replace("&#x2f;", "/")).unwrap();
            if target.scheme() == "https" {
                continue;
            }
            let file = &target.path()[1..];
            assert!(site.contains_key(file), "{name} links to {target}");
            if is_html && let Some(anchor) = target.fragment() {
                let has_anchor = site[file].contains(&format!("id=\"{anchor}\""));
                assert!(has_anchor, "{name} links to {target}");
            }
            linked.insert(file.to_owned());
        }
    }
    linked
}

#[rstest]
#[case::newer("renamed.json", record("1.3.3", &[("/format", json!(3))]).to_string(), "is a record of format 3")]
#[case::cut("renamed.json", RECORDS["1.3.3"].to_string()[..200].into(), "is damaged")]
#[case::emptied("1.3.3-real-scripted-linux.json", String::new(), "is damaged")]
#[case::retyped("renamed.json", record("1.3.3", &[("/TIMEOUT/runs", json!(3))]).to_string(), "is damaged")]
fn a_bad_record_is_refused_by_name(
    #[case] name: &str,
    #[case] content: String,
    #[case] reason: &str,
) {
    let bench = Bench::new();
    bench.write("records/good.json", RECORDS["1.4.0"].to_string());
    bench.write(&format!("records/{name}"), content);
    bench
        .run(&["report", "records", "--out", "site"])
        .exits(2)
        .says(&format!("{name} {reason}"));
    assert!(!bench.path("site").exists());
}

#[test]
fn unrelated_files_are_left_out_unless_they_are_named() {
    let bench = Bench::new();
    bench.write("records/drift.json", r#"{"format": 1, "verdict": "safe"}"#);
    bench.write("records/notes.txt", [0xff, 0]);
    bench
        .run(&["report", "records", "--out", "site"])
        .exits(2)
        .says("there is no record in records");
    bench
        .run(&["report", "nowhere", "--out", "site"])
        .exits(2)
        .says("there is no file or folder nowhere");

    let as_powershell_saves = format!("\u{feff}{:#}", RECORDS["1.3.3"]).replace('\n', "\r\n");
    bench.write(
        "records/a.json",
        Vec::from_iter(
            as_powershell_saves
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        ),
    );
    for _ in 0..2 {
        bench
            .run(&["report", "records", "records/a.json", "--out", "records"])
            .exits(0)
            .says("of 1 record")
            .says("drift.json");
    }
    bench
        .run(&["report", "records/drift.json", "--out", "site"])
        .exits(2)
        .says("drift.json is damaged, or is not");
    bench
        .run(&["report", "records", "--out", "records/notes.txt"])
        .exits(2)
        .says("is a file");
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let bench = Bench::new();
    for version in ["1.2.14", "1.3.3", "1.4.0"] {
        bench.write(&format!("{version}.json"), RECORDS[version].to_string());
    }
    bench.write("site/index.html", "my page");
    bench
        .run(&["report", "1.3.3.json", "--out", "site"])
        .exits(2)
        .says("did not write")
        .says("index.html");
    assert_eq!(
        files(&bench, "site"),
        [("index.html".into(), "my page".into())].into()
    );

    std::fs::rename(bench.path("site/index.html"), bench.path("site/mine.html")).unwrap();
    bench
        .run(&["report", "1.2.14.json", "1.3.3.json", "--out", "site"])
        .exits(0);
    bench.write("site/releases/1.3.3.md", "my notes");
    bench
        .run(&["report", "1.3.3.json", "--out", "site"])
        .exits(2)
        .says("releases/1.3.3.md");
    bench
        .run(&["report", "1.4.0.json", "--out", "site"])
        .exits(0);
    let site = files(&bench, "site");
    let releases = Vec::from_iter(
        site.keys()
            .filter_map(|name| name.strip_prefix("releases/")),
    );
    assert_eq!(
        releases,
        ["1.3.3.md", "1.4.0.html", "1.4.0.md", "index.html"]
    );
    assert_eq!(
        [&site["mine.html"], &site["releases/1.3.3.md"]],
        ["my page", "my notes"]
    );
}

#[test]
fn the_terminal_and_markdown_have_the_same_sections_of_drift() {
    let open = |version: &str| Record::deserialize(&RECORDS[version]).unwrap();
    let mut drift = Drift::between(&open("1.4.0"), &open("1.5.13"));
    let change = |severity, text: &str| Change {
        severity,
        what: Topic::Exit,
        text: text.into(),
        cause: "It breaks.".into(),
    };
    let breaking = change(Severity::Breaking, "it breaks");
    let notable = change(Severity::Notable, "it is reworded");
    drift.changes = [("a/changed".into(), vec![breaking.clone(), notable])].into();
    drift.flaky = [("a/flaky".into(), vec![breaking.clone()])].into();
    drift.accepted = [("a/accepted".into(), vec![(breaking, "we know".into())])].into();
    drift.undated = vec!["it may be new".into()];

    assert_has(
        &console::strip_ansi_codes(&terminal::drift(&drift, terminal::Detail::Everything)),
        "
Flaky (only one of two runs showed it)
  a/flaky
    - it breaks

Accepted by the baseline
  a/accepted: it breaks (we know)

Notable
  a/changed
    - it is reworded

Breaking, in detail
  a/changed
    - it breaks

Date not known
  - it may be new

Breaking
  - It breaks. (1 scenario: a/changed)
",
    );
    assert_has(
        &markdown::drift(&drift),
        "
## Breaking

- It breaks. (1 scenario: a/changed)

## Breaking, in detail

- **a/changed**
  - it breaks

## Date not known

- it may be new

## Notable

- **a/changed**
  - it is reworded

## Flaky (only one of two runs showed it)

- **a/flaky**
  - it breaks

## Accepted by the baseline

- **a/accepted**
  - it breaks (we know)
",
    );
}
