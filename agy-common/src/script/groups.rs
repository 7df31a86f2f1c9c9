//! `expand_groups`: `$1` and `${name}` in a `say` stand for groups of the step's `prompt_matches`.

use regex::Regex;

use super::error::StepMistake;
use super::reply::Reply;
use super::written::InvalidReply;

/// The replies with the groups filled in. One that took no part in the match is empty.
pub(super) fn expand(
    replies: &[Reply],
    pattern: &Regex,
    prompt: &str,
) -> Result<Vec<Reply>, InvalidReply> {
    let Some(groups) = pattern.captures(prompt) else {
        return Ok(replies.to_vec());
    };
    let fill = |text: &str| {
        let mut filled = String::new();
        groups.expand(text, &mut filled);
        filled
    };
    replies.iter().map(|reply| reply.rewritten(fill)).collect()
}

/// Refuses a reference to a group that the pattern lacks, which would turn into nothing in silence.
pub(super) fn check(replies: &[Reply], pattern: &Regex) -> Result<(), StepMistake> {
    let reference =
        Regex::new(r"\$(?:\$|\{([^}]*)\}|([0-9A-Za-z_]+))").expect("the pattern is valid");
    for text in replies.iter().flat_map(Reply::texts) {
        for found in reference.captures_iter(text) {
            if let Some(name) = found.get(1).or(found.get(2))
                && !has_group(pattern, name.as_str())
            {
                return Err(StepMistake::NoSuchGroup(found[0].into()));
            }
        }
    }
    Ok(())
}

fn has_group(pattern: &Regex, name: &str) -> bool {
    match name.parse::<usize>() {
        Ok(number) => number < pattern.captures_len(),
        Err(_) => pattern.capture_names().any(|known| known == Some(name)),
    }
}
