//! Reads agy's transcript of a conversation, for the steps that text and `json` output lack.
//!
//! A transcript holds every turn of its conversation, so a turn of a run is looked for by its prompt and its answer.

use std::path::{Path, PathBuf};

use agy_common::script::{FINISH_NOTES, unwrap_prompt};
use serde_json::{Map, Value, json};

use super::run::{Call, CallEnd, Reply, Run, Step, Turn, without_times};
use crate::suite::outcome::Outcome;

/// The first is uncut.
const FILE_NAMES: [&str; 2] = ["transcript_full.jsonl", "transcript.jsonl"];
const READING_TOOLS: [&str; 2] = ["read_file", "view_file"];

#[derive(Debug, Default)]
pub struct Transcript {
    turns: Vec<WrittenTurn>,
}

#[derive(Debug)]
struct WrittenTurn {
    prompt: String,
    steps: Vec<Step>,
}

#[derive(Debug, thiserror::Error)]
#[error("line {0} is no step of agy's transcript")]
pub struct NotATranscript(usize);

/// The folder below `.gemini` that has a folder for each conversation.
pub fn conversations_in(app_data: &Path) -> PathBuf {
    app_data.join("brain")
}

/// The transcript in a conversation's folder, if it has one.
pub fn file_in(conversation: &Path) -> Option<PathBuf> {
    let logs = conversation.join(".system_generated").join("logs");
    let mut files = FILE_NAMES.iter().map(|name| logs.join(name));
    files.find(|file| file.is_file())
}

/// Whether saved text is a transcript, and not output.
pub fn is_one(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    serde_json::from_str(first).is_ok_and(|line| is_step(&line))
}

fn is_step(line: &Value) -> bool {
    line["step_index"].is_u64() && line["source"].is_string() && line["type"].is_string()
}

impl Transcript {
    pub fn parse(text: &str) -> Result<Self, NotATranscript> {
        let mut lines = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            if !line.trim().is_empty() {
                let step = serde_json::from_str(line).ok().filter(is_step);
                lines.push(step.ok_or(NotATranscript(number))?);
            }
        }
        // A background task is written when it ends.
        lines.sort_by_key(|line: &Value| line["step_index"].as_u64());
        let mut transcript = Self::default();
        lines.iter().for_each(|line| transcript.add(line));
        Ok(transcript)
    }

    fn add(&mut self, line: &Value) {
        let content = line["content"].as_str().unwrap_or_default();
        if line["type"] == "USER_INPUT"
            && let Some(prompt) = unwrap_prompt(content)
        {
            self.turns.push(WrittenTurn {
                prompt: prompt.into(),
                steps: Vec::new(),
            });
            return;
        }
        let Some(WrittenTurn { steps, .. }) = self.turns.last_mut() else {
            return;
        };
        match line["type"].as_str().unwrap_or_default() {
            "USER_INPUT" => steps.push(Step::Reminder),
            "ERROR_MESSAGE" => steps.push(Step::Error),
            "PLANNER_RESPONSE" => add_reply(steps, line),
            _ if line["source"] == "MODEL" => end_call(steps, line),
            _ => {}
        }
    }

    /// Gives `turn` the steps of the latest turn that has its answer, and its prompt where that is known.
    pub fn complete(&self, turn: &mut Turn) {
        let answer = turn.response().trim();
        let fits = |written: &&WrittenTurn| {
            let prompt = turn.prompt.as_deref().unwrap_or_default();
            let is_cut_short = matches!(turn.outcome, Outcome::TimedOut | Outcome::Interrupted);
            let said = response(&written.steps);
            written.prompt.contains(prompt.trim())
                && (said.trim() == answer || (is_cut_short && answer.starts_with(said.trim())))
        };
        let Some(written) = self.turns.iter().rev().find(fits) else {
            return;
        };
        let mut steps = written.steps.clone();
        let unwritten = answer.strip_prefix(response(&steps).trim());
        if let Some(rest) = unwritten.filter(|rest| !rest.is_empty()) {
            steps.push(Step::Reply(Reply {
                deltas: vec![rest.trim_start().into()],
                ..Reply::default()
            }));
        }
        turn.prompt.get_or_insert_with(|| written.prompt.clone());
        turn.steps = Some(steps);
    }

    /// The conversation as one run, for when its output was not kept.
    pub fn into_run(self) -> Run {
        let turns = self.turns.into_iter().map(|WrittenTurn { prompt, steps }| {
            let outcome = match steps.last() {
                Some(Step::Reply(_) | Step::Finish) => Outcome::Answered,
                Some(Step::Error) => Outcome::ModelError,
                Some(Step::Call(call)) if call.end != CallEnd::Unfinished => Outcome::Denied,
                _ => Outcome::Interrupted,
            };
            Turn {
                prompt: Some(prompt),
                result: json!({"response": response(&steps)}),
                steps: Some(steps),
                outcome,
            }
        });
        Run {
            turns: turns.collect(),
            ..Run::default()
        }
    }
}

