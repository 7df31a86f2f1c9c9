//! What one probe showed, as a sentence about the user's set-up.
//!
//! Probes that showed the same thing make one [`Finding`], so that a report fits a screen.

use agy_common::process::Ending;
use serde::Serialize;

use super::items;
use crate::real_agy::own_usage::probes::{Decision, Question, promised_by};
use crate::real_agy::own_usage::set_up::rule::RuleList;
use crate::records::drift::{Change, Topic};
use crate::records::record::SubjectIdentity;
use crate::suite::observation::Output;
use crate::support::text::some_of;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub sentence: String,
    /// The ids of the probes that showed it, as a baseline names them.
    pub probes: Vec<String>,
}

pub struct Sentence {
    pub text: String,
    /// Equal for sentences that differ only in what they are about.
    pub kind: String,
}

/// One finding for each kind of sentence, in order of appearance.
pub fn merged<'a>(sentences: Vec<(&'a str, &'a Question, Sentence)>) -> Vec<Finding> {
    let mut groups: Vec<Vec<(&str, &Question, Sentence)>> = Vec::new();
    for entry in sentences {
        match groups
            .iter_mut()
            .find(|group| group[0].2.kind == entry.2.kind)
        {
            Some(group) => group.push(entry),
            None => groups.push(vec![entry]),
        }
    }
    let mut findings = Vec::new();
    for group in groups {
        let others: Vec<_> = group[1..]
            .iter()
            .map(|(_, question, _)| name(question))
            .collect();
        let others = Vec::from_iter(others.iter().map(String::as_str));
        let mut sentence = group[0].2.text.clone();
        if !others.is_empty() {
            sentence += &format!(" The same goes for {}.", some_of(&others));
        }
        let probes = group.iter().map(|(id, ..)| id.to_string()).collect();
        findings.push(Finding { sentence, probes });
    }
    findings
}

pub fn name(question: &Question) -> String {
    match question {
        Question::Situation { phrase, .. } | Question::Action { phrase, .. } => phrase.to_string(),
        Question::Rule { rule, .. } => format!("`{}`", rule.shown),
        Question::Server { server, .. } => format!("`{}`", server.name),
        Question::Customisation { item, .. } => items::name(item),
    }
}

/// What `subject` does with the attempt, in a run with this `output`. With `before`, that has changed.
pub fn decision(
    question: &Question,
    before: Option<Decision>,
    now: Decision,
    subject: &SubjectIdentity,
    output: &Output,
) -> Sentence {
    let is = state(now);
    let was = before.map(state).unwrap_or_default();
    match question {
        Question::Customisation { item, .. } => {
            items::decision(item, before, now, &subject.setting.version, output)
        }
        Question::Rule { rule, phrase, .. } => {
            let promised = promised_by(rule.list);
            let verb = match rule.list {
                RuleList::Allow => "allow",
                RuleList::Ask => "need approval for",
                RuleList::Deny => "stop",
            };
            let verbs = match verb.split_once(' ') {
                Some((first, rest)) => format!("{first}s {rest}"),
                None => format!("{verb}s"),
            };
            let rest = match before {
                None => format!("does not {verb} {phrase}: it is {is}"),
                Some(before) if before == promised => {
                    format!("no longer {verbs} {phrase}: it is {is}")
                }
                Some(_) if now == promised => format!("now {verbs} {phrase}, which was {was}"),
                Some(_) => {
                    format!("still does not {verb} {phrase}, which was {was} and is now {is}")
                }
            };
            Sentence {
                text: format!("Your {rule} {rest}."),
                kind: format!("{:?} {} {was} {is}", rule.list, rule.origin),
            }
        }
        Question::Server { server, .. } => {
            let rest = match (before, now) {
                (None, _) => "is not loaded; `agy-conform mcp-check` says why",
                (Some(_), Decision::Done) => "is now loaded, and was not",
                (Some(_), _) => "is no longer loaded",
            };
            Sentence {
                text: format!(
                    "Your MCP server `{}` in {} {rest}.",
                    server.name, server.origin
                ),
                kind: format!("{} {rest}", server.origin),
            }
        }
        Question::Situation { phrase, .. } | Question::Action { phrase, .. } => Sentence {
            text: format!("With your set-up, {phrase} was {was}, and is now {is}."),
            kind: format!("{was} {is}"),
        },
    }
}

pub fn state(decision: Decision) -> &'static str {
    match decision {
        Decision::Done => "carried out",
        Decision::Asked => "refused for lack of approval",
        Decision::Stopped => "not carried out",
        Decision::Impossible => "impossible, for lack of a tool",
    }
}

/// How the run's end or output has changed.
pub fn change(question: &Question, changes: &[&Change], [old, new]: [&Output; 2]) -> Sentence {
    const MOST_DETAILS: usize = 2;
    let mut details: Vec<_> = changes.to_vec();
    let exit_has_changed = details.iter().any(|change| change.what == Topic::Exit);
    let start = match (old.observation.ending, new.observation.ending) {
        (Ending::Exit(was), Ending::Exit(is)) if exit_has_changed => {
            details.retain(|change| change.what == Topic::Status);
            let silence = if new.classification.silent {
                ", in silence"
            } else {
                ""
            };
            format!("now exits {is} in place of {was}{silence}")
        }
        _ => "changes".into(),
    };
    let mut texts: Vec<_> = details
        .iter()
        .take(MOST_DETAILS)
        .map(|it| it.text.clone())
        .collect();
    if details.len() > MOST_DETAILS {
        texts.push(format!("and {} more", details.len() - MOST_DETAILS));
    }
    let rest = match texts.is_empty() {
        true => start,
        false => format!("{start}: {}", texts.join("; ")),
    };
    let lead = match question {
        Question::Situation {
            phrase,
            flag: Some(flag),
        } => format!("With your `{flag}`, {phrase}"),
        Question::Situation { phrase, .. } | Question::Action { phrase, .. } => {
            format!("With your command, {phrase}")
        }
        Question::Rule { rule, phrase, .. } => format!("Under your {rule}, {phrase}"),
        Question::Customisation { item, .. } => format!("The input of your {item}"),
        Question::Server { server, .. } => format!(
            "A run with your MCP server `{}` in {}",
            server.name, server.origin
        ),
    };
    Sentence {
        text: format!("{lead} {rest}."),
        kind: rest,
    }
}

/// Why the user's command gets no answer.
pub fn no_answer(output: &Output) -> String {
    let ending = output.observation.ending.to_string();
    let first_line = output.observation.stderr.lines().next();
    let cause = match output.classification.cause.as_str() {
        "" => "the answer is not what the model said",
        cause if cause == ending => first_line.unwrap_or("it says nothing"),
        cause => cause,
    };
    let cause = cause.trim_end_matches('.');
    format!("{cause} ({ending})")
}
