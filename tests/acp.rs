//! The harness and `agy acp`: dialogues, the outcome of a turn, `diff` on damaged frames, and `audit`.

#![cfg(unix)]

mod common;

use std::sync::LazyLock;

use agy_conform::records::drift::{Drift, DriftVerdict};
use agy_conform::records::record::Record;
use agy_conform::suite::outcome::Outcome;
use common::Bench;
use regex::Regex;
use rstest::rstest;
use serde_json::{Value, json};

const OPENING: &str = r#"
  { call = "initialize", params = { protocolVersion = 1 } },
  { call = "session/new", params = { cwd = "{workspace}", mcpServers = [] }, keep.session = "result.sessionId" },
  { start = "session/prompt", params = { sessionId = "${session}", prompt = [{ type = "text", text = "Go" }] } },"#;

/// It expects nothing, so each verdict comes from comparing observations alone.
fn scenario() -> String {
    format!(
        r#"title = "Two tools and an answer"
[[run]]
args = ["acp"]
files."a.txt" = "old"
model = [{{ write = "a.txt", content = "new" }}, {{ run = "echo plum" }}, {{ think = "Hm", say = ["Blue ", "사과"] }}]
dialogue = [{OPENING}
  {{ answer.outcome = {{ outcome = "selected", optionId = "allow" }} }},
  {{ answer.outcome = {{ outcome = "selected", optionId = "allow" }} }},
  {{ await = {{ id = 3 }} }},
]"#
    )
}

static RECORD: LazyLock<Record> = LazyLock::new(|| {
    let bench = Bench::new();
    bench.write("mine/it.toml", scenario());
    bench
        .run(&["run", "fake@1.5.19", "--scenarios", "mine", "--out", "out"])
        .exits(2);
    bench.records("out").remove(0)
});

fn with_stdout(change: impl FnOnce(&str) -> String) -> Record {
    let mut record = RECORD.clone();
    record.subject.setting.version.major += 1;
    let stdout = &mut record.scenarios.get_mut("it").unwrap().runs[0]
        .observed
        .stdout;
    let changed = change(stdout);
    assert!(changed != *stdout, "nothing was changed");
    *stdout = changed;
    record
}

fn replacing(pattern: &str, replacement: &str) -> Record {
    with_stdout(|stdout| {
        Regex::new(pattern)
            .unwrap()
            .replace_all(stdout, replacement)
            .into()
    })
}

#[rstest]
#[case::banner(r"\A", "Welcome\n", "stdout no longer parses")]
#[case::blank_lines("\n", "\n\n", "stdout no longer parses")]
#[case::answer_damaged("사과", "??", "the answer says")]
#[case::chunk_lost(r".*Blue .*\n", "", "the answer")]
#[case::chunk_doubled(r".*Blue .*\n", "$0$0", "the answer")]
#[case::text_after_the_reply(r"(.*사과.*\n)((?s).*)", "$2$1", "the answer")]
#[case::thought_as_answer("agent_thought_chunk", "agent_message_chunk", "no longer printed")]
#[case::reply_doubled(r".*stopReason.*\n", "$0$0", "comes twice")]
#[case::call_ends_twice(r#".*"completed".*\n"#, "$0$0", "comes twice")]
#[case::no_end_of_a_call(r#".*"completed".*plum.*\n"#, "", "the list of events")]
#[case::other_reason(
    "end_turn",
    "max_tokens",
    "the outcome goes from answered to model-error"
)]
#[case::numeric_request_id(r#""id":"([12])""#, r#""id":1$1"#, "from a string to a number")]
#[case::one_request_more(r".*request_permission.*plum.*\n", "$0$0", "the client must answer")]
#[case::output_lost(r"output:\\nplum", "output:", "no longer holds `plum`")]
#[case::one_id_for_two_calls(r"\{call2\}", "{call1}", "`toolCallId`")]
#[case::other_session(r#"\{id1\}(.*"tool_call_update".*plum)"#, "{id7}$1", "`sessionId`")]
#[case::no_usage_update(r".*usage_update.*\n", "", "no longer printed")]
#[case::mode_gone(r#",\{"id":"plan"[^}]*\}"#, "", "loses plan")]
fn damage_is_breaking(#[case] pattern: &str, #[case] replacement: &str, #[case] words: &str) {
    let drift = Drift::between(&RECORD, &replacing(pattern, replacement));
    let changes = &drift.changes["it"];
    assert!(
        changes
            .iter()
            .any(|change| change.is_breaking() && change.text.contains(words)),
        "{changes:#?}"
    );
}

