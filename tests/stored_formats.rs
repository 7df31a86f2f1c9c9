//! Records, scenarios, scripts and baselines of every released format keep opening, whole.

mod common;

use agy_conform::records::record::{Grade, Record};
use common::Bench;
use serde_json::{Value, json};

fn format_1(name: &str) -> String {
    format!(
        "{}/tests/fixtures/format-1/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

fn json_of(path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn record_of_old_scenarios() -> Record {
    let bench = Bench::new();
    bench
        .run(&[
            "run",
            "fake@1.3.3",
            "--scenarios",
            &format_1("scenarios"),
            "--out",
            "out",
        ])
        .exits(0);
    bench.records("out").remove(0)
}

#[test]
fn a_record_loses_nothing_in_being_read() {
    let path = format_1("record.json");
    assert_eq!(json!(Record::read(path.as_ref()).unwrap()), json_of(path));
}

#[test]
fn a_record_is_compared_with_a_live_subject() {
    let bench = Bench::new();
    let diff = |new| {
        bench.run(&[
            "diff",
            &format_1("record.json"),
            new,
            "--filter",
            "timeout/one-second",
        ])
    };
    diff("fake@1.3.4")
        .exits(0)
        .says("0 scenarios changed, 1 unchanged")
        .says("A record of format 1 lacks");
    diff("fake@1.5.13")
        .exits(1)
        .says("now exits 3 in place of 0");
}

#[test]
fn a_record_is_published() {
    let bench = Bench::new();
    bench
        .run(&["report", &format_1("record.json"), "--out", "site"])
        .exits(0);
    assert!(
        bench
            .read("site/index.md")
            .contains("1.3.3 | timed out, **silent** | exit 0 | SUCCESS")
    );
}

/// A program written for format 1 finds each field in its place, with its type.
#[test]
fn a_new_record_has_every_field_of_the_old() {
    fn assert_has_fields(old: &Value, new: &Value, path: &str) {
        assert_eq!(
            std::mem::discriminant(old),
            std::mem::discriminant(new),
            "{path}"
        );
        for (key, member) in old.as_object().into_iter().flatten() {
            assert_has_fields(member, &new[key], &format!("{path}.{key}"));
        }
        if let Some(first) = old.get(0) {
            assert_has_fields(first, &new[0], path);
        }
    }
    let mut new = json!(record_of_old_scenarios());
    let mut old = json_of(format_1("record.json"));
    old["scenarios"] = json!({"one-second": old["scenarios"]["timeout/one-second"]});
    old["sources"] = json!({"headless-article": old["sources"]["headless-article"]});
    assert_eq!(new["format"].take(), 2);
    old["format"].take();
    assert_has_fields(&old, &new, "");
}

#[test]
fn scenarios_run_with_the_inputs_that_they_had() {
    let record = record_of_old_scenarios();
    let recorded = json_of(format_1("record.json"));
    assert_eq!(
        record.scenarios["one-second"].inputs_hash,
        recorded["scenarios"]["timeout/one-second"]["inputs_hash"]
    );
    assert_eq!(
        [record.count(Grade::Pass), record.count(Grade::Observed)],
        [7, 1]
    );
}

#[test]
fn a_script_plays() {
    let bench = Bench::new();
    let ask = |prompt| {
        bench.run(&[
            "exec",
            "--script",
            &format_1("script.toml"),
            "--",
            "agy",
            "-p",
            prompt,
        ])
    };
    assert_eq!(ask("hi").exits(0).stdout, "Blue\n");
    ask("again").says("[agy] print timeout after 1s");
}

#[test]
fn a_baseline_accepts_what_it_did() {
    let args = [
        "diff",
        "fake@1.4.12",
        "fake@1.5.0",
        "--filter",
        "timeout/one-second",
        "--baseline",
    ];
    Bench::new()
        .run(&[&args[..], &[&format_1("baseline.toml")]].concat())
        .exits(0)
        .says("Our wrapper handles exit 3");
}
