//! Single calls of the newer tools, and of tools that the fake lacks.

use rstest::rstest;

use crate::bench::Bench;

#[rstest]
#[case(
    "latest",
    "edit_file",
    "Path = 'a.txt', Target = 'red', Replacement = '빨강'",
    "Edited file.",
    "빨강 blue blue"
)]
#[case(
    "latest",
    "edit_file",
    "Path = 'a.txt', Target = 'blue', Replacement = ''",
    "more than once",
    "red blue blue"
)]
#[case(
    "latest",
    "write_file",
    "Path = 'a.txt', Content = '!', Append = true",
    "Appended",
    "red blue blue!"
)]
#[case(
    "latest",
    "write_file",
    "Path = 'a.txt', Content = '!'",
    "Overwrite is not set",
    "red blue blue"
)]
#[case(
    "latest",
    "run_command",
    "CommandLine = 'x'",
    "missing properties 'toolSummary', 'WaitMsBeforeAsync'",
    "red blue blue"
)]
#[case(
    "latest",
    "read_file",
    "Path = 'a.txt', toolAction = ''",
    "additional properties 'toolAction' not allowed",
    "red blue blue"
)]
#[case(
    "latest",
    "read_file",
    "Path = 1",
    "at '/Path': got number, want string",
    "red blue blue"
)]
#[case(
    "latest",
    "view_file",
    "",
    r#"unknown tool: "view_file""#,
    "red blue blue"
)]
fn a_call_is_checked_and_carried_out(
    #[case] version: &str,
    #[case] tool: &str,
    #[case] arguments: &str,
    #[case] told: &str,
    #[case] content: &str,
) {
    let script = format!(
        "model = [{{ call = '{tool}', arguments = {{ {arguments} }} }}, {{ echo = 'result' }}]"
    );
    let bench = Bench::script(script).with("FAKE_AGY_VERSION", version);
    bench.write("work/a.txt", "red blue blue");
    let ran = bench.run(&["-p", "hi", "--mode", "accept-edits"]);
    assert!(ran.stdout.contains(told), "{ran:?}");
    assert_eq!(bench.read("work/a.txt"), content);
}