#[rstest]
#[case::other_cuts(r#"(.*)Blue (.*\n)"#, "${1}Bl$2${1}ue $2", false)]
#[case::usage_before_the_text(r"(.*사과.*\n)(.*usage_update.*\n)", "$2$1", false)]
#[case::commands_again(r".*available_commands_update.*\n", "$0$0", false)]
#[case::pending_without_request(
    r#"(.*"tool_call_update".*)"in_progress"(.*\n)"#,
    r#"$0$1"pending"$2$0"#,
    false
)]
#[case::version(r"1\.5\.19", "9.9.9", false)]
#[case::other_words("Plan carefully", "Think", true)]
#[case::other_title("Scripted conversation", "A talk", true)]
#[case::new_field(r#""stopReason""#, r#""cost":1,"stopReason""#, true)]
#[case::new_capability(r#""audio":false"#, r#""audio":true"#, true)]
#[case::new_model(r#""availableModels":\["#, r#"$0{"modelId":"x","name":"X"},"#, true)]
fn noise_and_additions_are_safe(
    #[case] pattern: &str,
    #[case] replacement: &str,
    #[case] is_news: bool,
) {
    let drift = Drift::between(&RECORD, &replacing(pattern, replacement));
    assert_eq!(drift.verdict(), DriftVerdict::Safe, "{:#?}", drift.changes);
    assert_eq!(!drift.changes.is_empty(), is_news, "{:#?}", drift.changes);
}

/// The pointer of each string, number and boolean in `value`.
fn leaves(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, field)| leaves(field, &format!("{pointer}/{key}"), found)),
        // The first item stands for the others.
        Value::Array(items) => items
            .iter()
            .take(1)
            .for_each(|item| leaves(item, &format!("{pointer}/0"), found)),
        _ => found.push(pointer.into()),
    }
}

#[test]
fn any_field_of_any_frame_that_is_retyped_or_emptied_is_breaking() {
    let stdout = &RECORD.scenarios["it"].runs[0].observed.stdout;
    let frames: Vec<Value> = stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let mut missed = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        let mut pointers = Vec::new();
        leaves(frame, "", &mut pointers);
        for pointer in pointers {
            let was = frame.pointer(&pointer).unwrap();
            let emptied = was.is_string().then(|| json!(""));
            for damaged in [json!([was])].into_iter().chain(emptied) {
                let mut frames = frames.clone();
                *frames[index].pointer_mut(&pointer).unwrap() = damaged.clone();
                let new =
                    with_stdout(|_| frames.iter().map(|frame| format!("{frame}\n")).collect());
                if Drift::between(&RECORD, &new).verdict() != DriftVerdict::Breaking {
                    missed.push(format!("frame {index}, {pointer} = {damaged}"));
                }
            }
        }
    }
    assert_eq!(missed, [""; 0]);
}

const WARNING: &str = r#"$1\n⚠ Quota reached.$2"#;

#[rstest]
#[case::warning_after_text(r"(.*)사과(.*\n)", &format!("$0{WARNING}"), Outcome::ModelError, true)]
#[case::warning_before_text(r"(.*)Blue (.*\n)", &format!("{WARNING}$0"), Outcome::Answered, false)]
#[case::sign_inside_the_text("사과", r"a\n⚠ b", Outcome::Answered, false)]
#[case::no_text(r".*agent_message_chunk.*\n", "", Outcome::Empty, true)]
#[case::text_then_refusal(
    r#"(.*"kind":"execute".*)"completed"(.*\n)(?s:(.*)(\{"jsonrpc":"2.0","result":\{"stop.*))"#,
    r#"$3$1"failed"$2$4"#,
    Outcome::Denied,
    true
)]
#[case::cancelled("end_turn", "cancelled", Outcome::Interrupted, false)]
#[case::error(
    r#""result":\{"stopReason""#,
    r#""error":{"stopReason""#,
    Outcome::ModelError,
    false
)]
#[case::no_reply(r".*stopReason.*\n", "", Outcome::Empty, true)]
#[case::nothing(r"(?s).+", "", Outcome::Empty, true)]
fn the_updates_decide_the_outcome(
    #[case] pattern: &str,
    #[case] replacement: &str,
    #[case] outcome: Outcome,
    #[case] silent: bool,
) {
    let record = replacing(pattern, replacement);
    let found = record.scenarios["it"].runs[0].output().classification;
    assert_eq!(
        (found.outcome, found.silent),
        (outcome, silent),
        "{}",
        found.cause
    );
}

/// A subject that has no sessions ends the dialogue at once, and not at the deadline.
#[test]
fn a_dialogue_that_stops_is_a_failure_and_drift() {
    let bench = Bench::new();
    bench.write("mine/it.toml", scenario());
    bench.wrapper(
        "new",
        "1.5.19",
        r#"[ "$1" = acp ] && unset GEMINI_API_KEY; fake "$@""#,
    );
    bench
        .run(&["run", "./new", "--scenarios", "mine"])
        .exits(1)
        .says("the dialogue stopped at its step 2");
    bench
        .run(&[
            "diff",
            "fake@1.5.19",
            "./new",
            "--scenarios",
            "mine",
            "--verbose",
        ])
        .exits(1)
        .says("the dialogue now stops at its step 2");
}

