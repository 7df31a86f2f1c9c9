//! A real agy behind the shim, in `exec`, `audit` and `shim`.
//!
//! No real agy can be had here. Its stand-in is the fake behind a script: it counts as real, waits in real time, and
//! gets no script but what the lab's model tells it.

#![cfg(unix)]

mod common;
mod mirror;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use agy_common::journal::{self, Call, CallOutcome};
use common::{Bench, Ran};
use rstest::rstest;
use serde_json::{Value, json};

const SETTINGS: &str = ".gemini/antigravity-cli/settings.json";

/// Has `./real`, which notes its environment and arguments at each start.
fn with_real(version: &str) -> Bench {
    let bench = Bench::new();
    let script = format!(
        "unset FAKE_AGY_JOURNAL\n\
         env > \"$BENCH/seen-env\"; echo \"$@\" >> \"$BENCH/seen-args\"\n\
         export FAKE_AGY_REAL_TIME=1 FAKE_AGY_VERSION={version}\n\
         exec \"$BENCH/wrapped/agy\" \"$@\""
    );
    bench.wrapper("real", version, &script);
    bench
}

/// Runs a line of shell under `exec`, and returns the journal too.
fn exec(bench: &Bench, subject: &str, flags: &[&str], line: &str) -> (Ran, Vec<Call>) {
    let _ = std::fs::remove_file(bench.path("journal"));
    let start = ["exec", "--as", subject, "--journal", "journal"];
    let ran = bench.run(&[&start, flags, &["--", "sh", "-c", line]].concat());
    (ran, journal::read(&bench.path("journal")).unwrap())
}

/// What a test may rely on, whichever agy it has.
fn essence(calls: &[Call]) -> Vec<String> {
    let essence = |call: &Call| {
        let Call {
            args,
            prompts,
            stdin,
            earlier_outcomes,
            outcome,
            happened,
            exit,
            deadline_seconds,
            version,
            ..
        } = call;
        let has_id = call.conversation_id.is_some();
        format!(
            "{version} {args:?} {stdin:?} {prompts:?} {earlier_outcomes:?} {outcome:?} {happened} {exit:?} {deadline_seconds:?} {has_id}"
        )
    };
    calls.iter().map(essence).collect()
}

#[rstest]
fn the_journal_is_the_fakes(
    #[values(
        "answer",
        "denied",
        "denied-mcp",
        "model-error",
        "no-structured-output",
        "crash",
        "signed-out"
    )]
    situation: &str,
    #[values("1.2.14", "1.5.19")] version: &str,
) {
    let bench = with_real(version);
    let line = r#"agy --version; agy --no-such-flag; echo One | agy; : | agy -p Two --output-format json --json-schema '{"type":"object"}'
        printf '{"event":"user","message":{"content":"%s"}}\n' Three | agy --input-format stream-json --output-format stream-json
        true"#;
    let (_, of_fake) = exec(&bench, version, &["--situation", situation], line);
    let (ran, of_real) = exec(&bench, "./real", &["--situation", situation], line);
    ran.exits(0).says(&format!("./real {version} (real)"));
    let without_stdin = |mut calls: Vec<Call>| {
        // The shim reads ahead of an agy that gives up before it reads.
        calls
            .iter_mut()
            .filter(|call| call.prompts.is_empty())
            .for_each(|call| call.stdin = None);
        essence(&calls)
    };
    assert_eq!(without_stdin(of_real), without_stdin(of_fake));
}

