//! The files that are generated from the suite: the committed reports, and the schema.

mod common;

use std::path::Path;

use agy_conform::records::drift::Drift;
use agy_conform::records::record::{Record, SubjectKind};
use agy_conform::reports::markdown;
use common::Bench;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "the committed records are of Linux"
)]
fn the_committed_reports_are_current() {
    const CURE: &str = "is stale; run reports/update";
    let bench = Bench::new();
    bench
        .run(&["run", "fake@1.2.14,1.3.3,latest", "--out", "out"])
        .exits(0);
    let fresh = bench.records("out");
    let committed = |name: String| Path::new(ROOT).join("reports").join(name);
    let is_current = |name: String, text: String| {
        std::fs::read_to_string(committed(name)).is_ok_and(|stored| stored == text)
    };
    for record in &fresh {
        let stem = record.stem();
        let stored = Record::read(&committed(format!("{stem}.json")))
            .unwrap_or_else(|_| panic!("{stem}.json {CURE}"));
        assert_eq!(stored.subject.kind, SubjectKind::Emulated);
        for id in record.scenarios.keys().chain(stored.scenarios.keys()) {
            assert_eq!(
                stored.scenarios.get(id),
                record.scenarios.get(id),
                "{id} in {stem}.json {CURE}"
            );
        }
        assert_eq!(stored.sources, record.sources, "{stem}.json {CURE}");
        assert!(
            is_current(format!("{stem}.md"), markdown::record(record)),
            "{stem}.md {CURE}"
        );
    }
    for [old, new] in fresh.array_windows() {
        let name = format!(
            "drift-{}-to-{}-emulated.md",
            old.subject.setting.version, new.subject.setting.version
        );
        assert!(
            is_current(name.clone(), markdown::drift(&Drift::between(old, new))),
            "{name} {CURE}"
        );
    }
}

#[test]
fn the_committed_schema_is_current() {
    let stored =
        std::fs::read_to_string(Path::new(ROOT).join("docs/scenario.schema.json")).unwrap();
    assert!(
        stored == agy_conform::suite::scenario::json_schema(),
        "run: cargo run -- schema --out docs/scenario.schema.json"
    );
}
