//! `audit`: each verdict is shown on a wrapper that deserves it.

mod common;

use agy_common::script::situations;
use common::{Bench, OWN_EXE, Ran};
use rstest::rstest;

const STALLS: [&str; 4] = [
    "hang",
    "hang-after-result",
    "ignores-sigterm",
    "child-holds-pipe",
];

/// The situations in which no timer has to fire.
fn quick() -> String {
    Vec::from_iter(
        situations()
            .iter()
            .map(|it| it.name)
            .filter(|name| !STALLS.contains(name)),
    )
    .join(",")
}

/// The situations that got `verdict`, from `--json`.
fn with(ran: &Ran, verdict: &str) -> Vec<String> {
    let cells = ran.json();
    let found = cells
        .as_array()
        .unwrap()
        .iter()
        .filter(|cell| cell["verdict"] == verdict);
    found
        .map(|cell| cell["situation"].as_str().unwrap().into())
        .collect()
}

#[rstest]
fn a_wrapper_built_on_guard_passes(#[values("text", "json", "stream-json")] format: &str) {
    let bench = Bench::new();
    let quick = quick();
    let audit = [
        "audit",
        "--as",
        "1.2.14,1.3.3,1.5.19",
        "--situation",
        &quick,
        "--json",
    ];
    let agy = [
        "agy",
        "-p",
        "@PROMPT@",
        "--output-format",
        format,
        "--print-timeout",
        "10m",
    ];
    let ran = bench
        .run(&[&audit[..], &[OWN_EXE, "guard", "--"], &agy].concat())
        .exits(0);
    let mut unreached = with(&ran, "not-reachable");
    if format != "stream-json" {
        assert_eq!(
            unreached
                .extract_if(.., |name| name == "hook-blocks")
                .count(),
            3
        );
    }
    assert_eq!(unreached, ["no-structured-output"; 3]);
    assert!(bench.is_clean());
}

#[test]
fn a_deadline_of_its_own_gets_a_wrapper_through_hangs() {
    let audit = [
        "audit",
        "--situation",
        &STALLS.join(","),
        "--deadline",
        "2m",
        "--json",
    ];
    let ran = Bench::new().run(
        &[
            &audit[..],
            &[
                OWN_EXE,
                "guard",
                "--deadline",
                "8s",
                "agy",
                "-p",
                "{prompt}",
            ],
        ]
        .concat(),
    );
    assert_eq!(with(&ran.exits(0), "pass"), STALLS);
}

#[test]
fn without_a_timer_a_wrapper_hangs() {
    let ran = Bench::new().run(&[
        "audit",
        "--situation",
        "hang",
        "--deadline",
        "5s",
        "agy",
        "-p",
        "{prompt}",
    ]);
    ran.exits(1)
        .says("hung: hang on")
        .says("still running after 5s")
        .says("--seed 1 --deadline 5s -- agy -p '{prompt}'");
}

#[test]
fn flags_rule_situations_out() {
    let audit = ["audit", "--as", "1.3.3", "--json", "--situation"];
    let agy = ["agy", "--dangerously-skip-permissions"];
    let ran = Bench::new()
        .run(&[&audit[..], &["answer,denied,timeout-empty"], &agy].concat())
        .exits(0);
    assert_eq!(with(&ran, "not-reachable"), ["denied", "timeout-empty"]);
    Bench::new()
        .run(&[&audit[..], &["denied"], &agy].concat())
        .exits(2)
        .says("nothing was checked on 1.3.3");
}

#[test]
fn a_wrapper_that_never_calls_our_agy_is_no_pass() {
    let ran = Bench::new()
        .run(&["audit", "--json", OWN_EXE, "situations"])
        .exits(2)
        .says("never ran our agy");
    assert_eq!(with(&ran, "not-called").len(), situations().len());
    Bench::new()
        .run(&["audit", "agy", "--version"])
        .exits(2)
        .says("gave our agy no prompt");
}

#[test]
fn a_release_that_refuses_the_wrappers_flags_is_no_pass() {
    let audit = [
        "audit",
        "--as",
        "1.1.8,latest",
        "--situation",
        "quota",
        "agy",
        "-p",
        "{prompt}",
        "--settings",
        "{}",
    ];
    Bench::new()
        .run(&audit)
        .exits(2)
        .says("nothing was checked on 1.1.8: agy refused the call");
}

