//! One plain sentence for all the breaking changes that have one cause.
//!
//! When a run ends otherwise, its exit code, status and fields change together, and a renamed tool shows in three
//! fields. Each such [`Change`] gets the same `cause`, which depends on nothing but its own invocation. Reports then
//! count the scenarios of each sentence with [`by_cause`].

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use agy_common::process::Ending;
use serde_json::{Map, Value};

use super::phrases::list_difference;
use super::{Change, Changes, Pair, Topic};
use crate::suite::observation::Output;
use crate::suite::outcome::Outcome;

pub struct Cause<'a> {
    pub sentence: &'a str,
    /// The ids of the scenarios that show it, in order.
    pub ids: Vec<&'a str>,
}

/// The causes of the breaking changes, those of the most scenarios first.
pub fn by_cause(changes: &Changes) -> Vec<Cause<'_>> {
    let mut ids_by_sentence = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (id, changes) in changes {
        for change in changes.iter().filter(|change| change.is_breaking()) {
            ids_by_sentence.entry(&change.cause).or_default().insert(id);
        }
    }
    let mut causes = Vec::new();
    for (sentence, ids) in ids_by_sentence {
        causes.push(Cause {
            sentence,
            ids: Vec::from_iter(ids),
        });
    }
    causes.sort_by_key(|cause| Reverse(cause.ids.len()));
    causes
}

/// Gives the changes of one invocation the sentences that several of them share.
pub(super) fn name_shared(pair: &Pair, changes: &mut [Change]) {
    let has = |what: Topic| {
        changes
            .iter()
            .any(|change| change.is_breaking() && change.what == what)
    };
    if !pair.has_same_outcome() {
        return name(changes, other_outcome(pair), |what| *what != Topic::Pipe);
    }
    if has(Topic::Model("requests")) {
        let sentence = "A prompt that went to the model is now handled without it.";
        return name(changes, sentence.into(), |what| *what != Topic::Pipe);
    }
    if let Some(sentence) = other_report(pair) {
        name(changes, sentence, tells_of_the_ending);
    }
    if let Some(sentence) = renamed_tool(pair) {
        name(changes, sentence, |what| {
            is_field(what, |path| path.starts_with("step[tool].tool_"))
        });
    }
    name_hooks_tool_call(changes);
    name_lost_arguments(changes);
    let is_answer = |what: &Topic| is_field(what, |path| path == "result.response");
    if let Some(answer) = changes
        .iter()
        .find(|change| change.is_breaking() && is_answer(&change.what))
    {
        let sentence = other_keys_in_answer(pair).unwrap_or_else(|| own_sentence(answer));
        name(changes, sentence, |what| {
            is_answer(what) || is_field(what, |path| path.ends_with(".text_delta"))
        });
    }
    name_the_rest(changes);
}

/// Makes each breaking change that has no cause yet its own.
pub(super) fn name_the_rest(changes: &mut [Change]) {
    for change in changes {
        if change.is_breaking() && change.cause.is_empty() {
            change.cause = own_sentence(change);
        }
    }
}

/// Makes the rest of a cause speak for itself, once a part of it has been taken away.
pub fn rename_without(changes: &mut [Change], taken: &Change) {
    for change in changes
        .iter_mut()
        .filter(|change| change.is_breaking() && change.cause == taken.cause)
    {
        change.cause = own_sentence(change);
    }
}

fn name(changes: &mut [Change], sentence: String, belongs: impl Fn(&Topic) -> bool) {
    for change in changes {
        if change.is_breaking() && change.cause.is_empty() && belongs(&change.what) {
            change.cause.clone_from(&sentence);
        }
    }
}

/// A release that renames its tools does so for hooks too, in many fields at once.
fn name_hooks_tool_call(changes: &mut [Change]) {
    for change in changes {
        if change.is_breaking()
            && change.what == Topic::Hook("input")
            && change.text.contains("`toolCall.")
        {
            change.cause =
                "A hook gets a tool call under another name, or without arguments that it had."
                    .into();
        }
    }
}

fn name_lost_arguments(changes: &mut [Change]) {
    let is_argument = |what: &Topic| {
        is_field(what, |path| {
            path.starts_with("step[tool].tool_info.parameters.")
        })
    };
    let unnamed = changes
        .iter()
        .filter(|change| change.is_breaking() && change.cause.is_empty());
    if unnamed.filter(|change| is_argument(&change.what)).count() > 1 {
        name(
            changes,
            "Several arguments in a tool's step are gone or changed.".into(),
            is_argument,
        );
    }
}

fn is_field(what: &Topic, fits: impl Fn(&str) -> bool) -> bool {
    matches!(what, Topic::Field(path) if fits(path))
}

fn tells_of_the_ending(what: &Topic) -> bool {
    match what {
        Topic::Exit | Topic::Status => true,
        Topic::Event(kind) => kind == "AGY_ERROR",
        Topic::Field(path) => path == "result.error" || path == "result.finished_reason",
        _ => false,
    }
}

