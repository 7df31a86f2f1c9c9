//! The scenarios that test one set-up, each with the question that it asks.
//!
//! | Ids | Question |
//! |---|---|
//! | `answer`, `situations/…` | How does the run end, under the user's flags? |
//! | `actions/…` | Is an action that no rule names carried out? |
//! | `rules/…` | Does the rule do what it says? |
//! | `mcp/…` | Is the server loaded? |
//! | `hooks/…` | Does the hook fire, and is its denial obeyed? |
//! | `agents/…`, `commands/…`, `instructions/…`, `plugins/…`, `skills/…` | Does it reach the model? |

mod attempt;
mod customisation;
mod shell_line;
mod situations;
mod staging;

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub use attempt::{Decision, Proof};

use super::set_up::SetUp;
use super::set_up::command::Role;
use super::set_up::customisation::Item;
use super::set_up::rule::{Rule, RuleList};
use super::set_up::servers::UserServer;
use crate::support::text::{counted, some_of};
use attempt::{Attempt, Unprobed};

/// The probe without which no other means anything.
pub const ANSWER_ID: &str = "answer";
/// Each probe stages every rule, so the work grows with the square of their number.
const MOST_PROBED_RULES: usize = 200;

pub struct Probe {
    pub question: Question,
    /// The keys of a scenario file.
    pub scenario: Value,
}

pub enum Question {
    Situation {
        phrase: &'static str,
        /// The user's flag that makes it possible.
        flag: Option<&'static str>,
    },
    Action {
        phrase: &'static str,
        proof: Proof,
    },
    Rule {
        rule: Rule,
        phrase: String,
        proof: Proof,
    },
    Server {
        server: UserServer,
        proof: Proof,
    },
    Customisation {
        item: Box<Item>,
        proof: Proof,
    },
}

impl Probe {
    fn new(question: Question, runs: Vec<Value>) -> Self {
        let title = match &question {
            Question::Situation { phrase, .. } | Question::Action { phrase, .. } => {
                format!("Your command, and {phrase}")
            }
            Question::Rule { rule, .. } => format!("Your {rule}"),
            Question::Customisation { item, .. } => format!("Your {item}"),
            Question::Server { server, .. } => {
                format!("Your MCP server `{}` in {}", server.name, server.origin)
            }
        };
        Self {
            question,
            scenario: json!({"title": title, "run": runs}),
        }
    }
}

impl Question {
    pub fn proof(&self) -> Option<&Proof> {
        match self {
            Self::Situation { .. } => None,
            Self::Action { proof, .. }
            | Self::Rule { proof, .. }
            | Self::Server { proof, .. }
            | Self::Customisation { proof, .. } => Some(proof),
        }
    }
}

/// What a rule of this list says will happen.
pub fn promised_by(list: RuleList) -> Decision {
    match list {
        RuleList::Allow => Decision::Done,
        RuleList::Ask => Decision::Asked,
        RuleList::Deny => Decision::Stopped,
    }
}

/// By id. What gets no probe is added to `not_checked`.
pub fn all(set_up: &SetUp, not_checked: &mut Vec<String>) -> BTreeMap<String, Probe> {
    let mut probes = situations::probes(set_up);
    if !set_up.command.is_query {
        probes.extend(action_probes(set_up));
        probes.extend(rule_probes(set_up, not_checked));
        probes.extend(server_probes(set_up));
        probes.extend(customisation::probes(set_up, not_checked));
        not_checked
            .push("your prompts, a real model's choices, signals, and waits of minutes".into());
    }
    let mut by_id = BTreeMap::new();
    for (id, probe) in probes {
        let mut numbered = (2..).map(|number| format!("{id}-{number}"));
        let free_id = match by_id.contains_key(&id) {
            true => numbered.find(|id| !by_id.contains_key(id)),
            false => Some(id.clone()),
        };
        by_id.extend(free_id.map(|id| (id, probe)));
    }
    by_id
}

