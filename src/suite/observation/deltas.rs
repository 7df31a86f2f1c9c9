//! Joins the pieces of a streamed answer.
//!
//! agy cuts an answer into `text_delta` pieces wherever they happen to arrive. The normaliser calls
//! [`join_deltas`], so that only the whole text is compared.

use std::sync::LazyLock;

use regex::Regex;

const ANSWER: &str = r#""step_type":"agent_response""#;

static DELTA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#","text_delta":"((?:[^"\\]|\\.)*)""#).unwrap());

/// Moves the text of an answer's ACTIVE events into the step's last event.
pub fn join_deltas(stream: &str) -> String {
    let mut joined = String::with_capacity(stream.len());
    let mut held = String::new();
    let mut lines = stream
        .split_inclusive('\n')
        .map(|line| (line, answer_step(line)))
        .peekable();
    while let Some((line, step)) = lines.next() {
        let continues = step.is_some() && lines.peek().is_some_and(|(_, next)| *next == step);
        if step.is_none() || (!continues && held.is_empty()) {
            joined.push_str(line);
            continue;
        }
        let delta = DELTA.captures(line).and_then(|found| found.get(1));
        match delta {
            Some(delta) if continues && line.contains(r#""state":"ACTIVE""#) => {
                held.push_str(delta.as_str())
            }
            Some(delta) => {
                let (before, rest) = line.split_at(delta.start());
                joined.extend([before, &std::mem::take(&mut held), rest]);
            }
            None if held.is_empty() => joined.push_str(line),
            None => {
                let with_text = format!(r#"{ANSWER},"text_delta":"{}""#, std::mem::take(&mut held));
                joined.push_str(&line.replacen(ANSWER, &with_text, 1));
            }
        }
    }
    joined
}

/// The start of an answer's event, which names its conversation and step.
fn answer_step(line: &str) -> Option<&str> {
    let head = &line[..line.find(ANSWER)?];
    Some(head.split_once(r#","state":"#)?.0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn answer(state: &str, delta: Option<&str>) -> String {
        let delta = delta
            .map(|text| format!(r#","text_delta":{}"#, serde_json::json!(text)))
            .unwrap_or_default();
        format!(
            "{{\"step_update\":{{\"step_index\":1,\"state\":\"{state}\",\"step_type\":\"agent_response\"{delta}}}}}\n"
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn where_deltas_are_cut_makes_no_difference(pieces in prop::collection::vec("[a\"\\\\\n사]{1,4}", 1..6), bare_end: bool) {
            let (last, first) = if bare_end { (None, &pieces[..]) } else { (pieces.last(), &pieces[..pieces.len() - 1]) };
            let cut: String = first.iter().map(|piece| answer("ACTIVE", Some(piece))).collect();
            prop_assert_eq!(join_deltas(&(cut + &answer("DONE", last.map(String::as_str)))), answer("DONE", Some(&pieces.concat())));
        }
    }
}