#[test]
fn a_script_plays_as_on_the_fake() {
    let bench = with_real("1.5.19");
    let script = r#"
        [[step]]
        prompt = "raw"
        stdout = "garbage"
        exit = 9

        [[step]]
        times = 1
        before.stdout = ["banner"]
        after.stdout = ["goodbye"]
        files = { "made.txt" = "content" }
        model = [{ read = "made.txt" }, { say = "First" }]

        [[step]]
        prompt = "last"
        exit_after_turn = 5

        [[step]]
        model = [{ echo = "prompt" }]
    "#;
    bench.write("script.toml", script);
    let line = r#"agy -p raw --output-format stream-json; echo " $?"; agy -p /help >/dev/null
        agy -p one --output-format stream-json | cut -c1-16 | uniq; rm made.txt
        printf '{"event":"user","message":{"content":"%s"}}\n' same same 'last: say ok' |
            { agy --input-format stream-json --output-format stream-json; echo "exit $?"; } | grep -o '"response":"[^"]*"\|exit .*'"#;
    let (on_fake, of_fake) = exec(&bench, "1.5.19", &["--script", "script.toml"], line);
    let (on_real, of_real) = exec(&bench, "./real", &["--script", "script.toml"], line);
    assert!(
        on_fake.stdout.starts_with("garbage 9\nbanner\n") && on_fake.stdout.ends_with("exit 5\n")
    );
    assert_eq!(on_real.exits(0).stdout, on_fake.stdout);
    assert_eq!(essence(&of_real[1..]), essence(&of_fake[1..]));
    assert_eq!(of_real[0].outcome, CallOutcome::PlayedBack);
}

#[rstest]
#[case::given("1.5.19", "--print-timeout 20m")]
#[case::by_default("1.1.18", "")]
fn a_long_deadline_is_shortened_and_journalled_as_it_was(
    #[case] version: &str,
    #[case] flag: &str,
) {
    let bench = with_real(version);
    let line = format!("agy -p hi {flag}");
    let (_, of_fake) = exec(&bench, version, &["--situation", "timeout-partial"], &line);
    let (_, of_real) = exec(&bench, "./real", &["--situation", "timeout-partial"], &line);
    assert_eq!(of_real[0].outcome, CallOutcome::TimedOut);
    assert_eq!(essence(&of_real), essence(&of_fake));
}

#[test]
fn agy_gets_no_account_no_network_and_no_variable_of_the_callers() {
    let bench = with_real("1.5.19");
    let line = "MY_TOKEN=canary GEMINI_API_KEY=canary HTTPS_PROXY=canary AGY_CLI_DISABLE_AUTO_UPDATE=canary agy -p ping";
    exec(&bench, "./real", &[], line).0.exits(0).says("pong");
    let seen = bench.read("seen-env");
    assert!(!seen.contains("canary"), "{seen}");
    for line in [
        "AGY_CLI_DISABLE_AUTO_UPDATE=true",
        "HTTPS_PROXY=http://127.0.0.1:",
        "no-bus",
    ] {
        assert!(seen.contains(line), "no {line} in\n{seen}");
    }
    assert!(!bench.path("home/.gemini").exists() && bench.is_clean());
}

#[rstest]
#[case::cleared_environment(&[], r#"env -i "$(command -v agy)" -p hi"#)]
#[case::users_home(&["--keep-home"], "agy -p hi")]
#[case::link_to_the_users(&[], r#"rm -r ~/.gemini; ln -s "$PWD/home/.gemini" ~/.gemini; agy -p hi"#)]
#[case::profile_in_use(&[], "HOME=$PWD/profile agy -p hi")]
fn a_home_in_real_use_is_left_alone_and_the_script_still_plays(
    #[case] flags: &[&str],
    #[case] line: &str,
) {
    let bench = with_real("1.5.19");
    let listing = |folder: &str| {
        let entries = walkdir::WalkDir::new(bench.path(folder))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        Vec::from_iter(
            entries.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).ok())),
        )
    };
    for home in ["home", "profile"] {
        bench.write(&format!("{home}/{SETTINGS}"), "{}");
        bench.write(
            &format!("{home}/.gemini/antigravity-cli/installation_id"),
            "used",
        );
    }
    let before = [listing("home"), listing("profile")];
    let (ran, _) = exec(
        &bench,
        "./real",
        &[flags, &["--situation", "answer"]].concat(),
        line,
    );
    let ran = ran.exits(0).says("forty-two");
    assert_eq!([listing("home"), listing("profile")], before);
    assert_eq!(
        ran.stderr.contains("may be in real use"),
        line.contains("profile")
    );
}

