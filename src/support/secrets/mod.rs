//! Keeps secrets out of what we print, by printing only what is known to be harmless.
//!
//! Make a [`Redactor`], tell it what is known ([`allow`](Redactor::allow), [`hide`](Redactor::hide)), and pass every
//! text from outside through [`text`](Redactor::text) and every command line through [`command`](Redactor::command).
//!
//! A word of a text is printed only if all three hold:
//!
//! | Test | Module |
//! |---|---|
//! | It is no part of a value that we were told to hide | `values` |
//! | It does not stand where secrets stand, as after `password=` | `positions` |
//! | It has a harmless shape, or was allowed | `shapes` |
//!
//! A secret that is an ordinary word, that we were not told of and that stands in ordinary prose cannot be told from
//! that prose.

mod command;
mod positions;
mod shapes;
mod text;
mod tokens;
mod values;

use std::collections::HashSet;
use std::path::Path;

use sha2::{Digest, Sha256};

use command::Piece;
use values::{Certainty, HiddenValues};

/// Variables that describe the session. Their values are everyday words and paths.
const HARMLESS_VARIABLES: &str = "_ CI CLICOLOR COLORTERM COLUMNS COMSPEC DEBIAN_FRONTEND DISPLAY EDITOR GITHUB_ACTION \
    GITHUB_BASE_REF GITHUB_EVENT_NAME GITHUB_HEAD_REF GITHUB_JOB GITHUB_REF_NAME GITHUB_REF_TYPE GITHUB_WORKFLOW HOME \
    HOSTNAME LANG LANGUAGE LESS LINES LOGNAME LS_COLORS NODE_ENV NO_COLOR NO_PROXY OLDPWD OS PAGER PATH PATHEXT PS1 PWD \
    SESSIONNAME SHELL SHLVL TEMP TERM TERM_PROGRAM TMP TMPDIR TZ USER USERNAME VISUAL";
const HARMLESS_VARIABLE_PREFIXES: [&str; 9] = [
    "AGY_CONFORM_",
    "CARGO_PKG_",
    "FAKE_AGY_",
    "LC_",
    "PROCESSOR_",
    "RUNNER_",
    "RUSTUP_",
    "RUST_",
    "XDG_",
];

/// Replaces all that is not known to be harmless.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    allowed: HashSet<String>,
    hidden: HiddenValues,
    has_digests: bool,
}

impl Redactor {
    /// What stands for something hidden.
    pub const MASK: &str = "***";

    /// Whether the value of a key or a variable with this name is a secret, whatever it looks like.
    pub fn names_a_secret(name: &str) -> bool {
        positions::names_a_secret(name)
    }

    pub fn new() -> Self {
        Self::default()
    }

    /// Writes `{hidden:ab12}` in place of `***`, so that two hidden words can still be told apart.
    #[must_use]
    pub fn with_digests(mut self) -> Self {
        self.has_digests = true;
        self
    }

    /// Declares the words of `text` harmless. A value given to [`hide`](Self::hide) stays hidden.
    pub fn allow(&mut self, text: &str) {
        self.allowed.insert(text.to_owned());
        self.allowed
            .extend(text.split_whitespace().map(String::from));
        for word in tokens::words(text) {
            self.allowed
                .insert(shapes::without_punctuation(word).to_owned());
        }
    }

    /// Hides `value` and its parts wherever they appear: plain, JSON-escaped, percent-encoded or decoded.
    pub fn hide(&mut self, value: &str) {
        self.hidden.add(value, Certainty::Secret);
    }

    /// Hides the value of a variable or header. Unless its name says that it is a secret, it is hidden only as a whole
    /// word that was not allowed, and not at all if it is very short or names a file.
    pub fn hide_variable(&mut self, name: &str, value: &str) {
        let path = Path::new(value);
        if path.is_absolute() && path.exists() {
            return;
        }
        let certainty = if positions::names_a_secret(name) {
            Certainty::Secret
        } else {
            Certainty::Possible
        };
        self.hidden.add(value, certainty);
    }

    /// Hides the values of our own variables, which a program that we start inherits and may print.
    pub fn hide_environment(&mut self) {
        self.hide_environment_where(|_, _| true);
    }

    /// The same, for the names and values that `is_hidden` chooses.
    pub fn hide_environment_where(&mut self, is_hidden: impl Fn(&str, &str) -> bool) {
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            if !is_harmless_variable(&name) && is_hidden(&name, &value) {
                self.hide_variable(&name, &value);
            }
        }
    }

    /// Hides in every text what [`command`](Self::command) hides of this command line, which the program may repeat.
    pub fn hide_arguments(&mut self, words: &[String]) {
        for pieces in command::split(self, words) {
            self.hide_pieces(pieces);
        }
    }

    /// Hides in every text what [`address`](Self::address) hides of this address.
    pub fn hide_address(&mut self, address: &str) {
        self.hide_pieces(command::split_address(self, address));
    }

    fn hide_pieces(&mut self, pieces: Vec<Piece>) {
        for piece in pieces {
            if let Piece::Hidden(value, certainty) = piece {
                self.hidden.add(value, certainty);
            }
        }
    }

    /// Free text, fit to print. JSON stays valid, and a second pass changes nothing.
    pub fn text(&self, text: &str) -> String {
        text::redact(self, text)
    }

    /// A command line, fit to print, with as many words as it had. The first word is the program.
    pub fn command(&self, words: &[String]) -> Vec<String> {
        command::split(self, words)
            .iter()
            .map(|pieces| self.join(pieces))
            .collect()
    }

    /// A server's address, fit to print. Stricter than [`text`](Self::text), since a key may be a word of its path.
    pub fn address(&self, address: &str) -> String {
        self.join(&command::split_address(self, address))
    }

    fn join(&self, pieces: &[Piece]) -> String {
        let mut joined = String::new();
        for piece in pieces {
            match piece {
                Piece::Shown(text) => joined.push_str(text),
                Piece::Hidden(value, _) => joined.push_str(&self.mask(value)),
            }
        }
        joined
    }

    fn is_allowed(&self, word: &str) -> bool {
        self.allowed.contains(word)
    }

    fn mask(&self, hidden: &str) -> String {
        if tokens::is_mask(hidden) {
            hidden.to_owned()
        } else if self.has_digests {
            format!("{{hidden:{}}}", hex::encode(&Sha256::digest(hidden)[..2]))
        } else {
            Self::MASK.to_owned()
        }
    }
}

fn is_harmless_variable(name: &str) -> bool {
    let name = name.to_uppercase();
    let has_harmless_prefix = HARMLESS_VARIABLE_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix));
    is_listed(HARMLESS_VARIABLES, &name)
        || (has_harmless_prefix && !positions::names_a_secret(&name))
}

/// Whether `word` is one of the words of `list`, which spaces separate.
fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}

#[cfg(test)]
mod tests;
