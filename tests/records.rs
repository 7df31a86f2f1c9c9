//! Records are judged when they are read, are added to and never thinned, and hold nothing private.

#![cfg(unix)]

mod common;

use agy_conform::records::record::{Grade, Record, Skip};
use common::{Bench, Ran};
use rstest::rstest;

/// A scenario that writes a file, with `checks`.
fn scenario(checks: &str) -> String {
    format!(
        r#"title = "A write"
[[run]]
args = ["-p", "go", "--output-format", "json", "--dangerously-skip-permissions"]
model = [{{ write = "a.txt", content = "hi" }}, {{ say = "Blue" }}]
[[run.expect]]
evidence = {{ required = "a test" }}
{checks}
"#
    )
}

/// A subject that counts as real, and logs each turn that is not a probe.
fn real_agy(bench: &Bench, before: &str) {
    let log = r#"case "$*" in --version|*"Say ok"*) ;; *) echo "$2" >> "$BENCH/turns";; esac"#;
    bench.write("turns", "");
    bench.wrapper(
        "agy",
        "1.3.3",
        &format!("unset FAKE_AGY_JOURNAL\n{log}\n{before}\nfake \"$@\""),
    );
}

fn run_own(bench: &Bench, flags: &[&str]) -> Ran {
    bench.run(
        &[
            &["run", "./agy", "--scenarios", "mine", "--out", "out"],
            flags,
        ]
        .concat(),
    )
}

#[rstest]
#[case::response(r#"response = "Blue\n""#, r#"response = "Green\n""#)]
#[case::file(r#"file."a.txt" = "hi""#, r#"file."a.txt" = "ho""#)]
#[case::request(r#"request.contains = "go""#, r#"request.lacks = "go""#)]
fn a_changed_expectation_reaches_the_record_without_a_run(
    #[case] right: &str,
    #[case] wrong: &str,
) {
    let bench = Bench::new();
    real_agy(&bench, "");
    for (check, exit, grade) in [
        (right, 0, Grade::Pass),
        (wrong, 1, Grade::Fail),
        (wrong, 1, Grade::Fail),
        (right, 0, Grade::Pass),
    ] {
        bench.write("mine/write.toml", scenario(check));
        run_own(&bench, &["--skip-recorded"]).exits(exit);
        assert_eq!(bench.records("out")[0].scenarios["write"].result, grade);
    }
    assert_eq!(bench.read("turns"), "go\n");

    bench.write("mine/write.toml", scenario(wrong));
    bench
        .run(&["report", "out", "--scenarios", "mine", "--out", "site"])
        .exits(0);
    assert!(
        bench
            .read("site/releases/1.3.3.md")
            .contains("Failed: write")
    );
}

#[test]
fn only_what_is_new_or_cannot_be_judged_is_run_again() {
    let bench = Bench::new();
    real_agy(&bench, "");
    bench.write("mine/first.toml", scenario("exit = 0"));
    run_own(&bench, &[]).exits(0);
    bench.write(
        "mine/second.toml",
        scenario("exit = 0").replace("\"go\"", "\"second\""),
    );
    run_own(&bench, &["--skip-recorded"])
        .exits(0)
        .says("2 passed");
    assert_eq!(bench.read("turns"), "go\nsecond\n");

    // No check read the request before, so the record lacks it.
    bench.write("mine/first.toml", scenario("request.lacks = \"go\""));
    run_own(&bench, &["--skip-recorded"]).exits(1);
    assert_eq!(bench.read("turns"), "go\nsecond\ngo\n");
}

