//! `agy acp` under scripts and bad input. The scenarios in `acp/` pin what agy itself is known to do.

use agy_common::journal::CallOutcome;
use rstest::rstest;
use serde_json::{Value, json};

use crate::acp_client::{Client, choice};
use crate::bench::{Bench, finish};

#[rstest]
#[case::not_json(b"hello".to_vec(), -32700)]
#[case::cut_short(br#"{"id":7,"method":"#.to_vec(), -32700)]
#[case::not_utf8(b"\xff\xfe{}".to_vec(), -32700)]
#[case::deep(vec![b'['; 100_000], -32700)]
#[case::huge(vec![b'a'; 33 << 20], -32600)]
#[case::batch(b"[]".to_vec(), -32600)]
#[case::no_method(br#"{"id":7}"#.to_vec(), -32600)]
#[case::odd_id(br#"{"id":{},"method":"session/list"}"#.to_vec(), -32600)]
#[case::odd_params(br#"{"id":7,"method":"session/new","params":3}"#.to_vec(), -32602)]
#[case::no_session(br#"{"id":7,"method":"session/prompt"}"#.to_vec(), -32602)]
#[case::unknown_session(br#"{"id":7,"method":"session/close","params":{"sessionId":"x"}}"#.to_vec(), -32002)]
#[case::path_as_id(br#"{"id":7,"method":"session/load","params":{"sessionId":"../x","cwd":"."}}"#.to_vec(), -32603)]
#[case::unknown_sign_in(br#"{"id":7,"method":"authenticate","params":{"methodId":"x"}}"#.to_vec(), -32602)]
fn a_bad_line_gets_an_error_and_the_next_one_works(#[case] line: Vec<u8>, #[case] code: i32) {
    let bench = Bench::situation("answer");
    let mut client = Client::initialized(&bench, &[]);
    client.write(&[&line, &b"\r\n\n"[..]].concat());
    assert_eq!(client.next(|_| true)["error"]["code"], code);
    let session = client.new_session();
    client.prompt(&session, "hi");
    assert_eq!(client.said(&session), "The answer is forty-two.");
    assert_eq!(client.finish(), (Some(0), String::new()));
}

/// A file is there from the start, as the first line of a quick client is.
#[rstest]
#[case::short("", 1, "\n")]
#[case::long_reply("", 5_000, "\n")]
#[case::long_request("", 50_000, "\r\n")]
#[case::after_a_blank_line(" \n", 1, "\n")]
fn input_that_is_already_waiting_is_answered_once_and_in_order(
    #[case] before: &str,
    #[case] id_length: usize,
    #[case] line_end: &str,
) {
    let ids = ["a".repeat(id_length), "b".into(), "c".into()];
    let request = |id: &String| json!({"id": id, "method": "initialize"}).to_string();
    let lines = ids.each_ref().map(request).join(line_end);
    let bench = Bench::new();
    let input = std::fs::File::open(bench.write("input", format!("{before}{lines}"))).unwrap();
    let ran = finish(bench.command(&["acp"]).stdin(input).spawn().unwrap());
    let replies = ran.events();
    let answered: Vec<_> = replies.iter().map(|reply| reply["id"].clone()).collect();
    assert_eq!((ran.exit, json!(answered)), (Some(0), json!(ids)));
    assert!(replies.iter().all(|reply| reply["result"].is_object()));
}

#[test]
fn only_requests_are_answered_and_initialize_comes_first() {
    let bench = Bench::new();
    let mut client = Client::start(&bench, &[]);
    client.send(json!({"id": "99", "result": {}}));
    client.send(json!({"method": "session/cancel", "params": {"sessionId": "x"}}));
    client.send(json!({"method": "no/such"}));
    let reply = client.call("session/new", json!({"cwd": "."}));
    assert_eq!(reply["error"]["code"], -32600);
    assert_eq!(client.frames, [reply]);
    assert_eq!(client.finish().0, Some(0));
    assert_eq!(bench.last_call().outcome, CallOutcome::Probe);
}

