//! `diff`, on the fake and on records edited as a new release might.

mod common;

use common::Bench;
use rstest::rstest;
use serde_json::Value;

#[test]
fn xhigh_arrives_in_the_help() {
    let ran = Bench::new()
        .run(&["diff", "fake@1.2.14", "fake@1.3.3", "--filter", "cli/help"])
        .exits(0);
    ran.says("in the help, --effort gains xhigh")
        .says("looks safe, as emulated");
}

#[test]
fn the_timeout_breaks_a_caller() {
    let bench = Bench::new();
    let args = [
        "diff",
        "fake@1.3.3",
        "fake@1.5.13",
        "--filter",
        "timeout/one-second",
        "--out",
        "drift.md",
    ];
    let ran = bench.run(&args).exits(1).says("now exits 3 in place of 0");
    // The changes of unknown date follow the release table, and have a test of their own.
    let undated = [
        (r"(?m)^ *- between .*\n|^  - and \d+ more\n", ""),
        (r"For \d+ changes", "For N changes"),
    ];
    insta::with_settings!({ filters => undated.to_vec() }, {
        insta::assert_snapshot!(common::on_any_system(&ran.stdout));
        insta::assert_snapshot!(common::on_any_system(&bench.read("drift.md")));
    });
}

#[test]
fn a_subject_against_itself_shows_nothing_and_is_never_called_safe() {
    let ran = Bench::new()
        .run(&["diff", "fake@1.3.3", "fake@1.3.3"])
        .exits(0)
        .says("\n0 scenarios changed");
    ran.says("the same release")
        .says("diff fake@1.3.2 fake@1.3.3")
        .never_says("safe");
}

#[test]
fn what_one_side_did_not_run_is_not_unchanged() {
    let bench = Bench::new();
    let drift = bench
        .run(&[
            "diff",
            "fake@1.1.14",
            "fake@1.1.15",
            "--json",
            "--filter",
            "{input/bom,answer/normal}",
        ])
        .json();
    assert_eq!(drift["unchanged"], serde_json::json!(["answer/normal"]));
    assert_eq!(
        drift["not_compared"]["input/bom"],
        "not run on the old side: only for releases >=1.1.15"
    );
    bench
        .run(&[
            "diff",
            "fake@1.1.14",
            "fake@1.1.15",
            "--filter",
            "input/bom",
        ])
        .exits(2)
        .says("no scenario was run by both sides");
}

#[rstest]
#[case::old_cannot("fake@1.1.8", "fake@1.3.3")]
#[case::neither_can("fake@1.1.8", "fake@1.1.12")]
#[case::new_cannot("fake@1.1.13", "fake@1.1.12")]
fn a_side_that_can_run_little_gives_no_verdict(#[case] old: &str, #[case] new: &str) {
    let ran = Bench::new().run(&["diff", old, new, "--filter", "{cli/help,answer/*}"]);
    ran.exits(2)
        .says("No verdict")
        .says("try --route account")
        .never_says("safe");
}

#[test]
fn a_thin_record_vouches_for_no_more_than_it_holds() {
    let bench = Bench::new();
    let record_of = |subject, filter, out: &str| {
        bench
            .run(&["run", subject, "--filter", filter, "--out", out])
            .exits(0);
        format!("{out}/{}.json", bench.records(out)[0].stem())
    };
    let thin = record_of("fake@1.3.4", "answer/normal", "thin");
    let wide = record_of("fake@1.3.3", "answer/*", "wide");
    bench
        .run(&["diff", &wide, &thin])
        .exits(2)
        .says("only the old side shows answer/");
    bench
        .run(&["diff", &thin, "fake@1.3.5", "--filter", "answer"])
        .exits(2)
        .says("only 1 of");
    bench
        .run(&["diff", &wide, &thin, "--filter", "answer/normal"])
        .exits(0);
}

#[test]
fn a_feature_that_is_gone_is_drift_whatever_the_scenario_says_of_its_releases() {
    let bench = Bench::new();
    let scenario = r#"title = "Reading a URL"
        versions = "<1.5.4"
        [[run]]
        args = ["-p", "go", "--dangerously-skip-permissions"]
        model = [{ fetch = "{lab_url}/page" }, { echo = "result" }]
        [[run.expect]]
        evidence = { required = "a test" }
        exit = 0"#;
    bench.write("mine/url.toml", scenario);
    bench.write("mine/other.toml", WATCHED);
    bench
        .run(&[
            "run",
            "fake@1.5.3,1.5.4",
            "--scenarios",
            "mine",
            "--out",
            "out",
        ])
        .exits(0);
    let [old, new] = [0, 1].map(|index| format!("out/{}.json", bench.records("out")[index].stem()));
    for old in ["fake@1.5.3", &old] {
        bench
            .run(&["diff", old, "fake@1.5.4", "--scenarios", "mine"])
            .exits(1)
            .says("no longer holds `lab page`");
    }
    bench
        .run(&["diff", &old, &new])
        .exits(1)
        .says("no longer holds `lab page`");

    // A record of an earlier agy-conform has no run of a scenario that its release has outgrown.
    let mut earlier: serde_json::Value = serde_json::from_str(&bench.read(&new)).unwrap();
    earlier["scenarios"]["url"]["runs"] = serde_json::json!([]);
    bench.write(&new, earlier.to_string());
    bench
        .run(&["diff", &old, &new])
        .exits(2)
        .says("only the old side shows url");
}

