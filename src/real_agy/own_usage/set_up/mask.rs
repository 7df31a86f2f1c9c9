//! Replaces each word that may be a secret by a harmless one.
//!
//! The same word always gets the same replacement, so a rule still covers the action that is made from it.

use std::sync::LazyLock;

use regex::Regex;

use crate::support::secrets::Redactor;

static DIGEST_MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{hidden:([0-9a-f]+)\}").expect("the pattern is valid"));

/// What ends a command of a chain. `&` is left out, since it also joins the parts of an address.
const OPERATORS: [char; 3] = ['\n', ';', '|'];
/// A program and two subcommands, as in `npm run lint`.
const MOST_NAMES: usize = 3;
/// Short enough to be no key, whatever its letters.
const LONGEST_PROGRAM: usize = 8;

pub fn masked(text: &str) -> String {
    masked_by(&Redactor::new().with_digests(), text)
}

/// Masks each word by itself, so that the punctuation between them keeps its meaning.
pub fn harmless_words(text: &str) -> String {
    let is_between_words = |letter: char| !letter.is_alphanumeric() && !"_-".contains(letter);
    let mut harmless = String::new();
    for piece in text.split_inclusive(is_between_words) {
        let word = piece.trim_end_matches(is_between_words);
        if !word.is_empty() {
            harmless += &masked(word);
        }
        harmless += &piece[word.len()..];
    }
    harmless
}

/// Stricter than [`masked`]: it knows where a command line has its secrets.
pub fn masked_command(line: &str) -> String {
    if line.contains(['"', '\'']) {
        return masked_simple_command(line);
    }
    let mut whole = String::new();
    for part in line.split_inclusive(OPERATORS) {
        let command = part.trim_end_matches(OPERATORS);
        whole += &masked_simple_command(command);
        whole += &part[command.len()..];
    }
    whole
}

fn masked_simple_command(line: &str) -> String {
    let words =
        shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(String::from).collect());
    let mut redactor = Redactor::new().with_digests();
    // The program and its subcommands say what a rule is about, so they are judged as any text is.
    let is_name = |word: &&String| {
        word.starts_with(|first: char| first.is_ascii_lowercase() || first == '.')
            && !word.contains(['=', '@'])
    };
    let names = words.iter().take(MOST_NAMES).take_while(is_name).count();
    if let Some(program) = words
        .first()
        .filter(|word| word.len() <= LONGEST_PROGRAM && names > 0)
    {
        redactor.allow(program);
    }
    let program = words.iter().take(names.min(1));
    redactor.hide_arguments(&Vec::from_iter(program.chain(&words[names..]).cloned()));
    masked_by(&redactor, line)
}

/// The arguments of agy that we do not know, such as a flag and its value.
pub fn masked_arguments(arguments: &[String]) -> Vec<String> {
    let words = [&["agy".to_owned()], arguments].concat();
    let shown = Redactor::new().with_digests().command(&words);
    shown[1..].iter().map(|word| as_plain_words(word)).collect()
}

fn masked_by(redactor: &Redactor, text: &str) -> String {
    as_plain_words(&redactor.text(text))
}

fn as_plain_words(redacted: &str) -> String {
    DIGEST_MARK.replace_all(redacted, "hidden-$1").into_owned()
}
