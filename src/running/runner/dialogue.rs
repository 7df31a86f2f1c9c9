//! Plays a scenario's dialogue against a running subject. Only its output and the model's requests move it on.
//!
//! A step that waits takes the earliest line that fits and that no step has taken, even one printed before the step
//! began. So the order of two lines that race makes no difference.

use std::collections::{BTreeMap, HashMap, VecDeque};

use regex::Captures;
use serde_json::{Value, json};

use crate::running::sandbox::expand_input;
use crate::suite::observation::{Normaliser, value_at};
use crate::suite::outcome::acp::is_request;
use crate::suite::scenario::{DialogueStep, KEPT_VALUE, Move};
use crate::support::process::Speaker;

pub(super) struct DialoguePlayer {
    steps: Vec<DialogueStep>,
    names: Normaliser,
    /// The index of the step that is due.
    position: usize,
    /// That step's request is out, and it waits for the reply.
    is_calling: bool,
    /// A line lacked a value that was to be kept.
    has_given_up: bool,
    kept: HashMap<String, Value>,
    /// The ids of our requests are 1 to this.
    request_count: u64,
    reply_count: u64,
    /// How many bytes of stdout have been read into lines, and how many have been searched for the next line's end.
    read: usize,
    searched: usize,
    /// The lines that no step has taken. The step that is due has turned down the first `passed_over`.
    lines: VecDeque<Line>,
    passed_over: usize,
}

struct Line {
    text: String,
    /// Null if it is no JSON.
    json: Value,
}

impl DialoguePlayer {
    pub fn new(steps: &[DialogueStep], names: &Normaliser) -> Self {
        Self {
            steps: steps.to_vec(),
            names: names.clone(),
            position: 0,
            is_calling: false,
            has_given_up: false,
            kept: HashMap::new(),
            request_count: 0,
            reply_count: 0,
            read: 0,
            searched: 0,
            lines: VecDeque::new(),
            passed_over: 0,
        }
    }

    fn read_lines(&mut self, stdout: &[u8]) {
        while let Some(offset) = stdout[self.searched..]
            .iter()
            .position(|&byte| byte == b'\n')
        {
            self.searched += offset + 1;
            let text = String::from_utf8_lossy(&stdout[self.read..self.searched]);
            self.read = self.searched;
            let json: Value = serde_json::from_str(&text).unwrap_or_default();
            self.reply_count += u64::from(json["id"].is_u64() && !is_request(&json));
            self.lines.push_back(Line {
                text: text.trim_end_matches(['\r', '\n']).into(),
                json,
            });
        }
        self.searched = stdout.len();
    }

    /// Does the step as far as it can be done. `None` while it waits; else the line that it waited for, or null.
    fn take_step(&mut self, action: &Move, requests: usize, output: &mut String) -> Option<Value> {
        let mut send = |frame: Value| *output += &format!("{frame}\n");
        match action {
            Move::Send(Value::String(line)) => {
                *output += &self.with_kept_values(&expand_input(line, &self.names));
                output.push('\n');
            }
            Move::Send(value) => send(self.fill_in(value)),
            Move::Notify { method, params } => {
                send(json!({"jsonrpc": "2.0", "method": method, "params": self.fill_in(params)}));
            }
            Move::Request {
                method,
                params,
                waits,
            } => {
                if !self.is_calling {
                    self.request_count += 1;
                    let params = self.fill_in(params);
                    send(
                        json!({"jsonrpc": "2.0", "id": self.request_count, "method": method, "params": params}),
                    );
                    self.is_calling = true;
                }
                let id = self.request_count;
                if *waits {
                    return self.take_line(|line| line.json["id"] == id && !is_request(&line.json));
                }
            }
            Move::Answer(result) => match self.take_line(|line| is_request(&line.json)) {
                Some(request) => send(
                    json!({"jsonrpc": "2.0", "id": request["id"], "result": self.fill_in(result)}),
                ),
                None if self.reply_count < self.request_count => return None,
                None => {}
            },
            Move::AwaitFields(fields) => {
                let fields = self.fill_in(fields);
                return self.take_line(|line| holds(&line.json, &fields));
            }
            Move::AwaitText(pattern) => return self.take_line(|line| pattern.is_match(&line.text)),
            Move::AwaitRequests(count) => return (requests >= *count).then_some(Value::Null),
        }
        Some(Value::Null)
    }

    fn take_line(&mut self, fits: impl Fn(&Line) -> bool) -> Option<Value> {
        let start = std::mem::replace(&mut self.passed_over, self.lines.len());
        let offset = self.lines.range(start..).position(fits)?;
        Some(self.lines.remove(start + offset)?.json)
    }

    /// `None` if a value is missing.
    fn keep(&mut self, paths: &BTreeMap<String, String>, line: &Value) -> Option<()> {
        for (name, path) in paths {
            self.kept
                .insert(name.clone(), value_at(line, path.split('.'))?.clone());
        }
        Some(())
    }

    /// A string that is only `${name}` becomes the kept value, whatever its type.
    fn fill_in(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => match KEPT_VALUE.captures(text) {
                Some(found) if found[0] == **text => self.kept[&found[1]].clone(),
                _ => self.with_kept_values(&self.names.expand(text)).into(),
            },
            Value::Array(items) => items.iter().map(|item| self.fill_in(item)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, field)| (key.clone(), self.fill_in(field)))
                .collect(),
            other => other.clone(),
        }
    }

    fn with_kept_values(&self, text: &str) -> String {
        let value = |found: &Captures| match self.kept.get(&found[1]) {
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
            None => found[0].into(),
        };
        KEPT_VALUE.replace_all(text, value).into()
    }
}

impl Speaker for DialoguePlayer {
    fn go_on(&mut self, stdout: &[u8], requests: usize) -> String {
        self.read_lines(stdout);
        let mut output = String::new();
        while !self.is_over() {
            let step = self.steps[self.position].clone();
            let Some(line) = self.take_step(&step.action, requests, &mut output) else {
                break;
            };
            self.has_given_up = self.keep(step.keep(), &line).is_none();
            self.position += usize::from(!self.has_given_up);
            self.is_calling = false;
            self.passed_over = 0;
        }
        output
    }

    fn is_over(&self) -> bool {
        self.has_given_up || self.position == self.steps.len()
    }

    fn stopped_at(&self) -> Option<usize> {
        (self.position < self.steps.len()).then_some(self.position + 1)
    }
}

/// Whether `value` has all that `wanted` names, at any depth.
fn holds(value: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => {
            value.is_object() && fields.iter().all(|(key, field)| holds(&value[key], field))
        }
        _ => value == wanted,
    }
}