#[rstest]
#[case::shown("1.2.10", "1.2.11", "(shown here, but it may lie outside this step)")]
#[case::not_shown("1.2.9", "1.2.10", "(not shown here, but it may lie inside this step)")]
fn a_change_of_unknown_date_is_not_pinned_on_one_release(
    #[case] old: &str,
    #[case] new: &str,
    #[case] how: &str,
) {
    let ran = Bench::new().run(&[
        "diff",
        &format!("fake@{old}"),
        &format!("fake@{new}"),
        "--filter",
        "output",
    ]);
    let line = ran
        .stdout
        .lines()
        .find(|line| line.contains("`checkpoint`") && line.contains(how))
        .unwrap();
    assert!(line.contains("between 1.1.19 and 1.2.11"), "{line}");
}

#[test]
fn each_turn_of_a_session_has_its_own_refused_step() {
    let bench = Bench::new();
    let scenario = r#"title = "A refusal, then a write"
        [[run]]
        args = ["--input-format", "stream-json", "--output-format", "stream-json", "--mode", "accept-edits"]
        stdin = """{"event":"user","message":{"content":"one"}}\n{"event":"user","message":{"content":"two"}}\n"""
        model = [{ run = "echo hi" }, { write = "a.txt", content = "hi" }, { say = "Written" }]
        [[run.expect]]
        evidence = { required = "a test" }
        file."a.txt" = "hi"
        steps.3 = { step_type = "tool", state = "REFUSED" }
        steps.7 = { step_type = "tool", state = "DONE" }"#;
    bench.write("mine/turns.toml", scenario);
    bench
        .run(&["run", "fake@1.3.3,1.5.13", "--scenarios", "mine"])
        .exits(0);
}

const WATCHED: &str = r#"title = "Nothing is expected"
[[run]]
args = ["--help"]
[[run.expect]]
evidence = { required = "a test" }
exit = 0
[[run]]
args = ["-p", "go", "--output-format", "stream-json", "--dangerously-skip-permissions"]
model = [{ write = "a.txt", content = "hi" }, { say = "Written" }]
"#;

/// Compares a record of 1.3.3 with itself after `from` has become `to` in its text.
fn after_edit(from: &str, to: &str) -> common::Ran {
    let bench = Bench::new();
    bench.write("mine/watched.toml", WATCHED);
    bench
        .run(&["run", "fake@1.3.3", "--scenarios", "mine", "--out", "out"])
        .exits(0);
    let old = serde_json::to_string(&bench.records("out")[0]).unwrap();
    assert!(old.contains(from), "no {from} in {old}");
    bench.write("old.json", &old);
    bench.write(
        "new.json",
        old.replace(from, to).replacen("1.3.3", "1.3.4", 1),
    );
    bench.run(&["diff", "--verbose", "old.json", "new.json"])
}

#[rstest]
#[case::exit(r#"{"exit":0}"#, r#"{"exit":4}"#, 1, "the exit code goes from 0 to 4")]
#[case::hang(r#"{"exit":0}"#, r#""hung""#, 1, "from `exit 0` to `never exited`")]
#[case::status("SUCCESS", "DONE", 1, "the status goes from SUCCESS to DONE")]
#[case::outcome(
    r#"\"response\":\"Written\\n\""#,
    r#"\"response\":\"\""#,
    1,
    "from answered to empty, in silence"
)]
#[case::field_gone(
    "thinking_tokens",
    "thought_tokens",
    1,
    "`result.usage.thinking_tokens` is gone"
)]
#[case::field_retyped(
    r#"\"num_turns\":1"#,
    r#"\"num_turns\":\"1\""#,
    1,
    "`result.num_turns` goes from a number to a string"
)]
#[case::event_gone("user_input", "prompt", 1, "`step[user_input]` is no longer printed")]
#[case::flag_gone("  --sandbox ", "  --jail    ", 1, "the flag --sandbox is gone")]
#[case::value_gone("|xhigh|", "|", 1, "--effort loses xhigh")]
#[case::refusal(
    r#"\"num_turns\":1"#,
    r#"\"num_turns\":1,\"denied_actions\":[{\"action\":\"mcp\"}]"#,
    1,
    "the `mcp` action is now refused"
)]
#[case::write_refused(
    r#""{workspace}/a.txt":true"#,
    "",
    1,
    "{workspace}/a.txt is no longer there"
)]
#[case::pipe(
    r#""stderr":"","#,
    r#""stderr":"","pipe_held":true,"#,
    1,
    "a child now holds the output pipe"
)]
#[case::field_added(
    r#"\"num_turns\":1"#,
    r#"\"num_turns\":1,\"cost\":2"#,
    0,
    "the field `result.cost` is new"
)]
#[case::tool_added(r#"\"wait\","#, r#"\"wait\",\"warp\","#, 0, "`init.tools` gains warp")]
#[case::warning(
    r#""stderr":"""#,
    r#""stderr":"warning: soon\n""#,
    0,
    "stderr now says `warning: soon`"
)]
#[case::answer(
    "Written",
    "Saved",
    1,
    r"the answer says `Saved\n` in place of `Written\n`"
)]
#[case::default(
    "(default 0s)",
    "(default 9m)",
    0,
    "the default of --print-timeout goes from 0s to 9m"
)]
#[case::kind(
    r#""kind":"emulated""#,
    r#""kind":"real""#,
    0,
    "differ in kind (emulated, then real)"
)]
#[case::route(r#""route":"scripted""#, r#""route":"account""#, 0, "differ in route")]
#[case::scenario_text(
    r#""inputs_hash":""#,
    r#""inputs_hash":"x"#,
    2,
    "the scenario's text differs"
)]
#[case::stale_classification(
    r#""outcome":"answered""#,
    r#""outcome":"empty""#,
    0,
    "0 scenarios changed"
)]
fn drift_is_graded(#[case] from: &str, #[case] to: &str, #[case] exit: i32, #[case] message: &str) {
    after_edit(from, to).exits(exit).says(message);
}

