//! `agy plugin` on input that no source covers: it loses nothing, stays in its folder, and refuses what it lacks.

use agy_common::launch::NOT_EMULATED;
use rstest::rstest;
use serde_json::{Value, json};

use crate::bench::Bench;

const INSTALLED: &str = "home/.gemini/config/plugins/p";
const CONFIG: &str = "home/.gemini/config/config.json";

fn with_plugin() -> Bench {
    let bench = Bench::new();
    bench.write("work/p/plugin.json", "\u{feff}{\r\n}\r\n");
    bench.write("work/p/skills/s/SKILL.md", "---\nname: s\n---\nBody");
    bench
}

#[test]
fn a_plugin_can_be_installed_over_itself() {
    let bench = with_plugin();
    bench.run(&["plugin", "install", "p"]);
    let ran = bench.run(&["plugin", "install", bench.path(INSTALLED).to_str().unwrap()]);
    assert!(
        ran.stdout.ends_with(" (replaced existing installation)\n"),
        "{ran:?}"
    );
    assert!(
        bench
            .read(&format!("{INSTALLED}/skills/s/SKILL.md"))
            .ends_with("Body")
    );
    let folder = bench.path("home/.gemini/config/plugins");
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn modes_are_kept_and_a_loop_of_links_ends() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let bench = with_plugin();
    let script = bench.write("work/p/hook.sh", "");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    symlink("..", bench.path("work/p/skills/up")).unwrap();
    assert_eq!(bench.run(&["plugin", "install", "p"]).exit, Some(0));
    let copy = bench.path(INSTALLED).join("hook.sh").metadata().unwrap();
    assert_eq!(copy.permissions().mode() & 0o777, 0o755);
}

#[test]
fn a_folder_of_plugins_installs_them_all() {
    let bench = Bench::new();
    bench.write("work/plugins/a/plugin.json", "{}");
    bench.write(
        "work/plugins/b/plugin.json",
        r#"{"disabled":true,"version":"2"}"#,
    );
    bench.run(&["plugin", "install", "."]);
    let listed = bench.run(&["plugin", "list"]).stdout;
    assert!(
        listed.contains("- a (enabled)\n") && listed.contains("- b (disabled, 2)\n"),
        "{listed}"
    );
}

#[test]
fn the_other_keys_of_the_configuration_stay() {
    let bench = with_plugin();
    bench.write(CONFIG, r#"{"userSettings":{"a":1}}"#);
    let config = || serde_json::from_str::<Value>(&bench.read(CONFIG)).unwrap();
    bench.run(&["plugin", "install", "p"]);
    bench.run(&["-p", "ping"]);
    assert_eq!(
        config(),
        json!({"userSettings": {"a": 1}, "plugins": {"p": {"enabled": true}}})
    );
    bench.run(&["plugin", "uninstall", "p"]);
    assert_eq!(config(), json!({"userSettings": {"a": 1}, "plugins": {}}));
}

#[test]
fn a_configuration_that_does_not_parse_is_not_replaced() {
    let bench = with_plugin();
    bench.write(CONFIG, "{ broken");
    bench.run(&["plugin", "install", "p"]);
    assert_eq!(bench.run(&["-p", "ping"]).stdout, "pong\n");
    let ran = bench.run(&["plugin", "disable", "p"]);
    assert!(
        ran.exit == Some(NOT_EMULATED.into()) && ran.stderr.contains("config.json"),
        "{ran:?}"
    );
    assert_eq!(bench.read(CONFIG), "{ broken");
}

#[rstest]
fn a_name_never_leads_out_of_the_folder_of_plugins(
    #[values("..", "../projects", ".", "p/skills")] name: &str,
) {
    let bench = with_plugin();
    bench.write("home/.gemini/config/projects/kept", "");
    bench.run(&["plugin", "install", "p"]);
    bench.run(&["plugin", "uninstall", name]);
    bench.write("work/q/plugin.json", json!({"name": name}).to_string());
    assert_eq!(
        bench.run(&["plugin", "install", "q"]).exit,
        Some(NOT_EMULATED.into())
    );
    assert!(bench.path("home/.gemini/config/projects/kept").exists());
    assert!(bench.path(INSTALLED).join("skills/s/SKILL.md").exists());
}

#[rstest]
#[case(&["validate", "p"], "`plugin validate`")]
#[case(&["import", "claude"], "`plugin import`")]
#[case(&["install", "https://example.invalid/p"], "a URL or a marketplace")]
#[case(&["install", "p@market"], "a URL or a marketplace")]
#[case(&["install", "p/skills"], "has no plugin.json")]
fn what_is_lacking_is_refused_by_name(#[case] args: &[&str], #[case] named: &str) {
    let ran = with_plugin().run(&[&["plugin"], args].concat());
    assert!(
        ran.exit == Some(NOT_EMULATED.into()) && ran.stderr.contains(named),
        "{ran:?}"
    );
}