#[rstest]
#[case("model-error", "\n⚠ INTERNAL (code 500)", CallOutcome::ModelError)]
#[case("quota", "\n⚠ Individual quota reached.", CallOutcome::ModelError)]
#[case(
    "error-after-text",
    "The first half of the answer is\n⚠ ",
    CallOutcome::ModelError
)]
#[case("recovered-retry", "The answer is forty-two.", CallOutcome::Answered)]
#[case("split-utf8", "사과는 빨갛고", CallOutcome::Answered)]
fn a_situation_ends_the_turn_and_only_the_journal_knows_how(
    #[case] situation: &str,
    #[case] start: &str,
    #[case] outcome: CallOutcome,
) {
    let bench = Bench::situation(situation);
    let mut client = Client::initialized(&bench, &[]);
    let session = client.new_session();
    assert_eq!(
        client.prompt(&session, "hi")["result"]["stopReason"],
        "end_turn"
    );
    assert!(
        client.said(&session).starts_with(start),
        "{}",
        client.said(&session)
    );
    let call = bench.last_call();
    assert_eq!((call.outcome, call.happened), (outcome, true));
    assert_eq!(json!(call.conversation_id), session);
    assert_eq!(client.finish().0, Some(0));
}

#[rstest]
#[case::allow(choice("allow"), CallOutcome::Answered)]
#[case::deny(choice("deny"), CallOutcome::Denied)]
#[case::made_up(choice("allow_always"), CallOutcome::Denied)]
#[case::cancelled(json!({"outcome": {"outcome": "cancelled", "optionId": "allow"}}), CallOutcome::Denied)]
#[case::nonsense(json!("allow"), CallOutcome::Denied)]
fn only_the_option_allow_lets_a_call_run(#[case] result: Value, #[case] outcome: CallOutcome) {
    let bench = Bench::script(r#"model = [{ write = "a.txt", content = "x" }]"#);
    let mut client = Client::initialized(&bench, &[]);
    let session = client.new_session();
    let prompt = client.begin_prompt(&session, "hi");
    client.answer(result);
    assert_eq!(client.reply_to(prompt)["result"]["stopReason"], "end_turn");
    assert_eq!(bench.last_call().outcome, outcome);
    assert_eq!(
        bench.path("work/a.txt").exists(),
        outcome == CallOutcome::Answered
    );
    client.finish();
}

#[test]
fn sessions_run_side_by_side_and_each_turn_keeps_its_outcome() {
    let bench = Bench::script(
        r#"
        step = [
          { prompt = "slow", model = [{ say = "Half", then = "hang" }] },
          { prompt = "ask", model = [{ run = "echo hi" }] },
          { model = [{ echo = "prompt" }] },
        ]"#,
    );
    let mut client = Client::initialized(&bench, &[]);
    let [slow, asking, quick] = [(); 3].map(|()| client.new_session());
    let stalled = client.begin_prompt(&slow, "slow");
    client.next_update("agent_message_chunk");
    let asked = client.begin_prompt(&asking, "ask");
    let request = client.next(|frame| frame["id"].is_string());
    client.prompt(&quick, "quick");
    assert_eq!(client.said(&quick), "quick");

    client.send(json!({"method": "session/cancel", "params": {"sessionId": slow}}));
    assert_eq!(
        client.reply_to(stalled)["result"]["stopReason"],
        "cancelled"
    );
    client.send(json!({"id": request["id"], "result": choice("deny")}));
    client.reply_to(asked);
    let call = bench.last_call();
    assert_eq!(call.prompts, ["slow", "ask", "quick"]);
    assert_eq!(
        call.earlier_outcomes,
        [CallOutcome::Interrupted, CallOutcome::Denied]
    );
    assert_eq!(call.outcome, CallOutcome::Answered);
    client.finish();
}

#[test]
fn every_prompt_of_a_burst_gets_one_reply() {
    let bench = Bench::situation("answer");
    let mut client = Client::initialized(&bench, &[]);
    let session = client.new_session();
    let mut prompts = Vec::new();
    for number in 0..60 {
        prompts.push(client.begin_prompt(&session, &format!("prompt {number}")));
        if number % 7 == 0 {
            client.send(json!({"method": "session/cancel", "params": {"sessionId": session}}));
        }
    }
    assert_eq!(
        client.reply_to(prompts[59])["result"]["stopReason"],
        "end_turn"
    );
    client.call("session/close", json!({"sessionId": session}));
    for id in prompts {
        assert_eq!(
            client
                .frames
                .iter()
                .filter(|frame| frame["id"] == id)
                .count(),
            1
        );
    }
    assert_eq!(bench.last_call().prompts.len(), 60);
    client.finish();
}

#[test]
fn a_form_gives_the_model_the_chosen_options() {
    let bench = Bench::script(
        r#"
        [[model]]
        call = "ask_question"
        arguments.questions = [
          { question = "Drink?", options = ["Tea", "Coffee"] },
          { question = "With?", options = ["Milk", "Sugar"], is_multi_select = true },
        ]
        [[model]]
        echo = "result"
        "#,
    );
    let mut client = Client::initialized(&bench, &[]);
    let session = client.new_session();
    let prompt = client.begin_prompt(&session, "hi");
    let form = json!({"q1": "2", "q2": ["1", "2"], "q2_other": "honey"});
    client.answer(json!({"action": "accept", "content": form}));
    client.reply_to(prompt);
    assert_eq!(client.said(&session), "A1: Coffee\nA2: Milk, Sugar, honey");
    client.finish();
}

#[test]
fn a_thought_is_no_part_of_the_answer_and_a_cancelled_reply_counts() {
    let thought = "A thought that is longer than one of the usual deltas.";
    let usage = json!({"input_tokens": 90, "output_tokens": 8, "cache_read_tokens": 2});
    let reply = json!({"think": thought, "say": "Half", "then": "hang", "usage": usage});
    let bench = Bench::new();
    let script = bench.write("script.json", json!({"model": [reply]}).to_string());
    let bench = bench.with("FAKE_AGY_SCRIPT", script.to_str().unwrap());
    let mut client = Client::initialized(&bench, &[]);
    let session = client.new_session();
    let prompt = client.begin_prompt(&session, "hi");
    assert_eq!(
        client.next_update("agent_thought_chunk")["content"]["text"],
        thought
    );
    client.next_update("agent_message_chunk");
    client.send(json!({"method": "session/cancel", "params": {"sessionId": session}}));
    assert_eq!(client.next_update("usage_update")["used"], 100);
    assert_eq!(
        client.reply_to(prompt)["result"]["usage"]["totalTokens"],
        100
    );
    assert_eq!(client.said(&session), "Half");
    client.finish();
}

#[cfg(unix)]
#[test]
fn a_session_is_listed_once_its_prompt_has_a_reply_although_a_task_goes_on() {
    let bench =
        Bench::script("model = [{ run = 'sleep 600', background = true }, { say = 'Started.' }]");
    let mut client = Client::initialized(&bench, &["--dangerously-skip-permissions"]);
    let session = client.new_session();
    client.prompt(&session, "hi");
    let listed = client.call("session/list", json!({}));
    assert_eq!(listed["result"]["sessions"][0]["sessionId"], json!(session));
    assert_eq!(client.finish().0, Some(0));
}

#[test]
fn print_mode_and_acp_share_their_conversations() {
    let bench = Bench::script(r#"model = [{ echo = "prompts" }]"#);
    let session = bench
        .run(&["-p", "one", "--output-format", "json"])
        .result()["conversation_id"]
        .take();
    let mut client = Client::initialized(&bench, &[]);
    client.call("session/resume", json!({"sessionId": session, "cwd": "."}));
    client.prompt(&session, "two");
    assert_eq!(client.said(&session), "one\ntwo");
    client.finish();
    let ran = bench.run(&["-p", "three", "--conversation", session.as_str().unwrap()]);
    assert_eq!(ran.stdout, "one\ntwo\nthree\n");
}

#[test]
fn a_resumed_session_keeps_its_folder_and_a_loaded_one_moves() {
    let bench = Bench::script(r#"model = [{ write = "a.txt", content = "x" }]"#);
    let flags = ["--dangerously-skip-permissions"];
    let mut client = Client::initialized(&bench, &flags);
    let session = client.new_session();
    client.prompt(&session, "hi");
    client.finish();
    for (method, folder) in [("session/resume", "work"), ("session/load", "other")] {
        let mut client = Client::initialized(&bench, &flags);
        client.call(
            method,
            json!({"sessionId": session, "cwd": bench.path("other")}),
        );
        client.begin_prompt(&session, "hi");
        let path = &client.next_update("tool_call")["locations"][0]["path"];
        assert_eq!(*path, json!(bench.path(folder).join("a.txt")));
        client.finish();
    }
}

#[test]
fn a_session_has_the_skills_and_agents_of_its_own_folder() {
    let bench = Bench::new();
    bench.write(
        "other/.agents/skills/tidy/SKILL.md",
        "---\nname: tidy\ndescription: Tidies\n---\nTidy.\n",
    );
    bench.write(
        "other/.agents/agents/critic.md",
        "---\nname: critic\ndescription: Judges\n---\nJudge.\n",
    );
    let mut client = Client::initialized(&bench, &["--agent", "critic"]);
    let refused = client.call("session/new", json!({"cwd": "."}));
    assert!(
        refused["error"].to_string().contains("unknown agent"),
        "{refused}"
    );
    client.call("session/new", json!({"cwd": bench.path("other")}));
    let commands = client.next_update("available_commands_update")["availableCommands"].take();
    assert!(
        commands
            .as_array()
            .unwrap()
            .contains(&json!({"name": "tidy", "description": "Tidies"}))
    );
    client.finish();
}

#[test]
fn two_flags_move_the_settings_and_the_log() {
    let bench = Bench::situation("signed-out").with("GEMINI_API_KEY", "key");
    bench.write(
        "moved/antigravity-cli/mine/settings.json",
        r#"{"modelProvider":"gemini"}"#,
    );
    let moved = bench.path("moved");
    let flags = [
        "--gemini-dir",
        moved.to_str().unwrap(),
        "--cli_dir_name",
        "/mine",
    ];
    let mut client = Client::initialized(&bench, &flags);
    assert!(client.new_session().is_string());
    client.finish();
    let log = moved
        .join("antigravity-cli/mine/log")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert!(log.file_name().to_string_lossy().starts_with("acp-"));
    assert!(!bench.path("home/.gemini").exists());
}

#[test]
fn the_api_key_is_remembered_until_logout() {
    let bench = Bench::situation("signed-out").with("GEMINI_API_KEY", "key");
    let mut client = Client::initialized(&bench, &[]);
    assert_eq!(client.new_session(), Value::Null);
    assert_eq!(bench.last_call().outcome, CallOutcome::SignedOut);
    client.call("authenticate", json!({"methodId": "gemini-api-key"}));
    client.finish();

    let mut client = Client::initialized(&bench, &[]);
    assert!(client.new_session().is_string());
    assert_eq!(client.call("logout", json!({}))["result"], json!({}));
    assert_eq!(client.new_session(), Value::Null);
    client.finish();
}

#[test]
fn sign_in_by_browser_is_refused_by_name() {
    let bench = Bench::situation("signed-out");
    let mut client = Client::initialized(&bench, &[]);
    let reply = client.call("authenticate", json!({"methodId": "oauth-personal"}));
    let (exit, stderr) = client.finish();
    assert_eq!(exit, Some(70));
    assert!(stderr.contains("sign-in by browser"), "{stderr}");
    assert_eq!(reply["error"]["message"], stderr.trim_end());
    let ran = bench.run(&["acp", "--login"]);
    assert_eq!(
        (ran.exit, ran.stderr.contains("acp --login")),
        (Some(70), true)
    );
}

#[test]
fn a_prompt_without_a_step_fails_loudly() {
    let bench = Bench::script("[[step]]\nprompt = 'other'");
    let mut client = Client::initialized(&bench, &[]);
    let session = client.new_session();
    let message = client.prompt(&session, "hi")["error"]["message"].to_string();
    assert!(
        message.contains("no step of the script matches"),
        "{message}"
    );
    assert_eq!(client.finish().0, Some(70));
}

#[test]
fn a_step_can_end_the_process_after_its_reply() {
    let bench = Bench::script("[[step]]\nexit_after_turn = 5");
    let mut client = Client::initialized(&bench, &[]);
    let session = client.new_session();
    assert_eq!(
        client.prompt(&session, "hi")["result"]["stopReason"],
        "end_turn"
    );
    let _input = client.child.stdin.take();
    assert_eq!(client.finish().0, Some(5));
}

#[cfg(unix)]
mod unix {
    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    use super::*;

    #[test]
    fn hooks_fire_in_the_sessions_folder() {
        let bench = Bench::script(r#"model = [{ run = "echo hi" }, { echo = "result" }]"#);
        let command = r#"echo '{"decision":"deny","reason":"not today"}'"#;
        let hooks = json!({"guard": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": command}]}]}});
        bench.write("other/.agents/hooks.json", hooks.to_string());
        let mut client = Client::initialized(&bench, &["--dangerously-skip-permissions"]);
        let mut reply = client.call("session/new", json!({"cwd": bench.path("other")}));
        let session = reply["result"]["sessionId"].take();
        client.prompt(&session, "hi");
        assert!(
            client.said(&session).contains("not today"),
            "{}",
            client.said(&session)
        );
        assert_eq!(bench.last_call().outcome, CallOutcome::HookBlocked);
        client.finish();
    }

    /// The task ends once the test has read the FIFO.
    #[rstest]
    fn a_task_outlives_its_prompt_and_the_next_one(#[values("1.5.9", "1.5.10")] release: &str) {
        let script = r#"model = [
          { run = "echo hi > held", background = true }, { say = "One." }, { say = "Two." }, { say = "Ended." },
          { say = "Three." },
        ]"#;
        let bench = Bench::script(script).with("FAKE_AGY_VERSION", release);
        nix::unistd::mkfifo(&bench.path("work/held"), nix::sys::stat::Mode::S_IRWXU).unwrap();
        let mut client = Client::initialized(&bench, &["--dangerously-skip-permissions"]);
        let session = client.new_session();
        client.prompt(&session, "one");
        client.prompt(&session, "two");
        assert_eq!(client.said(&session), "One.Two.");

        assert_eq!(bench.read("work/held"), "hi\n");
        let transcript = format!(
            "home/.gemini/antigravity-cli/brain/{}/.system_generated/logs/transcript.jsonl",
            session.as_str().unwrap()
        );
        bench.await_call(&mut client.child, |_| {
            bench.read(&transcript).contains("Ended.")
        });
        if release == "1.5.9" {
            client.call("session/list", json!({}));
            assert_eq!(client.said(&session), "One.Two.");
        } else {
            client.next_update("agent_message_chunk");
        }
        client.prompt(&session, "three");
        assert_eq!(client.said(&session), "One.Two.Ended.Three.");
        assert_eq!(
            bench.last_call().earlier_outcomes,
            [CallOutcome::Answered; 2]
        );
        client.finish();
    }

    #[test]
    fn a_crash_leaves_the_prompt_without_a_reply() {
        let bench = Bench::situation("crash");
        let ran = {
            let mut client = Client::initialized(&bench, &[]);
            let session = client.new_session();
            client.begin_prompt(&session, "hi");
            client.next_update("agent_message_chunk");
            let _input = client.child.stdin.take();
            client.finish()
        };
        assert_eq!(ran.0, None);
        assert_eq!(bench.last_call().outcome, CallOutcome::Crashed);
    }

    /// The command holds a FIFO open, whose end therefore shows that it is gone.
    #[rstest]
    fn a_client_that_goes_away_leaves_no_process(
        #[values(None, Some(Signal::SIGTERM))] signal: Option<Signal>,
        #[values(false, true)] background: bool,
    ) {
        let run = format!(r#"{{ run = "sleep 600 > held", background = {background} }}"#);
        let bench = Bench::script(format!("model = [{run}]"));
        nix::unistd::mkfifo(&bench.path("work/held"), nix::sys::stat::Mode::S_IRWXU).unwrap();
        let mut client = Client::initialized(&bench, &["--dangerously-skip-permissions"]);
        let session = client.new_session();
        let prompt = client.begin_prompt(&session, "hi");
        let held = std::fs::File::open(bench.path("work/held")).unwrap();
        if background {
            assert_eq!(client.reply_to(prompt)["result"]["stopReason"], "end_turn");
        }
        let _input = signal.map(|signal| {
            kill(Pid::from_raw(client.child.id() as i32), signal).unwrap();
            client.child.stdin.take()
        });
        assert_eq!(client.finish(), (Some(0), String::new()));
        assert_eq!(std::io::read_to_string(held).unwrap(), "");
    }

    #[test]
    fn a_signal_ends_the_process_although_nobody_reads_its_output() {
        let bench = Bench::situation("large-answer");
        let mut client = Client::initialized(&bench, &[]);
        let session = client.new_session();
        client.begin_prompt(&session, "hi");
        bench.await_call(&mut client.child, |call| {
            call.outcome == CallOutcome::Answered
        });
        kill(Pid::from_raw(client.child.id() as i32), Signal::SIGTERM).unwrap();
        assert_eq!(client.child.wait().unwrap().code(), Some(0));
    }
}