#[test]
fn both_forms_of_a_refused_step_are_the_same() {
    let bench = Bench::new();
    let refused = r#"title = "Refused"
        [[run]]
        args = ["-p", "go", "--output-format", "stream-json"]
        model = [{ run = "echo hi" }]
        [[run.expect]]
        evidence = { required = "a test" }
        stdout.contains = "TOOL_ERROR""#;
    bench.write("mine/refused.toml", refused);
    bench
        .run(&["run", "fake@1.5.13", "--scenarios", "mine", "--out", "out"])
        .exits(0);
    let mut record = bench.records("out").remove(0);
    let stdout = &mut record.scenarios.get_mut("refused").unwrap().runs[0]
        .observed
        .stdout;
    let as_done = |line: &str| {
        let mut event: Value = serde_json::from_str(line).unwrap();
        if let Some(step) = event
            .get_mut("step_update")
            .filter(|step| step["state"] == "ERROR")
        {
            step["state"] = "DONE".into();
            step["tool_info"]
                .as_object_mut()
                .unwrap()
                .shift_remove("error")
                .unwrap();
        }
        format!("{event}\n")
    };
    *stdout = stdout.lines().map(as_done).collect();
    assert!(!stdout.contains("TOOL_ERROR"));
    record.write(bench.root(), "done").unwrap();
    bench
        .run(&["diff", "done.json", "fake@1.5.13", "--scenarios", "mine"])
        .exits(0)
        .says("0 scenarios changed, 1 unchanged");
}

#[rstest]
#[case::all("", 0, "Accepted by the baseline")]
#[case::some("change = \"exit\"", 1, "The status goes from SUCCESS to ERROR")]
#[case::stale(
    "[[drift]]\nscenario = \"answer/normal\"\nreason = \"gone\"",
    1,
    "known.toml:4: stale"
)]
fn a_baseline_accepts_drift(#[case] rest: &str, #[case] exit: i32, #[case] message: &str) {
    let bench = Bench::new();
    bench.write(
        "known.toml",
        format!("[[drift]]\nscenario = \"timeout/*\"\nreason = \"we handle exit 3\"\n{rest}\n"),
    );
    let filter = "{timeout/one-second,answer/normal}";
    bench
        .run(&[
            "diff",
            "fake@1.4.12",
            "fake@1.5.0",
            "--filter",
            filter,
            "--baseline",
            "known.toml",
        ])
        .exits(exit)
        .says(message);
}

#[test]
fn the_manuals_baseline_does_what_the_manual_says() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/drift.md")).unwrap();
    let bench = Bench::new();
    bench.write(
        "known.toml",
        manual
            .split("```toml")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap(),
    );
    let command = manual
        .lines()
        .find(|line| line.ends_with("--baseline known.toml"))
        .unwrap();
    bench
        .run(&command.split(' ').skip(1).collect::<Vec<_>>())
        .exits(0)
        .says("looks safe");
}

#[rstest]
#[case(
    r#"{"format": 3, "whatever": 1}"#,
    "old.json is a record of format 3, and this release reads up to 2; upgrade"
)]
#[case(r#"{"format": 1, "subject": {"vers"#, "old.json is damaged")]
fn an_unreadable_record_is_refused_by_name(#[case] text: &str, #[case] message: &str) {
    let bench = Bench::new();
    bench.write("old.json", text);
    bench
        .run(&["diff", "old.json", "fake@latest"])
        .exits(2)
        .says(message);
}
