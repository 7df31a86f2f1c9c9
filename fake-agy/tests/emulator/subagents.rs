//! Subagents and timers: what scenarios cannot pin, since it is the fake's own choice or needs its own limits.

use agy_common::launch::NOT_EMULATED;
use rstest::rstest;
use serde_json::Value;

use crate::bench::{Bench, EVENTS, JSON, STREAM, user};

#[cfg(unix)]
const SKIP: &str = "--dangerously-skip-permissions";

#[cfg(unix)]
#[rstest]
fn subagents_work_side_by_side(#[values("1.1.8", "1.3.3", "latest")] version: &str) {
    // The first reports only once the second has written a file.
    let bench = Bench::script(
        r#"model = [
          { calls = [
            { subagent = "Wait", replies = [{ run = "until [ -e made ]; do sleep 0.01; done" }, { report = "first" }] },
            { subagent = "Wait no more", replies = [{ write = "made", content = "x" }, { report = "second" }] },
          ] },
          { say = "Waiting." },
          { echo = "message" },
        ]"#,
    )
    .with("FAKE_AGY_VERSION", version);
    let ran = bench.run(&["-p", "hi", "--add-dir", ".", SKIP]);
    let mut lines: Vec<_> = ran.stdout.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["Waiting.", "first", "second"], "{ran:?}");
}

#[test]
fn a_subagent_has_its_own_transcript() {
    let bench = Bench::script(
        "model = [{ subagent = 'Count', replies = [{ echo = 'message' }] }, { say = 'Waiting.' }, { echo = 'message' }]",
    );
    let ran = bench.run(&EVENTS);
    let started = &ran.steps("subagent")[1]["subagent_info"]["subagents"][0];
    let id = started["conversation_id"].as_str().unwrap();
    assert_eq!(
        ran.result()["response"],
        format!(
            "Waiting.\nSubagent {id} has gone idle. This was the subagent's most recent response: Count\n"
        )
    );
    let uri = url::Url::parse(started["log_uri"].as_str().unwrap()).unwrap();
    let transcript = fs_err::read_to_string(uri.to_file_path().unwrap()).unwrap();
    let lines = transcript
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let kinds: Vec<_> = lines.map(|mut line| line["type"].take()).collect();
    assert_eq!(kinds, ["SYSTEM_MESSAGE", "PLANNER_RESPONSE"]);
}

#[test]
fn the_deadline_ends_a_subagent_that_hangs() {
    let bench = Bench::script(
        "model = [{ subagent = 'Think', role = 'Thinker', replies = [{ hang = true }] }, { say = 'Waiting.' }]",
    );
    let ran = bench.run(&[&JSON[..], &["--print-timeout", "3s"]].concat());
    assert_eq!(ran.exit, Some(3), "{ran:?}");
    assert_eq!(ran.result()["response"], "Waiting.\n");
    assert!(ran.stderr.contains("(Thinker, running "), "{ran:?}");
}

#[test]
fn a_killed_subagent_is_not_waited_for() {
    let bench = Bench::script(
        r#"model = [
          { subagent = "Think", replies = [{ hang = true }] },
          { tool = "manage_subagents", arguments = { Action = "list" } },
          { tool = "manage_subagents", arguments = { Action = "kill_all" } },
          { echo = "result" },
        ]"#,
    );
    let ran = bench.run(&EVENTS);
    let listed = ran.steps("tool")[1]["tool_info"]["output"].to_string();
    assert!(listed.contains("You have 1 active subagent(s):") && listed.contains("running"));
    assert_eq!(
        ran.result()["response"],
        "Successfully killed 1 subagent(s) and their descendants.\nKilled roles: Helper\n"
    );
}

#[cfg(unix)]
#[test]
fn a_report_to_a_busy_parent_joins_its_next_result() {
    let bench = Bench::script(
        r#"model = [
          { subagent = "Go", replies = [{ report = "early" }, { write = "sent", content = "" }] },
          { run = "until [ -e sent ]; do sleep 0.01; done; sleep 0.6" },
          { echo = "message" },
        ]"#,
    );
    let ran = bench.run(&[&EVENTS[..], &[SKIP]].concat());
    assert_eq!(ran.result()["response"], "early\n", "{ran:?}");
    assert_eq!(ran.steps("system_message"), [] as [Value; 0]);
}