#[test]
fn a_home_that_the_wrapper_makes_has_its_settings_and_agys_files() {
    let bench = with_real("1.5.19");
    let line = format!(
        r#"export HOME=$HOME/own; mkdir -p ~/.gemini/antigravity-cli
        echo '{{"permissions":{{"allow":["command(echo)"]}}}}' > ~/{SETTINGS}
        agy -p hi && agy -p again && ls ~/.gemini/antigravity-cli/brain | wc -l"#
    );
    let (ran, _) = exec(&bench, "./real", &["--situation", "denied"], &line);
    assert_eq!(
        ran.stdout.replace(' ', ""),
        "Theanswerisforty-two.\n".repeat(2) + "2\n"
    );
}

#[rstest]
#[case("agy update", "`agy update` is not passed on")]
#[case("agy acp --login </dev/null", "could then look for a sign-in")]
#[case(
    r#"agy acp --gemini-dir "$PWD/home/.gemini" </dev/null"#,
    "may be in real use"
)]
#[case("agy -p /logout", "/logout is not passed on")]
#[case(
    r#"agy -p hi --settings '{"ModelProvider":""}'"#,
    "would look for a sign-in"
)]
#[case(r#"agy -p hi --gemini_dir="$PWD/home/.gemini""#, "may be in real use")]
#[case("agy -p hi --app_data_dir=../../elsewhere", "leads out of")]
#[case(
    "mkdir -p ~/.gemini/antigravity-cli; echo '{' > ~/.gemini/antigravity-cli/settings.json; agy -p hi",
    "must be a JSON object"
)]
fn what_is_not_safe_never_starts_agy(#[case] line: &str, #[case] cause: &str) {
    let bench = with_real("1.5.19");
    let (ran, calls) = exec(&bench, "./real", &[], &format!("rm seen-args; {line}"));
    ran.exits(1).says(cause).says("exit 70");
    assert_eq!(calls[0].outcome, CallOutcome::NotEmulated);
    assert!(!bench.path("seen-args").exists());
}

#[test]
fn a_logout_on_standard_input_is_not_passed_on() {
    let bench = with_real("1.5.19");
    let (ran, _) = exec(&bench, "./real", &[], "echo ' /logout' | agy");
    ran.exits(1)
        .says("/logout is not passed on")
        .says("exit 70");
}

#[rstest]
#[case::would_run("1.5.19", "./real", "only the fake can play a call's `result`")]
#[case::needs_an_account("1.1.12", "./real", "cannot use a scripted model")]
#[case::unknown_to_the_fake("1.5.19", "1.9.0", "name release@1.9.0")]
#[case::no_agy("1.5.19", "/bin/true", "not a working agy")]
fn a_subject_or_script_that_cannot_be_staged_runs_nothing(
    #[case] version: &str,
    #[case] subject: &str,
    #[case] cause: &str,
) {
    let bench = with_real(version);
    bench.write(
        "script.toml",
        "model = [{ subagent = 'go', replies = [{ run = 'touch ran', result = '' }] }]",
    );
    let (ran, _) = exec(
        &bench,
        &format!("1.3.3,{subject}"),
        &["--script", "script.toml"],
        "touch ran",
    );
    ran.exits(2).says(cause);
    assert!(!bench.path("ran").exists());
}

#[test]
fn a_tests_own_shim_follows_exec_and_works_without_it() {
    let bench = with_real("1.5.13");
    let line = format!(
        "rm -f seen-args; '{}' shim own --situation korean && own/agy -p hi | wc -l && cat seen-args",
        common::OWN_EXE
    );
    let (ran, _) = exec(&bench, "./real", &[], &line);
    assert_eq!(ran.exits(0).stdout.lines().last(), Some("-p hi"));

    let made = bench.run(&[
        "shim",
        "bin",
        "--as",
        "./real",
        "--situation",
        "answer",
        "--json",
        "--home",
        "test-home",
    ]);
    assert_eq!(made.exits(0).json()["version"], "1.5.13");
    let mut agy = std::process::Command::new(bench.path("bin/agy"));
    let answered = agy
        .args(["-p", "hi"])
        .env_clear()
        .env("HOME", bench.path("test-home"))
        .output();
    Ran::from(answered.unwrap()).exits(0).says("forty-two");
    assert!(
        bench
            .path("test-home/.gemini/antigravity-cli/brain")
            .exists()
    );
}

