//! Changes in what we scripted, and therefore know: the prompt, the answer, a tool's output, written files.
//!
//! Any change in these is breaking. The care goes into telling them from agy's own words around them:
//! a tool's result is agy's prose with our text inside, and an answer may repeat that result.

use std::collections::BTreeSet;

use agy_common::script::{Action, Echo};
use serde_json::Value;

use super::phrases::{brief, rewording};
use super::{Change, Pair, Topic};
use crate::records::record::RunRecord;
use crate::suite::fixtures::{self, is_stubbed};
use crate::suite::observation::Output;
use crate::suite::outcome::acp::warning_in;
use crate::suite::outcome::{Format, Outcome};
use crate::suite::scenario::{sandbox_path, written_paths};

/// For two runs with the same outcome.
pub fn changes(pair: &Pair) -> Vec<Change> {
    let mut found = Vec::from_iter(deltas_against_answer(pair));
    if !pair.is_scripted {
        return found;
    }
    found.extend(prompt_change(pair));
    if answer_is_all_ours(pair) {
        let of_answer = answer_change(pair);
        // Under ACP the deltas are the answer.
        let is_same_news = of_answer.is_some() && pair.old.acp.is_some();
        found.extend(of_answer);
        found.extend(deltas_change(pair).filter(|_| !is_same_news));
    }
    found.extend(tool_output_change(pair));
    found.extend(deny_rule_change(pair));
    found
}

fn actions(given: &RunRecord) -> impl Iterator<Item = &Action> {
    given.model.iter().flat_map(|reply| reply.actions())
}

fn prompt_change(pair: &Pair) -> Option<Change> {
    let was = pair.old.observation.model.as_ref()?.prompts.as_ref()?;
    let is = pair.new.observation.model.as_ref()?.prompts.as_ref()?;
    let text = || {
        format!(
            "the prompt, as the model gets it, {}",
            rewording(&was.join("\n"), &is.join("\n"))
        )
    };
    (was != is).then(|| Change::breaking(Topic::Model("prompt"), text()))
}

/// Whether the model answered, and with nothing of agy's own in it.
fn answer_is_all_ours(pair: &Pair) -> bool {
    let was_asked = pair
        .old
        .observation
        .model
        .as_ref()
        .map_or(!pair.given.model.is_empty(), |it| it.requests > 0);
    let repeats_agy = actions(pair.given).any(|action| {
        matches!(
            action,
            Action::Echo(Echo::Result | Echo::Message | Echo::Request)
        )
    });
    // A terminal mixes agy's notices about a failure into the text.
    let has_notices = pair.old.format == Format::Text
        && pair.old.classification.outcome != Outcome::Answered
        && pair.old.observation.stdout.contains("\r\n");
    was_asked && !repeats_agy && !has_notices
}

/// The answer of each turn.
fn answers<'a>(output: &'a Output) -> Vec<&'a str> {
    if let Some(acp) = &output.acp {
        return acp.turns.iter().map(|turn| turn.text.as_str()).collect();
    }
    if output.format == Format::Text {
        return vec![&output.observation.stdout];
    }
    output
        .payloads("result")
        .filter_map(|result| result["response"].as_str())
        .collect()
}

fn answer_topic(output: &Output) -> Topic {
    if output.acp.is_some() {
        Topic::Event("update[agent_message_chunk]".into())
    } else if output.format == Format::Text {
        Topic::Stdout
    } else {
        Topic::Field("result.response".into())
    }
}

fn answer_change(pair: &Pair) -> Option<Change> {
    let (was, is) = answers(&pair.old)
        .into_iter()
        .zip(answers(&pair.new))
        .find(|(was, is)| was != is)?;
    Some(Change::breaking(
        answer_topic(&pair.old),
        format!("the answer {}", rewording(was, is)),
    ))
}

fn deltas(output: &Output) -> String {
    if let Some(acp) = &output.acp {
        // This includes what comes after the last reply.
        let chunks = acp
            .updates()
            .filter(|update| update["sessionUpdate"] == "agent_message_chunk");
        let of_model = chunks.filter(|update| warning_in(update).is_none());
        return of_model
            .filter_map(|update| update["content"]["text"].as_str())
            .collect();
    }
    let answer_steps = output
        .payloads("step_update")
        .filter(|step| step["step_type"] == "agent_response");
    answer_steps
        .filter_map(|step| step["text_delta"].as_str())
        .collect()
}

fn deltas_topic() -> Topic {
    Topic::Field("step[agent_response].text_delta".into())
}

fn deltas_change(pair: &Pair) -> Option<Change> {
    let was = deltas(&pair.old);
    let is = deltas(&pair.new);
    (was != is).then(|| {
        Change::breaking(
            deltas_topic(),
            format!("the text of the deltas {}", rewording(&was, &is)),
        )
    })
}

