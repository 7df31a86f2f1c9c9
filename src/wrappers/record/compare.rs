//! Where a playback differs from the recorded run. Both are scrubbed.
//!
//! Left aside is what no script decides: ids, times, where deltas are cut, and the `system_message` steps.

use std::fmt;

use serde_json::Value;

use super::replies::{split_finish, usage};
use super::run::{CallEnd, Run, Step, Turn};
use crate::suite::outcome::Format;
use crate::support::text::one_line;

const RESULT_FIELDS: [&str; 4] = [
    "status",
    "finished_reason",
    "denied_actions",
    "structured_output",
];
/// How much of a long text is shown, before and after the place where it differs.
const SHOWN_BEFORE: usize = 40;
const SHOWN_AFTER: usize = 80;

pub struct Difference {
    place: String,
    recorded: String,
    played: String,
}

/// `turns_before` were in earlier runs of the recording.
pub fn runs(recorded: &Run, played: &Run, turns_before: usize) -> Vec<Difference> {
    let mut found = Differences::default();
    if recorded.turns.is_empty() {
        let said = |run: &Run| {
            let last = run.other_results.last().unwrap_or(&Value::Null);
            format!("{} {} {}", last["status"], last["response"], last["error"])
        };
        found.compare("the result", said(recorded), said(played));
    }
    for (index, turn) in recorded.turns.iter().enumerate() {
        let name = format!("turn {}", turns_before + index + 1);
        let Some(played_turn) = played.turns.get(index) else {
            let why = played.other_results.last().map(|result| &result["error"]);
            let why = why.and_then(Value::as_str).unwrap_or("it had ended");
            found.compare(&name, turn.outcome.to_string(), format!("no turn: {why}"));
            break;
        };
        found.compare_turns(&name, recorded, turn, played_turn);
    }
    // A run that was killed has no result, and its playback is asked to end.
    let was_killed = recorded
        .turns
        .last()
        .is_some_and(|turn| turn.result.is_null());
    if let (Some(ending), Some(played_ending), false) = (recorded.ending, played.ending, was_killed)
    {
        found.compare("the end", ending.to_string(), played_ending.to_string());
    }
    found.0
}

#[derive(Default)]
struct Differences(Vec<Difference>);

impl Differences {
    fn compare(&mut self, place: &str, recorded: String, played: String) {
        if recorded != played {
            self.0.push(Difference {
                place: place.into(),
                recorded,
                played,
            });
        }
    }

    fn compare_turns(&mut self, name: &str, run: &Run, recorded: &Turn, played: &Turn) {
        if run.format == Format::StreamJson {
            // Whoever publishes a capture may have taken the counts out.
            let has_counts =
                |step: &Step| matches!(step, Step::Reply(reply) if usage(&reply.usage).is_some());
            let with_usage = recorded.steps.iter().flatten().any(has_counts);
            let [recorded, played] = [recorded, played].map(|turn| steps(run, turn, with_usage));
            self.compare_steps(name, recorded, played);
        }
        if recorded.result.is_null() {
            return;
        }
        let mut compare = |what: &str, of: &dyn Fn(&Turn) -> String| {
            self.compare(&format!("{name}, {what}"), of(recorded), of(played));
        };
        compare("outcome", &|turn| turn.outcome.to_string());
        compare("response", &|turn| answer(turn.response(), run));
        // The details are Go's rendering of a body that is not known, and killed tasks are listed with ids and times.
        compare("error", &|turn| {
            let error = turn.error().split(", Details: ").next();
            let error = error.and_then(|error| error.split("; terminated ").next());
            error.unwrap_or_default().into()
        });
        if run.format != Format::Text {
            for field in RESULT_FIELDS {
                compare(field, &|turn| turn.result[field].to_string());
            }
        }
    }

    /// After one step too many or too few, all the later ones would differ.
    fn compare_steps(&mut self, name: &str, recorded: Vec<String>, played: Vec<String>) {
        let step = |steps: &[String], index: usize| {
            steps.get(index).cloned().unwrap_or("no more steps".into())
        };
        for index in 0..recorded.len().max(played.len()) {
            let is_different = recorded.get(index) != played.get(index);
            let place = format!("{name}, step {}", index + 1);
            self.compare(&place, step(&recorded, index), step(&played, index));
            if is_different && recorded.len() != played.len() {
                break;
            }
        }
    }
}

fn steps(run: &Run, turn: &Turn, with_usage: bool) -> Vec<String> {
    let mut described = Vec::new();
    for step in turn.steps.iter().flatten() {
        described.push(match step {
            // A playback starts a new conversation, and in old releases that has a checkpoint.
            Step::Checkpoint if run.is_resumed => continue,
            Step::Reply(reply) => {
                let state = if reply.has_ended { "" } else { "unfinished " };
                let counts = usage(&reply.usage)
                    .filter(|_| with_usage)
                    .map_or(Value::Null, Value::Object);
                format!(
                    "{state}reply {:?}, usage {counts}",
                    answer(&reply.text(), run)
                )
            }
            Step::Call(call) => {
                let mut arguments = Value::Object(call.arguments.clone());
                arguments.sort_all_objects();
                let end = match &call.end {
                    CallEnd::Output(output) => format!("gives {output:?}"),
                    CallEnd::Failure(message) => format!("fails with {message:?}"),
                    CallEnd::Unfinished => "does not end".into(),
                };
                format!("{} {arguments} {end}", call.name)
            }
            Step::Error => "a failed request".into(),
            Step::Question => "a question".into(),
            Step::Finish => "finish".into(),
            Step::Reminder => "a reminder to finish".into(),
            Step::Checkpoint => "a checkpoint".into(),
        });
    }
    described
}

/// Under a schema, the notes that the model adds to its object are not recorded.
fn answer(text: &str, run: &Run) -> String {
    if run.schema.is_none() {
        return text.into();
    }
    let (before, handed_in) = split_finish(text);
    let mut handed_in = Value::Object(handed_in);
    handed_in.sort_all_objects();
    format!("{before}{handed_in}")
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.recorded.bytes().zip(self.played.bytes());
        let common = pairs.take_while(|(first, second)| first == second).count();
        let excerpt = |text: &str| {
            let start = text.floor_char_boundary(common.saturating_sub(SHOWN_BEFORE));
            let lead = if start > 0 { "…" } else { "" };
            let rest = crate::support::text::shortened(&text[start..], SHOWN_BEFORE + SHOWN_AFTER);
            format!("{lead}{}", one_line(&rest))
        };
        write!(
            formatter,
            "{}\n  recorded: {}\n  the fake: {}",
            self.place,
            excerpt(&self.recorded),
            excerpt(&self.played)
        )
    }
}
