//! The keys with which a script shapes a turn: deltas, calls, results, usage, delays, extra lines and the exit.

use agy_common::script::{Reply, Script};
use rstest::rstest;
use serde_json::{Value, json};

use crate::bench::{Bench, EVENTS, JSON, STREAM, user};

#[rstest]
#[case::rest_in_the_last(r#"["Hel", "lo"]"#, &["Hel", "lo\n"])]
#[case::line_feed_alone(r#"["Hello", "\n"]"#, &["Hello", "\n"])]
#[case::one_long(r#"["More than one delta would usually hold"]"#, &["More than one delta would usually hold\n"])]
#[case::not_given(r#""More than one delta would usually hold""#, &["More than one delta woul", "d usually hold\n"])]
#[case::not_given_and_short(r#""ok""#, &["ok", "\n"])]
fn an_answer_arrives_in_deltas(#[case] say: &str, #[case] deltas: &[&str]) {
    let ran = Bench::script(format!("model = [{{ say = {say} }}]")).run(&EVENTS);
    assert_eq!(ran.deltas(), deltas);
    assert_eq!(ran.result()["response"], deltas.concat());
}

#[test]
fn the_built_in_model_streams_too() {
    assert!(Bench::new().run(&EVENTS).deltas().len() > 1);
}

#[test]
fn a_canned_call_runs_nothing() {
    let bench = Bench::script(
        r#"[[step]]
        [[step.model]]
        say = "Looking."
        calls = [
          { run = "echo x > ran", result = "from the script" },
          { call = "search_web", arguments = { query = "agy" }, failure = "offline" },
        ]
        [[step.model]]
        echo = "result""#,
    );
    let ran = bench.run(&[&EVENTS[..], &["--dangerously-skip-permissions"]].concat());
    let ended: Vec<Value> = ran
        .steps("tool")
        .into_iter()
        .filter(|step| step["state"] != "ACTIVE")
        .collect();
    assert!(
        ended[0]["tool_info"]["output"]
            .as_str()
            .unwrap()
            .contains("from the script")
    );
    assert_eq!(ended[1]["tool_info"]["error"]["message"], "offline");
    assert_eq!(
        ran.result()["response"],
        "Looking.\nEncountered error in tool execution: offline\n"
    );
    assert!(!bench.path("work/ran").exists());
}

#[test]
fn usage_comes_back_as_it_was_written_and_adds_up() {
    let usage = json!({"input_tokens": 900, "output_tokens": 47, "thinking_tokens": 7, "cache_read_tokens": 300, "total_tokens": 947});
    let bench = Bench::new();
    let script = json!({"model": [{"say": "ok", "usage": usage}]});
    let path = bench.write("script.json", script.to_string());
    let ran = bench
        .with("FAKE_AGY_SCRIPT", path.to_str().unwrap())
        .feed(&STREAM, user("one") + &user("two"));
    assert_eq!(ran.steps("agent_response").last().unwrap()["usage"], usage);
    assert_eq!(ran.result()["usage"]["cache_read_tokens"], 600);
}

#[test]
fn a_delay_counts_against_the_deadline() {
    let bench = Bench::script("model = [{ say = 'late', delay = 600 }]");
    let ran = bench.run(&[&JSON[..], &["--print-timeout", "20ms"]].concat());
    assert_eq!(ran.result()["finished_reason"], "print_timeout");
}

#[rstest]
#[case::expanded("expand_groups = true", "$$5 for ${1}s, $who", "$5 for pears, Ann\n")]
#[case::literal("", "$1 and $$", "$1 and $$\n")]
fn groups_are_filled_in_only_on_request(
    #[case] key: &str,
    #[case] say: &str,
    #[case] answer: &str,
) {
    let bench = Bench::script(format!(
        "[[step]]\nprompt_matches = '^(\\w+) for (?<who>\\w+)$'\n{key}\nmodel = [{{ say = '{say}' }}]"
    ));
    assert_eq!(bench.feed(&[], "pear for Ann\n").stdout, answer);
}

