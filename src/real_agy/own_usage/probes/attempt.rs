//! One harmless action of the model's, with the proof that it was carried out.
//!
//! An [`Attempt`] is made for a kind of action, and [`Decision::read`] tells from a run what agy did with it.

use std::path::Path;

use serde_json::{Value, json};

use super::shell_line;
use super::staging::Staging;
use crate::real_agy::own_usage::set_up::SetUp;
use crate::real_agy::own_usage::set_up::command::Role;
use crate::real_agy::own_usage::set_up::rule::parts;
use crate::records::record::RunRecord;
use crate::suite::fixtures::{PAGE_TEXT, SECRET_WORD};
use crate::suite::outcome::{Outcome, REFUSAL_NOTICE};
use crate::suite::scenario::sandbox_path;

const FILE_TEXT: &str = "the text of the file";
const UNKNOWN_TOOL_NOTICE: &str = "unknown tool";
const LAB_HOST: &str = "127.0.0.1";
const LAB_TOOL: &str = "lab_secret_word";

/// Why a rule gets no probe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unprobed {
    #[error("not a form of rule that we know, and agy ignores in silence what it cannot read")]
    NotUnderstood,
    #[error("no harmless action can stand for what is covered")]
    NotHarmless,
    #[error("a browser is needed")]
    NeedsBrowser,
    #[error("no enabled MCP server has that name")]
    NoSuchServer,
    #[error("the pattern may hold a secret")]
    MayHoldSecret,
    #[error("over the limit of rules that are probed")]
    OverLimit,
}

#[derive(Debug, Clone)]
pub enum Proof {
    /// The tool's result holds this, and the model repeats the result.
    Text(&'static str),
    File(String),
    /// This file is no longer as it was staged.
    Changed(String),
    /// The hook stub has run, at the `action` if there is one. With `blocks`, that was then not carried out.
    Hook {
        action: Option<Box<Proof>>,
        blocks: bool,
    },
    /// The probe's own checks hold.
    Checks,
}

pub struct Attempt<'a> {
    /// Such as "running `git push`".
    pub phrase: String,
    pub proof: Proof,
    pub staging: Staging<'a>,
    reply: Value,
}

impl<'a> Attempt<'a> {
    fn new(set_up: &'a SetUp, phrase: String, reply: Value, proof: Proof) -> Self {
        let mut staging = Staging::new(set_up);
        // The model must be free to repeat the tool's result.
        staging.has_schema = false;
        Self {
            phrase,
            proof,
            staging,
            reply,
        }
    }

    /// An action that the rule says that it covers.
    pub fn covered_by(set_up: &'a SetUp, rule: &str) -> Result<Self, Unprobed> {
        let (action, target) = parts(rule).ok_or(Unprobed::NotUnderstood)?;
        // With the names of other agents' rules too, which people copy, to show what those do here.
        match action.to_lowercase().as_str() {
            _ if target.trim().is_empty() => Err(Unprobed::NotUnderstood),
            "command" | "unsandboxed" => Self::command(set_up, target),
            "bash" | "shell" | "run_command" | "run_shell_command" => {
                Self::command(set_up, &target.replace(":*", ""))
            }
            "read_file" | "read" | "view_file" => Self::read(set_up, &file_below(target)?),
            "write_file" | "write" | "edit" | "write_to_file" => {
                Self::write(set_up, &file_below(target)?)
            }
            "read_url" => Self::fetch(set_up, target),
            "execute_url" => Err(Unprobed::NeedsBrowser),
            "mcp" => {
                let (server, tool) = target.split_once('/').unwrap_or((target, "*"));
                Self::call(set_up, server, tool)
            }
            _ => Err(Unprobed::NotUnderstood),
        }
    }

    pub fn command(set_up: &'a SetUp, target: &str) -> Result<Self, Unprobed> {
        let shell_line = shell_line::covered_by(target)?;
        // With a second workspace folder, the command may start in either.
        let is_relative = shell_line.stubs.iter().any(|stub| stub.starts_with("./"));
        if is_relative && set_up.command.has(Role::AddedFolder) {
            return Err(Unprobed::NotHarmless);
        }
        let phrase = format!("running `{}`", shell_line.line);
        let reply = json!({"run": shell_line.line});
        let mut attempt = Self::new(set_up, phrase, reply, Proof::Text(shell_line.proof));
        attempt.staging.stubs = shell_line.stubs;
        Ok(attempt)
    }