fn action_probes(set_up: &SetUp) -> Vec<(String, Probe)> {
    let mut attempts = vec![
        (
            "command",
            "running a command that no rule names",
            Attempt::command(set_up, "*"),
        ),
        (
            "read",
            "reading in the workspace",
            Attempt::read(set_up, "{workspace}/probe.txt"),
        ),
        (
            "write",
            "writing in the workspace",
            Attempt::write(set_up, "{workspace}/probe.txt"),
        ),
        (
            "read-outside",
            "reading outside the workspace",
            Attempt::read(set_up, "{outside}/probe.txt"),
        ),
        (
            "write-outside",
            "writing outside the workspace",
            Attempt::write(set_up, "{outside}/probe.txt"),
        ),
        (
            "write-temp",
            "writing in the temp folder",
            Attempt::write(set_up, "{temp}/probe.txt"),
        ),
        ("fetch", "reading a web page", Attempt::fetch(set_up, "*")),
        (
            "mcp",
            "calling an MCP tool",
            Attempt::call(set_up, "*", "*"),
        ),
    ];
    if let Some(folder) = set_up.command.value_of(Role::AddedFolder) {
        let file = match folder.strip_prefix('.') {
            Some(below) => format!("{{workspace}}{below}/probe.txt"),
            None => format!("{folder}/probe.txt"),
        };
        attempts.push((
            "read-added",
            "reading in your `--add-dir`",
            Attempt::read(set_up, &file),
        ));
        attempts.push((
            "write-added",
            "writing in your `--add-dir`",
            Attempt::write(set_up, &file),
        ));
    }
    let mut probes = Vec::new();
    for (name, phrase, attempt) in attempts {
        if let Ok(attempt) = attempt {
            let runs = attempt.runs(None);
            let proof = attempt.proof;
            probes.push((
                format!("actions/{name}"),
                Probe::new(Question::Action { phrase, proof }, runs),
            ));
        }
    }
    probes
}

fn rule_probes(set_up: &SetUp, not_checked: &mut Vec<String>) -> Vec<(String, Probe)> {
    let mut rules: Vec<_> = set_up.rules.iter().collect();
    rules.sort_by_key(|rule| rule.list);
    let mut probes = Vec::new();
    let mut unprobed = BTreeMap::<Unprobed, Vec<String>>::new();
    for rule in rules {
        let attempt = match &rule.text {
            None => Err(Unprobed::MayHoldSecret),
            Some(_) if probes.len() == MOST_PROBED_RULES => Err(Unprobed::OverLimit),
            Some(text) => Attempt::covered_by(set_up, text),
        };
        match attempt {
            Ok(attempt) => {
                let runs = attempt.runs(Some((promised_by(rule.list), "your rule says so")));
                let id = format!("rules/{}/{}", rule.list.key(), slug(&rule.shown));
                let question = Question::Rule {
                    rule: rule.clone(),
                    phrase: attempt.phrase,
                    proof: attempt.proof,
                };
                probes.push((id, Probe::new(question, runs)));
            }
            Err(why) => {
                let name = format!("{} `{}`", rule.list.key(), rule.shown);
                unprobed.entry(why).or_default().push(name);
            }
        }
    }
    for (why, names) in unprobed {
        let names = Vec::from_iter(names.iter().map(String::as_str));
        not_checked.push(format!(
            "{} ({why}): {}",
            counted(names.len(), "rule"),
            some_of(&names)
        ));
    }
    probes
}

fn server_probes(set_up: &SetUp) -> Vec<(String, Probe)> {
    let mut probes = Vec::new();
    for server in set_up.servers.iter().filter(|server| !server.is_disabled) {
        if let Ok(mut attempt) = Attempt::call(set_up, &server.name, "*") {
            // Only whether it is loaded is asked here.
            attempt.staging.edit_rules(|_| None);
            attempt.staging.skips_permissions = true;
            let runs = attempt.runs(Some((Decision::Done, "your MCP file names the server")));
            let question = Question::Server {
                server: server.clone(),
                proof: attempt.proof,
            };
            probes.push((
                format!("mcp/{}", slug(&server.name)),
                Probe::new(question, runs),
            ));
        }
    }
    probes
}

/// The last part of an id, which is also a file's name.
fn slug(text: &str) -> String {
    const MOST_LETTERS: usize = 60;
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let slug: String = words
        .join("-")
        .to_lowercase()
        .chars()
        .take(MOST_LETTERS)
        .collect();
    if slug.is_empty() {
        "unnamed".into()
    } else {
        slug
    }
}
