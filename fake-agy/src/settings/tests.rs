//! Loading, overriding and rewriting the settings.

use rstest::rstest;
use tempfile::TempDir;

use super::*;

fn load(files: &[(&str, &str)]) -> (Settings, TempDir) {
    let home = TempDir::new().unwrap();
    for (name, text) in files {
        files::write_atomically(&home.path().join(name), text.as_bytes()).unwrap();
    }
    (
        Settings::load(home.path(), home.path(), None, Release::default()),
        home,
    )
}

#[rstest]
#[case::sorted_without_defaults(
    r#"{"zz":1,"showTips":true,"agentMode":""}"#,
    "{\n  \"agentMode\": \"\",\n  \"zz\": 1\n}\n"
)]
#[case::bom("\u{feff}{\"model\":\"모델\"}", "{\n  \"model\": \"모델\"\n}\n")]
#[case::unknown_action(
    r#"{"permissions":{"deny":["url(*)","execute_url(*)"]}}"#,
    "{\n  \"permissions\": {\n    \"deny\": [\n      \"execute_url(*)\"\n    ]\n  }\n}\n"
)]
#[case::empty_choice(r#"{"toolPermission":""}"#, "{}\n")]
#[case::unparsable("{\"model\":", "{\"model\":")]
#[case::not_an_object("[1]", "[1]")]
#[case::unknown_value(r#"{"toolPermission":"yolo"}"#, r#"{"toolPermission":"yolo"}"#)]
fn start_up_tidies_only_a_sound_file(#[case] before: &str, #[case] after: &str) {
    let (settings, home) = load(&[("settings.json", before)]);
    settings.tidy_file();
    assert_eq!(
        std::fs::read_to_string(home.path().join("settings.json")).unwrap(),
        after
    );
}

#[test]
fn an_unknown_value_costs_only_its_own_key() {
    let (settings, _home) = load(&[(
        "settings.json",
        r#"{"toolPermission":"yolo","modelProvider":"gemini"}"#,
    )]);
    assert_eq!(
        (settings.preset(), settings.uses_gemini_api()),
        (Preset::RequestReview, true)
    );
}

#[test]
fn scopes_add_up_and_the_overlay_replaces_only_the_lists_it_gives() {
    let (mut settings, home) = load(&[
        (
            "settings.json",
            r#"{"permissions":{"allow":["command(a)"],"deny":["command(b)"]}}"#,
        ),
        (
            "config/config.json",
            r#"{"userSettings":{"globalPermissionGrants":{"allow":["command(c)"]}}}"#,
        ),
        (
            "config/projects/default-cli-project.json",
            r#"{"permissionGrants":{"permissionGrants":{"ask":["mcp(*)"]}}}"#,
        ),
    ]);
    settings
        .overlay(r#"{"permissions":{"allow":["command(d)"]},"agentMode":""}"#)
        .unwrap();
    let Rules { allow, ask, deny } = settings.rules();
    assert_eq!(
        [allow.join(" "), ask.join(" "), deny.join(" ")],
        ["command(c) command(d)", "mcp(*)", "command(b)"]
    );
    assert_eq!(settings.mode(), Mode::Default);
    settings.tidy_file();
    assert!(
        !std::fs::read_to_string(home.path().join("settings.json"))
            .unwrap()
            .contains("command(d)")
    );
}

#[rstest]
#[case(r#"{"noSuchKey": true}"#, r#"--settings: unknown setting "noSuchKey""#)]
#[case(
    r#"{"showTips": 1}"#,
    r#"--settings: invalid value 1 for setting "showTips""#
)]
#[case(
    "{not json",
    "--settings must be a JSON object of settings.json keys: "
)]
#[case(r#"{"verbosity": ""}"#, r#"invalid value "" for setting "verbosity""#)]
#[case("no-such-file.json", "no-such-file.json")]
fn a_bad_overlay_names_its_fault(#[case] argument: &str, #[case] expected: &str) {
    let error = load(&[]).0.overlay(argument).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn config_lists_every_key_with_its_value() {
    let (rows, data) = load(&[("settings.json", r#"{"historySize":5,"unknown":1}"#)])
        .0
        .config();
    assert!(
        rows.starts_with("agentMode\tauto\nallowNonWorkspaceAccess\tfalse\n"),
        "{rows}"
    );
    assert!(
        rows.contains("\ngcp\t\nhideActiveItems\tfalse\nhistorySize\t5\n")
            && !rows.contains("unknown"),
        "{rows}"
    );
    assert_eq!(data["historySize"], 5);
}

#[test]
fn shared_grants_at_the_top_level_are_not_read() {
    let config = r#"{"globalPermissionGrants":{"allow":["command(c)"]}}"#;
    assert!(
        load(&[("config/config.json", config)])
            .0
            .rules()
            .allow
            .is_empty()
    );
}

#[test]
fn an_inline_overlay_with_a_byte_order_mark_is_json_and_no_path() {
    let (mut settings, _home) = load(&[]);
    settings.overlay("\u{feff}{\"model\":\"a\"}").unwrap();
    assert_eq!(settings.model().as_deref(), Some("a"));
    settings.release = Release::named(Some("1.5.7")).unwrap();
    let error = settings.overlay("\u{feff}{}").unwrap_err().to_string();
    assert!(
        error.ends_with(r"invalid character '\ufeff' looking for beginning of value"),
        "{error}"
    );
}
