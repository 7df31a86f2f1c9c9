//! Finds the exact text that a prompt asks for, as in "Reply with only this token: ALPHA".
//!
//! An order is a verb, a [`Preamble`] of known words, and then the text: enclosed, after a colon, or bare. The less
//! the text is set apart, the more it must look like one.

use super::words::{VAGUE, VERBS, Words, bare, is_token, split_word};

/// They may stand before the verb of an order.
const BEFORE_VERB: Words =
    Words("please just only simply and then now to you must should always kindly immediately");
/// In the preamble, they say that the text is to be copied.
const EXACT: Words = Words("exactly exact verbatim literally literal precisely only just");
/// In the preamble, they name a text of one word.
const ONE_WORD: Words =
    Words("word token codeword code marker nonce number digit letter keyword sentinel value");
/// In the preamble, they name any text.
const ANY_TEXT: Words = Words("words text string phrase line sentence message characters json");
/// After one of these, a word that is no noun above describes the text: "the summary".
const ARTICLES: Words = Words("the a an one two three single this these");
/// In the preamble, they say that tags only enclose the text.
const INSIDE: Words = Words("between inside within enclosed tags tag");
const OTHER_PREAMBLE: Words = Words(
    "with by saying back out me to after following below and nothing else but more no other extra additional without \
     any punctuation quotes formatting explanation commentary plain in as is written shown content please now using",
);
/// After the text, they start a further instruction.
const AFTER_TEXT: Words =
    Words("nothing without if when once so then please only exactly verbatim now");
/// They do the same after `and`, `with`, `to`, `in`, `as` or a comma.
const AFTER_JOINT: Words = Words(
    "nothing no not do don't never then stop exit end finish just confirm acknowledge this one your uppercase \
     lowercase plain without please",
);
/// Smoke prompts ask for these without any mark.
const USUAL: Words =
    Words("ok okay pong ping hi hello world yes no done ready ack alive success test");

const ENCLOSURES: [(&str, &str); 8] = [
    ("```", "```"),
    ("`", "`"),
    ("\"", "\""),
    ("'", "'"),
    ("“", "”"),
    ("‘", "’"),
    ("«", "»"),
    ("**", "**"),
];

/// A longer text must be enclosed.
const MOST_WORDS: usize = 40;
/// Keeps a huge prompt quick.
const MOST_ORDERS: usize = 500;

/// The text of the last order that is understood, since wrappers put their own instructions first.
pub fn find(prompt: &str) -> Option<&str> {
    let mut found = None;
    let mut orders = 0;
    let mut clause = Clause::default();
    let mut rest = prompt;
    while let Some(next) = rest.chars().next()
        && orders < MOST_ORDERS
    {
        let (word, after) = split_word(rest);
        if word.is_empty() {
            clause.pass_mark(next);
            rest = &rest[next.len_utf8()..];
            continue;
        }
        rest = after;
        if found.is_some() && word.eq_ignore_ascii_case("otherwise") {
            return None;
        }
        if clause.is_order(word) {
            orders += 1;
            if let Some(text) = read_order(word, after) {
                found = Some(text);
                // A verb inside the text is no order.
                rest = &prompt[offset_in(prompt, text) + text.len()..];
            }
        }
        clause.pass_word(word);
    }
    found.or_else(|| in_korean(prompt).filter(|text| !text.is_empty()))
}

/// What the text so far says about the next word.
#[derive(Default)]
struct Clause {
    has_begun: bool,
    is_negated: bool,
    /// As after "Run:", where `echo` is a program.
    names_command: bool,
}

impl Clause {
    fn is_order(&self, word: &str) -> bool {
        let is_program = self.names_command && Words("echo print type").has(word);
        !self.has_begun && !self.is_negated && !is_program && VERBS.has(word)
    }

    fn pass_mark(&mut self, mark: char) {
        match mark {
            ' ' => {}
            '.' | '!' | '?' => *self = Self::default(),
            '`' | '"' | '\'' => self.has_begun = true,
            _ => {
                self.has_begun = false;
                self.is_negated = false;
            }
        }
    }

    fn pass_word(&mut self, word: &str) {
        if Words("and then").has(word) {
            *self = Self::default();
        }
        self.has_begun = !BEFORE_VERB.has(word);
        self.is_negated |= Words("not don't never").has(word);
        self.names_command |= Words("run execute command").has(word);
    }
}

fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// What the words between the verb and the text say.
#[derive(Default)]
struct Preamble {
    is_exact: bool,
    has_with: bool,
    names_one_word: bool,
    names_any_text: bool,
    ends_in_article: bool,
    strips_tags: bool,
    has_colon: bool,
}

impl Preamble {
    /// Also gives what follows it.
    fn read(mut rest: &str) -> (Self, &str) {
        let mut preamble = Self::default();
        loop {
            rest = rest.trim_start_matches([' ', ',']);
            if let Some(after) = rest.strip_prefix([':', '\n', '\r', '—']) {
                preamble.has_colon = rest.starts_with([':', '—']) || preamble.is_exact;
                return (preamble, after.trim_start());
            }
            if let Some((_aside, after)) =
                rest.strip_prefix('(').and_then(|text| text.split_once(')'))
            {
                rest = after;
                continue;
            }
            let (word, after) = split_word(rest);
            // "Reply with the word no" ends in its text.
            let is_last = after.is_empty() || after.starts_with(['.', '!']);
            if (is_last && USUAL.has(word)) || !preamble.take(word) {
                return (preamble, rest);
            }
            rest = after;
        }
    }