fn own_sentence(change: &Change) -> String {
    let text = &change.text;
    match &change.what {
        Topic::Field(_) if text.starts_with('`') => format!("The field {text}."),
        Topic::Event(_) if text.starts_with('`') => format!("The event {text}."),
        Topic::Events if text.starts_with("the list of events") => {
            "The steps in a stream change their states or their order.".into()
        }
        Topic::File(path) if text.starts_with(path) => format!("The file {text}."),
        _ if text.starts_with("stdout") || text.starts_with("stderr") => format!("Its {text}."),
        _ => {
            let mut sentence = format!("{text}.");
            if let Some(first_letter) = sentence.get_mut(..1) {
                first_letter.make_ascii_uppercase();
            }
            sentence
        }
    }
}

/// How a run ends, in the past and in the present.
fn phrases_of(output: &Output) -> [String; 2] {
    let [past, present] = match output.classification.outcome {
        Outcome::Answered => ["answered", "now answers"],
        Outcome::Denied => {
            let action = match output.refused_actions()[..] {
                [action] => format!("the `{action}` permission"),
                _ => "a permission".into(),
            };
            return [
                format!("was refused {action}"),
                format!("is now refused {action}"),
            ];
        }
        Outcome::TimedOut => ["timed out", "now times out"],
        Outcome::Empty => ["ended with no answer", "now ends with no answer"],
        Outcome::TaskKilled => ["killed its own task", "now kills its own task"],
        Outcome::PromptCut => ["had its prompt cut", "now has its prompt cut"],
        Outcome::RefusedAtStart => ["was refused at its start", "is now refused at its start"],
        Outcome::ModelError => ["reported a model error", "now reports a model error"],
        Outcome::Interrupted => ["was interrupted", "is now interrupted"],
        Outcome::Hung => ["hung", "now hangs"],
        Outcome::Crashed => ["crashed", "now crashes"],
    };
    [past.into(), present.into()]
}

fn other_outcome(pair: &Pair) -> String {
    let [past, _] = phrases_of(&pair.old);
    let [_, present] = phrases_of(&pair.new);
    let effect = match (exit_change(pair), status_change(pair)) {
        (Some(exit), _) => format!(", and {exit}"),
        (None, _) if pair.new.classification.silent => ", in silence (exit 0)".into(),
        (None, Some(status)) => format!(", and {status}"),
        (None, None) => String::new(),
    };
    format!("A run that {past} {present}{effect}.")
}

/// The same outcome, told with another exit code or status.
fn other_report(pair: &Pair) -> Option<String> {
    let [past, _] = phrases_of(&pair.old);
    let effect = exit_change(pair).or_else(|| status_change(pair))?;
    Some(format!("A run that {past} now {effect}."))
}

/// A status that follows the exit code goes without saying, so that every output format gives the same words.
fn exit_change(pair: &Pair) -> Option<String> {
    let (Ending::Exit(was), Ending::Exit(is)) =
        (pair.old.observation.ending, pair.new.observation.ending)
    else {
        return None;
    };
    let odd_status = match pair.new.result_text("status") {
        Some(status) if (status == "SUCCESS") != (is == 0) => format!(", with the status {status}"),
        _ => String::new(),
    };
    (was != is).then(|| format!("exits {is} in place of {was}{odd_status}"))
}

fn status_change(pair: &Pair) -> Option<String> {
    let was = pair.old.result_text("status")?;
    let is = pair.new.result_text("status")?;
    (was != is).then(|| format!("has the status {is} in place of {was}"))
}

fn renamed_tool(pair: &Pair) -> Option<String> {
    let [old_tools, new_tools] = [&pair.old, &pair.new].map(|output| {
        let steps = output.payloads("step_update");
        steps.filter(|step| step["tool_name"].is_string())
    });
    let (was, is) = old_tools
        .zip(new_tools)
        .find(|(was, is)| was["tool_name"] != is["tool_name"])?;
    let [old_arguments, new_arguments] =
        [was, is].map(|step| keys(step["tool_info"]["parameters"].as_object()));
    let arguments = match list_difference(&old_arguments, &new_arguments) {
        Some(difference) => format!(", and its list of arguments {difference}"),
        None => String::new(),
    };
    Some(format!(
        "The tool `{}` is now `{}`{arguments}.",
        was["tool_name"].as_str()?,
        is["tool_name"].as_str()?
    ))
}

/// For an answer that is a JSON object, and keeps the values of the keys that stay.
fn other_keys_in_answer(pair: &Pair) -> Option<String> {
    let was: Map<String, Value> = serde_json::from_str(pair.old.response()?).ok()?;
    let is: Map<String, Value> = serde_json::from_str(pair.new.response()?).ok()?;
    if was
        .iter()
        .any(|(key, value)| is.get(key).is_some_and(|other| other != value))
    {
        return None;
    }
    let difference = list_difference(&keys(Some(&was)), &keys(Some(&is)))?;
    Some(format!("The JSON object in an answer {difference}."))
}

fn keys(object: Option<&Map<String, Value>>) -> Vec<&String> {
    object.into_iter().flat_map(Map::keys).collect()
}