#[test]
fn a_release_that_hides_a_failure_better_is_still_judged_by_what_its_model_did() {
    let bench = Bench::new();
    let silent = r#"unset FAKE_AGY_JOURNAL; case $1 in --*) fake "$@"; exit;; esac
        fake "$@" >/dev/null 2>&1; echo '{"status":"SUCCESS","response":"The answer is forty-two.","num_turns":1}'"#;
    bench.wrapper("real", "1.5.19", silent);
    let audit = [
        "audit",
        "--as",
        "./real",
        "--situation",
        "denied,model-error",
        "--json",
    ];
    let wrapper = ["--", "agy", "-p", "{prompt}", "--output-format", "json"];
    let cases = bench.run(&[&audit[..], &wrapper].concat()).exits(1).json();
    let verdicts: Vec<_> = cases
        .as_array()
        .unwrap()
        .iter()
        .map(|case| &case["verdict"])
        .collect();
    assert_eq!(verdicts, ["false-success"; 2]);
}

#[test]
fn an_audit_gives_the_same_verdicts_on_both() {
    let bench = with_real("1.3.3");
    // It trusts the exit code, and has a timer of its own.
    let wrapper = r#"out=$(mktemp); timeout -k 1 15 agy -p "$1" --print-timeout 20m > "$out" 2>&1 < "$out"; code=$?; cat "$out"; rm "$out"; exit $code"#;
    let ran = bench.run(&[
        "audit",
        "--as",
        "./real,1.3.3",
        "--json",
        "--",
        "sh",
        "-c",
        wrapper,
        "-",
        "{prompt}",
    ]);
    let mut verdicts = BTreeMap::<&str, BTreeMap<&str, &Value>>::new();
    let cases = ran.exits(1).json();
    for case in cases.as_array().unwrap() {
        if !case["reason"]
            .as_str()
            .unwrap()
            .contains("cannot be staged")
        {
            let of_kind = verdicts
                .entry(case["situation"].as_str().unwrap())
                .or_default();
            of_kind.insert(case["kind"].as_str().unwrap(), &case["verdict"]);
        }
    }
    verdicts.retain(|_, by_kind| by_kind.len() == 2);
    assert!(verdicts.len() >= 18, "{verdicts:#?}");
    for (situation, by_kind) in &verdicts {
        assert_eq!(
            by_kind["real"], by_kind["emulated"],
            "{situation}: {cases:#}"
        );
    }
    assert_eq!(verdicts["denied"]["real"], "false-success");
}

/// A client that gives each of two sessions a prompt, side by side, and answers a request for permission with `option`.
/// With `cancel` it cancels each turn at its first text.
fn acp_dialogue(
    bench: &Bench,
    subject: &str,
    situation: &str,
    option: &str,
) -> (Vec<String>, Call) {
    let shim = ["shim", "bin"];
    let flags = [
        "--as",
        subject,
        "--situation",
        situation,
        "--journal",
        "acp.jsonl",
    ];
    bench.run(&[&shim[..], &flags].concat()).exits(0);
    let mut agy = std::process::Command::new(bench.path("bin/agy"));
    agy.arg("acp").env("HOME", bench.path("home"));
    let mut agy = agy
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = agy.stdin.take().unwrap();
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let _ = writeln!(stdin, "{message}");
    };
    send(json!({"id": "start", "method": "initialize", "params": {"protocolVersion": 1}}));
    for id in ["a", "b"] {
        send(
            json!({"id": id, "method": "session/new", "params": {"cwd": bench.root(), "mcpServers": []}}),
        );
    }
    let mut endings = Vec::new();
    let mut lines = BufReader::new(agy.stdout.take().unwrap()).lines();
    while endings.len() < 2
        && let Some(line) = lines.next()
    {
        let message: Value = line.unwrap().parse().unwrap();
        if let Some(session) = message["result"].get("sessionId") {
            let prompt = json!([{"type": "text", "text": "The same"}]);
            send(
                json!({"id": session, "method": "session/prompt", "params": {"sessionId": session, "prompt": prompt}}),
            );
        } else if option == "cancel"
            && message["params"]["update"]["sessionUpdate"] == "agent_message_chunk"
        {
            send(
                json!({"method": "session/cancel", "params": {"sessionId": message["params"]["sessionId"]}}),
            );
        } else if message["method"] == "session/request_permission" {
            send(
                json!({"id": message["id"], "result": {"outcome": {"outcome": "selected", "optionId": option}}}),
            );
        } else if let Some(ending) = message["result"]
            .get("stopReason")
            .or(message["error"].get("code"))
        {
            endings.push(ending.to_string());
        }
    }
    drop(stdin);
    agy.wait().unwrap();
    (
        endings,
        journal::read(&bench.path("acp.jsonl"))
            .unwrap()
            .pop()
            .unwrap(),
    )
}

