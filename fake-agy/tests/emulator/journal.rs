use std::collections::HashSet;

use fake_agy::journal::Outcome;
use serde_json::Value;

use crate::bench::{Bench, JSON, finish};

#[test]
fn has_one_line_per_call_and_nothing_of_the_environment() {
    let bench = Bench::new().with("GEMINI_API_KEY", "top-secret");
    bench.run(&["--version"]);
    bench.feed(&[], "사과\n");
    bench.run(&["--bogus"]);
    let calls = bench.calls();
    let endings: Vec<_> = calls.iter().map(|call| (call.outcome, call.exit)).collect();
    assert_eq!(endings, [(Outcome::Probe, Some(0)), (Outcome::Answered, Some(0)), (Outcome::Refused, Some(2))]);
    assert_eq!((calls[1].stdin.as_deref(), &*calls[1].prompts), (Some("사과\n"), &["사과".to_owned()][..]));
    assert_eq!((&calls[1].cwd, calls[1].terminal, &calls[0].stdin), (&bench.path("work"), false, &None));
    assert_eq!(calls[2].note.as_deref(), Some("flags provided but not defined: -bogus"));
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
    assert_eq!((call.args, call.outcome, call.exit), (JSON.map(String::from).into(), Outcome::Unfinished, None));
}

#[test]
fn two_hundred_parallel_calls_lose_nothing() {
    let bench = Bench::script("[[step]]\ntimes = 50\nexit = 9\n[[step]]\nmodel = [{ echo = 'prompt' }]");
    let prompts: Vec<String> = (0..200).map(|number| format!("{number} {}", "가".repeat(number * 7))).collect();
    // Each call waits for its prompt, so that all of them are running at once.
    let mut children: Vec<_> = prompts.iter().map(|_| bench.start(&["--output-format", "json"])).collect();
    for (child, prompt) in children.iter_mut().zip(&prompts) {
        std::io::Write::write_all(&mut child.stdin.take().unwrap(), prompt.as_bytes()).unwrap();
    }
    let mut ids = HashSet::new();
    for (ran, prompt) in children.into_iter().map(finish).zip(&prompts).filter(|(ran, _)| ran.exit != Some(9)) {
        assert_eq!(ran.result()["response"], format!("{}\n", prompt.trim()));
        ids.insert(ran.result()["conversation_id"].clone());
    }
    assert_eq!(ids.len(), 150);
    let calls = bench.calls();
    let journalled: HashSet<_> = calls.iter().filter(|call| call.exit.is_some()).flat_map(|call| &call.stdin).collect();
    assert_eq!((calls.len(), journalled), (200, prompts.iter().collect()));
    let latest: Value =
        serde_json::from_str(&bench.read("home/.gemini/antigravity-cli/cache/last_conversations.json")).unwrap();
    assert!(ids.contains(&latest[bench.path("work").to_str().unwrap()]));
}
