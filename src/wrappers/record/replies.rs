//! Makes a step of a script from a turn: what the model must reply for agy to do the same again.

use agy_common::script::FINISH_NOTES;
use serde_json::{Map, Value, json};

use super::calls::{self, Permission, object};
use super::failures;
use super::run::{Call, CallEnd, Reply, Run, Step, Turn};
use super::tasks::{self, Tasks};
use crate::suite::outcome::{Format, Outcome};

/// A text is written as its deltas only if they are this many. Others are cut by the fake, which keeps a script short.
const DELTAS_KEPT: std::ops::RangeInclusive<usize> = 3..=12;
const TOKEN_COUNTS: [&str; 4] = [
    "input_tokens",
    "output_tokens",
    "thinking_tokens",
    "cache_read_tokens",
];

type Table = Map<String, Value>;

/// One request to the model, with all that came of it.
#[derive(Default)]
struct Exchange {
    reply: Reply,
    calls: Vec<Table>,
    /// The request failed, perhaps after some text.
    has_failed: bool,
    /// The reply has no call, and yet the turn of a playback goes on: with a reminder, or by waiting for a task.
    is_followed: bool,
}

/// The keys of the script's step for `turn`, but for those that choose the prompt.
pub fn step(run: &Run, turn: &Turn) -> Table {
    let steps = turn
        .steps
        .clone()
        .unwrap_or_else(|| likely_steps(run, turn));
    let refused = refused_call(turn, &steps);
    let mut table = Table::new();
    if let Some(Step::Call(call)) = refused.map(|index| &steps[index])
        && run.format == Format::StreamJson
    {
        let has_failed = matches!(call.end, CallEnd::Failure(_));
        let state = if has_failed { "error" } else { "done" };
        table.insert("refused_step".into(), state.into());
    }
    if turn.outcome == Outcome::TimedOut {
        table.insert("expire_deadline".into(), true.into());
    }
    let exchanges = exchanges(run, &steps, refused, &tasks::find(&steps, turn.outcome));
    let mut replies = replies(turn, &exchanges);
    if steps.last() == Some(&Step::Checkpoint) && turn.outcome == Outcome::Answered {
        // `/compact` shows nobody its summary.
        replies.push(json!({"say": "A summary of the conversation."}));
    }
    table.insert("model".into(), replies.into());
    table
}

/// The fewest steps that come to the turn's result.
fn likely_steps(run: &Run, turn: &Turn) -> Vec<Step> {
    let is_cut_short = matches!(turn.outcome, Outcome::TimedOut | Outcome::Interrupted);
    let mut steps = vec![Step::Reply(Reply {
        deltas: vec![turn.response().into()],
        // A result counts all the turns of its conversation.
        usage: if run.is_resumed {
            Value::Null
        } else {
            turn.result["usage"].clone()
        },
        has_ended: !is_cut_short,
    })];
    match turn.outcome {
        Outcome::Denied => steps.push(Step::Call(calls::needing(
            turn.denied_action().unwrap_or_default(),
        ))),
        Outcome::ModelError => steps.push(Step::Error),
        _ if !turn.result["structured_output"].is_null() => steps.push(Step::Finish),
        _ => {}
    }
    if turn.outcome != Outcome::ModelError && failures::is_got_over(&turn.result) {
        steps.insert(0, Step::Error);
    }
    steps
}

/// The index of the call that nobody could approve. It belongs to the last reply, and may look as if it had run.
fn refused_call(turn: &Turn, steps: &[Step]) -> Option<usize> {
    if turn.outcome != Outcome::Denied {
        return None;
    }
    let start = steps
        .iter()
        .rposition(|step| matches!(step, Step::Reply(_)))?;
    let first_that = |fits: &dyn Fn(&Call) -> bool| {
        (start..steps.len()).find(|&index| matches!(&steps[index], Step::Call(call) if fits(call)))
    };
    let says_so = |call: &Call| matches!(&call.end, CallEnd::Failure(text) | CallEnd::Output(text) if text.contains("user denied permission"));
    let has_no_output = |call: &Call| call.end == CallEnd::Output(String::new());
    let needs_it = |call: &Call| Some(calls::permission_name(call)) == turn.denied_action();
    first_that(&says_so)
        .or_else(|| first_that(&|call| has_no_output(call) && needs_it(call)))
        .or_else(|| first_that(&has_no_output))
        .or_else(|| first_that(&|_| true))
}

fn exchanges(run: &Run, steps: &[Step], refused: Option<usize>, tasks: &Tasks) -> Vec<Exchange> {
    let mut exchanges: Vec<Exchange> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let is_open =
            |last: &Exchange| !last.has_failed && (last.calls.is_empty() || *step != Step::Error);
        if matches!(step, Step::Reply(_)) || !exchanges.last().is_some_and(is_open) {
            exchanges.push(Exchange::default());
        }
        let Some(exchange) = exchanges.last_mut() else {
            continue;
        };
        match step {
            Step::Reply(reply) => {
                exchange.reply = reply.clone();
                exchange.is_followed = tasks.waits.contains(&index);
            }
            Step::Call(call) => {
                let permission = match refused {
                    Some(refused) if index == refused => Permission::Refused,
                    Some(refused) if index > refused => Permission::NotAsked,
                    _ if run.skips_permissions => Permission::Skipped,
                    _ => Permission::Given,
                };
                exchange.calls.push(calls::written(
                    call,
                    permission,
                    tasks.commands.contains(&index),
                ));
            }
            Step::Question => exchange.calls.push(object(json!({"ask": "Which one?"}))),
            Step::Finish => exchange.take_finish(),
            Step::Error => exchange.has_failed = true,
            Step::Reminder => exchange.is_followed = true,
            Step::Checkpoint => {}
        }
    }
    exchanges.retain(|exchange| {
        exchange.has_failed || !exchange.calls.is_empty() || !exchange.reply.text().is_empty()
    });
    join_answers(exchanges, run.schema.is_some())
}

