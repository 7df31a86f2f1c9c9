//! What is printed, and what is hidden.

use rstest::rstest;
use serde_json::{Value, json};

use super::Redactor;

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

#[rstest]
#[case("Error: authentication required. Run 'agy' to log in, then retry.")]
#[case("내일은 비. Сегодня ясно, überall 晴れ")]
#[case(
    "WaitMsBeforeAsync useG1Credits RESOURCE_EXHAUSTED google.rpc.RetryInfo oauth2 sha256 toolCallId"
)]
#[case(
    "gemini-3.8-flash gpt-oss-120b v24.20.0 51h38m33s 2.5386357999999998 2026-10-12T19:04:33Z fake@1.3.3"
)]
#[case("{id1} {workspace}/a.txt 00000000-0000-4000-8000-000000000000 \x1b[31mred\x1b[0m")]
#[case("Post \"https://example.com/v1internal:streamGenerateContent?alt=sse\": EOF")]
#[case(r#"{"usage":{"input_tokens":1063010},"at":1767380000123,"auth":{},"text":"a\nWaiting \u003cb\u003e"}"#)]
#[case("--header \"Authorization: Bearer TOKEN\" --env GITHUB_TOKEN=xxx")]
fn harmless_text_is_unchanged(#[case] text: &str) {
    assert_eq!(Redactor::new().text(text), text);
}

#[rstest]
#[case("signed in as jane.doe@example.com.", "signed in as ***.")]
#[case(
    "ya29.a0AfH6SMBx sk-ENV1 ghp_GGG777 sk-live-plain FFF666",
    "*** *** *** *** ***"
)]
#[case("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "***/***/***")]
#[case(
    "9f86d081884c7d65 8fffdb35-caa2-4eb9-8e86-83f77bee938f 4111-1111-1111-1111",
    "*** *** ***"
)]
#[case("/tmp/x7Kq2Zp9/notes.txt", "/tmp/***/notes.txt")]
#[case("host=db password=swordfish port=1", "host=db password=*** port=1")]
#[case(
    "PGPASSWORD='open sesame' x-api-key: swordfish",
    "PGPASSWORD='***' x-api-key: ***"
)]
#[case(
    "Authorization: Basic swordfish, or Bearer swordfish",
    "Authorization: Basic *** or Bearer ***"
)]
#[case("TOKEN_PROD=swordfish tokenCount=7", "TOKEN_PROD=*** tokenCount=7")]
#[case(
    "<password>swordfish</password> with password 'swordfish'",
    "<password>***</password> with password '***'"
)]
#[case("run --token swordfish --stdio", "run --token *** --stdio")]
#[case(
    "postgres://me:sword/fish@db/x?mode=swordfish",
    "postgres://***/***?mode=***"
)]
#[case("me:swordfish@tcp(db)/x", "me:***(db)/x")]
#[case(
    r#"{"password":"a \"b\"","pin":1234,"n":1}"#,
    r#"{"password":"***","pin":"***","n":1}"#
)]
#[case(
    r#"E: {"m":"{\"apiKey\":\"swordfish\"}\nsk-A1"}"#,
    r#"E: {"m":"{\"apiKey\":\"***\"}\n***"}"#
)]
fn anything_else_is_replaced(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(Redactor::new().text(text), expected);
    assert_eq!(Redactor::new().text(expected), expected);
}

#[rstest]
#[case("swordfish", "xswordfishx")]
#[case("open sesame", "open%20sesame")]
#[case("open&sesame", r"open\u0026sesame")]
#[case("비밀", r"\ube44\ubc00")]
#[case("first line\nswordfish", "swordfish")]
#[case(r#"{"Authorization": "Bearer swordfish", "V": "1"}"#, "swordfish")]
#[case(r#"{"deep":[{"any":"swordfish"}]}"#, "swordfish")]
#[case("postgres://me:sword%21fish@db/x", "sword!fish")]
#[case("Server=db;Word=swordfish;", "swordfish")]
#[case("https://host/swordfish/mcp", "swordfish")]
#[case("abc", "abc")]
fn a_hidden_value_is_hidden_in_each_part_and_spelling(#[case] value: &str, #[case] printed: &str) {
    let mut redactor = Redactor::new();
    redactor.hide(value);
    assert_eq!(
        redactor.text(&format!("bad login ({printed})")),
        "bad login (***)"
    );
}

