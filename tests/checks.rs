//! Every kind of check can pass, and can fail.

mod common;

use common::Bench;
use rstest::rstest;

const TOOL_TURN: &str = r#"
args = ["-p", "go", "--output-format", "stream-json", "--dangerously-skip-permissions"]
model = [{ write = "a.txt", content = "hi" }, { say = "Written" }]"#;

const HOOKED_TURN: &str = r#"
args = ["-p", "go", "--output-format", "json"]
hooks.log.Stop = [{ command = "lab-hook end" }]"#;

const FAILED_TURN: &str = r#"
args = ["-p", "go", "--output-format", "json"]
model = [{ error = { code = 400, status = "INVALID_ARGUMENT", message = "No." } }]"#;

#[rstest]
#[case(TOOL_TURN, r#"outcome = "answered""#, r#"outcome = "denied""#)]
#[case(TOOL_TURN, "silent = false", "silent = true")]
#[case(TOOL_TURN, "exit = 0", "exit = 1")]
#[case(TOOL_TURN, "nonzero_exit = false", "nonzero_exit = true")]
#[case(TOOL_TURN, r#"status = "SUCCESS""#, r#"status = "ERROR""#)]
#[case(TOOL_TURN, r#"response = "Written\n""#, r#"response = "Written""#)]
#[case(
    TOOL_TURN,
    r#"stdout.contains = ["init", "result"]"#,
    r#"stdout.contains = ["init", "nowhere"]"#
)]
#[case(TOOL_TURN, r#"stdout.lacks = "ERROR""#, r#"stdout.lacks = "SUCCESS""#)]
#[case(
    TOOL_TURN,
    r#"response.matches = '^W\w+'"#,
    r#"response.matches = '^\d'"#
)]
#[case(TOOL_TURN, r#"stderr = """#, r#"stderr.contains = "error""#)]
#[case(TOOL_TURN, r#"init.cwd = "{workspace}""#, r#"init.cwd = "{home}""#)]
#[case(
    TOOL_TURN,
    "result.usage.total_tokens = 36",
    "result.usage.total_tokens = 18"
)]
#[case(TOOL_TURN, "results.0.num_turns = 1", "results.1.num_turns = 1")]
#[case(
    TOOL_TURN,
    r#"steps.0.step_type = "user_input""#,
    r#"steps.0.step_type = "tool""#
)]
#[case(TOOL_TURN, r#"tool.name = "write_file""#, r#"tool.name = "read_file""#)]
#[case(
    TOOL_TURN,
    r#"present = ["result.usage"]"#,
    r#"present = ["result.error"]"#
)]
#[case(
    TOOL_TURN,
    r#"absent = ["result.error"]"#,
    r#"absent = ["result.usage"]"#
)]
#[case(
    TOOL_TURN,
    r#"keys.tool = ["name", "parameters"]"#,
    r#"keys.tool = ["parameters", "name"]"#
)]
#[case(
    TOOL_TURN,
    r#"text."init.cwd".contains = "work""#,
    r#"text."init.nothing".lacks = "work""#
)]
#[case(TOOL_TURN, r#"file."a.txt" = "hi""#, r#"file."a.txt" = "ho""#)]
#[case(
    TOOL_TURN,
    r#"file."b.txt".exists = false"#,
    r#"file."a.txt".exists = false"#
)]
#[case(TOOL_TURN, "requests = 2", "requests = 1")]
#[case(
    TOOL_TURN,
    r#"request.contains = "functionResponse""#,
    r#"request.contains = "nowhere""#
)]
#[case(
    TOOL_TURN,
    r#"request_at.0.lacks = "functionResponse""#,
    r#"request_at.1.lacks = "functionResponse""#
)]
#[case(
    TOOL_TURN,
    r#"request_at.1.contains = "go""#,
    r#"request_at.2.lacks = "nowhere""#
)]
#[case(
    TOOL_TURN,
    r#"any_request.lacks = "nowhere""#,
    r#"any_request.lacks = "functionResponse""#
)]
#[case(HOOKED_TURN, r#"hooks_run = ["end"]"#, "hooks_run = []")]
#[case(
    HOOKED_TURN,
    "hook.end.0.input.executionNum = 0",
    "hook.end.1.input.executionNum = 0"
)]
#[case(
    HOOKED_TURN,
    r#"absent = ["hook.end.0.input.stepIdx"]"#,
    r#"absent = ["hook.other.0.input.stepIdx"]"#
)]
#[case(TOOL_TURN, "pipe_held = false", "pipe_held = true")]
#[case(FAILED_TURN, r#"error.contains = "No.""#, r#"error.contains = "Yes.""#)]
#[case(
    FAILED_TURN,
    "agy_error.error_code = 400",
    "agy_error.error_code = 500"
)]
#[case(
    FAILED_TURN,
    r#"events = ["result"]"#,
    r#"events = ["init", "result"]"#
)]
fn passes_and_fails(#[case] turn: &str, #[case] right: &str, #[case] wrong: &str) {
    let bench = Bench::new();
    for (name, check) in [("right", right), ("wrong", wrong)] {
        let text = format!(
            "title = \"A check\"\n[[run]]{turn}\n[[run.expect]]\nevidence = {{ required = \"a test\" }}\n{check}\n"
        );
        bench.write(&format!("mine/{name}.toml"), text);
    }
    let ran = bench
        .run(&["run", "fake@latest", "--scenarios", "mine"])
        .exits(1);
    ran.says("1 passed, 1 failed")
        .says("FAIL wrong")
        .says("wrong.toml:7\n");
}
