//! `shim`, `situations` and `journal`.

mod common;

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use common::{Bench, Ran};
use rstest::rstest;

/// Calls the shim in `bin` from another folder, with nothing in its environment but a HOME.
fn call(bench: &Bench, args: &[&str]) -> Ran {
    let mut command = Command::new(bench.path("bin/agy"));
    command
        .args(args)
        .current_dir(bench.path("home"))
        .env_clear();
    command
        .env("HOME", bench.path("home"))
        .env("USERPROFILE", bench.path("home"))
        .output()
        .unwrap()
        .into()
}

#[test]
fn a_shim_needs_no_environment_and_no_particular_folder() {
    let bench = Bench::new();
    bench.write(
        "답.toml",
        "\u{feff}[[step]]\r\nmodel = [{ say = \"사과\" }]\r\n",
    );
    bench
        .run(&[
            "shim",
            "bin",
            "--as",
            "1.3.3",
            "--script",
            "답.toml",
            "--journal",
            "calls.jsonl",
        ])
        .exits(0)
        .says("agy");
    assert_eq!(
        bench.run(&["journal", "calls.jsonl"]).exits(0).stdout,
        "[]\n"
    );

    assert_eq!(call(&bench, &["--version"]).exits(0).stdout, "1.3.3\n");
    assert_eq!(call(&bench, &["-p", "Fruit?"]).exits(0).stdout, "사과\n");
    let calls = bench.run(&["journal", "calls.jsonl"]).exits(0).json();
    assert_eq!(
        (&calls[0]["outcome"], &calls[1]["prompts"][0]),
        (&"probe".into(), &"Fruit?".into())
    );
}

#[cfg(unix)]
#[test]
fn with_its_streams_closed_a_shim_prints_into_no_file() {
    let bench = Bench::new();
    bench.run(&["shim", "bin"]).exits(0);
    let line = "bin/agy -p hi --output-format json --log-file log <&- >&- 2>&-";
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).current_dir(bench.root());
    let status = shell.env("HOME", bench.path("elsewhere")).status().unwrap();
    assert_eq!(status.code(), Some(0));
    let log = bench.read("log");
    assert!(
        log.contains("Created conversation") && !log.contains("SUCCESS"),
        "{log}"
    );
}

#[cfg(unix)]
#[test]
fn a_reader_that_has_gone_does_not_kill_a_command() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let bench = Bench::new();
    let status = bench
        .process(&["situations"])
        .stdout(writer)
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(0));
}

#[cfg(unix)]
#[test]
fn a_link_to_a_shim_is_the_shim() {
    let bench = Bench::new();
    bench.run(&["shim", "elsewhere", "--as", "1.2.14"]).exits(0);
    std::fs::create_dir(bench.path("bin")).unwrap();
    std::os::unix::fs::symlink(bench.path("elsewhere/agy"), bench.path("bin/agy")).unwrap();
    assert_eq!(call(&bench, &["--version"]).stdout, "1.2.14\n");
    bench.run(&["shim", "bin"]).exits(2).says("is left alone");
}

#[test]
fn a_shim_replaces_a_shim_and_all_that_it_was_told() {
    let bench = Bench::new();
    bench
        .run(&["shim", "bin", "--as", "1.2.14", "--situation", "quota"])
        .exits(0);
    call(&bench, &["-p", "ping"]).exits(3);
    bench.run(&["shim", "bin", "--as", "1.3.3"]).exits(0);
    assert_eq!(call(&bench, &["--version"]).stdout, "1.3.3\n");
    assert_eq!(call(&bench, &["-p", "ping"]).exits(0).stdout, "pong\n");
}

#[rstest]
#[case::a_real_agy(false, format!("bin/agy{EXE_SUFFIX}"))]
#[case::a_real_agy_put_in_place_of_a_shim(true, format!("bin/agy{EXE_SUFFIX}"))]
#[case::settings_written_by_hand(false, "bin/fake-agy.json")]
#[case::a_file_named_as_the_journal(false, "notes.txt")]
fn nothing_else_is_overwritten(#[case] was_shim: bool, #[case] name: String) {
    let bench = Bench::new();
    if was_shim {
        bench.run(&["shim", "bin"]).exits(0);
    }
    bench.write(&name, "mine: FAKE_AGY_VERSION agy-conform");
    bench
        .run(&["shim", "bin", "--journal", "notes.txt"])
        .exits(2)
        .says("is left alone");
    assert_eq!(bench.read(&name), "mine: FAKE_AGY_VERSION agy-conform");
}

