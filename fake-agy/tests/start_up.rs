//! What the fake needs in order to start, and what it answers without a turn.

#[allow(dead_code)]
#[path = "emulator/bench.rs"]
mod bench;

use std::time::Duration;

use agy_common::launch::NOT_EMULATED;
use bench::{Bench, finish};
use jiff::Timestamp;
use rstest::rstest;
use serde_json::{Value, json};

fn slash_data(bench: &Bench, command: &str) -> Value {
    let ran = bench.run(&["-p", command, "--output-format", "json"]);
    assert_eq!(ran.exit, Some(0), "{ran:?}");
    ran.result()["command"]["data"].clone()
}

#[rstest]
#[case(&["-p", "hi"])]
#[case(&["-p", "hi", "--gemini_dir", "state", "--log-file", "log"])]
#[case(&["models"])]
#[case(&["mcp", "add", "notes", "server"])]
fn without_a_home_nothing_starts_and_nothing_is_written(#[case] args: &[&str]) {
    let bench = Bench::new();
    let mut command = bench.command(args);
    command.env_remove("HOME").env_remove("USERPROFILE");
    command.env("FAKE_AGY_PROTECTED_HOME", bench.path("home"));
    let ran = finish(command.spawn().unwrap());
    assert_eq!(ran.exit, Some(1));
    assert!(
        ran.stderr.starts_with("Failed to start: ") && ran.stderr.ends_with(" is not defined\n"),
        "{ran:?}"
    );
    for folder in ["home", "work", "temp"] {
        assert_eq!(bench.path(folder).read_dir().unwrap().count(), 0);
    }
}

#[cfg(unix)]
#[test]
fn a_deleted_working_directory_stops_no_answer() {
    let bench = Bench::new();
    let fake = bench.command(&[]);
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", r#"rmdir "$PWD" && exec "$0" -p ping"#])
        .arg(fake.get_program())
        .current_dir(bench.path("work"))
        .env("HOME", bench.path("home"));
    assert_eq!(shell.output().unwrap().stdout, b"pong\n");
}

#[rstest]
#[case(&["--version"])]
#[case(&["--help"])]
#[case(&["mcp", "list"])]
#[case(&["update"])]
#[case(&["changelog"])]
fn these_leave_an_empty_home_empty(#[case] args: &[&str]) {
    let bench = Bench::new();
    assert_eq!(bench.run(args).exit, Some(0));
    assert_eq!(bench.path("home").read_dir().unwrap().count(), 0);
}

#[test]
fn a_first_start_adds_files_and_replaces_none() {
    let bench = Bench::new();
    bench.write("home/.gemini/config/config.json", "{ \"mine\": 1 }");
    bench.run(&["models"]);
    assert_eq!(
        bench.read("home/.gemini/config/config.json"),
        "{ \"mine\": 1 }"
    );
    assert!(bench.path("home/.gemini/config/mcp_config.json").exists());
}

#[cfg(unix)]
#[test]
fn a_first_start_follows_no_link_into_a_real_agys_folder() {
    let bench = Bench::new();
    let real = bench.write("real/.gemini/config/config.json", "{}");
    bench.write("home/.gemini/other", "");
    std::os::unix::fs::symlink(real.with_file_name(""), bench.path("home/.gemini/config")).unwrap();
    let protected = bench.path("real");
    let bench = bench.with("FAKE_AGY_PROTECTED_HOME", protected.to_str().unwrap());
    assert_eq!(bench.run(&["models"]).exit, Some(0));
    assert_eq!(
        bench
            .path("real/.gemini/config")
            .read_dir()
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn update_and_changelog_speak_of_the_chosen_release() {
    let bench = Bench::new().with("FAKE_AGY_VERSION", "1.3.3");
    assert_eq!(
        bench.run(&["update"]).stdout,
        "⟳ Checking for updates... (current version 1.3.3)\n✓ You are already on the latest version.\n"
    );
    assert_eq!(bench.run(&["update", "--check"]).exit, Some(1));
    let changelog = bench.run(&["changelog"]).stdout;
    assert!(changelog.starts_with("1.3.3:\n· "), "{changelog}");
    assert!(changelog.contains("\n\n1.3.2:\n· ") && !changelog.contains("1.3.4:"));
}

#[test]
fn usage_follows_a_spent_quota() {
    let weekly = "/groups/0/buckets/0";
    let whole = slash_data(&Bench::new(), "/usage");
    assert_eq!(whole.pointer(weekly).unwrap()["remaining_fraction"], 1);

    let before = Timestamp::now();
    let spent = slash_data(&Bench::situation("quota"), "/quota");
    let bucket = spent.pointer(weekly).unwrap();
    assert_eq!(bucket["remaining_fraction"], 0);
    assert!(
        bucket["description"]
            .as_str()
            .unwrap()
            .contains("refreshes in 2 days.")
    );
    let reset: Timestamp = bucket["reset_time"].as_str().unwrap().parse().unwrap();
    assert!(reset > before + Duration::from_secs(47 * 3600));

    let failing = slash_data(&Bench::situation("model-error"), "/usage");
    assert_eq!(failing.pointer(weekly).unwrap()["remaining_fraction"], 1);
}

#[test]
fn an_account_has_credits() {
    assert!(
        Bench::new()
            .run(&["-p", "/credits"])
            .stdout
            .starts_with("Remaining credits\t")
    );
}

#[test]
fn permissions_keep_their_scopes() {
    let bench = Bench::new();
    bench.write(
        "home/.gemini/config/config.json",
        r#"{"userSettings":{"globalPermissionGrants":{"ask":["mcp(*)"]}}}"#,
    );
    bench.write(
        "home/.gemini/config/projects/default-cli-project.json",
        r#"{"permissionGrants":{"permissionGrants":{"deny":["command(rm)"]}}}"#,
    );
    assert_eq!(
        bench.run(&["-p", "/permissions"]).stdout,
        "project\tdeny\tcommand(rm)\nshared\task\tmcp(*)\n"
    );
}

#[test]
fn agents_are_listed_by_name_and_plugins_are_refused() {
    let bench = Bench::new();
    bench.write(
        "work/.agents/agents/rev.md",
        "---\nname: rev\ndescription: Reviews.\n---\nReview it.\n",
    );
    assert_eq!(slash_data(&bench, "/agents"), json!({"agents": ["rev"]}));
    let ran = bench.run(&["-p", "/plugin list", "--output-format", "json"]);
    assert_eq!(ran.exit, Some(NOT_EMULATED.into()));
    assert_eq!(ran.stdout, "");
}

#[rstest]
#[case("1.5.2", "gemini-4-argon")]
#[case("1.5.9", "gemini-4-hydrogen-low")]
#[case("1.5.13", "gemini-4-neon-high")]
#[case("1.5.14", "claude-sonnet-4-6")]
fn a_model_that_an_account_used_is_taken(#[case] release: &str, #[case] model: &str) {
    let bench = Bench::new().with("FAKE_AGY_VERSION", release);
    assert_eq!(
        bench.run(&["-p", "ping", "--model", model]).stdout,
        "pong\n"
    );
}

#[test]
fn a_script_adds_models() {
    let bench = Bench::script(r#"extra_models = [{ id = "mine-high", label = "Mine (High)" }]"#);
    assert!(
        bench
            .run(&["models"])
            .stdout
            .ends_with("\nmine-high\tMine (High)\n")
    );
    let ran = bench.run(&["-p", "/model", "--model", "mine", "--effort", "high"]);
    assert_eq!(ran.stdout, "mine-high\tMine (High)\n");
}
