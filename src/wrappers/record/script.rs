//! Puts the steps of all runs together, says which prompt takes which, and writes them as a file that is easy to edit.

use serde_json::{Map, Value, json};

use super::calls::object;
use super::privacy::Scrubber;
use super::replies;
use super::run::Run;
use crate::support::text::add_line;

const SIGNED_OUT: &str = "authentication failed";
/// The most of a prompt's line that a step is known by, in bytes.
const LONGEST_EXCERPT: usize = 72;
/// The keys whose lists of tables are written as tables of their own.
const NESTED_LISTS: [&str; 3] = ["step", "model", "calls"];

type Table = Map<String, Value>;

pub struct RecordedScript(Table);

impl RecordedScript {
    /// `runs` are scrubbed, but for their prompts. Those that asked no model count only if none did.
    pub fn of(runs: &[Run], scrubber: &Scrubber) -> Self {
        let mut prompts = Vec::new();
        let mut steps = Vec::new();
        for run in runs {
            for turn in &run.turns {
                prompts.push(turn.prompt.as_deref());
                steps.push(replies::step(run, turn));
            }
        }
        if steps.is_empty() {
            return Self(runs.last().map(without_model).unwrap_or_default());
        }
        let excerpts = excerpts(&prompts, scrubber);
        let mut written = Vec::new();
        for (index, step) in steps.into_iter().enumerate() {
            let mut keys = Table::new();
            keys.extend(excerpts[index].map(|text| ("prompt".into(), text.into())));
            if excerpts[index + 1..].contains(&excerpts[index]) {
                keys.insert("times".into(), 1.into());
            }
            keys.extend(step);
            written.push(Value::Object(keys));
        }
        Self(object(json!({"step": written})))
    }

    pub fn json(&self) -> String {
        format!("{:#}\n", Value::Object(self.0.clone()))
    }

    /// `None` if it holds what TOML cannot, such as `null`. Each of `remarks` becomes a comment at the top.
    pub fn toml(&self, remarks: &[String]) -> Option<String> {
        let mut text = String::new();
        for remark in remarks {
            add_line!(text, "# {remark}");
        }
        write_table(&mut text, "", &self.0)?;
        Some(text)
    }
}

/// agy answered or refused by itself, so all there is to keep is what it printed.
fn without_model(run: &Run) -> Table {
    let error = run
        .other_results
        .last()
        .and_then(|result| result["error"].as_str());
    if error.is_some_and(|error| error.contains(SIGNED_OUT)) {
        return object(json!({"signed_out": true}));
    }
    let exit = run.ending.and_then(|ending| ending.exit_code());
    let mut step = json!({"stdout": run.stdout, "exit": exit.unwrap_or(error.is_some().into())});
    if !run.stderr.is_empty() {
        step["stderr"] = run.stderr.as_str().into();
    } else if let Some(error) = error {
        step["stderr"] = format!("error: {error}\n").into();
    }
    object(json!({"step": [step]}))
}

/// For each prompt, a piece that no different prompt has. If one has no such piece, the steps go by their order alone.
fn excerpts<'a>(prompts: &[Option<&'a str>], scrubber: &Scrubber) -> Vec<Option<&'a str>> {
    let excerpt = |prompt: &Option<&'a str>| {
        let others = || prompts.iter().filter(|other| *other != prompt);
        others().next()?;
        let mut pieces = prompt.as_ref()?.lines().rev().map(|line| {
            let line = line.trim();
            line[..line.floor_char_boundary(LONGEST_EXCERPT)].trim_end()
        });
        pieces.find(|piece| {
            others().all(|other| other.is_some_and(|other| !other.contains(piece)))
                && scrubber.leaves_alone(piece, prompt.unwrap_or_default())
        })
    };
    let found: Option<Vec<_>> = prompts.iter().map(excerpt).collect();
    match found {
        Some(found) => found.into_iter().map(Some).collect(),
        None => vec![None; prompts.len()],
    }
}

fn write_table(text: &mut String, path: &str, table: &Table) -> Option<()> {
    let is_nested = |key: &str| NESTED_LISTS.contains(&key);
    for (key, value) in table.iter().filter(|(key, _)| !is_nested(key)) {
        add_line!(text, "{key} = {}", toml::Value::try_from(value).ok()?);
    }
    for (key, list) in table.iter().filter(|(key, _)| is_nested(key)) {
        let path = format!("{path}{key}");
        for item in list.as_array()? {
            add_line!(text, "\n[[{path}]]");
            write_table(text, &format!("{path}."), item.as_object()?)?;
        }
    }
    Some(())
}
