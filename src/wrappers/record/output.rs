//! Reads what agy printed, in any of its three formats, into [`Run`]s.

use std::collections::BTreeMap;

use agy_common::process::Ending;
use serde_json::{Map, Value, json};

use super::failures;
use super::run::{Call, CallEnd, Reply, Run, Step, Turn, without_times};
use crate::suite::outcome::{CommandLine, Format, Outcome, classify};

/// How the lines start that agy writes to stderr, which `2>&1` or a terminal puts among a text answer.
const NOTICES: [&str; 7] = [
    "jetski: ",
    "[agy] ",
    "AGY_ERROR: ",
    "warning: ",
    "error: ",
    "root agent idle; ",
    "terminating ",
];

/// What one or several runs printed.
pub struct Printed<'a> {
    pub stdout: &'a str,
    pub stderr: &'a str,
    /// Known of a run that was watched. Only such a run may lack its result, since it was killed.
    pub ending: Option<Ending>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadCapture {
    #[error("it is empty")]
    Empty,
    #[error("it is cut: the JSON on line {0} breaks off")]
    BrokenLine(usize),
    #[error("it is cut: it has steps, but no `init` event before them")]
    NoStart,
    #[error("it is cut: it ends without a `result` event")]
    NoResult,
    #[error("it is a dialogue with `agy acp`, and only print mode can be recorded")]
    Acp,
    #[error(
        "its JSON is not agy's: it has neither events nor a result with `status` and `response`. If it is an answer \
         in text, pass --format text"
    )]
    Foreign,
}

/// The format of saved output, by the first line that looks like JSON.
pub fn format_of(stdout: &str) -> Format {
    let mut lines = stdout.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !is_notice(line));
    if stdout.lines().any(|line| line.starts_with(r#"{"event":"#)) {
        Format::StreamJson
    } else if !first.is_some_and(|line| line.starts_with('{') || line.ends_with("}}")) {
        Format::Text
    } else if objects(stdout).is_ok_and(|all| all.iter().any(|one| one["event"].is_string())) {
        Format::StreamJson
    } else {
        Format::Json
    }
}

pub fn read(printed: &Printed, format: Format) -> Result<Vec<Run>, BadCapture> {
    if printed.ending.is_none() && printed.stdout.trim().is_empty() {
        return Err(BadCapture::Empty);
    }
    if format == Format::Text {
        return Ok(vec![read_text(printed)]);
    }
    let objects = match objects(printed.stdout) {
        // The kill came in the middle of a line.
        Err(_) if printed.ending.is_some() => {
            objects(printed.stdout.rsplit_once('\n').unwrap_or_default().0)
        }
        all => all,
    }?;
    if objects.iter().any(|object| object.get("jsonrpc").is_some()) {
        return Err(BadCapture::Acp);
    }
    let runs = if format == Format::Json {
        read_results(&objects, printed)
    } else {
        read_events(&objects, printed)?
    };
    if runs.is_empty() && printed.ending.is_none() {
        return Err(BadCapture::Foreign);
    }
    Ok(runs)
}

fn is_notice(line: &str) -> bool {
    NOTICES.iter().any(|start| line.starts_with(start))
}

/// The JSON objects that start a line. They may span lines, as after `jq`, and stderr may stand between them.
fn objects(text: &str) -> Result<Vec<Value>, BadCapture> {
    let mut objects = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        if rest.starts_with('{') {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            let Some(Ok(object)) = values.next() else {
                let before = &text[..text.len() - rest.len()];
                return Err(BadCapture::BrokenLine(before.lines().count() + 1));
            };
            objects.push(object);
            rest = &rest[values.byte_offset()..];
        }
        rest = rest.split_once('\n').map_or("", |(_, later)| later);
    }
    Ok(objects)
}

fn new_run(format: Format, printed: &Printed) -> Run {
    Run {
        format,
        stdout: printed.stdout.into(),
        stderr: printed.stderr.into(),
        ending: printed.ending,
        ..Run::default()
    }
}

fn read_text(printed: &Printed) -> Run {
    let text = printed.stdout.replace("\r\n", "\n");
    let has_failed = text.lines().any(|line| line.starts_with("AGY_ERROR: "));
    let ending = printed
        .ending
        .unwrap_or(Ending::Exit(if has_failed { 3 } else { 0 }));
    let (notices, answer) = split_notices(&text, printed.stderr, ending);
    let judged = classify(CommandLine::default(), ending, &answer, &notices);
    let mut result = json!({"response": answer});
    match judged.outcome {
        Outcome::Denied => {
            let action = notices
                .lines()
                .find_map(crate::suite::outcome::noticed_action);
            result["denied_actions"] = json!([{"action": action.unwrap_or("command")}]);
        }
        Outcome::ModelError | Outcome::RefusedAtStart => {
            let error = judged
                .cause
                .trim_end_matches(" (response may be truncated)");
            result["error"] = error.into();
        }
        _ => {}
    }
    let mut run = new_run(Format::Text, printed);
    if judged.outcome == Outcome::RefusedAtStart {
        run.other_results.push(result);
    } else {
        run.turns.push(Turn {
            prompt: None,
            steps: None,
            result,
            outcome: judged.outcome,
        });
    }
    run
}

