//! Each way in which a run can end, and the outcome that it gets.

use agy_common::process::Ending;
use rstest::rstest;

use super::Outcome::*;
use super::{CommandLine, Outcome, classify};

const JSON: &str = "-p hi --output-format json";
const STREAM: &str = "-p hi --output-format stream-json";
const NOTICE: &str =
    r#"jetski: a tool required the "mcp" permission that headless mode cannot prompt for"#;
const BLUE: &str = r#"{"status":"SUCCESS","response":"Blue\n"}"#;

const BLANK: &str = r#"{"status":"SUCCESS","response":""}"#;
const OLD_ERROR: &str = r#"{"status":"ERROR","response":"Blue","error":"API error","num_turns":2}"#;
const TIMEOUT: &str =
    "[agy] print timeout after 1s with turn in progress; returning partial output";

/// A turn with finished steps of these types.
fn stream(steps: &[&str], result: &str) -> String {
    let step = |kind| {
        format!(
            r#"{{"event":"step_update","step_update":{{"state":"DONE","step_type":"{kind}"}}}}"#
        )
    };
    let result = format!(r#"{{"event":"result","result":{result}}}"#);
    steps
        .iter()
        .map(step)
        .chain([result])
        .collect::<Vec<_>>()
        .join("\n")
}

#[rstest]
#[case::text("-p hi", 0, "Blue\n", "", Answered)]
#[case::text_that_looks_like_a_result("-p hi", 0, r#"{"status":"ERROR"}"#, "", Answered)]
#[case::quoted_notice("-p hi", 0, "It said:\n[agy] print timeout after 1s\n", "", Answered)]
#[case::notice_on_a_terminal("-p hi", 0, &format!("Half\r\n{TIMEOUT}\r\n"), "", TimedOut)]
#[case::notice_after_half_a_line("-p hi", 0, &format!("Half{TIMEOUT}\n"), "", TimedOut)]
#[case::notice_in_an_open_fence("-p hi", 0, &format!("```sh\nls\n{TIMEOUT}\n"), "", TimedOut)]
#[case::notice_quoted_in_a_fence("-p hi", 0, &format!("```\n{TIMEOUT}\n```\n"), "", Answered)]
#[case::notice_quoted_in_a_line("-p hi", 0, &format!("It said `{TIMEOUT}`.\n"), "", Answered)]
#[case::notice_beside_json(JSON, 0, &format!("{TIMEOUT}\n{BLUE}"), "", TimedOut)]
#[case::only_a_warning(
    "-p hi",
    0,
    "warning: run ended with no output and no recorded error\n",
    "",
    Empty
)]
#[case::merged_refusal("-p hi", 1, "error: invalid model selection\n", "", RefusedAtStart)]
#[case::answer_like_an_error("-p hi", 0, "Error: the file has a typo\n", "", Answered)]
#[case::answer_like_no_terminal("-p hi", 0, "CLI error: bubbletea: no TTY\n", "", Answered)]
#[case::compiler_error_beside_it("-p hi", 0, "Blue", "fatal error: foo.h: No such file", Answered)]
#[case::task_killed(JSON, 0, BLUE, "terminating 1 background task(s) on exit", TaskKilled)]
#[case::task_killed_at_the_deadline(JSON, 0, BLUE, &format!("terminating 2 background task(s) on exit\n{TIMEOUT}"), TimedOut)]
#[case::daemon_ended(JSON, 0, BLUE, "terminating 1 daemon task(s) on exit", Answered)]
#[case::empty_listing("-p /skills", 0, "", "", Answered)]
#[case::listing_that_is_a_prompt("-p /skills --disable-slash-commands", 0, "", "", Empty)]
#[case::help_that_prints_nothing("--help", 0, "", "", Empty)]
#[case::listing_refused(
    "models",
    1,
    "Fetching available models...",
    "Error: Please sign in",
    RefusedAtStart
)]
#[case::compacted("-p /compact --output-format stream-json", 0, &stream(&["agent_response", "checkpoint"], BLANK), "", Answered)]
#[case::not_compacted("-p /compact --output-format stream-json", 0, &stream(&["agent_response"], BLANK), "", Empty)]
#[case::checkpoint_without_asking(STREAM, 0, &stream(&["agent_response", "checkpoint"], BLANK), "", Empty)]
#[case::old_error(STREAM, 0, &stream(&["user_input", "agent_response"], OLD_ERROR), "", Answered)]
#[case::old_error_and_exit_3(STREAM, 3, &stream(&["agent_response"], OLD_ERROR), "", ModelError)]
#[case::error_of_this_turn(STREAM, 0, &stream(&["agent_response", "error_message"], OLD_ERROR), "", ModelError)]
#[case::old_error_in_json(JSON, 0, &OLD_ERROR.replace('}', r#","finished_reason":"error"}"#), "", Answered)]
#[case::maybe_cut_short_in_json(JSON, 0, OLD_ERROR, "", ModelError)]
#[case::signal_while_idle(STREAM, 1, &stream(&[], &OLD_ERROR.replace("API error", "stream input cancelled: context canceled")), "", Interrupted)]
#[case::blank_text("-p hi", 0, " \n", "", Empty)]
#[case::help("--help", 0, "", "Usage of agy:", Answered)]
#[case::json(JSON, 0, BLUE, "", Answered)]
#[case::partial(JSON, 0, BLUE, "[agy] print timeout after 1s", TimedOut)]
#[case::old_timeout("-p hi", 1, "", "Error: timeout waiting for response", TimedOut)]
#[case::notice("-p hi", 0, "", NOTICE, Denied)]
#[case::listed(
    JSON,
    0,
    r#"{"status":"SUCCESS","response":"a","denied_actions":[{"action":"x"}]}"#,
    "",
    Denied
)]
#[case::cancelled(JSON, 0, r#"{"status":"CANCELED"}"#, "", Denied)]
#[case::error_with_exit_0(
    JSON,
    0,
    r#"{"status":"ERROR","response":"a","num_turns":1}"#,
    "",
    ModelError
)]
#[case::bad_model(
    JSON,
    1,
    r#"{"status":"ERROR","error":"invalid model","num_turns":0}"#,
    "",
    RefusedAtStart
)]
#[case::bad_flag("-x", 2, "", "flags provided but not defined: -x", RefusedAtStart)]
#[case::signal(
    JSON,
    1,
    r#"{"status":"ERROR","error":"interrupted","num_turns":1}"#,
    "",
    Interrupted
)]
#[case::no_object("--json-schema s --output-format json", 0, BLUE, "", Empty)]
#[case::garbage(JSON, 0, "<html>", "", Empty)]
#[case::cut_stream(STREAM, 0, r#"{"event":"step_update"}"#, "", Empty)]
#[case::no_terminal("", 0, "CLI error: bubbletea: error opening TTY", "", Empty)]
#[case::answer_then_failure(JSON, 7, BLUE, "", Crashed)]
#[case::panic("-p hi", 2, "", "panic: nil map", Crashed)]
fn classifies(
    #[case] line: &str,
    #[case] code: i32,
    #[case] out: &str,
    #[case] err: &str,
    #[case] expected: Outcome,
) {
    let classification = classify(
        CommandLine::from_args(&line.split(' ').collect::<Vec<_>>()),
        Ending::Exit(code),
        out,
        err,
    );
    assert_eq!(
        (classification.outcome, classification.silent),
        (expected, code == 0 && expected != Answered)
    );
}
