//! `diff` on a release that damages payload or framing, and on one that only makes noise.
//!
//! The scenarios here expect nothing, so each verdict comes from comparing observations alone.

#![cfg(unix)]

mod common;

use std::sync::LazyLock;

use agy_conform::records::drift::{Drift, DriftVerdict};
use agy_conform::records::record::Record;
use common::{Bench, Ran};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use serde_json::{Value, json};

const SCENARIOS: &str = r#"title = "Nothing is expected"

[[case]]
name = "text"
title = "Text"
args = ["-p", "사과를 말해"]
model = [{ say = "Blue 사과" }]

[[case]]
name = "json"
title = "JSON"
args = ["-p", "Say a colour", "--output-format", "json"]
model = [{ say = "Blue 사과" }]

[[case]]
name = "stream"
title = "Tools in a stream"
args = ["-p", "Go", "--output-format", "stream-json", "--dangerously-skip-permissions"]
files."notes.txt" = "FIG-4\n"
model = [{ write = "a.txt", content = "hi 사과" }, { run = "echo plum" }, { say = "Blue 사과" }]

[[case]]
name = "turns"
title = "Two turns"
args = ["--input-format", "stream-json", "--output-format", "stream-json"]
stdin = '''
{"event":"user","message":{"content":"one"}}
{"event":"user","message":{"content":"two"}}
'''
model = [{ say = "First" }, { say = "Blue" }]

[[case]]
name = "schema"
title = "Structured output"
args = ["-p", "Go", "--output-format", "json", "--json-schema", '{"type":"object","properties":{"major":{"type":"integer"}}}']
model = [{ finish = { major = 2 } }]

[[case]]
name = "result"
title = "A tool's result as the answer"
args = ["-p", "Go", "--output-format", "json", "--dangerously-skip-permissions"]
model = [{ run = "echo plum" }, { echo = "result" }]

[[case]]
name = "denied"
title = "A deny rule"
args = ["-p", "Go", "--output-format", "json", "--dangerously-skip-permissions"]
settings.permissions.deny = ["command(echo)"]
model = [{ run = "echo plum" }, { echo = "result" }]

[[case]]
name = "refused"
title = "No approval"
args = ["-p", "Go", "--output-format", "stream-json"]
model = [{ run = "echo plum" }]

[[case]]
name = "version"
title = "The version"
args = ["-version"]
"#;

/// Compares the fake with itself behind `body`, in one scenario.
fn diff_with(case: &str, body: &str) -> Ran {
    let bench = Bench::new();
    bench.write("mine/it.toml", SCENARIOS);
    let probes = r#"case "$*" in --version) exec echo 99.0.0;; *"Say ok"*) fake "$@"; exit;; esac"#;
    bench.wrapper("new", "1.5.19", &format!("{probes}\n{body}"));
    bench.run(&[
        "diff",
        "--verbose",
        "fake@1.5.19",
        "./new",
        "--scenarios",
        "mine",
        "--filter",
        &format!("it/{case}"),
    ])
}