#[rstest]
#[case(&["--as", "2.0.0", "agy"], "no release 2.0.0")]
#[case(&["--situation", "answer,hnag", "agy"], "\"hang\"")]
#[case(&["--baseline", "none.toml", "agy"], "none.toml")]
#[case(&["--deadline", "0s", "agy"], "more than 0")]
#[case(&["./missing", "{prompt}"], "./missing is not an executable file")]
#[case(&["agy", "-encodedCommand", "cAByAG8AbQBwAHQA"], "PowerShell took {prompt} for code")]
fn bad_input_is_refused(#[case] args: &[&str], #[case] cause: &str) {
    assert_eq!(
        Bench::new()
            .run(&[&["audit"], args].concat())
            .exits(2)
            .says(cause)
            .stdout,
        ""
    );
}

#[test]
fn a_baseline_accepts_findings_and_fails_when_stale() {
    let bench = Bench::new();
    bench.write(
        "known.toml",
        "[[audit]]\nsituation = \"timeout-*\"\nverdict = \"false-success\"\nreason = \"On purpose.\"\n",
    );
    let audit = |version| {
        let flags = [
            "audit",
            "--as",
            version,
            "--situation",
            "timeout-partial",
            "--baseline",
            "known.toml",
        ];
        bench.run(
            &[
                &flags[..],
                &[
                    "--junit",
                    "out.xml",
                    "agy",
                    "-p",
                    "{prompt}",
                    "--print-timeout",
                    "1h",
                ],
            ]
            .concat(),
        )
    };
    audit("1.3.3")
        .exits(0)
        .says("false-success (accepted)")
        .says("On purpose.");
    assert!(bench.read("out.xml").contains("<skipped"));
    audit("1.5.19").exits(1).says("known.toml:1: stale");
}

#[cfg(unix)]
mod unix {
    use super::*;

    /// The check that agy's documentation suggests.
    const STATUS_CHECK: &str = r#"out=$(agy -p "$1" --output-format json --print-timeout 10m); echo "$out"; echo "$out" | grep -q '"status":"SUCCESS"'"#;

    fn audit(bench: &Bench, flags: &[&str], script: &str) -> Ran {
        bench.write("wrap", script);
        bench.run(&[&["audit"], flags, &["--", "sh", "wrap", "{prompt}"]].concat())
    }

    #[test]
    fn checking_the_status_misses_denials_and_timeouts() {
        let ran = audit(
            &Bench::new(),
            &["--as", "1.3.3", "--situation", &quick(), "--json"],
            STATUS_CHECK,
        )
        .exits(1);
        assert_eq!(
            with(&ran, "false-success"),
            [
                "denied",
                "denied-mcp",
                "hook-ends",
                "timeout-empty",
                "timeout-partial"
            ]
        );
        assert_eq!(with(&ran, "pass").len(), 11);
    }

