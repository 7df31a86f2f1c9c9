//! Every way in which a scenario file that parses can still be wrong.
//!
//! Whoever finds a [`Problem`] names the key at fault with [`Problem::at`], and the loader turns that
//! into an error that shows the line. Each message ends with the cure.

use super::dialogue::StepMistake;
use super::lint::FOLDERS;
use crate::suite::observation::Output;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("a file needs either [[run]] or [[case]] tables")]
    NeitherRunsNorCases,
    #[error(
        "name, title, about, versions, route, systems, needs, slow and core go at the top of the file, or in a [[case]]"
    )]
    CaseKeyInRun,
    #[error("a case needs a `title`, and a `name` without slashes")]
    UnnamedCase,

    #[error("give `stdin` or `stdin_hex`, not both")]
    TwoInputs,
    #[error("a dialogue is the input, and needs a pipe; remove `stdin`, or `stdin_mode`")]
    InputBesideDialogue,
    #[error("step {number} of the dialogue: {mistake}")]
    InDialogue { number: usize, mistake: StepMistake },
    #[error("{0}; write pairs of digits, such as \"ef bb bf\"")]
    BadHex(hex::FromHexError),
    #[error("the input is over the limit of {0} MiB")]
    InputTooLong(usize),
    #[error("the null device takes no input; remove one of the two")]
    InputForNullDevice,
    #[error("say when to send it, with after_requests, after_stdout or after_stderr")]
    SignalWithoutCondition,

    #[error("`{0}` is outside the sandbox; make it relative, or start it with {folders}", folders = FOLDERS.join(", "))]
    OutsideSandbox(String),
    #[error("`{0}` cannot be a stub; give a program's name, or a path that starts with ./")]
    BadStub(String),
    #[error("no file of this invocation has the command `lab-hook {0}`; give a hook that command")]
    UnusedHookAnswer(String),
    #[error("`result` and `failure` are for the fake's scripts; a real agy runs the tool")]
    CannedResult,
    #[error("/logout can sign the user out of every agy on the machine; leave it out")]
    SignsOut,
    #[error(
        "`logout`, and any sign-in but by API key, can change the user's real sign-in; leave it out"
    )]
    ChangesSignIn,
    #[error("`agy {0}` changes the installed agy; leave it out")]
    ChangesInstalledAgy(String),
    #[error("{0} belongs to the sandbox; leave it out")]
    GuardedVariable(String),

    #[error("this expectation has no `evidence`; {}", crate::suite::evidence::CURE)]
    NoEvidence,
    #[error("unknown source `{0}`; add it to sources.toml")]
    UnknownSource(String),
    #[error("unknown source `{name}`; did you mean `{guess}`?")]
    MisspeltSource { name: String, guess: String },
    #[error("this can never apply, since the scenario is for {0}; widen one of them")]
    NeverApplies(String),
    #[error("this expectation checks nothing; add a check such as `exit = 0`")]
    NoCheck,
    #[error(
        "`{later}` contradicts `{earlier}` (line {line}), and both apply to {release}; narrow the `versions` of one"
    )]
    Contradiction {
        later: String,
        earlier: String,
        line: usize,
        release: String,
    },

    #[error("`{path}` needs an index, as in {root}.0")]
    PathWithoutIndex { path: String, root: String },
    #[error("`{0}` is no path into the output; start it with one of {roots}", roots = Output::ROOTS.join(", "))]
    UnknownRoot(String),
    #[error("every text contains the empty one; write what to look for")]
    EmptyText,
    #[error("this checks nothing; give it contains, lacks, matches or exists")]
    EmptyTextCheck,
    #[error(transparent)]
    BadPattern(regex::Error),
}

/// A problem, and the dotted key under which it is written.
#[derive(Debug)]
pub struct KeyProblem {
    pub key: String,
    pub problem: Problem,
}

impl Problem {
    pub fn at(self, key: &str) -> KeyProblem {
        KeyProblem {
            key: key.into(),
            problem: self,
        }
    }
}
