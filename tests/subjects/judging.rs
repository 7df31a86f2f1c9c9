//! What a subject that counts as real is held to, and when it gets no verdict.

use agy_conform::records::record::Grade;
use rstest::rstest;

use crate::PASS_PROBES;
use crate::common::{self, Bench};

/// The fake as `version`, passing for a real agy that calls itself `claimed`.
fn disguised(bench: &Bench, version: &str, claimed: &str) {
    bench.wrapper(
        "agy",
        version,
        &format!("[ \"$1\" = --version ] && exec echo {claimed}\nfake \"$@\""),
    );
}

#[rstest]
#[case::unchanged("1.5.19", 0)]
#[case::regressed("1.3.3", 1)]
fn an_unknown_release_is_held_to_the_newest_expectations(
    #[case] behaves_as: &str,
    #[case] exit: i32,
) {
    let bench = Bench::new();
    disguised(&bench, behaves_as, "1.7.0");
    bench
        .run(&["run", "./agy", "--filter", "timeout/one-second"])
        .exits(exit)
        .says("agy 1.7.0 (real");
}

#[test]
fn a_wrong_inference_is_our_mistake_on_a_real_agy_only() {
    let bench = Bench::new();
    let expect = |evidence: &str, check: &str| {
        format!("[[run.expect]]\nevidence = {{ {evidence} = \"a test\" }}\n{check}\n")
    };
    let checks = expect("required", "exit = 0") + &expect("inferred", "response = \"Green\"");
    bench.write(
        "mine/guess.toml",
        format!("title = \"A guess\"\n[[run]]\nargs = [\"-p\", \"hi\"]\nmodel = [{{ say = \"Blue\" }}]\n{checks}"),
    );
    disguised(&bench, "1.3.3", "1.3.3");
    bench
        .run(&["run", "./agy", "--scenarios", "mine"])
        .exits(0)
        .says("OUR MISTAKE guess");
    bench
        .run(&["run", "fake@1.3.3", "--scenarios", "mine"])
        .exits(1);
}

#[test]
fn a_real_agy_is_spared_turns_before_it_has_the_scripted_route() {
    let bench = Bench::new();
    disguised(&bench, "1.1.12", "1.1.12");
    bench
        .run(&[
            "run",
            "./agy",
            "--filter",
            "{answer/normal,cli/help}",
            "--out",
            "out",
        ])
        .exits(0);
    assert_eq!(
        bench.records("out")[0].scenarios["answer/normal"].result,
        Grade::Skipped
    );
}

#[rstest]
#[case::always("exit 7", 1, "the exit code goes from 0 to 7")]
#[case::crashes_once(
    r#"once && { echo "panic: nil map" >&2; exit 2; }"#,
    2,
    "crashed, hung or broke in one of two runs"
)]
#[case::hangs_once("once && exec sleep 600", 2, "in one of two runs")]
#[case::garbles_once(
    r#"once && { fake "$@" | sed s/Blue/B/; exit; }"#,
    2,
    "in one of two runs"
)]
#[case::crashes_in_the_rerun("once && echo soon >&2 || exit 7", 2, "in one of two runs")]
#[case::warns_once("once && echo soon >&2", 0, "Flaky")]
fn a_new_side_that_breaks_only_now_and_then_is_not_safe(
    #[case] fault: &str,
    #[case] exit: i32,
    #[case] message: &str,
) {
    let bench = Bench::new();
    bench.wrapper(
        "moody",
        "1.3.4",
        &format!("{PASS_PROBES}\n{ONCE}\n{fault}\nfake \"$@\""),
    );
    let ran = bench.run(&[
        "diff",
        "--verbose",
        "fake@1.3.3",
        "./moody",
        "--filter",
        "answer/normal",
        "--deadline",
        "10s",
    ]);
    ran.exits(exit).says(message);
}

const ONCE: &str = r#"once() { mkdir "$BENCH/once" 2>/dev/null; }"#;

#[rstest]
#[case::old_crashes_once("once && exit 7", "")]
#[case::each_run_differs("echo $$ > id.txt", "echo $$ > id.txt")]
fn what_varies_on_the_old_side_too_is_chance(#[case] old: &str, #[case] new: &str) {
    let bench = Bench::new();
    bench.wrapper(
        "old",
        "1.3.3",
        &format!("{PASS_PROBES}\n{ONCE}\n{old}\nfake \"$@\""),
    );
    bench.wrapper(
        "new",
        "1.3.4",
        &format!("{PASS_PROBES}\n{new}\nfake \"$@\""),
    );
    bench
        .run(&["diff", "./old", "./new", "--filter", "answer/normal"])
        .exits(0)
        .says("Flaky")
        .says("looks safe");
}

