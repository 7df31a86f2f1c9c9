//! The shapes of words that are harmless: language, identifiers, numbers, versions and durations.
//!
//! A word such as `gemini-3.8-flashLite` is cut into parts at punctuation, and a part into pieces where its case
//! changes. It is harmless if every part is.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::{is_listed, pattern};

/// A number with or without units (`5m0s`, `120B`), the middle of a timestamp, or a letter and a number (`v24`).
static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    let unit = "[numµ]?s|[mhdkxp]|[KMGkmg]?i?[Bb]|[KMGZ]|st|nd|rd|th|px";
    pattern(&format!(
        "^(?:[0-9]{{1,10}}(?:{unit})?|(?:[0-9]{{1,7}}(?:h|ms?|s)){{2,4}}|[0-9]{{2}}T[0-9]{{2}}|[A-Za-z][0-9]{{1,4}})$"
    ))
});
static DECIMAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[0-9]{1,10}\.[0-9]{1,20}(?:e[-+]?[0-9]{1,3}|[nm]?s)?$"));
static PACKAGE_VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:latest|next|all|[v~]?[0-9][0-9.x]*)$"));
/// A digit where identifiers have one: `oauth2`, `v1beta`, `useG1Credits`.
static DIGIT_IN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:v[0-9][a-z]+[0-9]?|[A-Za-z]*[a-z][A-Z]?[0-9](?:[A-Z][a-z]{2,})*)$")
});
/// Keys that announce themselves, whatever follows.
static KEY_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:[sprn]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|ntn_|whsec_|AKIA|AIza).")
});

const TECHNICAL_WORDS: &str = "2fa a11y aarch64 amd64 arm64 base32 base64 e2e ec2 ed25519 float32 float64 h2c http2 i18n \
    i686 int16 int32 int64 ipv4 ipv6 k8s md5 sha1 sha256 sha512 system32 uint16 uint32 uint64 utf16 utf32 utf8 win32 \
    win64 x509 jsonrpc pgpassword sqlite";

/// For each letter, those that often follow it in English and in code. About half of all pairs are not here.
const COMMON_FOLLOWERS: [&str; 26] = [
    "bcdfghiklmnprstuvwxy",
    "aceilorsuy",
    "acehiklorstuy",
    "abdegilnoprstuy",
    "abcdefghiklmnopqrstuvwxy",
    "aefilorstuy",
    "aeghilmnorstuy",
    "aeimnortuy",
    "abcdefgklmnoprstvxz",
    "aeiosu",
    "aeilosy",
    "acdefilnopstuvy",
    "abdeilmopsuy",
    "abcdefgiklmnoprstuvy",
    "abcdefghiklmnoprstuvwxz",
    "acdehiloprstuy",
    "u",
    "abcdefghiklmnoprstuvwy",
    "acdefhiklmnopstuwy",
    "acdefhilmnoprstuwy",
    "abcdefgilmnoprst",
    "aeiop",
    "aehilnors",
    "aceipt",
    "cdeilmnpst",
    "aeio",
];

/// Up to this length, any letters may be an abbreviation.
const LONGEST_ABBREVIATION: usize = 5;
const LONGEST_WORD: usize = 24;
/// More than a date has, and fewer than a telephone or card number.
const MOST_DIGITS_IN_GROUPS: usize = 9;

pub fn without_punctuation(word: &str) -> &str {
    word.trim_matches(|character: char| !character.is_alphanumeric())
}

pub fn is_harmless(word: &str) -> bool {
    let decoded = percent_decode_str(word).decode_utf8_lossy();
    let word = without_punctuation(&decoded);
    if let Some((name, version)) = word.split_once('@') {
        // Otherwise it is an e-mail address, or a password before a host.
        return PACKAGE_VERSION.is_match(version)
            && !is_ip_address(version)
            && has_harmless_parts(name);
    }
    DECIMAL.is_match(word) || has_harmless_parts(word)
}

/// Whether a word is beyond doubt no stretch of base64, even next to one that is.
pub fn is_plain(word: &str) -> bool {
    let has_inner_capital = word
        .chars()
        .skip(1)
        .any(|character| character.is_ascii_uppercase());
    word.contains(['.', '_', '-']) || (word.len() >= 3 && !has_inner_capital)
}

fn is_ip_address(text: &str) -> bool {
    text.parse::<std::net::Ipv4Addr>().is_ok()
}

fn has_harmless_parts(word: &str) -> bool {
    let is_grouped_number = word.contains('-')
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-');
    let digits = word
        .bytes()
        .filter(|byte| (b'1'..=b'9').contains(byte))
        .count();
    if KEY_PREFIX.is_match(word) || (is_grouped_number && digits > MOST_DIGITS_IN_GROUPS) {
        return false;
    }
    // Letters beyond ASCII separate parts, and so always pass: keys are not made of them.
    word.split(|character: char| !character.is_ascii_alphanumeric())
        .all(is_harmless_part)
}

fn is_harmless_part(part: &str) -> bool {
    let is_one_repeated_character = part.as_bytes().windows(2).all(|pair| pair[0] == pair[1]);
    if is_one_repeated_character {
        return true;
    }
    let has_digit = part.bytes().any(|byte| byte.is_ascii_digit());
    let is_name = (!has_digit || DIGIT_IN_NAME.is_match(part)) && reads_as_language(part);
    is_name || QUANTITY.is_match(part) || is_listed(TECHNICAL_WORDS, &part.to_ascii_lowercase())
}

/// Counts what is rare in language and common in random letters, and tolerates a little of it.
fn reads_as_language(part: &str) -> bool {
    if part.len() <= LONGEST_ABBREVIATION {
        return true;
    }
    let pieces = pieces(part);
    let mut oddities = 0;
    for piece in &pieces {
        if piece.len() > LONGEST_WORD {
            return false;
        }
        let lower = piece.to_ascii_lowercase();
        if is_listed(
            "api by cwd db http https id in is js json mcp ms no of on rpc sql to ui url",
            &lower,
        ) {
            continue;
        }
        oddities += usize::from(piece.len() <= 2);
        oddities += lower
            .as_bytes()
            .windows(2)
            .filter(|pair| !is_common_pair(pair[0], pair[1]))
            .count();
    }
    let tolerated = if part.len() >= 12 && pieces.len() * 4 <= part.len() {
        2
    } else {
        1
    };
    oddities <= tolerated
}

fn is_common_pair(first: u8, second: u8) -> bool {
    COMMON_FOLLOWERS[usize::from(first - b'a')]
        .as_bytes()
        .contains(&second)
}

/// The runs of ASCII letters in a name, cut where the case changes: `readHTTPBody2` gives `read`, `HTTP`, `Body`.
pub fn pieces(name: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for run in name
        .split(|character: char| !character.is_ascii_alphabetic())
        .filter(|run| !run.is_empty())
    {
        let letters = run.as_bytes();
        let mut start = 0;
        for index in 1..letters.len() {
            let follows_lower = letters[index - 1].is_ascii_lowercase();
            let precedes_lower = letters.get(index + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[index].is_ascii_uppercase() && (follows_lower || precedes_lower) {
                pieces.push(&run[start..index]);
                start = index;
            }
        }
        pieces.push(&run[start..]);
    }
    pieces
}