#[test]
fn allowing_yields_only_to_a_sure_secret() {
    let mut redactor = Redactor::new();
    redactor.allow("Say PINEAPPLE777, blue or swordfish.");
    redactor.hide_variable("COLOUR", "blue");
    redactor.hide_variable("SHADE", "green");
    redactor.hide_variable("DB_PASSWORD", "swordfish");
    assert_eq!(
        redactor.text("PINEAPPLE777 blue green greenery swordfish"),
        "PINEAPPLE777 blue *** greenery ***"
    );
}

#[test]
fn digests_tell_hidden_words_apart() {
    let redactor = Redactor::new().with_digests();
    let redacted = redactor.text("sk-A1 sk-B2 token=sk-A1");
    let masks: Vec<_> = redacted.split([' ', '=']).collect();
    assert!(
        super::tokens::is_mask(masks[0]) && masks[0] != masks[1] && masks[0] == masks[3],
        "{redacted}"
    );
    assert_eq!(redactor.text(&redacted), redacted);
}

#[rstest]
#[case(
    "npx -y @scope/server@1.2 /data --port 8080",
    "npx -y @scope/server@1.2 /data --port 8080"
)]
#[case(
    "python3 -m weather -m swordfish -y swordfish",
    "python3 -m weather -m *** -y ***"
)]
#[case("./wrap {prompt} --api-key swordfish", "./wrap {prompt} --api-key ***")]
#[case(
    "db swordfish -pswordfish -e A=swordfish --x=swordfish",
    "db *** -p*** -e A=*** --x=***"
)]
#[case(
    "sh -c '/opt/run --token swordfish && ./b \"x swordfish\"'",
    "sh -c /opt/run --token *** && ./b ***"
)]
#[case("'API_KEY=swordfish node server.js'", "API_KEY=*** node server.js")]
#[case("cmd /c srv /token:swordfish", "cmd /c *** /token:***")]
#[case("srv '/opt/run swordfish' /9jK4AAQSkZJRg/abc", "srv *** ***")]
#[case(
    "srv --url=https://me:swordfish@host/swordfish/mcp?k=swordfish",
    "srv --url=https://***@host/***/mcp?***"
)]
#[case("srv --password /swordfish --pin 1234", "srv --password *** --pin ***")]
fn a_command_shows_only_what_is_plain(#[case] line: &str, #[case] expected: &str) {
    let mut redactor = Redactor::new();
    assert_eq!(redactor.command(&words(line)).join(" "), expected);
    redactor.hide_arguments(&words(line));
    assert_eq!(
        redactor.text("swordfish") == "***",
        line.contains("swordfish") && !line.contains(" /swordfish")
    );
}

/// Seeded, so that the tests below always see the same texts.
fn random_text(seed: usize, alphabet: &[&str], length: usize) -> String {
    use sha2::{Digest, Sha512};
    let bytes = Sha512::digest(seed.to_string());
    bytes[..length]
        .iter()
        .map(|byte| alphabet[usize::from(*byte) % alphabet.len()])
        .collect()
}

#[rstest]
#[case::hex("0123456789abcdef")]
#[case::lower_case("abcdefghijklmnopqrstuvwxyz")]
#[case::letters("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")]
#[case::base64("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/")]
fn random_keys_are_hidden(#[case] alphabet: &str) {
    let alphabet: Vec<_> = alphabet.split_inclusive(|_| true).collect();
    for seed in 0..300 {
        let key = random_text(seed, &alphabet, 24);
        let shown = Redactor::new().text(&key).replace('*', "");
        assert!(shown.len() <= 12, "{key} shows as {shown}");
    }
}

#[test]
fn json_stays_valid_and_a_second_pass_changes_nothing() {
    let alphabet = [
        "\"", "\\", "\n", " ", "token", "=", ":", " sk-A1", "word", "{", "}", "https://", "@", "é",
        ",", "7",
    ];
    let mut redactor = Redactor::new();
    redactor.hide("word\",\"");
    for seed in 0..500 {
        let line = json!({ "text": random_text(seed, &alphabet, 12), "list": ["word", "", 7], "token": 7 }).to_string();
        let redacted = redactor.text(&line);
        let value: Value =
            serde_json::from_str(&redacted).unwrap_or_else(|_| panic!("{line} became {redacted}"));
        assert_eq!(
            value.as_object().unwrap().keys().collect::<Vec<_>>(),
            ["text", "list", "token"]
        );
        assert!(!redacted.contains("sk-A1"), "{redacted}");
        assert_eq!(redactor.text(&redacted), redacted, "from {line}");
    }
}