#[rstest]
#[case::for_a_moment("once", 0, "looks safe")]
#[case::for_good("true", 2, "would start no more threads")]
fn a_starved_machine_is_never_drift(#[case] when: &str, #[case] exit: i32, #[case] message: &str) {
    let bench = Bench::new();
    let fault =
        format!("{when} && {{ echo 'runtime: failed to create new OS thread' >&2; exit 2; }}");
    bench.wrapper(
        "new",
        "1.3.4",
        &format!("{PASS_PROBES}\n{ONCE}\n{fault}\nfake \"$@\""),
    );
    let ran = bench
        .run(&["diff", "fake@1.3.3", "./new", "--filter", "answer/normal"])
        .exits(exit);
    ran.says(message).never_says("Breaking");
}

fn own_scenario(bench: &Bench, head: &str, evidence: &str, check: &str) {
    let run = "[[run]]\nargs = [\"-p\", \"hi\", \"--output-format\", \"json\"]";
    let expect = format!("[[run.expect]]\nevidence = {{ {evidence} }}\n{check}");
    bench.write(
        "mine/it.toml",
        format!("title = \"It\"\n{head}\n{run}\n{expect}\n"),
    );
}

#[rstest]
#[case::exit_code("exit 99", "nonzero_exit = true", "it crashed: exit 99")]
#[case::panic("echo 'panic: nil map' >&2; exit 2", "exit = 2", "it crashed")]
#[case::no_result("exit 0", r#"absent = ["result.error"]"#, "there is no result at all")]
fn doing_nothing_satisfies_no_check(
    #[case] body: &str,
    #[case] check: &str,
    #[case] message: &str,
) {
    let bench = Bench::new();
    own_scenario(&bench, "", r#"required = "a test""#, check);
    bench.wrapper("idle", "1.3.3", &format!("{PASS_PROBES}\n{body}"));
    bench
        .run(&["run", "./idle", "--scenarios", "mine"])
        .exits(1)
        .says(message);
}

#[rstest]
#[case::measured_later(r#"measured = ["1.5.2"], source = "notes""#, "OUR MISTAKE")]
#[case::measured_earlier(r#"measured = ["1.2.0", "1.5.2"], source = "notes""#, "FAIL it")]
#[case::documented_later(r#"documented = "notes""#, "OUR MISTAKE")]
#[case::changelog_later(r#"changelog = "1.4.0""#, "OUR MISTAKE")]
#[case::changelog_earlier(r#"changelog = "1.3.3""#, "FAIL it")]
fn an_expectation_is_inferred_on_releases_before_its_evidence(
    #[case] evidence: &str,
    #[case] message: &str,
) {
    let bench = Bench::new();
    own_scenario(&bench, "", evidence, "exit = 5");
    bench.write(
        "mine/sources.toml",
        "[notes]\ntitle = \"Notes\"\nsince = \"1.5.0\"",
    );
    disguised(&bench, "1.3.3", "1.3.3");
    bench
        .run(&["run", "./agy", "--scenarios", "mine"])
        .says(message)
        .says("0 passed");
}

#[test]
fn a_real_agy_skips_what_the_machine_cannot_offer_and_the_fake_does_not() {
    let bench = Bench::new();
    own_scenario(
        &bench,
        r#"needs = ["non-temp-folders"]"#,
        r#"required = "a test""#,
        "exit = 0",
    );
    disguised(&bench, "1.3.3", "1.3.3");
    let run = |subject| {
        let mut run = bench.command(&["run", subject, "--scenarios", "mine"]);
        common::Ran::from(run.env("TMPDIR", bench.root()).output().unwrap())
    };
    run("./agy")
        .exits(2)
        .says("needs folders outside the temp folder");
    run("fake@1.3.3").exits(0);

    if cfg!(target_os = "linux") {
        own_scenario(
            &bench,
            r#"needs = ["user-namespaces"]"#,
            r#"required = "a test""#,
            "exit = 0",
        );
        bench.wrapper("bin/unshare", "1.3.3", "exit 1");
        let mut run = bench.command(&["run", "./agy", "--scenarios", "mine"]);
        common::Ran::from(run.env("PATH", bench.path("bin")).output().unwrap())
            .exits(2)
            .says("user namespaces");
    }
}