#[test]
fn a_subagent_stays_for_later_turns() {
    let bench = Bench::script(
        r#"[[step]]
        prompt = "start"
        model = [{ subagent = "Go" }, { say = "ok" }]
        [[step]]
        prompt = "list"
        model = [{ tool = "manage_subagents", arguments = { Action = "list" } }, { echo = "result" }]"#,
    );
    let ran = bench.feed(&STREAM, user("start") + &user("list"));
    let listed = ran.result()["response"].take();
    assert!(
        listed.as_str().unwrap().contains(r#""state":"idle""#),
        "{ran:?}"
    );
}

#[rstest]
#[case::unknown_type(
    "{ subagent = 'Go', type = 'nobody' }",
    r#"subagent "nobody" not found or not allowed to be invoked"#
)]
#[case::unknown_recipient(
    "{ tool = 'send_message', arguments = { Recipient = 'x', Message = 'hi' } }",
    r#"recipient "x" not found"#
)]
#[case::timer_without_a_time(
    "{ tool = 'schedule', arguments = { Prompt = 'Wake' } }",
    "exactly one of DurationSeconds"
)]
fn the_model_hears_of_a_call_that_fails(#[case] call: &str, #[case] error: &str) {
    let ran = Bench::script(format!("model = [{call}, {{ echo = 'result' }}]")).run(&["-p", "hi"]);
    assert!(ran.stdout.contains(error) && ran.exit == Some(0), "{ran:?}");
}

#[rstest]
#[case::cron(
    "{ tool = 'schedule', arguments = { Prompt = 'Wake', CronExpression = '* * * * *' } }",
    "a `schedule` with a CronExpression"
)]
#[case::workflow("{ call = 'run_workflow' }", "the tool run_workflow")]
#[case::browser("{ subagent = 'Go', type = 'browser' }", "the subagent type `browser`")]
#[case::branch(
    "{ call = 'invoke_subagent', arguments = { TypeName = 'self', Role = 'R', Prompt = 'Go', Workspace = 'branch' } }",
    "a subagent's Workspace `branch`"
)]
#[case::second_level(
    "{ subagent = 'Go', replies = [{ tool = 'invoke_subagent', arguments = { TypeName = 'self' } }] }",
    "a subagent of a subagent"
)]
#[case::lacking_tool_in_a_subagent(
    "{ subagent = 'Go', replies = [{ call = 'search_web' }] }",
    "the tool search_web"
)]
fn what_is_lacking_is_refused_by_name(#[case] call: &str, #[case] feature: &str) {
    let ran = Bench::script(format!("model = [{call}]")).run(&["-p", "hi"]);
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()), "{ran:?}");
    assert!(
        ran.stderr
            .ends_with(&format!("fake-agy: {feature} is not emulated\n")),
        "{ran:?}"
    );
}

#[test]
fn a_killed_timer_is_not_waited_for() {
    let bench = Bench::script(
        r#"model = [
          { tool = "schedule", arguments = { Prompt = "Wake", DurationSeconds = 3600 } },
          { tool = "manage_task", arguments = { Action = "kill", TaskId = "{conversation}/task-2" } },
          { echo = "result" },
        ]"#,
    );
    let ran = bench.run(&["-p", "hi"]);
    assert!(ran.stdout.contains("/task-2\" cancelled."), "{ran:?}");
}

#[test]
fn a_message_wakes_an_idle_subagent() {
    let bench = Bench::script(
        r#"model = [
          { subagent = "Go", replies = [{ report = "ready" }, { say = "Idle." }, { echo = "message" }] },
          { say = "Waiting." },
          { tool = "send_message", arguments = { Recipient = "{subagent}", Message = "second job" } },
          { say = "Waiting." },
          { echo = "message" },
        ]"#,
    );
    let ran = bench.run(&["-p", "hi"]);
    assert!(
        ran.stdout.ends_with(" second job\n") && ran.exit == Some(0),
        "{ran:?}"
    );
}
