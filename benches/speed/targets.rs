//! The speed targets, each beside its peer.

use std::path::Path;

use agy_conform::records::record::Record;
use agy_conform::support::process::children_cpu_time;

use crate::fixture::{Fixture, TURN, python};
use crate::measure::{heading, median, medians, once, peak_megabytes, ratio, row, shown};

/// The variable that turns this program into trycmd, run on the cases in that folder.
pub const TRYCMD: &str = "AGY_CONFORM_BENCH_TRYCMD";

pub fn act_as_trycmd(folder: &Path) {
    trycmd::TestCases::new()
        .register_bin("agy", folder.join("../bin/agy"))
        .case(folder.join("*.toml"));
}

pub fn print(fixture: &Fixture) {
    heading(&["What", "agy-conform", "Peer", "Ratio"]);
    one_turn(fixture);
    trivial_scenarios(fixture);
    one_scenario(fixture);
    new_shims(fixture);
    guarded_streams(fixture);
}

/// The targets that take minutes to measure.
pub fn print_long(fixture: &Fixture) {
    heading(&["What", "agy-conform", "Peer", "Ratio"]);
    every_release(fixture);
    many_records(fixture);
}

pub fn print_slow_subject(fixture: &Fixture) {
    heading(&["What", "agy-conform", "Peer", "Ratio"]);
    slow_subject(fixture);
}

fn one_turn(fixture: &Fixture) {
    fixture.bench.write(
        "fake.py",
        "import json\nprint(json.dumps({\"status\": \"SUCCESS\", \"response\": \"ok\\n\"}))\n",
    );
    let mut python = fixture.program(python(), &["fake.py"]);
    let mut fake = fixture.program(&fixture.agy, &TURN);
    let [ours, peer] = medians(
        300,
        [&mut || once(&mut fake, &[0]), &mut || {
            once(&mut python, &[0])
        }],
    );
    let ours_shown = format!("{}, {:.1} MB", shown(ours), peak_megabytes(&fake));
    row(&[
        "The fake: a JSON turn with its databases and transcripts",
        &ours_shown,
        &format!("{}: Python printing one JSON line", shown(peer)),
        &format!("{} faster", ratio(peer, ours)),
    ]);
}

fn trivial_scenarios(fixture: &Fixture) {
    let case = "bin.name = \"agy\"\nargs = [\"--version\"]\nstdout = \"1.[..]\\n\"\n";
    for index in 0..500 {
        fixture.bench.write(&format!("trycmd/{index}.toml"), case);
    }
    let mut suite = fixture.trivial_suite(500);
    let mut trycmd = fixture.program(std::env::current_exe().unwrap(), &[]);
    trycmd.env(TRYCMD, fixture.bench.path("trycmd"));
    let mut suite_on_disk = fixture.on_disk(fixture.trivial_suite(500));
    let mut run_suite = || once(&mut suite, &[0]);
    let mut run_on_disk = || once(&mut suite_on_disk, &[0]);
    let mut run_trycmd = || once(&mut trycmd, &[0]);
    let [usual, on_disk, peer] = medians(9, [&mut run_suite, &mut run_on_disk, &mut run_trycmd]);
    for (what, ours) in [
        ("Per trivial scenario, of 500", usual),
        ("The same on disk", on_disk),
    ] {
        row(&[
            what,
            &shown(ours / 500),
            &format!("{}: trycmd", shown(peer / 500)),
            &format!("{} its time", ratio(ours, peer)),
        ]);
    }
}

fn one_scenario(fixture: &Fixture) {
    let mut run = fixture.ours("run fake@latest --filter answer/normal");
    row(&[
        "`run` of one scenario",
        &shown(median(101, &mut run, &[0])),
        "",
        "",
    ]);
}

/// Each in a folder of its own, as a test's fixture makes them.
fn new_shims(fixture: &Fixture) {
    let mut count = 0;
    let mut make_shim = || {
        count += 1;
        let line = format!("shim shims/{count} --as 1.3.3");
        once(&mut fixture.ours(&line), &[0])
    };
    let [time] = medians(101, [&mut make_shim]);
    row(&["`shim`, in a new folder", &shown(time), "", ""]);
}

fn slow_subject(fixture: &Fixture) {
    fixture.bench.wrapper(
        "sluggish",
        "1.5.19",
        &format!("sleep 1; exec '{}' \"$@\"", fixture.agy.display()),
    );
    let ours = once(&mut fixture.ours("run ./sluggish --out default"), &[0]);
    let peer = once(
        &mut fixture.ours("run ./sluggish --out in-pairs --jobs 2"),
        &[0],
    );
    let scenarios = |folder| {
        fixture
            .bench
            .records(folder)
            .into_iter()
            .map(|record: Record| record.scenarios)
            .collect::<Vec<_>>()
    };
    assert!(
        scenarios("default") == scenarios("in-pairs"),
        "concurrency changed a result"
    );
    row(&[
        "The suite on a subject that takes 1 s to start",
        &shown(ours),
        &format!("{}: two at a time, same results", shown(peer)),
        &format!("{} faster", ratio(peer, ours)),
    ]);
}

fn every_release(fixture: &Fixture) {
    let runs = [
        (
            "`run fake@all --out`",
            "all",
            fixture.ours("run fake@all --out all"),
        ),
        (
            "The same on disk",
            "on-disk",
            fixture.on_disk(fixture.ours("run fake@all --out on-disk")),
        ),
    ];
    for (what, folder, mut run) in runs {
        let cpu_before = children_cpu_time().unwrap();
        let time = once(&mut run, &[0]);
        let cpu = children_cpu_time().unwrap() - cpu_before;
        let records = fixture.bench.records(folder);
        let entries = records.iter().flat_map(|record| record.scenarios.values());
        let played = entries.filter(|entry| !entry.runs.is_empty()).count();
        let figures = format!(
            "{}; {} of CPU for each of {played} scenarios",
            shown(time),
            shown(cpu / played as u32)
        );
        row(&[what, &figures, "", ""]);
    }
    let [old, new] = ["1.3.3", "1.5.19"].map(|version| fixture.record_in("all", version));
    row(&[
        "`diff` of two records",
        &shown(median(
            21,
            &mut fixture.ours(&format!("diff {old} {new}")),
            &[1],
        )),
        "",
        "",
    ]);
    row(&[
        "`report` on every release",
        &shown(median(3, &mut fixture.ours("report all --out site"), &[0])),
        "",
        "",
    ]);
}

/// The records of every release, five times over as other series.
fn many_records(fixture: &Fixture) {
    let mut count = 0;
    for mut record in fixture.bench.records(fixture.all_records()) {
        for major in 1..=5 {
            record.subject.setting.version.major = major;
            record
                .write(&fixture.bench.path("many"), &record.stem())
                .unwrap();
            count += 1;
        }
    }
    let mut report = fixture.ours("report many --out site-of-many");
    let figures = format!(
        "{}, {:.0} MB",
        shown(once(&mut report, &[0])),
        peak_megabytes(&report)
    );
    row(&[&format!("`report` on {count} records"), &figures, "", ""]);
    std::fs::remove_dir_all(fixture.bench.path("many")).unwrap();
}

fn guarded_streams(fixture: &Fixture) {
    for megabytes in [1, 100] {
        let mut guard = fixture.guarded_stream(megabytes);
        row(&[
            &format!("`guard` on a {megabytes} MB stream"),
            &format!(
                "{}, {:.1} MB",
                shown(median(5, &mut guard, &[0])),
                peak_megabytes(&guard)
            ),
            "",
            "",
        ]);
    }
}
