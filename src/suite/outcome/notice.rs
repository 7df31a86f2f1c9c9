//! The lines in which agy mentions a failure that its exit code and its result may hide.
//!
//! They belong on stderr, where their start is enough to know them. A terminal or `2>&1` puts them among
//! the answer, and there only their whole wording counts, since an answer may talk about them.

use std::sync::LazyLock;

use regex::Regex;

use super::{Failure, Outcome};

/// The words by which stderr says that a tool was refused for lack of approval.
pub const REFUSAL_NOTICE: &str = "permission that headless mode cannot prompt for";
const TIMEOUT_NOTICE: &str = "[agy] print timeout";

/// The permission that a refusal notice names.
pub fn noticed_action(line: &str) -> Option<&str> {
    line.split_once(REFUSAL_NOTICE)?.0.rsplit('"').nth(1)
}

pub(super) fn on_stderr(line: &str) -> Option<Failure> {
    if let Some(rest) = line.strip_prefix(TIMEOUT_NOTICE) {
        return Some(Failure::new(
            Outcome::TimedOut,
            format!("print timeout{rest}"),
        ));
    }
    if line.starts_with("terminating ") && line.ends_with(" background task(s) on exit") {
        return Some(Failure::new(
            Outcome::TaskKilled,
            format!("the work is not done: {line}"),
        ));
    }
    line.strip_prefix("jetski: ")
        .and_then(noticed_action)
        .map(Failure::denied)
}

/// A partial answer has no final line break, so a notice may follow it on the same line.
pub(super) fn among_answer(line: &str) -> Option<Failure> {
    static WHOLE_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"\[agy\] print timeout after \S+ with .*; (returning partial output|terminating them)$",
            r"terminating [0-9]+ background task\(s\) on exit$",
            r#"jetski: no output produced . a tool required the "[^`]*$"#,
        ];
        Regex::new(&forms.join("|")).unwrap()
    });
    let may_hold_one = [TIMEOUT_NOTICE, "task(s) on exit", "jetski: "]
        .iter()
        .any(|words| line.contains(words));
    if !may_hold_one || line.starts_with("> ") {
        return None;
    }
    on_stderr(WHOLE_NOTICE.find(line)?.as_str())
}

/// Whether a line is one of agy's remarks, which is no answer even where it lands on stdout.
pub(super) fn is_remark(line: &str) -> bool {
    line.starts_with("warning: ")
        || line.starts_with("root agent idle; ")
        || line.ends_with(" task(s) on exit")
}

/// The text of a line in which agy, or the fake, says why it gives up.
pub(super) fn complaint(line: &str) -> Option<&str> {
    let of_agy = line
        .strip_prefix("error: ")
        .or(line.strip_prefix("Error: "));
    of_agy.or(line.starts_with("fake-agy: ").then_some(line))
}

/// The outcome that an error text gives away; older releases and the text format have nothing better.
pub(super) fn outcome_in(error: &str) -> Option<Outcome> {
    const MODEL_ERRORS: [&str; 4] = [
        "agent executor error",
        "quota reached",
        " (code ",
        "API error",
    ];
    if error.starts_with("timeout waiting for response") || error.starts_with("print timeout") {
        Some(Outcome::TimedOut)
    } else if matches!(error, "interrupted" | "context canceled")
        || error.starts_with("stream input cancelled")
    {
        Some(Outcome::Interrupted)
    } else if error.contains("permission check failed") {
        Some(Outcome::Denied)
    } else {
        MODEL_ERRORS
            .iter()
            .any(|words| error.contains(words))
            .then_some(Outcome::ModelError)
    }
}