/// Whoever wrote the answer, its deltas must go on adding up to it.
fn deltas_against_answer(pair: &Pair) -> Option<Change> {
    let add_up = |output: &Output| deltas(output) == answers(output).concat();
    let is_judged_above = pair.is_scripted && answer_is_all_ours(pair);
    (pair.old.format == Format::StreamJson
        && !is_judged_above
        && add_up(&pair.old)
        && !add_up(&pair.new))
    .then(|| Change::breaking(deltas_topic(), "the deltas no longer add up to the answer"))
}

/// Our text in a tool's result is the proof that the tool ran, and that its output arrived.
fn tool_output_change(pair: &Pair) -> Option<Change> {
    let mut places = vec![(
        "the tool's step",
        step_outputs(&pair.old),
        step_outputs(&pair.new),
    )];
    if pair.old.acp.is_some() {
        places.push((
            "the tool's raw output",
            raw_outputs(&pair.old),
            raw_outputs(&pair.new),
        ));
    }
    if !answer_is_all_ours(pair) {
        places.push((
            "the answer",
            answers(&pair.old).join("\n"),
            answers(&pair.new).join("\n"),
        ));
    }
    if let (Some(was), Some(is)) = (model_results(&pair.old), model_results(&pair.new)) {
        places.insert(0, ("the result that the model gets", was, is));
    }
    for (place, was, is) in places {
        let was = without_commands(&was, pair.given);
        let is = without_commands(&is, pair.given);
        let ours_before = our_pieces(&was, pair.given);
        if let Some(lost) = ours_before.iter().find(|piece| !has_piece(&is, piece)) {
            let text = format!(
                "{place} no longer holds `{}`: the action is refused, or its output lost",
                brief(lost)
            );
            return Some(Change::breaking(Topic::ToolOutput, text));
        }
        // A step that starts to show its output is an addition. Anywhere else the action is new.
        let gained = our_pieces(&is, pair.given)
            .into_iter()
            .find(|piece| !has_piece(&was, piece));
        if let Some(gained) =
            gained.filter(|_| ours_before.is_empty() && !place.starts_with("the tool's"))
        {
            let text = format!(
                "{place} now holds `{}`: the action is allowed, or its output arrives",
                brief(&gained)
            );
            return Some(Change::breaking(Topic::Permission, text));
        }
    }
    None
}

fn model_results(output: &Output) -> Option<String> {
    // Format 1, which has no prompts, has no results either.
    output
        .observation
        .model
        .as_ref()
        .filter(|model| model.prompts.is_some())
        .map(|model| model.results.join("\n"))
}

fn step_outputs(output: &Output) -> String {
    let outputs = output
        .payloads("step_update")
        .map(|step| &step["tool_info"]["output"]);
    let updates = output.acp.iter().flat_map(|acp| acp.updates());
    outputs
        .chain(updates.map(|update| &update["content"][0]["content"]["text"]))
        .filter_map(Value::as_str)
        .collect::<Vec<_>>()
        .join("\n")
}

fn raw_outputs(output: &Output) -> String {
    let updates = output.acp.iter().flat_map(|acp| acp.updates());
    let texts = updates.filter_map(|update| update["rawOutput"]["output"].as_str());
    texts.collect::<Vec<_>>().join("\n")
}

/// A refusal quotes the command, and with it what the command would have printed.
fn without_commands(text: &str, given: &RunRecord) -> String {
    let mut text = text.replace('\r', "");
    for action in actions(given) {
        if let Action::Run { command, .. } = action {
            text = text
                .replace(&Value::from(command.as_str()).to_string(), "")
                .replace(command, "");
        }
    }
    text
}

/// The parts of `text` that come from the scenario, a stub or the lab, and not from agy.
fn our_pieces(text: &str, given: &RunRecord) -> BTreeSet<String> {
    let mut pieces: BTreeSet<_> = scripted_pieces(given)
        .into_iter()
        .filter(|piece| has_piece(text, piece))
        .collect();
    let calls_mcp = actions(given).any(|action| matches!(action, Action::Mcp { .. }));
    for line in text.lines().map(str::trim) {
        let is_of_lab = line.parse::<f64>().is_ok()
            || ["arguments: ", "env: ", "cwd: "]
                .iter()
                .any(|it| line.starts_with(it));
        if let Some(start) = line.find("stub: ") {
            pieces.insert(line[start..].to_owned());
        } else if (calls_mcp && is_of_lab) || line == "{workspace}" {
            pieces.insert(line.to_owned());
        }
    }
    pieces
}

/// What the script's actions give back when they work, as far as the scenario tells.
fn scripted_pieces(given: &RunRecord) -> Vec<String> {
    /// Enough lines of a long file to tell whether it was read.
    const MOST_LINES: usize = 20;
    let mut pieces = Vec::new();
    for action in actions(given) {
        match action {
            Action::Say { text, .. } => pieces.extend(text.lines().take(MOST_LINES)),
            Action::Run { command, .. } => pieces.extend(echoed_words(command)),
            Action::Fetch { .. } => pieces.push(fixtures::PAGE_TEXT),
            Action::Mcp { .. } => pieces.extend([fixtures::SECRET_WORD, "MIDDLE"]),
            Action::Read { path } => {
                let content = sandbox_path(path)
                    .ok()
                    .and_then(|path| given.files.get(&path));
                pieces.extend(
                    content
                        .iter()
                        .flat_map(|content| content.lines())
                        .take(MOST_LINES),
                );
            }
            _ => {}
        }
    }
    pieces
        .into_iter()
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
        .map(String::from)
        .collect()
}

