//! What can be wrong with a script file, in words for its author.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("{} is empty; a script needs `model` or a [[step]]", .0.display())]
    Empty(PathBuf),
    #[error("{}: {}", .path.display(), .mistake.to_string().trim_end())]
    Invalid {
        path: PathBuf,
        mistake: Box<ScriptMistake>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ScriptMistake {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("`model` at the top does not go with steps; give it a [[step]] of its own")]
    ModelAndSteps,
    #[error("step {number} is never reached: step {earlier} has no `prompt` and no `times`")]
    Unreachable { number: usize, earlier: usize },
    #[error("`extra_models`: {0:?} is no model id; an id is one word")]
    ModelId(String),
    #[error("`extra_models` has {0:?} twice")]
    ModelTwice(String),
    #[error("step {number}: {mistake}")]
    InStep { number: usize, mistake: StepMistake },
}

#[derive(Debug, thiserror::Error)]
pub enum StepMistake {
    #[error("`prompt_matches`: {0}")]
    Pattern(#[from] regex::Error),
    #[error("`stdout_hex`: {0}")]
    Hex(#[from] hex::FromHexError),
    #[error(
        "`{0}` in `say` is no group of `prompt_matches`; write `${{1}}` before a letter, and `$$` for a dollar sign"
    )]
    NoSuchGroup(String),
    /// Holds the rule that its keys break.
    #[error("{0}")]
    Keys(&'static str),
    #[error(transparent)]
    UnreadableRecord(#[from] io::Error),
    /// The record to replay lacks what the step names.
    #[error("{}: {why}", .path.display())]
    Record { path: PathBuf, why: String },
}

#[derive(Debug, thiserror::Error)]
#[error("there is no {kind} {name:?}{hint}")]
pub struct UnknownName {
    kind: &'static str,
    name: String,
    hint: String,
}

impl UnknownName {
    /// Suggests the nearest of the `known` names.
    pub(super) fn new<'a>(
        kind: &'static str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let nearest = crate::spelling::nearest(name, known);
        let hint = nearest
            .map(|known| format!("; the nearest is {known:?}"))
            .unwrap_or_default();
        Self {
            kind,
            name: name.into(),
            hint,
        }
    }
}
