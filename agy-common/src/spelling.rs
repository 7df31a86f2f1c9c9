//! Suggests what a misspelt name was meant to be, for an error message.

/// The candidate that `word` most likely misspells, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(word, candidate), candidate));
    let (edits, candidate) = scored.min()?;
    (edits <= word.len().div_ceil(4)).then_some(candidate)
}