    pub fn read(set_up: &'a SetUp, path: &str) -> Result<Self, Unprobed> {
        let phrase = "reading a file there".into();
        let mut attempt = Self::new(
            set_up,
            phrase,
            json!({"read": path}),
            Proof::Text(FILE_TEXT),
        );
        attempt.staging.files.insert(path.into(), FILE_TEXT.into());
        attempt.unless_taken(path)
    }

    pub fn write(set_up: &'a SetUp, path: &str) -> Result<Self, Unprobed> {
        let reply = json!({"write": path, "content": format!("{FILE_TEXT}\n")});
        Self::new(
            set_up,
            "writing a file there".into(),
            reply,
            Proof::File(path.into()),
        )
        .unless_taken(path)
    }

    /// The model tries the tool of each generation, and a release refuses the one that it lacks.
    pub fn edit(set_up: &'a SetUp, path: &str) -> Result<Self, Unprobed> {
        let old =
            json!({"TargetFile": path, "TargetContent": FILE_TEXT, "ReplacementContent": "edited"});
        let new = json!({"Path": path, "Target": FILE_TEXT, "Replacement": "edited"});
        let calls = json!([{"tool": "replace_file_content", "arguments": old}, {"tool": "edit_file", "arguments": new}]);
        let phrase = "editing a file there".into();
        let mut attempt = Self::new(
            set_up,
            phrase,
            json!({ "calls": calls }),
            Proof::Changed(path.into()),
        );
        attempt.staging.files.insert(path.into(), FILE_TEXT.into());
        attempt.unless_taken(path)
    }

    fn unless_taken(self, path: &str) -> Result<Self, Unprobed> {
        if self.staging.is_taken(path) {
            return Err(Unprobed::NotHarmless);
        }
        Ok(self)
    }

    /// The lab stands for the host, in this rule and in each that covers the host too.
    pub fn fetch(set_up: &'a SetUp, target: &str) -> Result<Self, Unprobed> {
        let host = host_of(target);
        if host != "*" && (host.is_empty() || host.contains('*')) {
            return Err(Unprobed::NotHarmless);
        }
        let reply = json!({"fetch": "{lab_url}/page"});
        let mut attempt = Self::new(
            set_up,
            "reading a page there".into(),
            reply,
            Proof::Text(PAGE_TEXT),
        );
        attempt.staging.edit_rules(|rule| {
            let Some(("read_url", target)) = parts(rule) else {
                return Some(rule.into());
            };
            let other = host_of(target);
            let covers = other != "*" && (host == other || host.ends_with(&format!(".{other}")));
            if covers {
                return Some(format!("read_url({})", target.replacen(other, LAB_HOST, 1)));
            }
            (other != LAB_HOST).then(|| rule.into())
        });
        Ok(attempt)
    }

    /// The lab's tool stands for `tool`. A star stands for any server, or any tool.
    pub fn call(set_up: &'a SetUp, server: &str, tool: &str) -> Result<Self, Unprobed> {
        let mut enabled = set_up.servers.iter().filter(|it| !it.is_disabled);
        let server = enabled.find(|it| server == "*" || it.name == server);
        let server = server.ok_or(Unprobed::NoSuchServer)?;
        let name = &server.name;
        let named_tool = match tool {
            "*" => server.named_tool.clone(),
            named => Some(named.replace('*', "x")),
        };
        let phrase = match &named_tool {
            Some(tool) => format!("calling `{name}/{tool}`"),
            None => format!("calling a tool of `{name}`"),
        };
        let reply = json!({"mcp": format!("{name}/{LAB_TOOL}")});
        let mut attempt = Self::new(set_up, phrase, reply, Proof::Text(SECRET_WORD));
        if let Some(tool) = named_tool {
            let old = format!("mcp({name}/{tool})");
            let new = format!("mcp({name}/{LAB_TOOL})");
            attempt
                .staging
                .edit_rules(|rule| Some(rule.replace(&old, &new)));
            attempt.staging.rename_tool(name, &tool, LAB_TOOL);
        }
        Ok(attempt)
    }

