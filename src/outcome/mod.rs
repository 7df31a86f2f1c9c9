//! The one judgement of how a run ended, for `run`, `diff`, `guard` and `audit`.

mod classifier;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use classifier::Classifier;

use crate::observe::{Call, Ending};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// A whole answer, or the listing that was asked for.
    Answered,
    /// A tool needed approval, which ended the turn.
    Denied,
    /// `--print-timeout` expired.
    TimedOut,
    /// No answer, and no reason given.
    Empty,
    /// The flags, the input or the sign-in were refused before a model was asked.
    RefusedAtStart,
    ModelError,
    Interrupted,
    Hung,
    Crashed,
}

crate::scope::display_as_serialized!(Outcome);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub outcome: Outcome,
    /// Exit 0 without a whole answer.
    pub silent: bool,
    /// One line on what went wrong; empty for an answer.
    pub cause: String,
}

/// The words by which stderr says that a tool was refused for lack of approval.
pub const REFUSAL_NOTICE: &str = "permission that headless mode cannot prompt for";

/// The permission that a refusal notice names.
pub fn noticed_action(line: &str) -> Option<&str> {
    line.split_once(REFUSAL_NOTICE)?.0.rsplit('"').nth(1)
}

pub fn classify(call: Call, ending: Ending, stdout: &str, stderr: &str) -> Verdict {
    let mut classifier = Classifier::new(call);
    // Only a terminal ends agy's own lines with CRLF.
    let is_terminal = stderr.is_empty() && stdout.ends_with("\r\n");
    let read = if is_terminal { Classifier::terminal_line } else { Classifier::stdout_line };
    stdout.lines().for_each(|line| read(&mut classifier, line));
    stderr.lines().for_each(|line| classifier.stderr_line(line));
    classifier.finish(ending)
}
