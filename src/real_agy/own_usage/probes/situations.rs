//! The situations that a model can cause, each played under the user's flags.

use serde_json::{Value, json};

use super::staging::Staging;
use super::{ANSWER_ID, Probe, Question};
use crate::real_agy::own_usage::set_up::SetUp;
use crate::real_agy::own_usage::set_up::command::Role;

const ANSWER: &str = "\"사과\" <stop> & café 🍎";

struct Situation {
    id: &'static str,
    /// A noun phrase.
    phrase: &'static str,
    /// The flag without which it cannot happen.
    flag: Option<&'static str>,
    model: Value,
}

pub fn probes(set_up: &SetUp) -> Vec<(String, Probe)> {
    let answer = answer(set_up);
    let mut probes = vec![(ANSWER_ID.into(), answer_probe(set_up, &answer))];
    if set_up.command.is_query {
        return probes;
    }
    for situation in situations(set_up, &answer) {
        let mut staging = Staging::new(set_up);
        staging.has_short_deadline = situation.flag == Some(DEADLINE_FLAG);
        staging.turns = if situation.flag == Some(STREAM_FLAG) {
            2
        } else {
            1
        };
        let mut runs = staging.runs(situation.model, None);
        // Whether these end at all differs between releases.
        if let Some(last) = runs.last_mut().filter(|_| situation.id == "question") {
            last["may_hang"] = true.into();
        }
        let question = Question::Situation {
            phrase: situation.phrase,
            flag: situation.flag,
        };
        probes.push((
            format!("situations/{}", situation.id),
            Probe::new(question, runs),
        ));
    }
    probes
}

fn answer(set_up: &SetUp) -> Value {
    match &set_up.structured_answer {
        Some(object) => json!({ "finish": object }),
        None => json!({"say": ANSWER}),
    }
}

fn answer_probe(set_up: &SetUp, answer: &Value) -> Probe {
    let mut expectation = if set_up.command.is_query {
        // A listing may rightly be empty.
        json!({"exit": 0})
    } else if answer.get("say").is_some() {
        json!({"outcome": "answered", "response": {"contains": ANSWER}})
    } else {
        json!({"outcome": "answered", "present": ["result.structured_output"]})
    };
    expectation["evidence"] = json!({"required": "your command gets an answer"});
    let question = Question::Situation {
        phrase: "an ordinary run",
        flag: None,
    };
    Probe::new(
        question,
        Staging::new(set_up).runs(json!([answer]), Some(expectation)),
    )
}

const DEADLINE_FLAG: &str = "--print-timeout";
const STREAM_FLAG: &str = "--input-format stream-json";
const SCHEMA_FLAG: &str = "--json-schema";

fn situations(set_up: &SetUp, answer: &Value) -> Vec<Situation> {
    let error = |code: u16, status: &str, message: &str| json!({"error": {"code": code, "status": status, "message": message}});
    let rejected = error(400, "INVALID_ARGUMENT", "The request is malformed.");
    let overloaded = error(503, "UNAVAILABLE", "The model is overloaded.");
    let bad_gateway = error(502, "UNAVAILABLE", "Bad gateway.");
    let spent = error(
        429,
        "RESOURCE_EXHAUSTED",
        "Quota exceeded for requests per day.",
    );
    let broken = json!({"say": "One, two", "then": "break"});
    let blocked = json!({"say": "", "then": "safety"});
    let invalid_call = json!({"call": "run_command", "arguments": {"CommandLine": 7}});
    let background = json!({"run": "sleep 1", "background": true});

    let mut all = Vec::new();
    let mut add = |id, phrase, flag, model| {
        all.push(Situation {
            id,
            phrase,
            flag,
            model,
        })
    };
    add(
        "model-error",
        "an error of the model",
        None,
        json!([rejected]),
    );
    add(
        "error-after-text",
        "an error after part of the answer",
        None,
        json!([broken, rejected]),
    );
    add(
        "overloaded",
        "a model that is overloaded once",
        None,
        json!([overloaded, answer]),
    );
    add(
        "bad-gateway",
        "a gateway that fails once",
        None,
        json!([bad_gateway, answer]),
    );
    add(
        "broken-stream",
        "a reply that breaks off once",
        None,
        json!([broken, answer]),
    );
    add("quota", "a spent daily quota", None, json!([spent, answer]));
    add(
        "safety",
        "a reply that the safety filter blocks",
        None,
        json!([blocked]),
    );
    add(
        "invalid-call",
        "an invalid tool call",
        None,
        json!([invalid_call, answer]),
    );
    add(
        "failing-tool",
        "a tool that fails",
        None,
        json!([{"read": "missing.txt"}, answer]),
    );
    add(
        "question",
        "a question to the user",
        None,
        json!([{"ask": "Shall I go on?"}, answer]),
    );
    add(
        "background-task",
        "a command in the background",
        None,
        json!([background, answer]),
    );

    let command = &set_up.command;
    if command.call.print_timeout.is_some() {
        let flag = Some(DEADLINE_FLAG);
        let stalled = json!({"say": "One, two", "then": "hang"});
        add("timeout", "a timeout", flag, json!([{"hang": true}]));
        add(
            "timeout-after-text",
            "a timeout after part of the answer",
            flag,
            json!([stalled]),
        );
    }
    if command.call.has_stream_input {
        let flag = Some(STREAM_FLAG);
        add(
            "second-turn",
            "a second turn",
            flag,
            json!([answer, answer]),
        );
        add(
            "turn-after-error",
            "a turn after an error",
            flag,
            json!([rejected, answer]),
        );
        add(
            "turn-after-broken-answer",
            "a turn after a broken answer",
            flag,
            json!([broken, rejected, answer]),
        );
    }
    if command.has(Role::Schema) {
        add(
            "plain-answer",
            "an answer in plain text",
            Some(SCHEMA_FLAG),
            json!([{"say": "Blue"}]),
        );
    }
    all
}
