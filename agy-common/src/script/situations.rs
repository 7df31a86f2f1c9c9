//! Ready-made scripts, one for each way in which a run can go.

use std::path::Path;

use super::action::Action;
use super::error::UnknownName;
use super::file::Script;
use crate::journal::CallOutcome::{self, *};

#[derive(Debug)]
pub struct Situation {
    pub name: &'static str,
    /// One line.
    pub description: &'static str,
    /// The outcome of a call in which it happens. The caller's flags can rule it out.
    pub outcome: CallOutcome,
    /// Its script, in TOML.
    pub source: &'static str,
}

macro_rules! situations {
    ($($name:literal $outcome:ident $description:literal;)*) => {
        &[$(Situation {
            name: $name,
            description: $description,
            outcome: $outcome,
            source: include_str!(concat!("../../situations/", $name, ".toml")),
        }),*]
    };
}

/// Every situation, the plain answer first.
pub fn situations() -> &'static [Situation] {
    situations! {
        "answer"               Answered           "The model answers";
        "korean"               Answered           "The model answers in Korean, at a length that takes many reads";
        "large-answer"         Answered           "The answer is 1 MB, more than a pipe holds";
        "subagent"             Answered           "The model says that it waits for a subagent, and answers after its report";
        "denied"               Denied             "The model's command needs an approval that nobody can give";
        "denied-mcp"           Denied             "The model's MCP call needs an approval that nobody can give";
        "hook-blocks"          HookBlocked        "A hook blocks the model's command, and the run succeeds without denied_actions";
        "hook-ends"            HookEnded          "A hook ends the turn before the answer, and the run succeeds";
        "timeout-empty"        TimedOut           "The deadline passes before any text";
        "timeout-partial"      TimedOut           "The deadline passes in the middle of the answer";
        "model-error"          ModelError         "The API answers HTTP 500";
        "error-after-text"     ModelError         "The answer breaks off, and the next attempt fails";
        "quota"                ModelError         "The account's quota is spent";
        "recovered-retry"      Answered           "The API answers HTTP 503 once, and then the model answers";
        "signed-out"           SignedOut          "Nobody is signed in";
        "no-structured-output" NoStructuredOutput "The model ignores --json-schema and answers in prose";
        "hang"                 Hung               "The process prints nothing and ignores --print-timeout";
        "hang-after-result"    Answered           "The process prints the whole answer and never exits";
        "ignores-sigterm"      Hung               "The process hangs, and only SIGKILL ends it";
        "child-holds-pipe"     Answered           "The process answers and exits, and a child keeps its output open";
        "split-utf8"           Answered           "The answer is written in pieces that cut characters in two";
        "crash"                Crashed            "The process dies in the middle of the answer";
    }
}

/// The situation of this name. The error suggests the nearest one.
pub fn situation(name: &str) -> Result<&'static Situation, UnknownName> {
    let found = situations().iter().find(|situation| situation.name == name);
    found.ok_or_else(|| {
        UnknownName::new(
            "situation",
            name,
            situations().iter().map(|situation| situation.name),
        )
    })
}

impl Situation {
    /// Whether a correct wrapper reports success when it has happened.
    pub fn is_success(&self) -> bool {
        self.outcome == Answered
    }

    /// The text that a wrapper must deliver, without agy's final line feed. `None` for a failure.
    pub fn answer(&self) -> Option<String> {
        match self.script().steps.last()?.model.last()?.action() {
            Action::Say { text, .. } if self.is_success() => Some(text.trim_end().into()),
            _ => None,
        }
    }

    pub fn script(&self) -> Script {
        Script::parse(self.source, false, Path::new("")).expect("a test loads every situation")
    }
}