/// agy's notices and its answer. In a run that went well, a line that looks like a notice is part of the answer.
fn split_notices(text: &str, stderr: &str, ending: Ending) -> (String, String) {
    let mut notices = stderr.to_owned();
    if !stderr.is_empty()
        || classify(CommandLine::default(), ending, text, "").outcome == Outcome::Answered
    {
        return (notices, text.into());
    }
    let mut answer = String::new();
    // A partial answer has no final line feed, so the notice of a timeout follows it on the same line.
    for line in text.split_inclusive('\n') {
        let notice_start = if is_notice(line) {
            0
        } else {
            line.find("[agy] print timeout").unwrap_or(line.len())
        };
        answer.push_str(&line[..notice_start]);
        notices.push_str(&line[notice_start..]);
    }
    (notices, answer)
}

fn is_result(object: &Value) -> bool {
    object["status"].is_string() && object["response"].is_string()
}

/// Each result of `--output-format json` is a run of its own.
fn read_results(objects: &[Value], printed: &Printed) -> Vec<Run> {
    let mut runs = Vec::new();
    for result in objects.iter().filter(|object| is_result(object)) {
        let mut run = new_run(Format::Json, printed);
        run.is_resumed = result["num_turns"].as_u64().is_some_and(|turns| turns > 1);
        add_turn(&mut run, None, result.clone(), printed);
        runs.push(run);
    }
    if runs.is_empty() && matches!(printed.ending, Some(Ending::Signal(_))) {
        let mut run = new_run(Format::Json, printed);
        add_turn(&mut run, None, Value::Null, printed);
        runs.push(run);
    }
    runs
}

fn read_events(objects: &[Value], printed: &Printed) -> Result<Vec<Run>, BadCapture> {
    let mut runs: Vec<Run> = Vec::new();
    let mut steps = StepsSoFar::default();
    for object in objects {
        match object["event"].as_str() {
            Some("init") if steps.has_begun => return Err(BadCapture::NoResult),
            Some("init") => runs.push(Run {
                workspace: object["init"]["cwd"].as_str().map(String::from),
                skips_permissions: object["init"]["permission_mode"] == "always-proceed",
                ..new_run(Format::StreamJson, printed)
            }),
            Some("step_update") => {
                let run = runs.last_mut().ok_or(BadCapture::NoStart)?;
                let update = &object["step_update"];
                run.is_resumed |=
                    run.turns.is_empty() && !steps.has_begun && update["step_index"] != 0;
                steps.see(update);
            }
            Some("result") if is_result(&object["result"]) => {
                if runs.is_empty() {
                    // Only a run that asked no model has a result without an `init`.
                    if object["result"]["num_turns"] != 0 {
                        return Err(BadCapture::NoStart);
                    }
                    runs.push(new_run(Format::StreamJson, printed));
                }
                let run = runs.last_mut().ok_or(BadCapture::NoStart)?;
                let result = object["result"].clone();
                add_turn(run, Some(std::mem::take(&mut steps)), result, printed);
            }
            _ => {}
        }
    }
    if let Some(run) = runs.last_mut() {
        let has_no_result = run.turns.is_empty() && run.other_results.is_empty();
        if printed.ending.is_none() && (steps.has_begun || has_no_result) {
            return Err(BadCapture::NoResult);
        }
        if steps.has_begun {
            add_turn(run, Some(steps), Value::Null, printed);
        }
    }
    Ok(runs)
}

fn add_turn(run: &mut Run, steps: Option<StepsSoFar>, result: Value, printed: &Printed) {
    run.schema = run.schema.take().or(result.get("json_schema").cloned());
    let has_begun = steps.as_ref().is_none_or(|steps| steps.has_begun);
    let steps = steps.map(|steps| Vec::from_iter(steps.by_index.into_values()));
    // Without a result of its own, stderr could be about any turn.
    let stderr = if run.turns.is_empty() && steps.is_none() {
        printed.stderr
    } else {
        ""
    };
    let outcome = outcome_of(steps.as_deref().filter(|_| has_begun), &result, stderr);
    let has_no_turn = !has_begun || outcome == Outcome::RefusedAtStart;
    if result.get("command").is_some()
        || (has_no_turn && result["finished_reason"] != "print_timeout")
    {
        run.other_results.push(result);
        return;
    }
    run.turns.push(Turn {
        prompt: None,
        steps,
        result,
        outcome,
    });
}