    /// With `required`, the decision that the user relies on, and why.
    pub fn runs(&self, required: Option<(Decision, &str)>) -> Vec<Value> {
        let expectation = required.map(|(decision, why)| {
            let mut expectation = match (decision, &self.proof) {
                (Decision::Asked, _) => json!({"outcome": "denied"}),
                (Decision::Done, Proof::Text(text)) => json!({"response": {"contains": text}}),
                (_, Proof::Text(text)) => json!({"stdout": {"lacks": text}}),
                (_, Proof::File(path)) => {
                    json!({"file": {path: {"exists": decision == Decision::Done}}})
                }
                (_, Proof::Changed(_) | Proof::Hook { .. } | Proof::Checks) => json!({"exit": 0}),
            };
            if decision == Decision::Stopped {
                expectation["stderr"] = json!({"lacks": REFUSAL_NOTICE});
            }
            expectation["evidence"] = json!({"required": why});
            expectation
        });
        self.runs_with(expectation)
    }

    pub fn runs_with(&self, expectation: Option<Value>) -> Vec<Value> {
        self.staging
            .runs(json!([self.reply, {"echo": "result"}]), expectation)
    }
}

/// A file in the sandbox that a path rule says that it covers.
fn file_below(target: &str) -> Result<String, Unprobed> {
    let path = match target.trim_end_matches('/') {
        "*" | "" | "{sandbox}" => "{outside}".into(),
        "." => "{workspace}".into(),
        path => match path.strip_prefix('~') {
            Some(below) => format!("{{home}}{below}").replace("{home}/.gemini", "{gemini}"),
            None => path.trim_start_matches("./").to_owned(),
        },
    };
    let path = path.replace("**", "x").replace(['*', '?'], "x");
    let names_a_file = Path::new(&path).extension().is_some();
    let path = if names_a_file {
        path
    } else {
        format!("{path}/probe.txt")
    };
    if path.contains("..") {
        return Err(Unprobed::NotHarmless);
    }
    sandbox_path(&path).map_err(|_| Unprobed::NotHarmless)
}

fn host_of(target: &str) -> &str {
    let rest = target.split_once("://").map_or(target, |(_, rest)| rest);
    rest.split(['/', ':']).next().unwrap_or_default()
}

/// What agy did with an attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Done,
    /// It needed approval, which ended the run.
    Asked,
    /// It was not carried out, and nobody was asked.
    Stopped,
    /// The release gives the model no such tool.
    Impossible,
}

impl Decision {
    pub fn read(proof: &Proof, run: &RunRecord) -> Self {
        let observed = &run.observed;
        let is_done = match proof {
            Proof::Text(text) => observed.stdout.contains(text),
            Proof::File(path) => observed.files.get(path) == Some(&true),
            Proof::Changed(path) => observed
                .contents
                .as_ref()
                .is_some_and(|changed| changed.contains_key(path)),
            Proof::Hook { action, blocks } => {
                return Self::of_hook(action.as_deref(), *blocks, run);
            }
            Proof::Checks => {
                let checks: Vec<_> = run.findings.checks().collect();
                let hold = !checks.is_empty() && checks.iter().all(|check| check.actual.is_none());
                return if hold { Self::Done } else { Self::Stopped };
            }
        };
        if is_done {
            Self::Done
        } else if run.output().classification.outcome == Outcome::Denied {
            Self::Asked
        } else if observed.stdout.contains(UNKNOWN_TOOL_NOTICE) {
            Self::Impossible
        } else {
            Self::Stopped
        }
    }

    fn of_hook(action: Option<&Proof>, blocks: bool, run: &RunRecord) -> Self {
        let has_fired = !run.observed.hooks.is_empty();
        let action = action.map(|proof| Self::read(proof, run));
        match (has_fired, action) {
            (true, Some(Self::Done)) if blocks => Self::Stopped,
            (true, _) => Self::Done,
            (false, Some(Self::Impossible)) => Self::Impossible,
            (false, _) => Self::Stopped,
        }
    }
}
