//! Cuts a command line into pieces to show and to hide.
//!
//! Any argument may be a password, so an ordinary word is not enough here. Shown are the program, a flag's name, a
//! plain path, a package's name, a small number and an allowed word. A shell's script is read as a command line too.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::values::Certainty;
use super::{Redactor, is_listed, pattern, positions};

/// After one dash, a longer word may be a flag with its value attached.
static FLAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:--[A-Za-z][A-Za-z0-9_-]*|-[A-Za-z]{1,3}|--?|-Command|/[A-Za-z])$")
});
/// `--flag=`, `NAME=` or `/flag:`.
static NAME_AND_SIGN: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:-{0,2}[A-Za-z_][A-Za-z0-9_.-]*=|/[A-Za-z_-]+[:=])"));
static SCRIPT_FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:-[a-z]{0,2}c|/[cCkK]|-Command)$"));
static SHELL_OPERATOR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:&&?|\|\|?|;|[12]?>>?(?:&[12])?|<)$"));
/// A word of a script, with its quoted stretches, or the space between two.
static SCRIPT_WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\s+|(?:"[^"]*"?|'[^']*'?|\\.|[^\s"'])+"#));
static SMALL_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[0-9]{1,5}(?:\.[0-9]{1,3}){0,3}(?:ms|s|m|h)?$"));
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"[/\\~]|\.\.?(?:[/\\]|$)|[A-Za-z]:[/\\]|\{[a-z]+\}";
    let extension = "[cm]?[jt]s|py|rb|sh|ps1|jar|dll|exe|cmd|bat|json|toml|ya?ml|txt|md|db|sqlite";
    pattern(&format!(
        r"^(?:(?:{start})[\w./\\@~-]*|[\w./\\@-]+\.(?:{extension}))$"
    ))
});
static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^@?[a-z][a-z0-9._/-]*(?:[@:](?:latest|[0-9.]+))?$"));
/// A scheme, user information, a host with its port, a path, and the rest.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([a-z][a-z0-9+]*://)(?:(.*)@)?([A-Za-z0-9.-]+|\[[0-9a-f:]+\])((?::[0-9]{1,5})?)(/[^?#]*)?([?#].*)?$",
    )
});

/// What a package's name follows.
const PACKAGE_RUNNERS: &str = "bunx dlx npx pipx uvx";
/// What another program's name follows.
const LAUNCHERS: &str = "& && ; env exec nohup sudo | ||";
const COMMON_WORDS: &str = "agy api dlx exec false guard http json lab-mcp mcp messages node npx python python3 run serve \
    server sse start stdio stream stream-json text tool true uvx v1 v2 v3";

#[derive(Debug)]
pub enum Piece<'a> {
    Shown(&'a str),
    Hidden(&'a str, Certainty),
}

/// The pieces of each word.
pub fn split<'a>(redactor: &Redactor, words: &'a [String]) -> Vec<Vec<Piece<'a>>> {
    let mut split = Vec::new();
    let mut previous = None;
    for word in words {
        let is_script = previous.is_none_or(|flag| SCRIPT_FLAG.is_match(flag))
            && word.contains(char::is_whitespace);
        if is_script && !is_existing_path(word) {
            split.push(split_script(redactor, word));
        } else {
            split.push(split_word(redactor, word, previous));
        }
        previous = if previous.is_none() {
            Some(word.as_str())
        } else {
            context_after(word, previous)
        };
    }
    split
}

pub fn split_address<'a>(redactor: &Redactor, address: &'a str) -> Vec<Piece<'a>> {
    let Some(parts) = ADDRESS.captures(address) else {
        return vec![Piece::Hidden(address, Certainty::Possible)];
    };
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    let mut pieces = vec![Piece::Shown(part(1))];
    if !part(2).is_empty() {
        pieces.extend([Piece::Hidden(part(2), Certainty::Secret), Piece::Shown("@")]);
    }
    pieces.extend([
        shown_if(is_unchanged(redactor, part(3)), part(3)),
        Piece::Shown(part(4)),
    ]);
    for segment in part(5).split('/').skip(1) {
        let is_known =
            segment.is_empty() || is_listed(COMMON_WORDS, segment) || redactor.is_allowed(segment);
        pieces.extend([Piece::Shown("/"), shown_if(is_known, segment)]);
    }
    if let Some((sign, query)) = part(6).split_at_checked(1) {
        pieces.extend([
            Piece::Shown(sign),
            Piece::Hidden(query, Certainty::Possible),
        ]);
    }
    pieces
}