#[rstest]
#[case(&["--as", "9.9.9"], "the fake has no release 9.9.9")]
#[case(&["--as", "all"], "a shim is one release")]
#[case(&["--situation", "deneid"], "the nearest is \"denied\"")]
#[case(&["--script", "missing.toml"], "missing.toml")]
#[case(&["--script", "bad.toml"], "modle")]
#[case(&["--script", "bad.toml", "--situation", "quota"], "cannot be used with")]
fn bad_input_writes_nothing(#[case] flags: &[&str], #[case] cause: &str) {
    let bench = Bench::new();
    bench.write("bad.toml", "[[step]]\nmodle = []\n");
    bench
        .run(&[&["shim", "bin"], flags].concat())
        .exits(2)
        .says(cause);
    assert!(!bench.path("bin").exists());
}

#[test]
fn json_gives_the_environment_for_a_caller() {
    let bench = Bench::new();
    let made = bench
        .run(&["shim", "bin", "--as", "1.3.3", "--json", "--home", "new"])
        .exits(0)
        .json();
    let first_on_path = std::env::split_paths(made["env"]["PATH"].as_str().unwrap()).next();
    assert_eq!(first_on_path, Some(bench.path("bin")));
    assert_eq!(made["version"], "1.3.3");
    assert_eq!(
        made["env"]["HOME"].as_str().map(std::path::PathBuf::from),
        Some(bench.path("new"))
    );
    assert_eq!(
        made["env"].get("FAKE_AGY_VERSION"),
        Some(&serde_json::Value::Null)
    );
    assert!(bench.path("new/.gemini/antigravity-cli/log").is_dir());
}

#[test]
fn a_shim_spares_the_home_in_which_it_was_made() {
    let bench = Bench::new();
    let servers = r#"{"mcpServers":{"mine":{"command":"no-such-server"}}}"#;
    bench.write("home/.gemini/config/mcp_config.json", servers);
    // Naming one more home does not give up this one.
    let mut shim = bench.command(&["shim", "bin", "--json", "--home", "home"]);
    Ran::from(
        shim.env("FAKE_AGY_PROTECTED_HOME", bench.path("other"))
            .output()
            .unwrap(),
    )
    .exits(0);

    call(&bench, &["-p", "ping"]).exits(0);
    call(&bench, &["mcp", "list"]).never_says("mine");
    call(&bench, &["mcp", "remove", "mine"]);
    assert_eq!(bench.read("home/.gemini/config/mcp_config.json"), servers);
    assert_eq!(bench.path("home/.gemini").read_dir().unwrap().count(), 1);
    assert!(!bench.path("home/.profile").exists());
    assert!(!bench.path(&format!("home/{INSTALL_PATH}")).exists());
}

const INSTALL_PATH: &str = if cfg!(windows) {
    "AppData/Local/agy/bin/agy.exe"
} else {
    ".local/bin/agy"
};

fn installed_version(bench: &Bench) -> String {
    let mut agy = std::process::Command::new(bench.path(&format!("new/{INSTALL_PATH}")));
    agy.arg("--version").env("HOME", bench.path("new"));
    Ran::from(agy.output().unwrap()).exits(0).stdout
}

#[test]
fn the_latest_shim_of_a_home_is_at_its_install_path() {
    let bench = Bench::new();
    let write = |folder: &str, version: &str| {
        bench
            .run(&["shim", folder, "--as", version, "--json", "--home", "new"])
            .exits(0);
        assert_eq!(installed_version(&bench).trim(), version);
    };
    write("first", "1.3.3");
    write("second", "1.2.14");
    std::fs::remove_dir_all(bench.path("second")).unwrap();
    write("third", "1.3.1");
}

#[test]
fn a_shim_may_be_written_at_the_install_path() {
    let bench = Bench::new();
    let folder = bench
        .path(&format!("new/{INSTALL_PATH}"))
        .with_file_name("");
    let folder = folder.to_str().unwrap();
    bench
        .run(&["shim", folder, "--as", "1.3.3", "--json", "--home", "new"])
        .exits(0);
    assert_eq!(installed_version(&bench), "1.3.3\n");
}