/// Where there are steps, the last one corrects what a result repeats from earlier turns or keeps silent about.
fn outcome_of(steps: Option<&[Step]>, result: &Value, stderr: &str) -> Outcome {
    if result.is_null() {
        return Outcome::Interrupted;
    }
    let last_step = steps.and_then(<[Step]>::last);
    let mut result = result.clone();
    if steps.is_some() && !matches!(last_step, Some(Step::Call(_))) {
        result["denied_actions"] = Value::Null;
    }
    let call = CommandLine {
        format: Format::Json,
        ..CommandLine::default()
    };
    let judged = classify(call, Ending::Exit(0), &result.to_string(), stderr).outcome;
    let has_ended = match last_step {
        Some(Step::Reply(reply)) => reply.has_ended,
        Some(Step::Finish | Step::Checkpoint) => true,
        Some(_) => false,
        None => steps.is_none() && seems_to_have_ended(&result),
    };
    match judged {
        Outcome::Empty | Outcome::ModelError if has_ended && steps.is_some() => Outcome::Answered,
        Outcome::ModelError if has_ended && failures::is_got_over(&result) => Outcome::Answered,
        // Many releases call a timeout a success.
        Outcome::Empty | Outcome::Answered if !has_ended => Outcome::TimedOut,
        other => other,
    }
}

/// agy ends a whole answer with a line feed, and counts its tokens.
fn seems_to_have_ended(result: &Value) -> bool {
    let response = result["response"].as_str().unwrap_or_default();
    response.ends_with('\n') || (!response.is_empty() && result["usage"]["total_tokens"] != 0)
}

/// The steps of the turn that is being read.
#[derive(Default)]
struct StepsSoFar {
    has_begun: bool,
    by_index: BTreeMap<u64, Step>,
}

impl StepsSoFar {
    fn see(&mut self, update: &Value) {
        let index = update["step_index"].as_u64().unwrap_or_default();
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let earlier = self.by_index.remove(&index);
        let step = match update["step_type"].as_str().unwrap_or_default() {
            "user_input" if is_first => return,
            "user_input" => Step::Reminder,
            "agent_response" => Step::Reply(reply(earlier, update)),
            "tool" | "subagent" => Step::Call(call(earlier, update)),
            "error_message" => Step::Error,
            "unknown" => Step::Question,
            "finish" => Step::Finish,
            "checkpoint" => Step::Checkpoint,
            // Such as `system_message`, which agy adds by chance.
            _ => return,
        };
        self.by_index.insert(index, step);
    }
}

fn reply(earlier: Option<Step>, update: &Value) -> Reply {
    let mut reply = match earlier {
        Some(Step::Reply(reply)) => reply,
        _ => Reply::default(),
    };
    reply
        .deltas
        .extend(update["text_delta"].as_str().map(String::from));
    reply.usage = update["usage"].clone();
    reply.has_ended = update["state"] != "ACTIVE";
    reply
}

fn call(earlier: Option<Step>, update: &Value) -> Call {
    let info = &update["tool_info"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let arguments = match (info["parameters"].as_object(), earlier) {
        (Some(parameters), _) => parameters.clone(),
        (None, Some(Step::Call(call))) => call.arguments,
        (None, _) => subagent_arguments(&update["subagent_info"]),
    };
    let end = match update["state"].as_str() {
        Some("ACTIVE") => CallEnd::Unfinished,
        Some("ERROR") => CallEnd::Failure(text(&info["error"]["message"])),
        _ => CallEnd::Output(without_times(&text(&info["output"])).replace("\r\n", "\n")),
    };
    Call {
        name: text(&update["tool_name"]),
        arguments,
        end,
        seconds: update["duration_seconds"].as_f64().unwrap_or_default(),
    }
}

/// The arguments of `invoke_subagent`, as far as its step shows them.
fn subagent_arguments(info: &Value) -> Map<String, Value> {
    let Some(subagents) = info["subagents"].as_array() else {
        return Map::new();
    };
    let asked = subagents.iter().map(|subagent| {
        json!({"Prompt": subagent["initial_prompt"], "Role": subagent["role"], "TypeName": subagent["type_name"]})
    });
    Map::from_iter([("Subagents".into(), asked.collect())])
}
