//! Puts a difference between two texts or lists into a few words, for the sentence of a change.

use std::collections::HashSet;

use crate::support::text::shortened;

/// A value or a line, short enough for one line of a report.
pub fn brief(text: &str) -> String {
    shortened(text, 160).into()
}

/// Such as "says `b` in place of `a`".
pub fn rewording(old: &str, new: &str) -> String {
    match contrast(old, new) {
        _ if new.is_empty() => "is now empty".into(),
        (from, to) if from == to => "differs only in spaces or far from its start".into(),
        (from, to) if from.is_empty() => format!("now says `{to}`"),
        (from, to) if to.is_empty() => format!("no longer says `{from}`"),
        (from, to) => format!("says `{to}` in place of `{from}`"),
    }
}

/// Two texts without the words that they share at either end, so that the difference shows,
/// and reads the same wherever it occurs.
pub fn contrast(old: &str, new: &str) -> (String, String) {
    const SHOWN_WHOLE: usize = 40;
    const FRAGMENT: usize = 15;
    const CONTEXT_WORDS: usize = 3;
    if old.len().max(new.len()) <= SHOWN_WHOLE {
        return (old.into(), new.into());
    }
    let words = |text| str::split_inclusive(text, [' ', '\n']);
    let shared = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = words(old).zip(words(new)).map_while(shared).sum();
    let end: usize = words(&old[start..])
        .rev()
        .zip(words(&new[start..]).rev())
        .map_while(shared)
        .sum();
    let middle = |text: &str| brief(text[start..text.len() - end].trim_matches(' '));
    if middle(old).len().max(middle(new).len()) > FRAGMENT {
        return (middle(old), middle(new));
    }
    // A word or two mean nothing alone.
    let before: usize = words(&old[..start])
        .rev()
        .take(CONTEXT_WORDS)
        .map(str::len)
        .sum();
    let after: usize = words(&old[old.len() - end..])
        .take(CONTEXT_WORDS)
        .map(str::len)
        .sum();
    let in_context = |text: &str| brief(text[start - before..text.len() - end + after].trim());
    (in_context(old), in_context(new))
}

/// Such as `gains xhigh and loses max`; nothing if the lists are equal.
pub fn list_difference<T: AsRef<str> + PartialEq>(was: &[T], is: &[T]) -> Option<String> {
    if was == is {
        return None;
    }
    let mut parts = Vec::new();
    for (verb, items) in [
        ("gains", missing_from(was, is)),
        ("loses", missing_from(is, was)),
    ] {
        if !items.is_empty() {
            parts.push(format!("{verb} {}", brief(&items.join(", "))));
        }
    }
    Some(if parts.is_empty() {
        "comes in another order or number".into()
    } else {
        parts.join(" and ")
    })
}

/// Those of `items` that `list` lacks.
pub fn missing_from<'a>(list: &[impl AsRef<str>], items: &'a [impl AsRef<str>]) -> Vec<&'a str> {
    let present: HashSet<_> = list.iter().map(AsRef::as_ref).collect();
    items
        .iter()
        .map(AsRef::as_ref)
        .filter(|item| !present.contains(item))
        .collect()
}