#[test]
fn another_program_at_the_install_path_is_left_alone() {
    let bench = Bench::new();
    let path = format!("new/{INSTALL_PATH}");
    bench.write(&path, "mine");
    bench
        .run(&["shim", "bin", "--json", "--home", "new"])
        .exits(0);
    assert_eq!(bench.read(&path), "mine");
}

#[cfg(unix)]
#[test]
fn nothing_is_installed_through_a_link_to_the_users_home() {
    let bench = Bench::new();
    bench.write("home/.local/bin/tool", "");
    bench.write("new/file", "");
    std::os::unix::fs::symlink(bench.path("home/.local"), bench.path("new/.local")).unwrap();
    bench
        .run(&["shim", "bin", "--json", "--home", "new"])
        .exits(0);
    assert!(!bench.path("home/.local/bin/agy").exists());
}

#[test]
fn a_profile_in_the_new_home_is_left_alone() {
    let bench = Bench::new();
    bench.write("new/.profile", "mine");
    bench
        .run(&["shim", "bin", "--json", "--home", "new"])
        .exits(0);
    assert_eq!(bench.read("new/.profile"), "mine");
}

#[rstest]
#[case(&["shim", "bin", "--out", "bin/fake-agy.json"])]
#[case(&["shim", "bin", "--journal", "bin/fake-agy.json"])]
#[case(&["shim", "bin", "--journal", "calls.jsonl", "--out", "calls.jsonl"])]
#[case(&["journal", "calls.jsonl", "--out", "calls.jsonl"])]
fn an_output_never_replaces_an_input(#[case] args: &[&str]) {
    let bench = Bench::new();
    bench.run(args).exits(2).says("would replace");
    assert!(!bench.path("bin").exists() && !bench.path("calls.jsonl").exists());
}

/// A copy that cannot be run, as on a noexec mount, never gets agy's name.
#[cfg(unix)]
#[rstest]
#[case::not_executable(0o644)]
#[case::fails(0o755)]
fn a_shim_is_proven_to_run(#[case] mode: u32) {
    let bench = Bench::new();
    let program = bench.write("program", "#!/bin/sh\nexit 1\n");
    std::fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
    let error = agy_conform::running::shim::copy_as_agy(&program, &bench.path("bin")).unwrap_err();
    assert!(
        error.to_string().contains("bin cannot hold programs"),
        "{error}"
    );
    assert_eq!(bench.path("bin").read_dir().unwrap().count(), 0);
}

#[test]
fn a_situation_can_be_saved_as_a_script() {
    let bench = Bench::new();
    bench
        .run(&["situations"])
        .exits(0)
        .says("timeout-partial")
        .says("The account's quota is spent");
    let listed = bench.run(&["situations", "--json"]).json();
    assert_eq!(
        listed.as_array().unwrap().len(),
        agy_common::script::situations().len()
    );

    bench
        .run(&["situations", "quota", "--out", "mine.toml"])
        .exits(0);
    bench
        .run(&["shim", "bin", "--script", "mine.toml"])
        .exits(0);
    call(&bench, &["-p", "ping"]).exits(3).says("quota reached");
}

#[cfg(target_os = "linux")]
#[test]
fn shims_share_one_copy_which_is_not_the_installed_file_and_is_made_again_if_spoilt() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let bench = Bench::new();
    let inode_of_new = |folder: &str| {
        bench.run(&["shim", folder]).exits(0);
        bench.path(folder).join("agy").metadata().unwrap().ino()
    };
    let shared = inode_of_new("first");
    assert_eq!(
        [inode_of_new("second"), inode_of_new("second")],
        [shared; 2]
    );
    assert_eq!(std::fs::read_dir(bench.path("second")).unwrap().count(), 2);
    assert_ne!(std::fs::metadata(common::OWN_EXE).unwrap().ino(), shared);

    std::fs::set_permissions(bench.path("first/agy"), PermissionsExt::from_mode(0o755)).unwrap();
    bench.write("first/agy", "#!/bin/sh\necho spoilt\n");
    assert_ne!(inode_of_new("third"), shared);
    let version = std::process::Command::new(bench.path("third/agy"))
        .arg("--version")
        .output();
    common::Ran::from(version.unwrap())
        .exits(0)
        .never_says("spoilt");
}