    fn take(&mut self, word: &str) -> bool {
        if EXACT.has(word) {
            self.is_exact = true;
        } else if ARTICLES.has(word) {
            self.ends_in_article = true;
        } else if ONE_WORD.has(word) || ANY_TEXT.has(word) {
            self.names_one_word = ONE_WORD.has(word);
            self.names_any_text = ANY_TEXT.has(word);
            self.ends_in_article = false;
        } else if INSIDE.has(word) {
            self.strips_tags = true;
        } else if OTHER_PREAMBLE.has(word) {
            self.has_with |= word.eq_ignore_ascii_case("with");
        } else {
            return false;
        }
        true
    }

    fn names_text(&self) -> bool {
        self.names_one_word || self.names_any_text
    }
}

fn read_order<'a>(verb: &str, after_verb: &'a str) -> Option<&'a str> {
    let (preamble, rest) = Preamble::read(after_verb);
    let is_plain_verb = Words("say echo repeat").has(verb);
    let is_marked = preamble.is_exact || preamble.names_text();
    // "Write `a.txt`" is a task, and "Answer: why?" a question.
    if Words("write type be").has(verb) && !preamble.is_exact {
        return None;
    }
    let before = &after_verb[..after_verb.len() - rest.len()];
    let last_word = before.split_whitespace().next_back().unwrap_or_default();
    if Words("in to after as by using without").has(last_word) {
        return None;
    }
    if let Some(text) = enclosed(rest, preamble.strips_tags) {
        let after = &rest[offset_in(rest, text) + text.len()..];
        let next_word = after
            .split_whitespace()
            .take(2)
            .map(bare)
            .find(|word| !word.is_empty());
        let is_a_choice = next_word.is_some_and(|word| word == "or");
        return (!text.is_empty() && !is_a_choice).then_some(text);
    }

    let text = up_to_instructions(rest)?;
    let words: Vec<&str> = text.split_whitespace().map(bare).collect();
    let is_tokens = words.iter().all(|word| is_token(word));
    let is_usual = words.iter().all(|word| USUAL.has(word));
    if let Some(asked) = text.strip_suffix('?') {
        return (is_tokens || is_usual).then_some(asked);
    }
    if preamble.names_one_word && words.len() > 1 && !is_tokens {
        return None;
    }
    let is_sure = if preamble.has_colon {
        let is_sum =
            !preamble.names_any_text && preamble.names_one_word && text.contains(['+', '*']);
        !is_sum && (is_marked || preamble.has_with || is_plain_verb || is_tokens || is_usual)
    } else if preamble.ends_in_article {
        false
    } else {
        let describes = words
            .iter()
            .any(|word| VAGUE.has(word) || word.ends_with("ly"))
            || text.starts_with(|first: char| first.is_ascii_digit() || !first.is_alphanumeric());
        let is_set_apart = is_marked || (is_plain_verb && words.len() == 1);
        is_tokens || is_usual || (is_set_apart && !describes)
    };
    is_sure.then_some(text)
}

/// The text in the quotes, tags or braces that `rest` starts with.
fn enclosed(rest: &str, strips_tags: bool) -> Option<&str> {
    for (open, close) in ENCLOSURES {
        let Some(after) = rest.strip_prefix(open) else {
            continue;
        };
        // An apostrophe inside a word closes nothing.
        let (end, _) = after.match_indices(close).find(|(at, _)| {
            !after[at + close.len()..].starts_with(char::is_alphabetic) || close != "'"
        })?;
        let text = &after[..end];
        return match text.split_once('\n') {
            Some((_language, block)) if open == "```" => Some(block.trim()),
            _ => Some(text),
        };
    }
    if rest.starts_with(['{', '[']) {
        let mut values =
            serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
        values.next()?.ok()?;
        return Some(&rest[..values.byte_offset()]);
    }
    let (name, after) = rest.strip_prefix('<')?.split_once('>')?;
    let close = format!("</{name}>");
    if strips_tags {
        // The order may name the tags before it uses them.
        let (before, _) = rest.rsplit_once(&close)?;
        return Some(before.rsplit_once(&format!("<{name}>"))?.1.trim());
    }
    let (_, after) = after.split_once(&close)?;
    Some(&rest[..rest.len() - after.len()])
}

/// The start of `rest`, up to the end of its sentence or a further instruction.
fn up_to_instructions(rest: &str) -> Option<&str> {
    let line = rest.lines().next()?;
    let words: Vec<&str> = line.split_whitespace().take(MOST_WORDS + 1).collect();
    for (index, word) in words.iter().enumerate().take(MOST_WORDS) {
        let next = words.get(index + 1).copied().unwrap_or_default();
        let second = words.get(index + 2).copied().unwrap_or_default();
        let is_joint = Words("and with to in as").has(next);
        let is_last = next.is_empty()
            || word.ends_with(['.', '!', '?', ';'])
            || next.starts_with(['(', '—', '–'])
            || Words("- --").has(next)
            || AFTER_TEXT.has(bare(next))
            || (is_joint && (AFTER_JOINT.has(bare(second)) || (next == "and" && is_token(word))))
            || (word.ends_with(',') && (is_joint || AFTER_JOINT.has(bare(next))));
        if is_last {
            let text = &line[..offset_in(line, word) + word.len()];
            return Some(text.trim_end_matches(['.', ',', ';'])).filter(|text| !text.is_empty());
        }
    }
    None
}

fn in_korean(prompt: &str) -> Option<&str> {
    for mark in ["쓰세요:", "답하세요:", "출력하세요:"] {
        if let Some((_, after)) = prompt.rsplit_once(mark) {
            let after = after.trim_start();
            return enclosed(after, false).or_else(|| up_to_instructions(after));
        }
    }
    for mark in ["라고만", "라고 답", "라고 대답"] {
        if let Some((before, _)) = prompt.rsplit_once(mark) {
            let word = before.split_whitespace().next_back()?;
            return Some(bare(word.strip_suffix('이').unwrap_or(word)));
        }
    }
    None
}