/// The `response` that agy makes of these steps.
fn response(steps: &[Step]) -> String {
    let mut response = String::new();
    for step in steps {
        if let Step::Reply(reply) = step {
            response.push_str(&reply.text());
        }
    }
    response
}

fn add_reply(steps: &mut Vec<Step>, line: &Value) {
    let mut text = line["content"].as_str().unwrap_or_default().to_owned();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let mut calls = Vec::new();
    for call in line["tool_calls"].as_array().into_iter().flatten() {
        let mut arguments = arguments_of(call);
        match call["name"].as_str().unwrap_or_default() {
            // agy prints the object as the answer's last line.
            "finish" => {
                arguments.sort_keys();
                text.push_str(&go_json(&arguments.into()));
                text.push('\n');
                calls.push(Step::Finish);
            }
            "ask_question" => calls.push(Step::Question),
            name => {
                arguments.retain(|key, _| FINISH_NOTES.iter().all(|(note, _)| note != key));
                calls.push(Step::Call(Call {
                    name: name.into(),
                    arguments,
                    end: CallEnd::Unfinished,
                    seconds: 0.0,
                }));
            }
        }
    }
    let counts = ["input_tokens", "output_tokens", "cache_read_tokens"];
    steps.push(Step::Reply(Reply {
        deltas: Vec::from_iter(Some(text).filter(|text| !text.is_empty())),
        usage: counts
            .map(|name| (name, line[name].clone()))
            .into_iter()
            .collect(),
        has_ended: true,
    }));
    steps.append(&mut calls);
}

/// JSON as agy prints it, with Go's escapes.
pub fn go_json(value: &Value) -> String {
    let mut text = value.to_string();
    for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        text = text.replace(special, &format!("\\u{:04x}", u32::from(special)));
    }
    text
}

/// Each argument is JSON inside a string.
fn arguments_of(call: &Value) -> Map<String, Value> {
    let mut arguments = call["args"].as_object().cloned().unwrap_or_default();
    for value in arguments.values_mut() {
        if let Some(Ok(inner)) = value.as_str().map(serde_json::from_str) {
            *value = inner;
        }
    }
    arguments
}

/// Results come in the order of their calls.
fn end_call(steps: &mut [Step], line: &Value) {
    let latest_reply = steps
        .iter()
        .rposition(|step| matches!(step, Step::Reply(_)));
    let mut later = steps[latest_reply.unwrap_or_default()..].iter_mut();
    let open = later.find_map(|step| match step {
        Step::Call(call) if call.end == CallEnd::Unfinished => Some(call),
        _ => None,
    });
    let Some(call) = open else { return };
    let text = without_times(line["content"].as_str().unwrap_or_default()).replace("\r\n", "\n");
    call.end = if line["status"] == "ERROR" {
        CallEnd::Failure(text)
    } else if READING_TOOLS.contains(&call.name.as_str()) {
        // A caller sees no more of a file than its size, and its content is the user's.
        CallEnd::Output(size_of_file(&text))
    } else {
        CallEnd::Output(text)
    };
}

/// The older tool states the size above the lines that it shows.
fn size_of_file(shown: &str) -> String {
    let stated = |label: &str| shown.lines().find_map(|line| line.strip_prefix(label));
    match (stated("Total Lines: "), stated("Total Bytes: ")) {
        (Some(lines), Some(bytes)) => format!("{lines} lines, {bytes} bytes"),
        _ => format!("{} lines, {} bytes", shown.lines().count(), shown.len()),
    }
}
