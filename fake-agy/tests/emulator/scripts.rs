//! A user's script: its steps, gates, raw output and mistakes.

use agy_common::launch::NOT_EMULATED;
use agy_common::script::Script;
use rstest::rstest;
use serde_json::json;

use crate::bench::{Bench, JSON, STREAM, finish, user};

const FAIL_THEN_ANSWER: &str = r#"
[[step]]
times = 1
model = [{ error = { code = 500, status = "INTERNAL", message = "Oops." } }]

[[step]]
times = 1
model = [{ say = "Second time lucky" }]
"#;

#[test]
fn a_sequence_runs_across_processes_and_probes_use_no_step() {
    let bench = Bench::script(FAIL_THEN_ANSWER);
    for probe in [
        &["--version"][..],
        &["--help"],
        &["models"],
        &["-p", "/usage"],
        &STREAM,
    ] {
        assert_eq!(bench.run(probe).exit, Some(0));
    }
    assert_eq!(bench.run(&["-p", "hi"]).exit, Some(3));
    assert_eq!(bench.run(&["-p", "hi"]).stdout, "Second time lucky\n");
    let spent = bench.run(&["-p", "hi"]);
    assert!(
        spent.exit == Some(NOT_EMULATED.into()) && spent.stderr.contains("is used up"),
        "{spent:?}"
    );
    std::fs::remove_file(bench.path("journal.jsonl")).unwrap();
    assert_eq!(bench.run(&["-p", "hi"]).exit, Some(3));
}

#[test]
fn each_turn_is_matched_by_its_prompt_and_a_stranger_fails_loudly() {
    let bench = Bench::script(
        "[[step]]\nprompt = '사과'\nmodel = [{ say = 'apple' }]\n[[step]]\nprompt_matches = '^\\d+$'\nmodel = [{ say = 'number' }]",
    );
    let ran = bench.feed(
        &STREAM,
        ["12", "preamble: 사과", "7", "pear"].map(user).concat(),
    );
    let answers: Vec<_> = ran
        .events()
        .iter()
        .filter_map(|event| event["result"].get("response").cloned())
        .collect();
    assert_eq!(answers, ["number\n", "apple\n", "number\n"]);
    assert_eq!(
        ran.stderr,
        "fake-agy: no step of the script matches; the prompt was \"pear\"\n"
    );
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()));
}

#[test]
fn a_step_writes_its_files_and_then_waits_at_its_gate() {
    let bench = Bench::script(
        "[[step]]\nfiles = { 'src/a b.txt' = '안녕' }\ngate = 'go'\nmodel = [{ read = 'late.txt' }, { echo = 'result' }]",
    );
    let mut child = bench.start(&["-p", "hi"]);
    bench.await_call(&mut child, |_| bench.path("work/src/a b.txt").exists());
    bench.write("work/late.txt", "written while it waited");
    bench.write("go", "");
    assert_eq!(finish(child).stdout, "written while it waited\n");
    assert_eq!(bench.read("work/src/a b.txt"), "안녕");
}

#[test]
fn raw_bytes_go_out_as_they_are() {
    let bench = Bench::script("[[step]]\nstdout_hex = '7b ff 0d'\nstderr = '{id1}'\nexit = 17");
    let output = bench.start(&STREAM).wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &*output.stdout, &*output.stderr),
        (Some(17), &b"{\xff\r"[..], &b"{id1}"[..])
    );
}

#[test]
fn a_recorded_run_is_replayed_with_fresh_values() {
    let bench = Bench::script(
        "[[step]]\nreplay = { record = 'record.json', scenario = 'a/b', invocation = 1 }",
    );
    let stdout = "{\"one\":\"{id1}\",\"again\":\"{id1}\",\"two\":\"{id2}\",\"cwd\":\"{workspace}\",\"other\":\"{x}\"}\n";
    let first =
        json!({"observed": {"ending": {"exit": 4}, "stdout": stdout, "stderr": "{id1} at {time}"}});
    let record = json!({"scenarios": {"a/b": {"runs": [first, {"observed": {"ending": "hung"}}]}}});
    bench.write("record.json", record.to_string());
    let ran = bench.run(&JSON);
    let later = bench.run(&JSON);
    let result = ran.result();
    let id = result["one"].as_str().unwrap();
    assert!(
        id.len() == 36
            && result["again"] == id
            && result["two"] != id
            && later.result()["one"] != id
    );
    assert_eq!(
        (&result["cwd"], &result["other"]),
        (&json!(bench.path("work")), &json!("{x}"))
    );
    assert!(
        ran.exit == Some(4) && ran.stderr.starts_with(&format!("{id} at 20")),
        "{ran:?}"
    );
}

#[test]
fn a_script_saved_by_powershell_works() {
    let units = "\u{feff}model = [{ say = '사과' }]\r\n".encode_utf16();
    assert_eq!(
        Bench::script(units.flat_map(u16::to_le_bytes).collect::<Vec<_>>())
            .run(&["-p", "hi"])
            .stdout,
        "사과\n"
    );
}

#[rstest]
#[case("s.toml", "[[step]]\npromt = 'x'", "unknown field `promt`")]
#[case(
    "s.json",
    r#"{"model":[{"say":"a","run":"b"}]}"#,
    "a reply does one thing"
)]
#[case("s.toml", "[[step]]\n[[step]]", "step 2 is never reached")]
#[case("s.toml", "\r\n", "is empty")]
#[case("s.toml", "[[step]]\nprompt_matches = '('", "step 1: `prompt_matches`")]
#[case(
    "s.toml",
    "[[step]]\nstdout = 'a'\nmodel = [{ say = 'b' }]",
    "do not go with `model`"
)]
#[case(
    "s.toml",
    "[[step]]\nexpire_deadline = true",
    "needs a reply that hangs"
)]
#[case(
    "s.toml",
    "[[step]]\nreplay = { record = 'r.json', scenario = 'a/c' }",
    r#"the nearest is "a/b""#
)]
#[case(
    "s.toml",
    "[[step]]\nreplay = { record = 'r.json', scenario = 'a/b' }",
    "has 0 recorded invocation(s)"
)]
fn a_mistake_is_named(#[case] name: &str, #[case] text: &str, #[case] cause: &str) {
    let bench = Bench::new();
    bench.write("r.json", r#"{"scenarios":{"a/b":{"runs":[]}}}"#);
    let error = Script::load(&bench.write(name, text))
        .unwrap_err()
        .to_string();
    assert!(error.contains(name) && error.contains(cause), "{error}");
}
