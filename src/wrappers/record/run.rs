//! One run of agy as a recording knows it, whichever format or transcript it was read from.

use agy_common::process::Ending;
use serde_json::{Map, Value};

use crate::suite::outcome::{Format, Outcome};

/// One process of agy.
#[derive(Debug, Clone, Default)]
pub struct Run {
    pub format: Format,
    /// The folder in which it started, as its own system spells it.
    pub workspace: Option<String>,
    /// It ran under `--dangerously-skip-permissions`.
    pub skips_permissions: bool,
    pub schema: Option<Value>,
    /// It went on with an earlier conversation.
    pub is_resumed: bool,
    /// Those in which a model was asked.
    pub turns: Vec<Turn>,
    /// Its results for which no model was asked: listings, and refusals of its flags or its input.
    pub other_results: Vec<Value>,
    pub stdout: String,
    pub stderr: String,
    /// Known only of a run that was watched, as is `ending`.
    pub args: Vec<String>,
    pub ending: Option<Ending>,
}

#[derive(Debug, Clone)]
pub struct Turn {
    pub prompt: Option<String>,
    /// `None` if neither the output nor a transcript shows them.
    pub steps: Option<Vec<Step>>,
    /// agy's result object. Of text output, just those fields that it gives away. Null if agy was killed first.
    pub result: Value,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Reply(Reply),
    Call(Call),
    /// A request to the model failed.
    Error,
    /// The model asked the user something.
    Question,
    /// The structured output was handed in.
    Finish,
    /// agy reminded the model to hand it in.
    Reminder,
    Checkpoint,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    pub deltas: Vec<String>,
    pub usage: Value,
    pub has_ended: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub name: String,
    pub arguments: Map<String, Value>,
    pub end: CallEnd,
    /// How long it took, where that is known.
    pub seconds: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CallEnd {
    Output(String),
    Failure(String),
    /// It was still running when the turn ended.
    Unfinished,
}

/// The arguments that hold a file's path, in both generations of tools.
pub const PATH_ARGUMENTS: [&str; 5] = [
    "Path",
    "AbsolutePath",
    "TargetFile",
    "DirectoryPath",
    "SearchPath",
];

impl Turn {
    pub fn response(&self) -> &str {
        self.result["response"].as_str().unwrap_or_default()
    }

    pub fn error(&self) -> &str {
        self.result["error"].as_str().unwrap_or_default()
    }

    /// The permission that nobody could give. A result also lists those of earlier turns.
    pub fn denied_action(&self) -> Option<&str> {
        self.result["denied_actions"].as_array()?.last()?["action"].as_str()
    }
}

impl Reply {
    pub fn text(&self) -> String {
        self.deltas.concat()
    }
}

impl Call {
    pub fn path(&self) -> Option<&str> {
        PATH_ARGUMENTS
            .iter()
            .find_map(|name| self.arguments.get(*name)?.as_str())
    }
}

/// A tool's output without the two lines of clock times that agy may put on top of it.
pub fn without_times(output: &str) -> &str {
    let mut rest = output;
    for label in ["Created At: ", "Completed At: "] {
        if rest.starts_with(label) {
            rest = rest.split_once('\n').map_or("", |(_, later)| later);
        }
    }
    rest
}