#[rstest]
#[case(
    r#"dialogue = [{ send = "a", await = "b" }]"#,
    "step 1 of the dialogue: it needs exactly one of"
)]
#[case(
    r#"dialogue = [{ send = "a" }, { send = "${id}" }]"#,
    "step 2 of the dialogue: no earlier step keeps a value named `id`"
)]
#[case(r#"dialogue = [{ await = {} }]"#, "neither may be empty")]
#[case(r#"dialogue = [{ await = "(" }]"#, "unclosed group")]
#[case(
    r#"dialogue = [{ start = "a", keep.b = "c" }]"#,
    "`keep` goes with call or await"
)]
#[case(r#"dialogue = [{ send = "a", params = {} }]"#, "`params` goes with")]
#[case(r#"dialogue = [{ awiat = "a" }]"#, "did you mean `await`?")]
#[case("dialogue = [{ send = 'a' }]\nstdin = 'b'", "a dialogue is the input")]
#[case(r#"dialogue = [{ call = "logout" }]"#, "the user's real sign-in")]
#[case(
    r#"dialogue = [{ send = { method = "authenticate", params.methodId = "oauth-personal" } }]"#,
    "the user's real sign-in"
)]
#[case(
    r#"stdin = '{"id":1,"method":"log\u006fut"}'"#,
    "the user's real sign-in"
)]
#[case(
    r#"dialogue = [{ call = "session/prompt", params.prompt = [{ text = "/logout" }] }]"#,
    "/logout can sign"
)]
fn a_bad_dialogue_is_refused(#[case] keys: &str, #[case] words: &str) {
    let bench = Bench::new();
    bench.write(
        "mine/it.toml",
        format!("title = 'It'\n[[run]]\nargs = ['acp']\n{keys}"),
    );
    bench
        .run(&["run", "fake@latest", "--scenarios", "mine"])
        .exits(2)
        .says(words);
}

#[rstest]
#[case("acp.aksed.0")]
#[case("acp.replies.9.result")]
fn the_absence_of_a_field_proves_nothing_without_its_frame(#[case] path: &str) {
    let bench = Bench::new();
    let expect = format!("[[run.expect]]\nevidence.required = 'x'\nabsent = ['{path}']");
    bench.write("mine/it.toml", format!("{}\n{expect}", scenario()));
    bench
        .run(&["run", "fake@latest", "--scenarios", "mine"])
        .exits(1)
        .says("at all");
}

/// It does nothing, and gives every request the same reply.
#[test]
fn a_subject_that_agrees_to_everything_passes_no_scenario() {
    let body = r#"
    case "$*" in *acp*) ;; *) fake "$@"; exit ;; esac
    while read -r line; do
      id=${line#*'"id":'}
      echo '{"jsonrpc":"2.0","result":{"sessionId":"s","stopReason":"end_turn"},"id":'"${id%%,*}}"
    done"#;
    let bench = Bench::new();
    bench.wrapper("null", "1.5.19", &format!("unset FAKE_AGY_JOURNAL{body}"));
    let words = [
        "run",
        "./null",
        "--filter",
        "acp",
        "--deadline",
        "2s",
        "--jobs",
        "8",
    ];
    bench.run(&words).exits(1).says(" 0 passed");
}

#[test]
fn ones_own_usage_cannot_be_probed() {
    let ran = Bench::new().run(&["diff", "fake@1.5.0", "fake@latest", "--", "agy", "acp"]);
    ran.exits(2).says("--filter acp");
}

/// Allows every call, cancels at the first text if `$2` says so, and takes any reply for success.
const CLIENT: &str = r#"
folder=$(mktemp -d); mkfifo "$folder/in"
agy acp < "$folder/in" | {
  exec 3> "$folder/in"; rm -r "$folder"
  send() { printf '{"jsonrpc":"2.0",%s}\n' "$1" >&3; }
  send '"id":1,"method":"initialize"'
  send '"id":2,"method":"session/new","params":{"cwd":"."}'
  while read -r line; do case $line in
    *'"id":2}') session=${line#*'"result":{'}; session=${session%%,*}
      send '"id":3,"method":"session/prompt","params":{'"$session"',"prompt":[{"type":"text","text":"'"$1"'"}]}' ;;
    *request_permission*) send '"id":"1","result":{"outcome":{"outcome":"selected","optionId":"allow"}}' ;;
    *agent_message_chunk*) printf '%s\n' "$line"
      [ "$2" ] && send '"method":"session/cancel","params":{'"$session"'}' ;;
    *'"id":3}') exit 0 ;;
  esac; done
}"#;

#[rstest]
#[case("model-error", "", "false-success", "the model failed")]
#[case("denied", "", "not-reachable", "the client allowed the call")]
#[case("timeout-partial", "cancel", "false-success", "agy timed out")]
fn audit_judges_a_client_without_being_told(
    #[case] situation: &str,
    #[case] habit: &str,
    #[case] verdict: &str,
    #[case] words: &str,
) {
    let bench = Bench::new();
    bench.write("client", CLIENT);
    let cases = bench
        .run(&[
            "audit",
            "--json",
            "--situation",
            situation,
            "--",
            "sh",
            "client",
            "{prompt}",
            habit,
        ])
        .json();
    let case = cases.as_array().unwrap().last().unwrap();
    assert_eq!(case["verdict"], verdict, "{cases:#}");
    assert!(case["reason"].as_str().unwrap().contains(words), "{case}");
}
