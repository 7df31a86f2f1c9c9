//! Finds the places in a text where a secret stands, whatever it looks like: after a name such as `password`, after
//! `Bearer`, and in the user information and the query of a URL.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{is_listed, pattern, shapes};

/// A name and what introduces its value: `name=`, `"name": `, `--name `, `<name>`, `password "` or `Bearer `.
static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?<name>[A-Za-z][A-Za-z0-9_.-]*)\\*["']? *(?:=>|[:=]) *|--(?<flag>[A-Za-z0-9_-]+) |(?-u:\b)[Bb]earer +|<(?<tag>[A-Za-z_-]+)>|[Pp]assword \\*["']"#,
    )
});
/// A value in quotes, which may themselves be escaped, or one that ends at a space.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let scheme = "(?:(?i-u:bearer|basic|token) +)?";
    let in_quotes =
        format!(r#""{scheme}((?:[^"\\\n]|\\.)*)|\\+"{scheme}([^"\\\n]*)|'{scheme}([^'"\n]*)"#);
    pattern(&format!(
        r#"^(?:{in_quotes}|{scheme}([^\s"'\\{{\[<][^\s"'\\<]*))"#
    ))
});
static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://((?:[^\s"<>\\]|\\u0026)+)"#));
static USER_INFORMATION: LazyLock<Regex> =
    LazyLock::new(|| pattern("^([^/@:]*:[^0-9/][^@]*|[^/]+)@"));
static QUERY_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[?&#]|\\u0026)([A-Za-z0-9_.-]+)=([^&#\\]*)|\?([^&#\\=]+)$"));

/// The last word of a name whose value is a secret.
const SECRET_NAMES: &str = "auth authorization cookie credential credentials dsn key pass passcode passphrase pat pin pw \
    pwd sig signature";
/// The same anywhere in a name, also when joined to another word, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 6] = [
    "apikey",
    "accesskey",
    "passwd",
    "password",
    "secret",
    "token",
];
/// The last word of a name that only says something about a secret, as in `tokenCount`.
const PROPERTIES: &str = "budget count details error file limit name path type url usage word";
/// What help texts and messages have in place of a value.
const STAND_INS: &str = "false null token true value xxx";
const HARMLESS_QUERY_NAMES: &str =
    "access_type alt code_challenge_method prompt redirect_uri response_type scope";

pub fn names_a_secret(name: &str) -> bool {
    let words: Vec<String> = shapes::pieces(name)
        .into_iter()
        .map(str::to_ascii_lowercase)
        .collect();
    let Some(last) = words.last() else {
        return false;
    };
    let has_secret_word = words
        .iter()
        .any(|word| SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending)));
    is_listed(SECRET_NAMES, last) || (has_secret_word && !is_listed(PROPERTIES, last))
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = named_values(text);
    for url in URL
        .captures_iter(text)
        .filter_map(|captures| captures.get(1))
    {
        let in_text = |part: regex::Match| url.start() + part.start()..url.start() + part.end();
        if let Some(user) = USER_INFORMATION
            .captures(url.as_str())
            .and_then(|captures| captures.get(1))
        {
            found.push(in_text(user));
        }
        for pair in QUERY_VALUE.captures_iter(url.as_str()) {
            let is_harmless = pair
                .get(1)
                .is_some_and(|name| is_listed(HARMLESS_QUERY_NAMES, name.as_str()));
            if !is_harmless {
                found.extend(pair.get(2).or(pair.get(3)).map(in_text));
            }
        }
    }
    found
}

fn named_values(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut position = 0;
    while let Some(introduction) = INTRODUCTION.captures_at(text, position) {
        position = introduction.get_match().end();
        let rest = &text[position..];
        let introduces_secret = match introduction
            .name("name")
            .or(introduction.name("flag"))
            .or(introduction.name("tag"))
        {
            Some(name) => names_a_secret(name.as_str()),
            None => true,
        };
        let is_next_flag = introduction.name("flag").is_some() && rest.starts_with('-');
        if !introduces_secret || is_next_flag {
            continue;
        }
        let Some(captures) = VALUE.captures(rest) else {
            continue;
        };
        let Some(value) = captures.iter().skip(1).flatten().next() else {
            continue;
        };
        let mut secret = value.as_str();
        // A bare value of JSON ends at the next comma or bracket.
        if introduction.name("name").is_some()
            && introduction.get_match().as_str().contains('"')
            && value.start() == 0
        {
            secret = secret.split([',', '}', ']']).next().unwrap_or(secret);
        }
        let start = position + value.start();
        position = start + secret.len();
        if !is_listed(STAND_INS, &secret.to_ascii_lowercase()) {
            found.push(start..position);
        }
    }
    found
}