fn split_script<'a>(redactor: &Redactor, script: &'a str) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    let mut previous = None;
    for word in SCRIPT_WORD.find_iter(script).map(|found| found.as_str()) {
        if word.trim().is_empty() {
            pieces.push(Piece::Shown(word));
            continue;
        }
        pieces.extend(split_word(redactor, word, previous));
        previous = context_after(word, previous);
    }
    pieces
}

/// The word by which the one after `word` is judged. That is usually `word` itself.
fn context_after<'a>(word: &'a str, previous: Option<&'a str>) -> Option<&'a str> {
    match previous.map(file_name) {
        // The program comes after the variables that are set for it.
        None if word.contains('=') => None,
        Some(runner)
            if is_listed(PACKAGE_RUNNERS, runner) && matches!(word, "-y" | "--yes" | "run") =>
        {
            previous
        }
        Some(program) if program.starts_with("python") && word == "-m" => Some("pipx"),
        _ => Some(word),
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `previous` is `None` for the program.
fn split_word<'a>(redactor: &Redactor, word: &'a str, previous: Option<&str>) -> Vec<Piece<'a>> {
    let follows_secret_flag =
        previous.is_some_and(|flag| is_flag_name(flag) && positions::names_a_secret(flag));
    if follows_secret_flag && !word.starts_with("--") {
        return vec![Piece::Hidden(word, Certainty::Secret)];
    }
    if word.is_empty()
        || SHELL_OPERATOR.is_match(word)
        || (FLAG.is_match(word) && is_unchanged(redactor, word))
    {
        return vec![Piece::Shown(word)];
    }
    if let Some(name) = NAME_AND_SIGN.find(word).map(|name| name.as_str()) {
        let value = &word[name.len()..];
        // Base64 ends in `=`.
        if value.trim_matches('=').is_empty() || !is_unchanged(redactor, name) {
            return vec![Piece::Hidden(word, Certainty::Possible)];
        }
        let mut pieces = vec![Piece::Shown(name)];
        if positions::names_a_secret(name) {
            pieces.push(Piece::Hidden(value, Certainty::Secret));
        } else {
            pieces.extend(split_value(redactor, value));
        }
        return pieces;
    }
    if is_program_or_package(word, previous) && is_unchanged(redactor, word) {
        return vec![Piece::Shown(word)];
    }
    // `-pSECRET`
    if word.starts_with('-') && word.get(1..2).is_some_and(|letter| letter != "-") && word.len() > 2
    {
        return vec![
            Piece::Shown(&word[..2]),
            Piece::Hidden(&word[2..], Certainty::Secret),
        ];
    }
    split_value(redactor, word)
}

fn split_value<'a>(redactor: &Redactor, value: &'a str) -> Vec<Piece<'a>> {
    if value.contains("://") {
        return split_address(redactor, value);
    }
    let is_known = redactor.is_allowed(value) || is_listed(COMMON_WORDS, value);
    let is_plain = is_known || SMALL_NUMBER.is_match(value) || PATH.is_match(value);
    vec![shown_if(
        (is_plain && is_unchanged(redactor, value)) || is_existing_path(value),
        value,
    )]
}

fn is_flag_name(word: &str) -> bool {
    word.starts_with(['-', '/']) && !word[1..].contains(['=', ':', '/'])
}

fn is_program_or_package(word: &str, previous: Option<&str>) -> bool {
    let Some(previous) = previous.filter(|previous| !is_listed(LAUNCHERS, previous)) else {
        return !word.contains(char::is_whitespace) && !word.contains("://");
    };
    let is_named_as_package =
        word.starts_with('@') || word.split(['-', '_', '/']).any(|part| part == "mcp");
    PACKAGE.is_match(word)
        && (is_listed(PACKAGE_RUNNERS, file_name(previous)) || is_named_as_package)
}

fn is_existing_path(word: &str) -> bool {
    let path = Path::new(word);
    path.is_absolute() && path.exists()
}

fn is_unchanged(redactor: &Redactor, text: &str) -> bool {
    redactor.text(text) == text
}

fn shown_if(is_harmless: bool, text: &str) -> Piece<'_> {
    if is_harmless {
        Piece::Shown(text)
    } else {
        Piece::Hidden(text, Certainty::Possible)
    }
}