/// A subagent or a timer wakes a model that has answered. Nothing does in a playback, so there it says both texts at once.
fn join_answers(exchanges: Vec<Exchange>, has_schema: bool) -> Vec<Exchange> {
    let is_answer = |exchange: &mut Exchange| {
        exchange.calls.is_empty() && !exchange.has_failed && !exchange.is_followed && !has_schema
    };
    let mut joined: Vec<Exchange> = Vec::new();
    for mut exchange in exchanges {
        if let Some(answer) = joined.pop_if(is_answer) {
            exchange.reply.deltas.splice(..0, answer.reply.deltas);
        }
        joined.push(exchange);
    }
    joined
}

fn replies(turn: &Turn, exchanges: &[Exchange]) -> Vec<Value> {
    let mut replies = Vec::new();
    let ends_in_failure = turn.outcome == Outcome::ModelError;
    let final_reply = failures::final_reply(turn.error());
    for (index, exchange) in exchanges.iter().enumerate() {
        let only_fails_from_here = || exchanges[index..].iter().all(|later| later.has_failed);
        let is_part_of_end = ends_in_failure && only_fails_from_here();
        if !exchange.has_failed {
            replies.push(exchange.written().into());
        } else if !exchange.reply.text().is_empty() {
            let then = failures::spoilt_reply(turn.error()).unwrap_or("break");
            replies.push(json!({"say": exchange.say(), "then": then}));
        } else if !is_part_of_end
            || (index + 1 < exchanges.len() && !failures::is_retried(&final_reply))
        {
            replies.push(failures::passing_failure());
        }
    }
    match turn.outcome {
        Outcome::ModelError if final_reply.get("then").is_none() || replies.is_empty() => {
            replies.push(final_reply);
        }
        Outcome::TimedOut | Outcome::Interrupted | Outcome::Crashed | Outcome::Hung => {
            let is_text =
                |last: &&Exchange| last.calls.is_empty() && !last.has_failed && !last.is_followed;
            if let Some(last) = exchanges.last().filter(is_text) {
                replies.pop();
                replies.push(json!({"say": last.reply.deltas, "then": "hang"}));
            } else {
                replies.push(json!({"hang": true}));
            }
        }
        // An answer with nothing in it would be asked for again.
        _ if replies.is_empty() => replies.push(json!({"say": "\n"})),
        _ => {}
    }
    replies
}

impl Exchange {
    /// agy prints the object that was handed in as the reply's last line.
    fn take_finish(&mut self) {
        let text = self.reply.text();
        let (before, handed_in) = split_finish(&text);
        self.reply.deltas = vec![before.into()];
        self.calls.push(object(json!({"finish": handed_in})));
    }

    fn say(&self) -> Value {
        if DELTAS_KEPT.contains(&self.reply.deltas.len()) {
            return self.reply.deltas.clone().into();
        }
        // agy adds the line feed that an answer lacks.
        let text = self.reply.text();
        let bare = text.strip_suffix('\n');
        bare.filter(|bare| !bare.is_empty() && !bare.ends_with('\n'))
            .unwrap_or(&text)
            .into()
    }

    fn written(&self) -> Table {
        let has_text = !self.reply.text().is_empty();
        let mut written = Table::new();
        if has_text {
            written.insert("say".into(), self.say());
        }
        match &self.calls[..] {
            [] => {}
            [call] if !has_text => written = call.clone(),
            calls => {
                written.insert("calls".into(), calls.to_vec().into());
            }
        }
        written.extend(usage(&self.reply.usage).map(|usage| ("usage".into(), usage.into())));
        written
    }
}

/// The text before the line of JSON that ends it, and that line's object without the notes that some releases ask for.
pub fn split_finish(text: &str) -> (&str, Table) {
    let start = text.trim_end().rfind('\n').map_or(0, |end| end + 1);
    let Ok(Value::Object(mut fields)) = serde_json::from_str(&text[start..]) else {
        return (text, Table::new());
    };
    fields.retain(|key, _| FINISH_NOTES.iter().all(|(note, _)| note != key));
    (&text[..start], fields)
}

/// The counts that are not 0, if there are any and they add up.
pub fn usage(printed: &Value) -> Option<Table> {
    let count = |name: &str| printed[name].as_u64().unwrap_or_default();
    let mut counts = Table::new();
    for name in TOKEN_COUNTS {
        if count(name) > 0 {
            counts.insert(name.into(), count(name).into());
        }
    }
    let adds_up = count("thinking_tokens") <= count("output_tokens");
    (adds_up && !counts.is_empty()).then_some(counts)
}
