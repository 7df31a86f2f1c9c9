//! Recalls a word from the conversation: "Remember the word pineapple", and later "What was the word?".

use std::iter;

use super::dictation;
use super::words::{VAGUE, VERBS, Words, bare, is_token};

/// What a word can be given as.
const SUBJECTS: Words = Words(
    "word codeword code token number name secret password passphrase phrase nonce marker keyword color colour fruit \
     animal value",
);
const REMEMBER: Words = Words("remember memorize memorise note store keep");
/// They may stand between the subject or the verb, and the word.
const LINKS: Words =
    Words("this the that is my following for later secret magic special exact favorite favourite");

/// They point to an earlier turn.
const LOOKING_BACK: [&str; 13] = [
    "did i ",
    "did you ",
    "i asked",
    "i told",
    "i gave",
    "i said",
    "i just ",
    "you just ",
    "earlier",
    "previous",
    "what was",
    "recall",
    "you remember",
];
/// They do so only for a subject that an earlier turn gave.
const ASKING: [&str; 5] = ["what is ", "what's ", "which ", "tell me ", "repeat the "];

pub fn is_asked(prompt: &str) -> bool {
    let lower = prompt.to_ascii_lowercase();
    looks_back(&lower)
        || (ASKING.iter().any(|cue| lower.contains(cue)) && subjects(prompt).next().is_some())
}

pub fn states_a_word(prompt: &str) -> bool {
    !stated_words(prompt).is_empty()
}

/// The word that `prompt` asks for. `earlier` is newest first.
pub fn find<'a>(prompt: &'a str, earlier: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let earlier: Vec<&str> = earlier.collect();
    let all = iter::once(&prompt).chain(&earlier);
    let stated: Vec<Stated> = all.flat_map(|text| stated_words(text)).collect();
    let asked: Vec<&str> = subjects(prompt).collect();
    for Stated { subject, word } in &stated {
        if asked.iter().any(|name| name.eq_ignore_ascii_case(subject)) {
            return Some(word);
        }
    }
    let lower = prompt.to_ascii_lowercase();
    let asks_for_reply = ["did you ", "you just ", "your previous"]
        .iter()
        .any(|cue| lower.contains(cue));
    let is_about_a_word = !asked.is_empty() || lower.contains("remember") || lower.contains(" say");
    if !looks_back(&lower) || !(is_about_a_word || asks_for_reply) {
        return None;
    }
    match stated.first() {
        Some(stated) if !asks_for_reply || lower.contains("remember") => Some(stated.word),
        _ => dictation::find(earlier.first()?),
    }
}

fn looks_back(lower: &str) -> bool {
    LOOKING_BACK.iter().any(|cue| lower.contains(cue))
}

fn subjects(prompt: &str) -> impl Iterator<Item = &str> {
    prompt
        .split_whitespace()
        .map(bare)
        .filter(|word| SUBJECTS.has(word))
}

struct Stated<'a> {
    /// Empty in "Remember X".
    subject: &'a str,
    word: &'a str,
}

fn stated_words(prompt: &str) -> Vec<Stated<'_>> {
    let sentences = prompt.lines().flat_map(|line| line.split_inclusive(". "));
    sentences.filter_map(stated_in).collect()
}

/// The word after "remember", "the code is" or "code:".
fn stated_in(sentence: &str) -> Option<Stated<'_>> {
    let mut subject = "";
    let mut is_introduced = false;
    for written in sentence.split_whitespace() {
        let word = bare(written);
        if VERBS.has(word) || written.ends_with('?') {
            return None;
        }
        if SUBJECTS.has(word) {
            subject = word;
        } else if REMEMBER.has(word) {
            is_introduced = true;
        } else if !LINKS.has(word) && !word.is_empty() {
            if is_introduced
                && !VAGUE.has(word)
                && (!subject.is_empty() || is_token(word) || ends_there(sentence, written))
            {
                return Some(Stated { subject, word });
            }
            subject = "";
            is_introduced = false;
        }
        is_introduced |= !subject.is_empty() && (word == "is" || written.ends_with(':'));
    }
    None
}

fn ends_there(sentence: &str, word: &str) -> bool {
    sentence.trim_end().ends_with(word)
}
