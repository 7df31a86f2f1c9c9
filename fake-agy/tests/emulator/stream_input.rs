//! Sessions under stream input, and lines that are not what they should be.

use std::io::{BufRead, BufReader, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::bench::{Bench, STREAM, user};

#[test]
fn init_precedes_any_input_and_each_result_the_next_prompt() {
    let bench = Bench::new();
    let mut child = bench.start(&STREAM);
    let mut stdin = child.stdin.take().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(events.next().unwrap()["event"], "init");
    for (word, turns) in [("one", 1), ("둘", 2)] {
        // Go's decoder needs no line feed.
        stdin
            .write_all(
                user(&format!("Reply with exactly the word: {word}"))
                    .trim_end()
                    .as_bytes(),
            )
            .unwrap();
        let result = events
            .find_map(|event| event.get("result").cloned())
            .unwrap();
        assert_eq!(
            (&result["response"], &result["num_turns"]),
            (&format!("{word}\n").into(), &turns.into())
        );
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_session_opened_without_a_prompt_can_be_resumed() {
    let bench = Bench::new();
    let id = bench.run(&STREAM).events()[0]["conversation_id"].clone();
    let ran = bench.feed(
        &[&STREAM[..], &["--conversation", id.as_str().unwrap()]].concat(),
        user("hi"),
    );
    assert_eq!((&ran.result()["conversation_id"], &*ran.stderr), (&id, ""));
}

const MESSAGES: &[&str] = &[
    r#"{"event":"user","message":{"content":"hi"}}"#,
    r#"{"EVENT":"user","message":{"role":"user","content":[{"type":"text","text":"\ud83c 사과"}]}}"#,
    r#"{"event":"user","message":{"content":[{"type":"image"}]}}"#,
    r#"{"event":"user","message":{"content":"/model"}}"#,
    r#"{"event":"user","message":"hi"}"#,
    r#"{"event":"user"}"#,
    r#"{"event":"future"}"#,
    r#"{"event":"control_request"}"#,
    "{}",
    "[]",
];

/// A message, whole or damaged at one place.
fn line() -> impl Strategy<Value = Vec<u8>> {
    let message = prop_oneof![Just(MESSAGES[0]), prop::sample::select(MESSAGES)];
    (message, any::<prop::sample::Index>(), any::<u8>(), 0..8).prop_map(
        |(message, place, byte, damage)| {
            let (mut bytes, at) = (
                format!("{message}\r\n").into_bytes(),
                place.index(message.len()),
            );
            match damage {
                0 => bytes.truncate(at),
                1 => bytes[at] = byte,
                _ => {}
            }
            bytes
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(79), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_input_has_a_documented_ending(lines in prop::collection::vec(line(), 0..5)) {
        let ran = Bench::new().feed(&STREAM, lines.concat());
        let events = ran.events();
        prop_assert_eq!(&events[0]["event"], "init");
        let errors: Vec<&str> = events.iter().filter_map(|event| event["result"]["error"].as_str()).collect();
        let openings: &[&str] = match ran.exit {
            Some(0) if errors.is_empty() => return Ok(()),
            Some(1) => &["failed to decode stream input: ", "stream input "],
            Some(2) => &["/model is answered by the CLI itself", "stream input message event \"control_"],
            _ => panic!("{ran:?}"),
        };
        prop_assert!(errors.len() == 1 && ran.result()["error"] == errors[0]);
        prop_assert!(openings.iter().any(|opening| errors[0].starts_with(opening)), "{}", errors[0]);
        prop_assert!(ran.stderr.ends_with(&["error: ", errors[0], "\n"].concat()));
    }
}
