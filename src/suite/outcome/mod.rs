//! The one judgement of how a run ended, for `run`, `diff` and `guard`.
//!
//! A [`Classifier`] is fed lines as they come, and [`classify`] does that for output that is complete.
//! `notice` knows what agy says on stderr, and `turn` what a result means. `acp` does the same for `agy acp`.

pub mod acp;
mod classifier;
mod command_line;
mod notice;
#[cfg(test)]
mod tests;
mod turn;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use classifier::Classifier;
pub use command_line::{CommandLine, Format, VALUE_FLAGS};
pub use notice::{REFUSAL_NOTICE, noticed_action};

use agy_common::process::Ending;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// A whole answer, or the listing that was asked for.
    Answered,
    /// A tool needed approval, which ended the turn; or a hook blocked the turn's last tool call.
    Denied,
    /// `--print-timeout` expired.
    TimedOut,
    /// No answer, and no reason given.
    Empty,
    /// agy ended a background task that had not finished.
    TaskKilled,
    /// The prompt was so long that the model got only its start.
    PromptCut,
    /// The flags, the input or the sign-in were refused before a model was asked.
    RefusedAtStart,
    ModelError,
    Interrupted,
    Hung,
    Crashed,
}

crate::support::display_as_serialized!(Outcome);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Classification {
    pub outcome: Outcome,
    /// Exit 0 without a whole answer.
    pub silent: bool,
    /// One line on what went wrong; empty for an answer.
    pub cause: String,
}

/// An outcome other than an answer, with one line on its cause.
#[derive(Debug, Clone)]
struct Failure {
    outcome: Outcome,
    cause: String,
}

impl Failure {
    fn new(outcome: Outcome, cause: impl Into<String>) -> Self {
        Self {
            outcome,
            cause: cause.into(),
        }
    }

    fn denied(action: &str) -> Self {
        Self::new(
            Outcome::Denied,
            format!("a tool was refused for lack of the \"{action}\" permission"),
        )
    }
}

pub fn classify(call: CommandLine, ending: Ending, stdout: &str, stderr: &str) -> Classification {
    let mut classifier = Classifier::new(call);
    stdout.lines().for_each(|line| classifier.stdout_line(line));
    stderr.lines().for_each(|line| classifier.stderr_line(line));
    classifier.finish(ending)
}