fn sed(script: &str) -> String {
    format!(r#"fake "$@" | LC_ALL=C sed -E '{script}'"#)
}

#[rstest]
#[case::banner(
    "json",
    r#"echo "A new version is available"; fake "$@""#,
    "stdout no longer parses"
)]
#[case::banner_in_text("text", r#"echo "A new version"; fake "$@""#, "the answer")]
#[case::trailer("stream", r#"fake "$@"; echo Bye"#, "stdout no longer parses")]
#[case::blank_lines("stream", &sed("G"), "stdout no longer parses")]
#[case::byte_order_mark(
    "stream",
    r#"printf '\357\273\277'; fake "$@""#,
    "`init` is no longer printed"
)]
#[case::no_last_newline(
    "stream",
    r#"printf %s "$(fake "$@")""#,
    "no longer ends its last line"
)]
#[case::version_with_words("version", r#"printf 'agy '; fake "$@""#, "no longer a bare version")]
#[case::korean_lost("json", &sed("s/[^ -~]/?/g"), "the answer says `Blue ??????")]
#[case::korean_lost_in_text("text", &sed("s/[^ -~]/?/g"), "the answer says `Blue ??????")]
#[case::answer_cut("json", &sed("s/Blue/B/"), "the answer says `B ")]
#[case::newline_of_answer_lost("json", &sed(r#"s/\\n"/"/"#), "the answer")]
#[case::first_answer_wrong("turns", &sed(r#"s/"response":"First/"response":"Blue/"#), "the answer says")]
#[case::prompt_damaged("text", r#"fake -p "???""#, "the prompt, as the model gets it")]
#[case::prompt_with_more(
    "json",
    r#"fake -p "$2. Be brief." "$3" "$4""#,
    "the prompt, as the model gets it"
)]
#[case::model_not_asked("text", "echo 'Blue 사과'", "the model is no longer asked")]
#[case::deltas_empty("stream", &sed(r#"s/"text_delta":"[^"]*"/"text_delta":""/"#), "the text of the deltas")]
#[case::deltas_doubled("stream", &sed(r#"s/"text_delta":"([^"]*)"/"text_delta":"\1\1"/"#), "the text of the deltas")]
#[case::object_wrong("schema", &sed(r#"s/"structured_output":\{"major":2/"structured_output":{"major":3/"#), "goes from 2 to 3")]
#[case::object_with_more("schema", &sed(r#"s/"structured_output":\{/&"x":1,/"#), "is new, and not the model's")]
#[case::file_emptied("stream", r#"fake "$@"; : > a.txt"#, "{workspace}/a.txt is now empty")]
#[case::file_with_more("stream", r#"fake "$@"; echo >> a.txt"#, "{workspace}/a.txt says")]
#[case::given_file_changed(
    "stream",
    r#"fake "$@"; echo x > notes.txt"#,
    "{workspace}/notes.txt says"
)]
#[case::given_file_removed(
    "stream",
    r#"fake "$@"; /bin/rm notes.txt"#,
    "notes.txt is no longer there"
)]
#[case::tool_output_lost("result", &sed("s/plum//"), "the answer no longer holds `plum`")]
#[case::step_output_wrong("stream", &sed(r#"s/("output":"[^"]*)plum/\1pear/"#), "step no longer holds `plum`")]
#[case::deny_rule_ignored("denied", r#"fake "$@" --settings '{}' --gemini_dir="$(cp -r ~/.gemini ~/g; sed -i.x s/deny/allow/ ~/g/*/settings.json; echo ~/g)""#, "now holds `plum`")]
#[case::state_renamed("stream", &sed(r#"s/"state":"DONE"/"state":"COMPLETED"/"#), "the list of events")]
#[case::active_renamed("stream", &sed(r#"s/"state":"ACTIVE"/"state":"RUNNING"/"#), "the list of events")]
#[case::tool_renamed("stream", &sed(r#"s/"tool_name":"write_file"/"tool_name":"write"/"#), "tool_name")]
#[case::tool_unlisted("stream", &sed(r#"1s/"run_command",//"#), "`init.tools` loses run_command")]
#[case::action_renamed("refused", &sed(r#"s/"display_name":"[A-Za-z]*"/"display_name":"Shell"/"#), "display_name")]
#[case::every_line_twice("stream", &sed("p"), "the number of `result` events goes from 1 to 2")]
#[case::result_twice("json", &sed("p"), "the number of `result` events goes from 1 to 2")]
#[case::step_twice("stream", &sed("/user_input/p"), "a step is now printed twice")]
#[case::first_result_lost("turns", &sed(r#"/"response":"First/d"#), "goes from 2 to 1")]
#[case::init_last("stream", &sed("1{h;d;};$G"), "the result is no longer the last event")]
#[case::id_emptied("json", &sed(r#"s/"conversation_id":"[^"]*"/"conversation_id":""/"#), "is now empty")]
#[case::id_of_result_differs("stream", &sed(r#"$s/"conversation_id":"......../"conversation_id":"12345678/"#), "belong together")]
#[case::index_stuck("stream", &sed(r#"s/"step_index":[12],/"step_index":0,/"#), "step_index")]
#[case::field_gone_from_one_turn("turns", &sed(r#"/"response":"First/s/"num_turns":1,//"#), "gone from some events")]
fn damage_is_breaking(#[case] case: &str, #[case] body: &str, #[case] message: &str) {
    diff_with(case, body)
        .exits(1)
        .says(message)
        .never_says("looks safe");
}

#[rstest]
#[case::nothing("*", r#"fake "$@""#)]
#[case::warning("*", r#"echo "warning: soon" >&2; fake "$@""#)]
#[case::deny_message("denied", &sed("s/Matches user-configured deny rule/Blocked by your policy/"))]
#[case::prose_around_output("{result,stream}", &sed("s/Command exited with code/It ended with/;s/Command output/Printed/"))]
#[case::refusal_message(
    "refused",
    r#"{ fake "$@" 2>&1 >&3 | sed 's/Alternatively.*//' >&2; } 3>&1"#
)]
#[case::new_field("{json,stream}", &sed(r#"s/"num_turns"/"cost":2,&/"#))]
#[case::new_id("{json,turns}", &sed(r#"s/"conversation_id"/"trace":"64bb96ef-8a49-4c85-9d5b-c321f9ee6512",&/"#))]
#[case::new_event("stream", &sed(r#"1{p;s/.*/{"event":"heartbeat"}/;}"#))]
#[case::new_step_type("stream", &sed(r#"/user_input/{p;s/user_input/thinking/;}"#))]
#[case::new_tool("stream", &sed(r#"1s/"run_command",/&"warp",/"#))]
#[case::key_order("json", &sed(r#"s/("status":"SUCCESS"),(.*)\}$/\2,\1}/"#))]
#[case::spaces("json", &sed(r#"s/","/", "/g"#))]
#[case::other_escapes("json", &sed(r"s/Blue/\\u0042lue/"))]
#[case::slower("{json,stream}", &sed(r#"s/"duration_seconds":[1-9.e0-9-]{2,}/"duration_seconds":99.5/g"#))]
#[case::more_tokens("json", &sed(r#"s/"input_tokens":11/"input_tokens":15/"#))]
#[case::deltas_cut("turns", &sed(r#"/"text_delta":"First/{h;s/"DONE"/"ACTIVE"/;s/"First\\n"/"Fi"/;p;g;s/"First/"rst/;}"#))]
fn noise_is_not(#[case] case: &str, #[case] body: &str) {
    diff_with(case, body)
        .exits(0)
        .says("looks safe")
        .never_says("Breaking");
}

