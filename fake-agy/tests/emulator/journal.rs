//! What the journal holds of each call.

use std::collections::HashSet;

use agy_common::journal::CallOutcome;
use serde_json::Value;

use crate::bench::{Bench, JSON, STREAM, finish, user};

#[test]
fn has_one_line_per_call_and_nothing_of_the_environment() {
    let bench = Bench::new().with("GEMINI_API_KEY", "top-secret");
    bench.run(&["--version"]);
    bench.feed(&[], "사과\n");
    bench.run(&["--bogus"]);
    let calls = bench.calls();
    let endings: Vec<_> = calls.iter().map(|call| (call.outcome, call.exit)).collect();
    assert_eq!(
        endings,
        [
            (CallOutcome::Probe, Some(0)),
            (CallOutcome::Answered, Some(0)),
            (CallOutcome::Refused, Some(2))
        ]
    );
    assert_eq!(
        (calls[1].stdin.as_deref(), &*calls[1].prompts),
        (Some("사과\n"), &["사과".to_owned()][..])
    );
    assert_eq!(
        (&calls[1].cwd, calls[1].terminal, &calls[0].stdin),
        (&bench.path("work"), false, &None)
    );
    assert_eq!(
        calls[2].note.as_deref(),
        Some("flags provided but not defined: -bogus")
    );
    assert!(!bench.read("journal.jsonl").contains("top-secret"));
}

#[test]
fn a_call_that_is_killed_stays_in_it() {
    let bench = Bench::script("model = [{ hang = true }]");
    let mut child = bench.start(&JSON);
    bench.await_call(&mut child, |call| !call.prompts.is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
    let call = bench.last_call();
    assert_eq!(
        (call.args, call.outcome, call.exit),
        (JSON.map(String::from).into(), CallOutcome::Unfinished, None)
    );
}

#[test]
fn two_hundred_parallel_calls_lose_nothing() {
    let bench =
        Bench::script("[[step]]\ntimes = 50\nexit = 9\n[[step]]\nmodel = [{ echo = 'prompt' }]");
    let prompts: Vec<String> = (0..200)
        .map(|number| format!("{number} {}", "가".repeat(number * 7 + 1)))
        .collect();
    // Each call waits for its prompt, so that all of them are running at once.
    let mut children: Vec<_> = prompts
        .iter()
        .map(|_| bench.start(&["--output-format", "json"]))
        .collect();
    for (child, prompt) in children.iter_mut().zip(&prompts) {
        std::io::Write::write_all(&mut child.stdin.take().unwrap(), prompt.as_bytes()).unwrap();
    }
    let mut ids = HashSet::new();
    for (ran, prompt) in children
        .into_iter()
        .map(finish)
        .zip(&prompts)
        .filter(|(ran, _)| ran.exit != Some(9))
    {
        assert_eq!(ran.result()["response"], format!("{prompt}\n"));
        ids.insert(ran.result()["conversation_id"].clone());
    }
    assert_eq!(ids.len(), 150);
    let calls = bench.calls();
    let journalled: HashSet<_> = calls
        .iter()
        .filter(|call| call.exit.is_some())
        .flat_map(|call| &call.stdin)
        .collect();
    assert_eq!((calls.len(), journalled), (200, prompts.iter().collect()));
    let latest: Value = serde_json::from_str(
        &bench.read("home/.gemini/antigravity-cli/cache/last_conversations.json"),
    )
    .unwrap();
    assert!(ids.contains(&latest[bench.path("work").to_str().unwrap()]));
}

const ALTERNATING: &str = "
[[step]]
prompt_matches = '[02468] '
model = [{ run = 'echo' }]
auto_refuses = true

[[step]]
model = [{ say = 'ok' }]
";

#[test]
fn long_sessions_side_by_side_keep_every_turn() {
    let bench = Bench::script(ALTERNATING).with("FAKE_AGY_VERSION", "1.3.3");
    let prompts: Vec<String> = (0..150)
        .map(|number| format!("{number} \"{}\"", "가".repeat(70)))
        .collect();
    let input: String = prompts.iter().map(|prompt| user(prompt)).collect();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| bench.feed(&STREAM, &input));
        }
    });
    let calls = bench.calls();
    assert_eq!(calls.len(), 3);
    for call in calls {
        assert_eq!(call.prompts, prompts);
        assert_eq!(call.stdin.as_ref(), Some(&input));
        assert_eq!(
            call.earlier_outcomes,
            [CallOutcome::Denied, CallOutcome::Answered].repeat(75)[..149]
        );
        assert_eq!(call.outcome, CallOutcome::Answered);
    }
}

/// Counts the bytes that the process has written, which the machine's load does not change.
#[cfg(target_os = "linux")]
#[test]
fn ten_times_the_turns_write_about_ten_times_as_much() {
    use std::io::{BufRead, BufReader, Write};

    let bytes_written = |turns: usize| -> usize {
        let bench = Bench::script(ALTERNATING).with("FAKE_AGY_VERSION", "1.3.3");
        let mut child = bench.start(&STREAM);
        let mut stdin = child.stdin.take().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        for number in 0..turns {
            stdin
                .write_all(user(&format!("{number} {}", "x".repeat(1000))).as_bytes())
                .unwrap();
            assert!(lines.any(|line| line.unwrap().contains(r#""event":"result""#)));
        }
        let counts = std::fs::read_to_string(format!("/proc/{}/io", child.id())).unwrap();
        drop(stdin);
        child.wait().unwrap();
        counts
            .lines()
            .find_map(|line| line.strip_prefix("wchar: "))
            .unwrap()
            .parse()
            .unwrap()
    };
    assert!(bytes_written(300) < bytes_written(30) * 15);
}
