//! An invocation's output as JSON values. No fixed types, so that an unknown field is drift and
//! not a parse error.

use serde_json::{Value, json};

use super::{AcpFrames, Observation};
use crate::suite::hook_stub;
use crate::suite::outcome::{self, Classification, CommandLine, Format};

pub struct Output<'a> {
    pub observation: &'a Observation,
    pub classification: Classification,
    /// The JSON objects of stdout. The `json` format's lone object is wrapped as a `result` event.
    pub events: Vec<Value>,
    /// The lines of stdout that are not JSON objects; all of them in the text format.
    pub plain_lines: Vec<&'a str>,
    pub agy_error: Option<Value>,
    pub format: Format,
    /// Of `agy acp`. Its frames are also in `events`, each under its kind.
    pub acp: Option<AcpFrames>,
    hook_calls: Value,
}

impl<'a> Output<'a> {
    pub fn read(args: &[String], stdin: &str, observation: &'a Observation) -> Self {
        let mut call = CommandLine::from_args(args);
        if call.speaks_acp() {
            // It has one JSON object on each line too.
            call.format = Format::StreamJson;
        }
        let mut events = Vec::new();
        let mut plain_lines = Vec::new();
        for line in observation.stdout.lines() {
            match (call.format != Format::Text).then(|| serde_json::from_str(line)) {
                Some(Ok(Value::Object(object))) if call.format == Format::Json => {
                    events.push(json!({"event": "result", "result": object}));
                }
                Some(Ok(event @ Value::Object(_))) => events.push(event),
                _ => plain_lines.push(line),
            }
        }
        let reported = observation
            .stderr
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("AGY_ERROR: "));
        let agy_error = reported.and_then(|text| serde_json::from_str(text).ok());
        let format = call.format;
        let Observation {
            ending,
            stdout,
            stderr,
            ..
        } = observation;
        let acp = call.speaks_acp().then(|| AcpFrames::read(stdin, &events));
        let classification = match &acp {
            Some(acp) => {
                events = acp.events();
                outcome::acp::classify(call, *ending, &acp.turns, !events.is_empty(), stderr)
            }
            None => outcome::classify(call, *ending, stdout, stderr),
        };
        let mut output = Self {
            observation,
            classification,
            events,
            plain_lines,
            agy_error,
            format,
            acp,
            hook_calls: hook_stub::by_name(&observation.hooks),
        };
        output.mark_refused_steps();
        output
    }

    /// Gives each step refused for lack of approval one form, since agy has two and picks by chance.
    fn mark_refused_steps(&mut self) {
        if !self.observation.stderr.contains(outcome::REFUSAL_NOTICE)
            && self.refused_actions().is_empty()
        {
            return;
        }
        // Older releases do not say which turn it was.
        let results_tell = self
            .payloads("result")
            .any(|result| result.get("denied_actions").is_some());
        for turn in self
            .events
            .split_inclusive_mut(|event| event.get("result").is_some())
        {
            let result = turn.last().map_or(&Value::Null, |event| &event["result"]);
            let may_be_refused = !results_tell || result.get("denied_actions").is_some();
            if may_be_refused && result.get("structured_output").is_none() {
                mark_refused_step(turn);
            }
        }
    }

    /// The first line that a JSON parser would reject. Only a lone object may have blank lines around it.
    pub fn stray_line(&self) -> Option<&'a str> {
        let is_rejected =
            |line: &&str| self.format == Format::StreamJson || !line.trim().is_empty();
        self.plain_lines.iter().copied().find(is_rejected)
    }

    /// The payloads of one kind of event.
    pub fn payloads(&self, kind: &'static str) -> impl DoubleEndedIterator<Item = &Value> {
        self.events.iter().filter_map(move |event| event.get(kind))
    }

    pub fn result_text(&self, field: &str) -> Option<&str> {
        self.payloads("result").next_back()?.get(field)?.as_str()
    }

    /// Of the last result, or under ACP the last `stopReason`.
    pub fn status(&self) -> Option<&str> {
        match &self.acp {
            Some(acp) => acp.turns.iter().rev().find_map(|turn| turn.stop_reason()),
            None => self.result_text("status"),
        }
    }

    pub fn response(&self) -> Option<&str> {
        if let Some(acp) = &self.acp {
            let last = acp.turns.iter().rfind(|turn| turn.stop_reason().is_some());
            last.map(|turn| turn.text.as_str())
        } else if self.format == Format::Text {
            Some(&self.observation.stdout)
        } else {
            self.result_text("response")
        }
    }

    /// The permissions for lack of which something was not done, by any of agy's ways of saying so.
    pub fn refused_actions(&self) -> Vec<&str> {
        let listed = self
            .payloads("result")
            .filter_map(|result| result["denied_actions"].as_array())
            .flatten();
        let mut actions: Vec<_> = listed
            .filter_map(|denied| denied["action"].as_str())
            .collect();
        actions.extend(
            self.observation
                .stderr
                .lines()
                .filter_map(outcome::noticed_action),
        );
        actions.sort_unstable();
        actions.dedup();
        actions
    }

    /// The stream in outline: `init`, `tool:ACTIVE`, `result`.
    pub fn event_names(&self) -> Vec<String> {
        if let Some(acp) = &self.acp {
            return acp.outline();
        }
        let word = |value: &Value| value.as_str().unwrap_or("?").to_owned();
        let name = |event: &Value| match event.get("step_update") {
            Some(step) => format!("{}:{}", word(&step["step_type"]), word(&step["state"])),
            None => word(&event["event"]),
        };
        self.events.iter().map(name).collect()
    }

    /// The value at a dotted path that starts with one of [`Self::ROOTS`].
    pub fn at(&self, path: &str) -> Option<&Value> {
        let mut keys = path.split('.');
        let root = match keys.next()? {
            "init" => self.payloads("init").next(),
            "result" => self.payloads("result").next_back(),
            "results" => self.payloads("result").nth(keys.next()?.parse().ok()?),
            "steps" => self.payloads("step_update").nth(keys.next()?.parse().ok()?),
            "tool" => self
                .payloads("step_update")
                .rev()
                .find_map(|step| step.get("tool_info")),
            "agy_error" => self.agy_error.as_ref(),
            "hook" => Some(&self.hook_calls),
            "acp" => self.acp.as_ref().map(|acp| &acp.for_checks),
            _ => None,
        };
        value_at(root?, keys)
    }

    pub const ROOTS: [&'static str; 8] = [
        "init",
        "result",
        "results",
        "steps",
        "tool",
        "agy_error",
        "hook",
        "acp",
    ];
}

/// Follows keys and indexes into `root`.
pub fn value_at<'v, 'k>(
    root: &'v Value,
    mut keys: impl Iterator<Item = &'k str>,
) -> Option<&'v Value> {
    keys.try_fold(root, |value, key| {
        value
            .get(key)
            .or_else(|| value.get(key.parse::<usize>().ok()?))
    })
}

/// A refusal ends its turn, so only a tool that the model never answered can have been refused. The calls after it
/// in the same reply do not run, and look the same.
fn mark_refused_step(turn: &mut [Value]) {
    let steps = turn
        .iter_mut()
        .rev()
        .filter_map(|event| event.get_mut("step_update"));
    for step in steps.take_while(|step| step["step_type"] != "agent_response") {
        let has_ended = step["state"] == "DONE" || step["state"] == "ERROR";
        if step["step_type"] != "tool" || !has_ended {
            continue;
        }
        if step["tool_info"].get("output").is_some() {
            return;
        }
        step["state"] = "REFUSED".into();
        if let Some(info) = step.get_mut("tool_info").and_then(Value::as_object_mut) {
            info.shift_remove("error");
        }
    }
}
