//! What an invocation was given and what it printed, as labelled texts of a bounded length.

use serde::Serialize;
use serde_json::json;

use super::text::excerpt;
use crate::records::record::RunRecord;
use crate::support::text::command_line;

/// What a scenario's page shows of one stream or input, in bytes.
pub const LONGEST_TEXT: usize = 6000;

#[derive(Serialize)]
pub struct LabelledText {
    label: String,
    text: String,
}

#[derive(Serialize)]
pub struct InvocationInputs {
    command: String,
    inputs: Vec<LabelledText>,
}

impl LabelledText {
    pub fn new(label: &str, text: &str, most_bytes: usize) -> Self {
        Self {
            label: label.into(),
            text: excerpt(text, most_bytes),
        }
    }
}

impl InvocationInputs {
    pub fn new(run: &RunRecord) -> Self {
        let mut inputs = Vec::new();
        let mut add =
            |label: &str, text: &str| inputs.push(LabelledText::new(label, text, LONGEST_TEXT));
        if let Some(folder) = &run.cwd {
            add("started in", folder);
        }
        for (name, value) in &run.env {
            add(&format!("${name}"), value);
        }
        if !run.stdin.is_empty() {
            add("stdin", &run.stdin);
        }
        if let Some(settings) = &run.settings {
            add("settings.json", &json!(settings).to_string());
        }
        for (path, content) in &run.files {
            add(path, content);
        }
        if !run.model.is_empty() {
            let replies: Vec<_> = run
                .model
                .iter()
                .map(|reply| json!(reply).to_string())
                .collect();
            add("the model's replies", &replies.join("\n"));
        }
        Self {
            command: excerpt(&command(run), LONGEST_TEXT),
            inputs,
        }
    }
}

pub fn command(run: &RunRecord) -> String {
    let mut words = vec!["agy"];
    words.extend(run.args.iter().map(String::as_str));
    command_line(words)
}

/// Runs that had other inputs than the top of the page shows come with their commands.
pub fn outputs(runs: &[RunRecord], has_other_inputs: bool) -> Vec<LabelledText> {
    let mut outputs = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let observed = &run.observed;
        let mut add = |name: &str, text: &str| {
            let mut output = LabelledText::new(name, text, LONGEST_TEXT);
            if runs.len() > 1 {
                output.label += &format!(" of invocation {} ({})", index + 1, observed.ending);
            }
            outputs.push(output);
        };
        if has_other_inputs {
            add("command", &command(run));
        }
        add("stdout", &with_short_lines(&observed.stdout));
        if !observed.stderr.is_empty() {
            add("stderr", &observed.stderr);
        }
        let files = observed.files.iter().filter(|(_, exists)| **exists);
        let paths: Vec<_> = files.map(|(path, _)| path.as_str()).collect();
        if !paths.is_empty() {
            add("files afterwards", &paths.join("\n"));
        }
    }
    outputs
}

/// A long stream loses the ends of its lines first, so that its last events are still there.
fn with_short_lines(stream: &str) -> String {
    const LONGEST_LINE: usize = 450;
    if stream.len() <= LONGEST_TEXT || stream.lines().count() < 2 {
        return stream.into();
    }
    let lines: Vec<_> = stream
        .lines()
        .map(|line| excerpt(line, LONGEST_LINE))
        .collect();
    lines.join("\n")
}

/// How a run ended, for a list of many: the last line of stdout, which holds the result, and stderr.
pub fn last_words(run: &RunRecord) -> Vec<LabelledText> {
    const LONGEST: usize = 700;
    let stdout = &run.observed.stdout;
    let label = if stdout.lines().count() > 1 {
        "end of stdout"
    } else {
        "stdout"
    };
    let mut texts = vec![LabelledText::new(
        label,
        stdout.lines().last().unwrap_or_default(),
        LONGEST,
    )];
    if !run.observed.stderr.is_empty() {
        texts.push(LabelledText::new("stderr", &run.observed.stderr, LONGEST));
    }
    texts
}
