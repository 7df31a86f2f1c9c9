//! Reading a prompt word by word, and the kinds of word that the built-in model knows.

/// Words separated by spaces.
pub struct Words(pub &'static str);

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
    }
}

/// They ask for output.
pub const VERBS: Words =
    Words("reply respond answer say output return print echo repeat write type be acknowledge");

/// They describe a text or point to one, so they are never that text.
pub const VAGUE: Words = Words(
    "a an the this that these those it its them they i me my we you your what which who how why where whether is are \
     was were be of in on at to for from by as about or and with not one two three four five something anything \
     everything nothing else more less much all any so again here there later earlier before above below code numbers \
     digits results result output answer prose json yaml xml html csv markdown english",
);

/// The word that `text` starts with, which may be empty, and what follows it.
pub fn split_word(text: &str) -> (&str, &str) {
    let is_inside = |character: char| character.is_alphanumeric() || "_-'".contains(character);
    if text.starts_with(['-', '\'']) {
        return ("", text);
    }
    text.split_at(
        text.find(|character| !is_inside(character))
            .unwrap_or(text.len()),
    )
}

/// A word without the punctuation around it.
pub fn bare(word: &str) -> &str {
    word.trim_matches(|character: char| !character.is_alphanumeric() && character != '_')
}

/// Whether a word looks made up for a test, as `AGY_OK`, `PONG` and `run-42` do.
pub fn is_token(word: &str) -> bool {
    let is_marked = word.contains(|character: char| character.is_ascii_digit() || character == '_');
    let is_capitals = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    (is_marked || is_capitals) && !word.contains(['+', '*']) && !VAGUE.has(word)
}
