//! `agy mcp` against files as people write them.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Home(TempDir);

impl Home {
    fn with(config: &str) -> Self {
        let home = Self(TempDir::new().unwrap());
        fs::create_dir_all(home.file().parent().unwrap()).unwrap();
        fs::write(home.file(), config).unwrap();
        home
    }

    fn file(&self) -> PathBuf {
        self.0.path().join(".gemini/config/mcp_config.json")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.file()).unwrap()
    }

    fn servers(&self) -> Value {
        serde_json::from_str::<Value>(&self.text()).unwrap()["mcpServers"].take()
    }

    fn mcp(&self, line: &str) -> Assert {
        let mut agy = Command::new(env!("CARGO_BIN_EXE_fake-agy"));
        agy.env("HOME", self.0.path())
            .env("USERPROFILE", self.0.path())
            .env("FAKE_AGY_VERSION", "1.3.3");
        agy.arg("mcp").args(shlex::split(line).unwrap()).assert()
    }
}

#[rstest]
#[case("x npx -y 사과", json!({ "command": "npx", "args": ["-y", "사과"], "disabled": false }))]
#[case("-e A=1=2 --env=B= x -- -odd", json!({ "command": "-odd", "env": { "A": "1=2", "B": "" }, "disabled": false }))]
#[case(r#"x 'C:\a "b"\c.exe'"#, json!({ "command": r#"C:\a "b"\c.exe"#, "disabled": false }))]
#[case("-H 'K: a:b' x http://h", json!({ "serverUrl": "http://h", "headers": { "K": "a:b" }, "disabled": false }))]
fn add_saves_what_was_typed(#[case] line: &str, #[case] entry: Value) {
    let home = Home::with("");
    home.mcp(&format!("add {line}")).success();
    assert_eq!(home.servers(), json!({ "x": entry }));
}

#[test]
fn adding_again_replaces_the_transport_and_keeps_the_rest() {
    let home = Home::with(
        r#"{"mcpServers":{"x":{"command":"a","args":["b"],"timeoutSeconds":5,"disabled":true}}}"#,
    );
    home.mcp("add x http://h").success();
    assert_eq!(
        home.servers(),
        json!({ "x": { "timeoutSeconds": 5, "serverUrl": "http://h", "disabled": false } })
    );
}

#[test]
fn an_edit_keeps_comments_unknown_keys_and_line_ends() {
    let before = "{\r\n  // 메모\r\n  \"ours\": 1.50,\r\n  \"mcpServers\": {\r\n    \"x\": { \"command\": \"a\", \"disabled\": false },\r\n  },\r\n}\r\n";
    let home = Home::with(before);
    home.mcp("disable x").success();
    assert_eq!(home.text(), before.replace("false", "true"));
    home.mcp("list")
        .stdout("NAME  TYPE   STATUS    COMMAND/URL\nx     stdio  disabled  a\n");
}

#[rstest]
fn a_file_that_does_not_parse_is_never_overwritten(
    #[values("{ oops", "[]", r#"{"mcpServers":[1]}"#, "{'a':1}", &"[".repeat(100_000))]
    config: &str,
    #[values("add x a", "remove x", "disable x", "list")] line: &str,
) {
    let home = Home::with(config);
    let stderr = home
        .mcp(line)
        .code(1)
        .stdout("")
        .get_output()
        .stderr
        .clone();
    assert!(
        String::from_utf8(stderr)
            .unwrap()
            .contains("mcp_config.json")
    );
    assert_eq!(home.text(), config);
}

#[rstest]
#[case("add x", "usage: mcp add")]
#[case("add x --env A=1 node", "must come before the server name")]
#[case("add --env A x node", "--env takes a name")]
#[case("add --type sse x node", "invalid server type")]
#[case("add --scope user x node", "flags provided but not defined: -scope")]
#[case("remove nobody", "\"nobody\" not found")]
fn a_bad_command_line_changes_nothing(#[case] line: &str, #[case] complaint: &str) {
    let home = Home::with("");
    let stderr = String::from_utf8(home.mcp(line).code(1).get_output().stderr.clone()).unwrap();
    assert!(stderr.contains(complaint), "{stderr}");
    assert_eq!(home.text(), "");
}

#[cfg(unix)]
#[test]
fn edits_at_the_same_time_are_all_kept() {
    let home = &Home::with("");
    std::thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || home.mcp(&format!("add s{number} node")).success());
        }
    });
    assert_eq!(home.servers().as_object().unwrap().len(), 8);
}
