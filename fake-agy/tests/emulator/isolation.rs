//! What the fake leaves alone, and what it refuses to be.

use agy_common::launch::NOT_EMULATED;
use rstest::rstest;

use crate::bench::{Bench, JSON};

const SETTINGS: &str = "home/.gemini/antigravity-cli/settings.json";
/// The fake would rewrite this, and would refuse a turn for lack of a key.
const UNTIDY: &str = r#"{ "showTips": true, "modelProvider": "gemini" }"#;

fn in_a_true_home(bench: Bench) -> Bench {
    let home = bench.path("home");
    bench.write(SETTINGS, UNTIDY);
    bench.with("FAKE_AGY_PROTECTED_HOME", home.to_str().unwrap())
}

fn assert_untouched(bench: &Bench) {
    let count = |folder| bench.path(folder).read_dir().unwrap().count();
    assert_eq!(
        (count("home/.gemini"), count("home/.gemini/antigravity-cli")),
        (1, 1)
    );
    assert_eq!(bench.read(SETTINGS), UNTIDY);
}

#[rstest]
#[case::by_home(None)]
#[case::by_flag(Some("../home/nowhere/../.gemini"))]
fn a_real_agys_folder_is_neither_read_nor_written(#[case] gemini_dir: Option<&str>) {
    let bench = in_a_true_home(Bench::new());
    let flag = gemini_dir.map_or(Vec::new(), |folder| vec!["--gemini_dir", folder]);
    assert_eq!(
        bench
            .run(&[&flag[..], &["mcp", "add", "notes", "no-such-server"]].concat())
            .exit,
        Some(0)
    );
    assert_eq!(
        bench.run(&[&flag[..], &JSON].concat()).result()["status"],
        "SUCCESS"
    );
    assert_untouched(&bench);
    assert!(
        bench
            .read("home/.fake-agy/config/mcp_config.json")
            .contains("no-such-server")
    );
}

#[test]
fn plugins_go_to_the_stand_in_and_the_users_own_skills_stay_out() {
    let bench = in_a_true_home(Bench::new());
    bench.write("home/.agents/skills/own/SKILL.md", "---\nname: own\n---\n");
    bench.write("work/p/plugin.json", "{}");
    bench.write("work/p/skills/s/SKILL.md", "---\nname: s\n---\n");
    bench.run(&["plugin", "install", "p"]);
    let listed = bench.run(&["-p", "/skills"]).stdout;
    assert!(
        listed.contains("p:s\t") && !listed.contains("own\t"),
        "{listed}"
    );
    assert_untouched(&bench);
}

#[rstest]
#[case::by_tool("model = [{ write = '../home/.gemini/new.txt', content = '' }]")]
#[case::by_step("[[step]]\nfiles = { '../home/.gemini/new.txt' = '' }")]
fn nor_can_a_script_write_there(#[case] script: &str) {
    let bench = in_a_true_home(Bench::script(script));
    assert_eq!(
        bench
            .run(&["-p", "hi", "--dangerously-skip-permissions"])
            .exit,
        Some(NOT_EMULATED.into())
    );
    assert_untouched(&bench);
}

#[test]
fn any_other_home_gets_agys_paths() {
    let bench = Bench::new();
    let id = bench.run(&JSON).result()["conversation_id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        bench
            .read("home/.gemini/antigravity-cli/cache/last_conversations.json")
            .contains(&id)
    );
    assert!(
        bench
            .read("home/.gemini/antigravity-cli/cli.log")
            .contains(&format!("Created conversation {id}"))
    );
    let transcript = bench.read(&format!(
        "home/.gemini/antigravity-cli/brain/{id}/.system_generated/logs/transcript.jsonl"
    ));
    assert_eq!(transcript.lines().count(), 2);
}

#[test]
fn a_prompt_never_runs_a_command() {
    let bench = Bench::new();
    let ran = bench.run(&[
        "-p",
        "Run: echo hi > made.txt",
        "--dangerously-skip-permissions",
    ]);
    assert_eq!(
        (ran.exit, bench.path("work").read_dir().unwrap().count()),
        (Some(0), 0)
    );
}

#[rstest]
#[case(
    "FAKE_AGY_VERSION",
    "99.0.0",
    "--version",
    r#"release "99.0.0" is not emulated; the fake knows 1.1.8 to NEWEST"#
)]
#[case(
    "FAKE_AGY_VERSION",
    "1.3",
    "--version",
    r#"release "1.3" is not emulated; the fake knows 1.1.8 to NEWEST"#
)]
#[case(
    "FAKE_AGY_SITUATION",
    "denyed",
    "-phi",
    r#"there is no situation "denyed"; the nearest is "denied""#
)]
#[case(
    "FAKE_AGY_WAIT_UP_TO",
    "5",
    "-phi",
    r#"FAKE_AGY_WAIT_UP_TO: time: missing unit in duration "5""#
)]
#[case(
    "FAKE_AGY_VERSION",
    "latest",
    "mic-serve",
    "the subcommand mic-serve is not emulated"
)]
#[case(
    "FAKE_AGY_VERSION",
    "latest",
    "-ihi",
    "the interactive screen (--prompt-interactive) is not emulated"
)]
fn refuses_by_name(
    #[case] variable: &'static str,
    #[case] value: &str,
    #[case] arg: &str,
    #[case] message: &str,
) {
    let ran = Bench::new().with(variable, value).run(&[arg]);
    let newest = fake_agy::releases().pop().unwrap().to_string();
    let message = message.replace("NEWEST", &newest);
    assert_eq!(
        (ran.exit, &*ran.stdout, ran.stderr),
        (
            Some(NOT_EMULATED.into()),
            "",
            format!("fake-agy: {message}\n")
        )
    );
}