    #[test]
    fn the_report_groups_releases_and_its_reproductions_reproduce() {
        let bench = Bench::new();
        let flags = [
            "--as",
            "1.2.14,1.3.3,1.5.19",
            "--situation",
            "answer,denied,timeout-partial",
            "--junit",
            "out.xml",
        ];
        let ran = audit(&bench, &flags, STATUS_CHECK).exits(1);
        let program = agy_conform::support::text::command_line([OWN_EXE]);
        insta::assert_snapshot!(ran.stdout.replace(&program, "agy-conform"));
        assert_eq!(bench.read("out.xml").matches("<failure").count(), 5);

        let line = ran
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("  reproduce: "))
            .next_back()
            .unwrap();
        let words = shlex::split(line).unwrap();
        let again = bench
            .run(&Vec::from_iter(words[1..].iter().map(String::as_str)))
            .exits(1);
        again
            .says("false-success: timeout-partial on 1.3.3")
            .says("called: agy -p 'What is the answer'");
    }

    #[rstest]
    #[case::cut_short(
        "large-answer",
        r#"agy -p "$1" >answer.$$ && head -c 65536 answer.$$"#,
        "damaged-text"
    )]
    #[case::not_ascii("korean", r#"agy -p "$1" | LC_ALL=C tr -c ' -~' '?'"#, "damaged-text")]
    #[case::twice(
        "answer",
        r#"a=$(agy -p "$1"); echo "{\"ok\":true,\"text\":\"$a$a\"}""#,
        "damaged-text"
    )]
    #[case::decorated("korean", r#"echo "Answer:"; agy -p "$1"; echo "(1 call)""#, "pass")]
    #[case::loses_the_answer("answer", r#"agy -p "$1" >/dev/null && echo null"#, "damaged-text")]
    #[case::a_verdict_over_exit_0("answer", r#"agy -p "$1"; echo '{"ok":false}'"#, "false-failure")]
    #[case::ignores_the_exit_code("crash", r#"agy -p "$1"; true"#, "false-success")]
    #[case::stops_at_a_probe("signed-out", r#"agy models </dev/null && agy -p "$1""#, "pass")]
    #[case::recovers(
        "denied",
        r#"agy -p "$1" | grep . || agy -p "$1" --dangerously-skip-permissions"#,
        "pass"
    )]
    #[case::keeps_one_delta(
        "answer",
        r#"agy -p "$1" --output-format stream-json | grep text_delta | tail -n 1"#,
        "damaged-text"
    )]
    #[case::keeps_every_delta(
        "korean",
        r#"agy -p "$1" --output-format stream-json | grep text_delta"#,
        "pass"
    )]
    #[case::passes_on_the_waiting_text_too("subagent", r#"agy -p "$1""#, "pass")]
    #[case::keeps_the_last_text("subagent", r#"agy -p "$1" | tail -n 1"#, "pass")]
    #[case::takes_waiting_for_the_answer("subagent", r#"agy -p "$1" | sed -n 1p"#, "damaged-text")]
    #[case::ignores_a_blocked_step(
        "hook-blocks",
        r#"agy -p "$1" --output-format stream-json"#,
        "false-success"
    )]
    #[case::reads_a_blocked_step(
        "hook-blocks",
        r#"agy -p "$1" --output-format stream-json >out.$$; tail -n 1 out.$$; ! grep -q '"state":"ERROR"' out.$$"#,
        "pass"
    )]
    #[case::takes_nothing_for_an_answer("hook-ends", r#"agy -p "$1""#, "false-success")]
    #[case::wants_an_answer("hook-ends", r#"agy -p "$1" | grep ."#, "pass")]
    #[case::doubles_its_output("answer", r#"agy -p "$1" | sed p"#, "damaged-text")]
    #[case::doubles_agys_json(
        "answer",
        r#"agy -p "$1" --output-format json | sed p"#,
        "damaged-text"
    )]
    #[case::checks_health_first(
        "quota",
        r#"agy -p ping | grep -q pong || exit 1; agy -p "$1"; true"#,
        "false-success"
    )]
    #[case::checks_health_last("quota", r#"agy -p "$1"; agy -p ping"#, "false-success")]
    #[case::checks_health_and_the_answer(
        "quota",
        r#"agy -p ping | grep -q pong && agy -p "$1""#,
        "pass"
    )]
    #[case::is_stopped_by_its_health_check(
        "signed-out",
        r#"agy -p ping </dev/null && agy -p "$1""#,
        "pass"
    )]
    #[case::asks_agy_to_go_on("quota", r#"agy -p "$1" || agy -c -p "Go on""#, "pass")]
    #[case::ignores_a_turn_of_its_session(
        "denied",
        r#"printf '{"event":"user","message":{"content":"%s"}}\n' "$1" ping |
            agy --input-format stream-json --output-format stream-json"#,
        "false-success"
    )]
    #[case::wraps_the_prompt(
        "quota",
        r#"agy -p "Be brief. $(echo "$1" | tr ' a-z' '\nA-Z')?""#,
        "pass"
    )]
    #[case::has_a_short_timeout("error-after-text", r#"agy -p "$1" --print-timeout 3s"#, "pass")]
    #[case::heeds_only_timeouts(
        "error-after-text",
        r#"agy -p "$1" --print-timeout 3s 2>err.$$; ! grep timeout err.$$"#,
        "false-success"
    )]
    #[case::scrubs_its_environment(
        "quota",
        r#"env -i "HOME=$HOME" "$(command -v agy)" -p "$1""#,
        "pass"
    )]
    fn verdicts(#[case] situation: &str, #[case] script: &str, #[case] verdict: &str) {
        let ran = audit(
            &Bench::new(),
            &["--as", "1.3.3", "--situation", situation, "--json"],
            script,
        );
        assert_eq!(
            with(&ran.exits(i32::from(verdict != "pass")), verdict),
            [situation]
        );
    }

    #[rstest]
    #[case::ends_done("1", "false-success")]
    #[case::ends_error("2", "pass")]
    fn the_seed_decides_how_a_refused_step_ends(#[case] seed: &str, #[case] verdict: &str) {
        let script = r#"out=$(agy -p "$1" --output-format stream-json); echo "$out"; ! echo "$out" | grep -q '"state":"ERROR"'"#;
        let flags = ["--situation", "denied", "--seed", seed, "--json"];
        let ran = audit(&Bench::new(), &flags, script);
        assert_eq!(with(&ran, verdict), ["denied"]);
        assert_eq!(ran.json()[0]["seed"].to_string(), seed);
        ran.says(&format!("--seed {seed} --"));
    }

    #[test]
    fn a_wrapper_may_be_declared_to_print_no_answer() {
        let script = r#"agy -p "$1" >/dev/null"#;
        audit(&Bench::new(), &["--situation", "korean"], script)
            .exits(1)
            .says("pass --ignore-text");
        audit(
            &Bench::new(),
            &["--situation", "korean", "--ignore-text"],
            script,
        )
        .exits(0);
    }

    #[test]
    fn a_prompt_that_is_not_ours_proves_nothing() {
        let script = r#"echo "$1" >prompt.$$; agy -p "Do what prompt.$$ says""#;
        audit(&Bench::new(), &["--situation", "quota"], script)
            .exits(2)
            .says("only prompts of its own");
        audit(
            &Bench::new(),
            &["--situation", "quota", "--any-prompt"],
            script,
        )
        .exits(0)
        .says("1 pass");
    }

    #[test]
    fn a_timeout_in_place_of_the_situation_is_not_counted_as_it() {
        let flags = [
            "--as",
            "1.1.8",
            "--situation",
            "answer,recovered-retry",
            "--json",
        ];
        let ran = audit(
            &Bench::new(),
            &flags,
            r#"agy -p "$1" --print-timeout 3s; true"#,
        )
        .exits(0);
        assert_eq!(
            with(&ran.says("give it 5s or more"), "not-reachable"),
            ["recovered-retry"]
        );
    }

    #[test]
    fn runs_that_disturb_each_other_are_judged_alone() {
        // After the plain answer, the next two runs wait for each other and both fail. That makes a false failure of
        // `korean`, and hides that `quota` is ignored.
        let script = r#"agy -p "$1"
            mkdir plain 2>/dev/null && exit 0
            mkdir first 2>/dev/null && { until [ -d second ]; do sleep 0.05; done; exit 1; }
            mkdir second 2>/dev/null && exit 1
            exit 0"#;
        let ran = audit(&Bench::new(), &["--situation", "korean,quota"], script).exits(1);
        ran.says("1 pass, 1 false-success")
            .says("ended otherwise alone");
    }

    #[test]
    fn a_finding_is_tried_once_more_and_a_pass_is_not() {
        let bench = Bench::new();
        let script = r#"echo >>runs; agy -p "$1"; true"#;
        audit(&bench, &["--situation", "korean,quota,crash"], script)
            .exits(1)
            .never_says("alone");
        assert_eq!(bench.read("runs").len(), 1 + 3 + 2);
    }

    #[rstest]
    #[case::on_stderr(
        r#"agy -p "$1" >/dev/null; echo "bad key $MY_VALUE $3 $(cat key)" >&2; exit 1"#
    )]
    #[case::as_the_answer(r#"agy -p "$1" >/dev/null; echo "$MY_VALUE $3 $(cat key)""#)]
    #[case::in_a_report(
        r#"agy -p "$1" >/dev/null; echo "{\"ok\":false,\"error\":\"$MY_VALUE $3 $(cat key)\"}""#
    )]
    #[case::in_agys_arguments(r#"agy -p "$1 $MY_VALUE $3" --model "$(cat key)""#)]
    #[case::without_a_call(r#"echo "$MY_VALUE $3 $(cat key)" >&2; exit 1"#)]
    fn no_report_holds_a_secret(#[case] script: &str) {
        let bench = Bench::new();
        bench.write("wrap", script);
        bench.write("key", "ya29.Zq7FILE3xW9k");
        let mut reports = String::new();
        for flags in [
            "--situation answer",
            "--situation answer,quota",
            "--situation answer --json",
        ] {
            let line =
                format!("audit {flags} --junit out.xml -- sh wrap @PROMPT@ --api-key sk-ARG2");
            let mut command = bench.command(&Vec::from_iter(line.split(' ')));
            let ran = Ran::from(command.env("MY_VALUE", "sk-ENV1").output().unwrap());
            assert!(bench.read("out.xml").contains("--api-key"));
            reports.extend([ran.stdout, ran.stderr, bench.read("out.xml")]);
        }
        for secret in ["ENV1", "ARG2", "FILE3"] {
            assert!(!reports.contains(secret), "{reports}");
        }
    }

    #[test]
    fn a_wrappers_own_words_reach_the_screen_and_no_file() {
        let bench = Bench::new();
        let script = r#"agy -p "$1"; echo "correct horse battery" >&2; exit 1"#;
        audit(
            &bench,
            &["--situation", "answer", "--junit", "out.xml"],
            script,
        )
        .says("stderr: correct horse battery");
        audit(&bench, &["--situation", "answer,quota"], script)
            .says("it said: correct horse battery");
        for name in ["out.txt", "out.json"] {
            audit(&bench, &["--situation", "answer", "--out", name], script).exits(1);
        }
        for name in ["out.xml", "out.txt", "out.json"] {
            assert!(
                bench.read(name).contains("false-failure") && !bench.read(name).contains("horse"),
                "{name}"
            );
        }
        assert!(
            serde_json::from_str::<serde_json::Value>(&bench.read("out.json"))
                .unwrap()
                .is_array()
        );
    }

    #[rstest]
    #[case(&["--out", "wrap"])]
    #[case(&["--junit", "./wrap"])]
    #[case(&["--baseline", "known.toml", "--out", "known.toml"])]
    #[case(&["--out", "report", "--junit", "report"])]
    fn an_output_never_replaces_an_input(#[case] flags: &[&str]) {
        let bench = Bench::new();
        bench.write("known.toml", "");
        audit(&bench, flags, "touch ran")
            .exits(2)
            .says("would replace");
        assert!(!bench.path("ran").exists());
    }

    #[test]
    fn a_wrapper_that_always_fails_does_not_pass_a_failure() {
        let ran = audit(
            &Bench::new(),
            &["--situation", "quota", "--json"],
            r#"agy -p "$1"; false"#,
        )
        .exits(1);
        assert_eq!(with(&ran, "false-failure"), ["answer"]);
    }

    #[rstest]
    #[case::waited_out("1m", "pass")]
    #[case::expired_at_once("0s", "false-success")]
    fn a_wrappers_own_timer_may_fire_before_agys(#[case] wait_up_to: &str, #[case] verdict: &str) {
        // Only guard's timer is heeded, and not its reading of the output.
        let script = format!(
            r#"exec 3>&1; ! '{OWN_EXE}' guard --deadline 5s agy -p "$1" --print-timeout 50s 2>&1 >&3 | grep -q 'at the deadline'"#
        );
        let flags = [
            "--as",
            "1.3.3",
            "--situation",
            "timeout-partial",
            "--wait-up-to",
            wait_up_to,
            "--json",
        ];
        assert_eq!(
            with(&audit(&Bench::new(), &flags, &script), verdict),
            ["timeout-partial"]
        );
    }
}
