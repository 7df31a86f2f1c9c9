//! `run`, `list` and `show` on the fake.

mod common;

use agy_conform::records::record::{Grade, SubjectKind};
use common::Bench;
use rstest::rstest;

#[rstest]
#[case("answer/normal", 0, "SUCCESS", "Blue\n")]
#[case("permissions/command-denied", 0, "SUCCESS", "")]
#[case("timeout/one-second", 0, "SUCCESS", "")]
#[case("models/unknown-model", 1, "ERROR", "")]
#[case("models/effort-xhigh", 1, "ERROR", "")]
#[case("models/effort-max", 1, "ERROR", "")]
#[case("input/bom", 1, "ERROR", "")]
#[case("mcp/ghost-server", 0, "SUCCESS", "ok\n")]
fn records_hold_the_figures_of_the_articles(
    #[case] id: &str,
    #[case] exit: i32,
    #[case] status: &str,
    #[case] response: &str,
) {
    let bench = Bench::new();
    bench
        .run(&[
            "run",
            "fake@1.2.14",
            "fake@1.3.3",
            "--filter",
            id,
            "--out",
            "out",
        ])
        .exits(0);
    let records = bench.records("out");
    assert_eq!(records.len(), 2);
    for record in records {
        let entry = &record.scenarios[id];
        assert_eq!(
            (record.subject.kind, entry.result),
            (SubjectKind::Emulated, Grade::Pass)
        );
        assert_eq!(
            (
                entry.exit,
                entry.status.as_deref(),
                entry.response.as_deref()
            ),
            (Some(exit), Some(status), Some(response))
        );
    }
    assert!(bench.is_clean());
}

#[test]
fn subjects_stand_side_by_side() {
    let filters = [
        "--filter",
        "{answer/normal,timeout/one-second,models/unknown-model}",
    ];
    let ran = Bench::new()
        .run(&[&["run", "fake@1.3.3", "fake@1.5.13"], &filters[..]].concat())
        .exits(0);
    insta::assert_snapshot!(common::on_any_system(&ran.stdout));
}

const WRONG: &str = r#"title = "The sky is <green>"

[[run]]
args = ["-p", "Which colour?"]
model = [{ say = "Blue\u001b[2J" }]

[[run.expect]]
evidence = { required = "our logo" }
exit = 0
response = "Green\n"
"#;

#[test]
fn a_failure_shows_its_line_and_a_rerun_that_keeps_the_sandbox() {
    let bench = Bench::new();
    bench.write("mine/sky.toml", WRONG);
    let ran = bench
        .run(&[
            "run",
            "fake@1.3.3",
            "--scenarios",
            "mine",
            "--junit",
            "junit.xml",
        ])
        .exits(1)
        .never_says("\x1b");
    insta::assert_snapshot!(common::on_any_system(&ran.stdout).replace("mine\\", "mine/"));
    assert!(
        bench
            .read("junit.xml")
            .contains(r#"<failure message="The sky is &lt;green&gt;">"#)
    );
    assert!(bench.is_clean());

    let rerun = ran
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("  rerun: agy-conform "))
        .unwrap();
    bench
        .run(&rerun.split(' ').collect::<Vec<_>>())
        .exits(1)
        .says("The sandboxes are kept in");
    assert!(!bench.is_clean());
}

#[rstest]
#[case::accepted(WRONG, "sky", 0, "ACCEPTED sky on fake@1.3.3: known")]
#[case::fixed(&WRONG.replace("response = \"Green\\n\"", ""), "sky", 1, "known.toml:1: stale: the entry for sky no longer happens")]
#[case::misspelt(WRONG, "skye", 1, "the entry for skye names nothing that exists")]
fn a_baseline_fails_both_ways(
    #[case] scenario: &str,
    #[case] id: &str,
    #[case] exit: i32,
    #[case] message: &str,
) {
    let bench = Bench::new();
    bench.write("mine/sky.toml", scenario);
    bench.write(
        "known.toml",
        format!("[[failure]]\nscenario = \"{id}\"\nreason = \"known\"\n"),
    );
    bench
        .run(&[
            "run",
            "fake@1.3.3",
            "--scenarios",
            "mine",
            "--baseline",
            "known.toml",
        ])
        .exits(exit)
        .says(message);
}