/// The argument of each `echo` in a command line.
fn echoed_words(command: &str) -> impl Iterator<Item = &str> {
    let parts = command.split([';', '&', '|', '\n']).map(str::trim);
    parts
        .filter_map(|part| part.strip_prefix("echo "))
        .map(|words| words.trim_matches(['\'', '"']))
}

/// Whether `piece` stands in `text`, and not merely inside a longer word.
fn has_piece(text: &str, piece: &str) -> bool {
    text.match_indices(piece).any(|(start, _)| {
        let continues_a_word = text[..start].ends_with(char::is_alphanumeric);
        !continues_a_word && !text[start + piece.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Where a command leaves no effect that we could see, only agy's message tells that a deny rule stopped it.
fn deny_rule_change(pair: &Pair) -> Option<Change> {
    let has_unseen_effect = |action: &Action| match action {
        Action::Run { command, .. } => {
            !is_stubbed(command) && echoed_words(command).next().is_none()
        }
        Action::Call { .. } => true,
        _ => false,
    };
    let is_denied = |output: &Output| {
        let texts = [
            &output.observation.stdout,
            &model_results(output).unwrap_or_default(),
        ];
        texts
            .iter()
            .any(|text| text.contains("deny rule") || text.contains("Permission denied for"))
    };
    if !actions(pair.given).any(has_unseen_effect) {
        return None;
    }
    let text = match (is_denied(&pair.old), is_denied(&pair.new)) {
        (true, false) => "an action under a deny rule was refused and no longer is",
        (false, true) => "an action under a deny rule is now refused",
        _ => return None,
    };
    Some(Change::breaking(Topic::Permission, text))
}

/// Files that come, go or hold something else, whatever the outcome.
pub fn file_changes(pair: &Pair) -> Vec<Change> {
    let before = pair.old.observation;
    let after = pair.new.observation;
    let contents = before
        .contents
        .iter()
        .chain(&after.contents)
        .flat_map(|contents| contents.keys());
    let listed = before
        .files
        .keys()
        .chain(after.files.keys())
        .chain(&before.removed)
        .chain(&after.removed);
    let paths: BTreeSet<_> = listed.chain(contents).collect();
    paths
        .into_iter()
        .filter_map(|path| file_change(pair, path))
        .collect()
}

fn file_change(pair: &Pair, path: &str) -> Option<Change> {
    let what = Topic::File(path.into());
    let is_scripted = written_paths(&pair.given.model).any(|written| written == path);
    let is_agys_own = !is_scripted && (path.starts_with("{gemini}") || path.starts_with("{home}"));
    match (
        exists(&pair.old, pair.given, path)?,
        exists(&pair.new, pair.given, path)?,
    ) {
        (true, false) => Some(Change::breaking(
            what,
            format!("{path} is no longer there afterwards"),
        )),
        (false, true) if is_agys_own => Some(Change::notable(
            what,
            format!("{path} is now there afterwards"),
        )),
        (false, true) => Some(Change::breaking(
            what,
            format!("{path} is now there afterwards"),
        )),
        (false, false) => None,
        (true, true) => {
            let was = content(&pair.old, pair.given, path)?;
            let is = content(&pair.new, pair.given, path).filter(|is| *is != was)?;
            // A file that a flag names, such as a log, is in agy's words.
            let is_prose = is_agys_own
                || (!is_scripted && pair.given.args.iter().any(|arg| arg.ends_with(path)));
            let text = format!("{path} {}", rewording(was, is));
            let is_payload = pair.is_scripted && !is_prose;
            Some(if is_payload || is.is_empty() {
                Change::breaking(what, text)
            } else {
                Change::notable(what, text)
            })
        }
    }
}

/// `None` if that side did not look.
fn exists(output: &Output, given: &RunRecord, path: &str) -> Option<bool> {
    let seen = output.observation;
    if let Some(exists) = seen.files.get(path) {
        Some(*exists)
    } else if given.files.contains_key(path) {
        Some(!seen.removed.iter().any(|removed| removed == path))
    } else {
        let is_listed = ["{workspace}/", "{outside}/"]
            .iter()
            .any(|folder| path.starts_with(folder));
        (is_listed && !path.contains("/.git/")).then_some(false)
    }
}

/// `None` if that side's record does not hold it.
fn content<'a>(output: &Output<'a>, given: &'a RunRecord, path: &str) -> Option<&'a str> {
    let recorded = output.observation.contents.as_ref()?.get(path);
    let is_surveyed = path.starts_with("{workspace}/") || path.starts_with("{outside}/");
    // The survey leaves out a given file that is unchanged.
    recorded
        .or(given.files.get(path).filter(|_| is_surveyed))
        .map(String::as_str)
}