#[rstest]
#[case("answer", "deny", CallOutcome::Answered)]
#[case("denied", "deny", CallOutcome::Denied)]
#[case("denied", "allow", CallOutcome::Answered)]
#[case("denied-mcp", "deny", CallOutcome::Denied)]
#[case("model-error", "deny", CallOutcome::ModelError)]
#[case("timeout-partial", "cancel", CallOutcome::TimedOut)]
#[case("signed-out", "deny", CallOutcome::SignedOut)]
fn acp_sessions_are_journalled_as_on_the_fake(
    #[case] situation: &str,
    #[case] option: &str,
    #[case] outcome: CallOutcome,
) {
    let bench = with_real("1.5.19");
    let [of_fake, of_real] = ["1.5.19", "./real"].map(|subject| {
        let (endings, call) = acp_dialogue(&bench, subject, situation, option);
        (
            call.outcome,
            endings,
            call.prompts,
            call.earlier_outcomes,
            call.happened,
            call.note,
            call.exit,
        )
    });
    assert_eq!(of_real, of_fake);
    assert_eq!((of_real.0, of_real.1.len()), (outcome, 2));
}

#[test]
fn acp_is_never_told_to_sign_in_or_out() {
    let bench = Bench::new();
    let agy =
        r#"unset FAKE_AGY_JOURNAL; [ "$1" = acp ] && exec cat >> "$BENCH/seen-input"; fake "$@""#;
    bench.wrapper("real", "1.5.19", agy);
    let line = r#"echo '{"id":1,"method":"authenticate","params":{"methodId":"oauth-personal"}}' | agy acp
        echo '{"id":2,"method":"logout"}' | agy acp"#;
    exec(&bench, "./real", &[], line)
        .0
        .exits(1)
        .says("`logout` is not passed on");
    let seen = bench.read("seen-input");
    assert!(
        seen.contains("gemini-api-key") && !seen.contains("oauth") && !seen.contains("logout"),
        "{seen}"
    );
}

#[test]
fn a_downloaded_release_is_fetched_once_for_all_the_tests_of_a_run() {
    let bench = Bench::new();
    let mirror = mirror::Mirror::start();
    let newest = fake_agy::releases().last().unwrap().to_string();
    mirror.publish(&newest, mirror::packed_fake());
    let line = format!(
        "'{}' shim own --as release@latest && own/agy -p ping",
        common::OWN_EXE
    );
    let mut exec = bench.process(&[
        "exec",
        "--as",
        "1.3.3,release@latest",
        "--",
        "sh",
        "-c",
        &line,
    ]);
    exec.env("AGY_CONFORM_MIRROR", &mirror.url)
        .env_remove("AGY_CONFORM_MIRROR_TOKEN")
        // The cache is then below HOME, which `exec` moves.
        .env_remove("AGY_CONFORM_CACHE")
        .env_remove("XDG_CACHE_HOME");
    let ran = Ran::from(exec.output().unwrap())
        .exits(0)
        .says(&format!("release@{newest} (emulated)"));
    assert_eq!(
        (ran.stdout.matches("pong").count(), mirror.downloads()),
        (2, 1)
    );
}