#[test]
fn a_required_check_that_now_fails_is_breaking_whatever_it_is_about() {
    let bench = Bench::new();
    let check = "[[run.expect]]\nevidence = { required = \"we log it\" }\nstderr = \"\"";
    bench.write(
        "mine/quiet.toml",
        format!("title = \"Quiet\"\n[[run]]\nargs = [\"-p\", \"hi\"]\n{check}\n"),
    );
    bench.wrapper("new", "1.3.4", r#"echo "warning: soon" >&2; fake "$@""#);
    let ran = bench
        .run(&[
            "diff",
            "--verbose",
            "fake@1.3.3",
            "./new",
            "--scenarios",
            "mine",
        ])
        .exits(1);
    ran.says("your required check `stderr is \"\"` now fails");
}

static RECORD: LazyLock<Record> = LazyLock::new(|| {
    let bench = Bench::new();
    bench.write("mine/it.toml", SCENARIOS);
    bench
        .run(&["run", "fake@1.5.19", "--scenarios", "mine", "--out", "out"])
        .exits(2)
        .says("nothing was checked");
    bench.records("out").remove(0)
});

/// Each field of payload and framing: a case, and a JSON pointer into one of its lines of stdout.
const FIELDS: [(&str, &str); 28] = [
    ("json", "/conversation_id"),
    ("json", "/status"),
    ("json", "/response"),
    ("json", "/num_turns"),
    ("schema", "/structured_output/major"),
    ("schema", "/json_schema/type"),
    ("stream", "/event"),
    ("stream", "/conversation_id"),
    ("stream", "/init/cwd"),
    ("stream", "/init/tools/0"),
    ("stream", "/init/permission_mode"),
    ("stream", "/step_update/conversation_id"),
    ("stream", "/step_update/state"),
    ("stream", "/step_update/step_type"),
    ("stream", "/step_update/text_delta"),
    ("stream", "/step_update/tool_name"),
    ("stream", "/step_update/tool_info/name"),
    ("stream", "/step_update/tool_info/parameters/Path"),
    ("stream", "/step_update/tool_info/parameters/CommandLine"),
    ("stream", "/result/response"),
    ("turns", "/event"),
    ("turns", "/step_update/text_delta"),
    ("turns", "/result/conversation_id"),
    ("turns", "/result/status"),
    ("turns", "/result/response"),
    ("turns", "/result/num_turns"),
    ("refused", "/result/denied_actions/0/action"),
    ("refused", "/result/denied_actions/0/display_name"),
];

#[derive(Debug, Clone)]
enum Damage {
    Remove,
    Null,
    Retype,
    Cut,
    Append(String),
}

fn damages() -> impl Strategy<Value = Damage> {
    let fixed = prop::sample::select(vec![
        Damage::Remove,
        Damage::Null,
        Damage::Retype,
        Damage::Cut,
    ]);
    prop_oneof![3 => fixed, 1 => "[a-z?사]{1,5}".prop_map(Damage::Append)]
}

fn apply(damage: &Damage, event: &mut Value, pointer: &str) {
    let value = event.pointer_mut(pointer).unwrap();
    *value = match (damage, &*value) {
        (Damage::Remove | Damage::Null, _) => Value::Null,
        (Damage::Retype, _) => json!([value]),
        (Damage::Cut, Value::String(text)) => text.chars().skip(1).collect::<String>().into(),
        (Damage::Append(more), Value::String(text)) => format!("{text}{more}").into(),
        (_, number) => json!(number.as_u64().unwrap() + 1),
    };
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    if let (Damage::Remove, Some(members)) =
        (damage, event.pointer_mut(parent).unwrap().as_object_mut())
    {
        members.shift_remove(key);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_damage_to_one_field_of_one_event_is_breaking(damage in damages(), choice: prop::sample::Index) {
        for (case, pointer) in FIELDS {
            let mut new = RECORD.clone();
            let stdout = &mut new.scenarios.get_mut(&format!("it/{case}")).unwrap().runs[0].observed.stdout;
            let mut events: Vec<Value> = stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            let mut with_field: Vec<_> = events.iter_mut().filter(|event| event.pointer(pointer).is_some()).collect();
            apply(&damage, with_field.swap_remove(choice.index(with_field.len())), pointer);
            *stdout = events.iter().map(|event| format!("{event}\n")).collect();
            prop_assert_eq!(Drift::between(&RECORD, &new).verdict(), DriftVerdict::Breaking, "{} in {}", pointer, case);
        }
    }
}