#[test]
fn a_stored_result_is_not_believed() {
    let bench = Bench::new();
    bench.wrapper("agy", "1.3.3", r#"fake "$@" | sed s/Blue/Red/"#);
    let args = [
        "run",
        "./agy",
        "--filter",
        "answer/normal",
        "--out",
        "out",
        "--skip-recorded",
    ];
    bench.run(&args).exits(1);
    let mut record = bench.records("out").remove(0);
    let entry = record.scenarios.get_mut("answer/normal").unwrap();
    entry.result = Grade::Pass;
    entry.runs[0].findings = Default::default();
    record.write(&bench.path("out"), &record.stem()).unwrap();
    bench.run(&args).exits(1).says("nothing was run");
}

#[test]
fn a_plain_run_keeps_what_a_slow_one_found() {
    let bench = Bench::new();
    real_agy(&bench, "");
    bench.write("mine/quick.toml", scenario("exit = 0"));
    bench.write(
        "mine/slow.toml",
        format!(
            "slow = true\n{}",
            scenario("exit = 9").replace("\"go\"", "\"slow\"")
        ),
    );
    let slow_results = || -> Vec<_> {
        bench
            .records("out")
            .iter()
            .map(|it| it.scenarios["slow"].result)
            .collect()
    };
    run_own(&bench, &[]).exits(0);
    run_own(&bench, &["--slow", "--skip-recorded"]).exits(1);
    assert_eq!(bench.read("turns"), "go\nslow\n");
    run_own(&bench, &[]).exits(0);
    assert_eq!(slow_results(), [Grade::Fail]);

    real_agy(&bench, ": another build of the same release");
    run_own(&bench, &[]).exits(0);
    assert!(slow_results().len() == 2 && slow_results().contains(&Grade::Fail));
}

#[test]
fn an_upgrade_behind_a_launcher_is_seen() {
    let bench = Bench::new();
    bench.wrapper(
        "agy",
        r#"$(cat "$BENCH/release")"#,
        r#"unset FAKE_AGY_JOURNAL; fake "$@""#,
    );
    bench.write("mine/write.toml", scenario("exit = 0"));
    for release in ["1.3.3", "1.5.19"] {
        bench.write("release", release);
        run_own(&bench, &["--skip-recorded"])
            .exits(0)
            .says(release)
            .never_says("nothing was run");
    }
    bench.wrapper(
        "agy",
        r#"$(cat "$BENCH/release")"#,
        r#"fake "$@"; [ "$2" != go ] || echo 1.4.0 > "$BENCH/release""#,
    );
    run_own(&bench, &[])
        .exits(2)
        .says("went from 1.5.19 to 1.4.0 during the run");
}

#[test]
fn a_file_of_a_later_release_is_not_overwritten() {
    let bench = Bench::new();
    let args = [
        "run",
        "fake@1.3.3",
        "--filter",
        "answer/normal",
        "--out",
        "out",
    ];
    bench.run(&args).exits(0);
    let stem = bench.records("out")[0].stem();
    bench.write(&format!("out/{stem}.json"), r#"{"format": 99}"#);
    bench.run(&args).exits(0);
    assert_eq!(
        bench.read(&format!("out/{stem}-earlier-1.json")),
        r#"{"format": 99}"#
    );
}

#[test]
fn what_the_fake_does_not_emulate_is_skipped_and_never_passes() {
    let bench = Bench::new();
    let check = "[[run.expect]]\nevidence = { required = \"a test\" }\nnonzero_exit = true";
    bench.write(
        "mine/screen.toml",
        format!("title = \"The screen\"\n[[run]]\nargs = [\"-i\", \"hi\"]\n{check}\n"),
    );
    real_agy(&bench, "");
    for subject in ["fake@1.3.3", "./agy"] {
        let ran = bench
            .run(&["run", subject, "--scenarios", "mine", "--out", "out"])
            .exits(2);
        ran.says("not emulated: the interactive screen")
            .says("0 passed");
    }
    assert!(
        bench
            .records("out")
            .iter()
            .all(|record| record.scenarios["screen"].skip == Some(Skip::NotEmulated))
    );
}

fn everything_in(bench: &Bench, folders: &[&str]) -> String {
    let files = folders
        .iter()
        .flat_map(|folder| walkdir::WalkDir::new(bench.path(folder)))
        .flatten();
    files
        .filter_map(|file| std::fs::read_to_string(file.path()).ok())
        .collect()
}

#[test]
fn nothing_private_reaches_a_record_or_a_report() {
    let bench = Bench::new();
    let leaks = r#"echo "jane@example.com ya29.a0AfH6SMBcanary1 $LAB_WORD $0" >&2; cat ~/.gemini/*/settings.json >&2
        echo "token=ghp_canary2x9" > token.txt"#;
    real_agy(&bench, leaks);
    let given = r#"settings.apiKey = "canarythree"
env.LAB_WORD = "canaryfour"
files.".env" = "canaryfive"
mcp.lab = { command = "{lab}", args = ["lab-mcp"], env = { type = "canarysix" } }
[[run.expect]]"#;
    let checks = "stderr = \"\"\nfile.\"{gemini}/config/mcp_config.json\" = \"{}\"";
    bench.write(
        "private folder/mine/leak.toml",
        scenario(checks).replace("[[run.expect]]", given),
    );
    bench.write("elsewhere/.keep", "");
    let folder = bench.path("private folder/mine");
    let mut run = bench.command(&[
        "run",
        "../agy",
        "--out",
        "../out",
        "--junit",
        "../out/junit.xml",
        "--scenarios",
    ]);
    let ran = Ran::from(
        run.arg(&folder)
            .current_dir(bench.path("elsewhere"))
            .output()
            .unwrap(),
    )
    .exits(1);
    ran.never_says("canary");
    bench.run(&["report", "out", "--out", "site"]).exits(0);

    let written = everything_in(&bench, &["out", "site"]);
    assert!(written.contains("mine/leak.toml") && written.contains("{hidden:"));
    for private in ["canary", "jane", "private folder", "시험"] {
        assert!(
            !written.contains(private),
            "{private} in {}",
            everything_in(&bench, &["out"])
        );
    }
    // What is hidden cannot be judged again, and keeps the result that it had.
    let suite = agy_conform::suite::scenario::Suite::load(Some(&folder)).unwrap();
    let stored = bench.records("out").remove(0);
    let opened = Record::open(&bench.path(&format!("out/{}.json", stored.stem())), &suite).unwrap();
    assert_eq!(opened, stored);
}

#[test]
fn a_secret_in_an_old_record_is_not_published() {
    let bench = Bench::new();
    let old = include_str!("fixtures/format-1/record.json").replace("\"emulated\"", "\"real\"");
    bench.write(
        "old.json",
        old.replace(
            "returning partial output",
            "jane@example.com ya29.a0AfH6SMBcanary1",
        ),
    );
    bench.run(&["report", "old.json", "--out", "site"]).exits(0);
    let site = everything_in(&bench, &["site"]);
    assert!(
        site.contains("print timeout after 1s")
            && !site.contains("jane")
            && !site.contains("canary")
    );
}

#[rstest]
fn the_name_of_the_home_folder_changes_nothing(
    #[values("R&D <1>", "O'Neil", r"DOMAIN\jane", "a \"b\" $c")] name: &str,
) {
    let bench = Bench::new();
    let record_in = |cache: &str, out: &str| {
        let filter =
            "{output/*,tools/*,state/*,permissions/command-chains/redirection,mcp/server-keys/*}";
        let mut run = bench.command(&["run", "fake@1.5.19", "--filter", filter, "--out", out]);
        Ran::from(
            run.env("AGY_CONFORM_CACHE", bench.path(cache))
                .output()
                .unwrap(),
        )
        .exits(0);
        bench.records(out).remove(0).scenarios
    };
    let plain = record_in("cache", "plain");
    for (id, entry) in record_in(name, "odd") {
        assert_eq!(
            entry
                .runs
                .iter()
                .map(|run| &run.observed.stdout)
                .collect::<Vec<_>>(),
            plain[&id]
                .runs
                .iter()
                .map(|run| &run.observed.stdout)
                .collect::<Vec<_>>(),
            "{id}"
        );
    }
    assert!(!everything_in(&bench, &["odd"]).contains("시험"));
}

#[rstest]
#[case::record(&["diff", "old.json", "fake@1.3.4", "--out", "./old.json"], "old.json")]
#[case::through_a_link(&["diff", "fake@1.3.3", "old.json", "--out", "link.json"], "old.json")]
#[case::subject(&["run", "./agy", "--junit", "agy"], "agy")]
#[case::baseline(&["run", "fake@1.3.3", "--baseline", "known.toml", "--junit", "known.toml"], "known.toml")]
#[case::scenario(&["list", "--scenarios", "mine", "--out", "mine/write.toml"], "mine/write.toml")]
#[case::shown(&["show", "write", "--scenarios", "mine", "--out", "mine/write.toml"], "mine/write.toml")]
fn an_input_is_never_the_output(#[case] args: &[&str], #[case] input: &str) {
    let bench = Bench::new();
    real_agy(&bench, "");
    bench.write("old.json", include_str!("fixtures/format-1/record.json"));
    bench.write("known.toml", "format = 1");
    bench.write("mine/write.toml", scenario("exit = 0"));
    std::os::unix::fs::symlink("old.json", bench.path("link.json")).unwrap();
    let before = bench.read(input);
    bench.run(args).exits(2).says(input);
    assert_eq!(bench.read(input), before);
}