#[rstest]
#[case::alone(&["fake@1.1.8"], 2, "on fake@1.1.8, only 1 of")]
#[case::beside_another(&["fake@1.3.3", "fake@1.1.8"], 2, "on fake@1.1.8, only 1 of")]
#[case::in_a_list(&["fake@1.1.8,1.3.3"], 2, "on fake@1.1.8, only 1 of")]
#[case::whole_range(&["fake@<1.1.10"], 2, "only 1 of")]
#[case::part_of_a_range(&["fake@>=1.1.12, <=1.1.13"], 0, "says little about fake@1.1.12")]
fn a_subject_that_was_hardly_checked_is_no_success(
    #[case] subjects: &[&str],
    #[case] exit: i32,
    #[case] message: &str,
) {
    let ran = Bench::new().run(&[&["run", "--filter", "{cli/help,answer/*}"], subjects].concat());
    ran.exits(exit).says(message).says("try --route account");
}

#[test]
fn a_selection_never_replaces_another_record() {
    let bench = Bench::new();
    for id in ["answer/normal", "cli/help", "cli/help"] {
        bench
            .run(&["run", "fake@1.3.3", "--filter", id, "--out", "out"])
            .exits(0);
    }
    assert_eq!(bench.records("out").len(), 2);
}

#[test]
fn runs_may_share_an_output_folder() {
    let bench = Bench::new();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                bench
                    .run(&[
                        "run",
                        "fake@1.3",
                        "--filter",
                        "answer/normal",
                        "--out",
                        "out",
                    ])
                    .exits(0)
            });
        }
    });
    assert_eq!(bench.records("out").len(), 7);
    assert_eq!(
        std::fs::read_dir(bench.path("out")).unwrap().count(),
        14,
        "a record and its Markdown each, and no draft"
    );
}

#[test]
fn a_closed_pipe_loses_no_record() {
    let bench = Bench::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut run = bench.process(&[
        "run",
        "fake@1.3.3",
        "--filter",
        "answer/normal",
        "--out",
        "out",
    ]);
    assert!(
        run.stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(bench.records("out").len(), 1);
}

#[test]
fn show_gives_the_history_and_its_sources() {
    let ran = Bench::new().run(&["show", "timeout/one-second"]).exits(0);
    ran.says(">=1.1.28, <1.5.0: measured on 1.2.14, 1.3.3 (headless-article)")
        .says("    exit is 3")
        .says("  headless-article: ");
}

#[test]
fn list_gives_ids_and_titles() {
    let bench = Bench::new();
    bench
        .run(&["list", "--filter", "answer"])
        .exits(0)
        .says("An ordinary answer")
        .never_says("cli/help");
    assert_eq!(
        bench
            .run(&["list", "--json", "--filter", "cli/help"])
            .json()[0]["id"],
        "cli/help"
    );
}

#[rstest]
fn completions_know_the_commands(#[values("bash", "zsh", "fish", "powershell")] shell: &str) {
    Bench::new()
        .run(&["completions", shell])
        .exits(0)
        .says("diff")
        .says("baseline");
}

#[test]
fn the_whole_suite_fits_one_screen_and_so_does_its_drift() {
    let bench = Bench::new();
    let run = bench
        .run(&["run", "fake@1.3.3", "fake@1.5.19", "--out", "records"])
        .exits(0);
    assert!(run.stdout.lines().count() <= 50, "{}", run.stdout);
    let rows = run
        .stdout
        .lines()
        .skip(2)
        .take_while(|line| !line.is_empty());
    assert_eq!(rows.count(), 8, "a headline scenario is gone");
    run.says("timeout/*").never_says("timeout/partial");
    let verbose = [
        "run",
        "fake@1.3.3",
        "--out",
        "records",
        "--skip-recorded",
        "--verbose",
    ];
    bench.run(&verbose).exits(0).says("timeout/partial");

    let system = agy_conform::suite::scope::System::CURRENT;
    let [old, new] = ["1.3.3", "1.5.19"]
        .map(|release| format!("records/{release}-emulated-scripted-{system}.json"));
    let diff = bench.run(&["diff", &old, &new]).exits(1);
    assert!(diff.stdout.lines().count() <= 60, "{}", diff.stdout);
    diff.says("A run that timed out now exits 3 in place of 0.")
        // Only earlier releases have this scenario, and the record shows all the same what has become of it.
        .says("A run that was refused the `read_url` permission now answers.")
        .never_says("stderr now says");
    bench
        .run(&["diff", &old, &new, "--verbose"])
        .exits(1)
        .says("stderr now says");
}
