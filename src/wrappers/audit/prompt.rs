//! The audit's prompt: how a wrapper is given it, and which of agy's turns carried it.
//!
//! A wrapper may ask agy things of its own, such as a health check. How it reports those says nothing of how it
//! reports its caller's prompt.

use std::ffi::OsString;
use std::sync::LazyLock;

use agy_common::journal::{Call, CallOutcome};
use regex::Regex;

/// No shell reads anything into it, quoted or not.
pub const PROMPT: &str = "What is the answer";
/// Finds it in a longer prompt, whatever was done to its case and its spaces.
pub const PROMPT_PATTERN: &str = r"(?i)what[\W_]+is[\W_]+the[\W_]+answer";
/// PowerShell reads the first as code.
pub const PLACEHOLDERS: [&str; 2] = ["{prompt}", "@PROMPT@"];

/// Which turns are attempts at our prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attempts {
    /// Those that carry it.
    Carrying,
    /// The first that carries it, and all later ones: the wrapper has no prompts of its own but such as "go on".
    FromFirstCarrying,
    All,
}

/// One turn, or a call that ended before it could have one.
#[derive(Debug, Clone, Copy)]
pub struct JournalTurn<'a> {
    pub call: &'a Call,
    pub outcome: CallOutcome,
    has_prompt: bool,
    carries_ours: bool,
}

pub fn fill_in(word: &OsString) -> OsString {
    let Some(text) = word.to_str() else {
        return word.clone();
    };
    let mut text = text.to_owned();
    for placeholder in PLACEHOLDERS {
        text = text.replace(placeholder, PROMPT);
    }
    text.into()
}

/// Whether any prompt is the wrapper's own.
pub fn has_other_prompts(calls: &[Call]) -> bool {
    calls
        .iter()
        .flat_map(|call| &call.prompts)
        .any(|prompt| !is_ours(prompt))
}

/// The attempts at our prompt, in order.
pub fn attempts(calls: &[Call], which: Attempts) -> Vec<JournalTurn<'_>> {
    let mut turns: Vec<JournalTurn> = calls.iter().flat_map(turns_of).collect();
    if which == Attempts::All {
        return turns;
    }
    let Some(first) = turns.iter().position(|turn| turn.carries_ours) else {
        // agy may have stopped the wrapper before it read any prompt, as when nobody is signed in.
        turns.retain(|turn| !turn.has_prompt);
        return turns;
    };
    turns.drain(..first);
    turns.retain(|turn| {
        turn.carries_ours || (turn.has_prompt && which == Attempts::FromFirstCarrying)
    });
    turns
}

fn turns_of(call: &Call) -> Vec<JournalTurn<'_>> {
    if call.outcome == CallOutcome::Probe {
        return Vec::new();
    }
    if call.prompts.is_empty() {
        let carries_ours = call
            .args
            .iter()
            .chain(&call.stdin)
            .any(|text| is_ours(text));
        return vec![JournalTurn {
            call,
            outcome: call.outcome,
            has_prompt: false,
            carries_ours,
        }];
    }
    let outcomes = call.earlier_outcomes.iter().chain([&call.outcome]);
    let mut turns = Vec::new();
    for (prompt, &outcome) in call.prompts.iter().zip(outcomes) {
        turns.push(JournalTurn {
            call,
            outcome,
            has_prompt: true,
            carries_ours: is_ours(prompt),
        });
    }
    turns
}

fn is_ours(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(PROMPT_PATTERN).expect("the pattern is a constant"));
    PATTERN.is_match(text)
}