#[test]
fn extra_lines_stand_around_the_turn() {
    let ran = Bench::script(
        "[[step]]\nbefore = { stdout = ['banner'], stderr = ['first'] }\nafter = { stdout = ['bye'], stderr = ['last'] }",
    )
    .run(&EVENTS);
    assert!(
        ran.stdout.starts_with("banner\n{\"event\":\"init\""),
        "{ran:?}"
    );
    assert!(ran.stdout.ends_with("}}}\nbye\n"), "{ran:?}");
    assert_eq!(ran.stderr, "first\nlast\n");
}

#[test]
fn a_session_can_end_after_a_turn() {
    let bench = Bench::script("[[step]]\nprompt = 'two'\nexit_after_turn = 9\n[[step]]");
    let ran = bench.feed(&STREAM, ["one", "two", "three"].map(user).concat());
    assert_eq!(ran.exit, Some(9));
    assert_eq!(ran.result()["status"], "SUCCESS");
    assert_eq!(bench.last_call().prompts, ["one", "two"]);
}

#[rstest]
fn a_refused_step_ends_as_the_script_says(
    #[values("done", "error")] ending: &str,
    #[values("run = 'touch a'", "write = 'a', content = ''")] call: &str,
) {
    let ran = Bench::script(format!(
        "[[step]]\nrefused_step = '{ending}'\nmodel = [{{ {call} }}]"
    ))
    .with("FAKE_AGY_VERSION", "1.3.3")
    .run(&EVENTS);
    assert_eq!(ran.steps("tool")[1]["state"], ending.to_uppercase());
    assert!(ran.result()["denied_actions"].is_array());
}

#[test]
fn a_reply_is_stored_with_the_keys_that_it_was_given() {
    for stored in [
        r#"{"say":"a","then":"hang","repeat":2}"#,
        r#"{"error":{"code":503,"message":"m","status":"S","retry_delay":2}}"#,
        r#"{"say":["a","b"],"calls":[{"read":"a"}],"delay":0.5}"#,
    ] {
        let reply: Reply = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&reply).unwrap(), stored);
    }
}

#[rstest]
#[case("model = [{ say = 1 }]", "`say` takes a text, or a list")]
#[case("model = [{ say = [] }]", "`say` is an empty list")]
#[case("model = [{ say = ['a'], repeat = 2 }]", "`repeat` does not go with")]
#[case(
    "model = [{ calls = [{ read = 'a' }, { say = 'b' }] }]",
    "entry 2 of `calls`: it is no tool call"
)]
#[case(
    "model = [{ calls = [{ read = 'a', delay = 1 }] }]",
    "entry 1 of `calls`: `delay`"
)]
#[case("model = [{ say = 'a', result = 'b' }]", "`result` does not go with")]
#[case(
    "model = [{ run = 'a', result = 'b', failure = 'c' }]",
    "does not go with `failure`"
)]
#[case("model = [{ say = 'a', delay = -1 }]", "seconds from 0 to 3600")]
#[case("model = [{ say = 'a', delay = '2s' }]", "a number of seconds")]
#[case(
    "model = [{ say = 'a', usage = { thinking_tokens = 1 } }]",
    "includes `thinking_tokens`"
)]
#[case(
    "model = [{ say = 'a', usage = { total_tokens = 1 } }]",
    "`total_tokens` must be"
)]
#[case("model = [{ hang = true, usage = {} }]", "`usage` does not go with")]
#[case("[[step]]\nexpand_groups = true", "needs `prompt_matches`")]
#[case(
    "[[step]]\nprompt_matches = '(a)'\nexpand_groups = true\nmodel = [{ say = '$1st' }]",
    "`$1st` in `say` is no group"
)]
#[case("[[step]]\nfault = 'crash'\nexit_delay = 1", "need a turn that ends")]
#[case("[[step]]\nrefused_step = 'failed'", "unknown variant `failed`")]
#[case("extra_models = [{ id = 'My Model', label = 'x' }]", "is no model id")]
fn a_mistake_is_named(#[case] text: &str, #[case] cause: &str) {
    let bench = Bench::new();
    let error = Script::load(&bench.write("s.toml", text))
        .unwrap_err()
        .to_string();
    assert!(error.contains(cause), "{error}");
}
