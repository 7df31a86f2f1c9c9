//! What a hook may answer to each event. A field of another event is an error, like any unknown one.

use agy_common::hooks::Event;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::go::protojson::{self, Field, ProtoError, Shape};

/// The fields of all events. Those that were not given are empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reply {
    pub decision: String,
    pub reason: String,
    /// Arguments that replace the call's own.
    pub overwrite: Map<String, Value>,
    pub overwrite_result: Option<String>,
    pub inject_steps: Vec<InjectedStep>,
    pub termination_behavior: String,
}

/// One field is set.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InjectedStep {
    pub system_message: Option<SystemMessage>,
    pub ephemeral_message: Option<String>,
    pub user_message: Option<String>,
    pub error_message: Option<ErrorMessage>,
    pub tool_call: Option<Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SystemMessage {
    pub system_message: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ErrorMessage {
    pub user_message: String,
}

const DECISION: Field = ("decision", Shape::Text);
const REASON: Field = ("reason", Shape::Text);
const TERMINATION: Field = ("terminationBehavior", Shape::Text);
const STEPS: Field = (
    "injectSteps",
    Shape::List(&Shape::Message(&[
        (
            "systemMessage",
            Shape::Message(&[("systemMessage", Shape::Text)]),
        ),
        ("ephemeralMessage", Shape::Text),
        ("userMessage", Shape::Text),
        (
            "errorMessage",
            Shape::Message(&[("userMessage", Shape::Text)]),
        ),
        ("toolCall", Shape::AnyObject),
    ])),
);

fn fields_of(event: Event) -> &'static [Field] {
    match event {
        Event::SessionStart => &[STEPS],
        Event::PreInvocation | Event::PostInvocation => &[STEPS, TERMINATION],
        Event::PreToolUse => &[
            DECISION,
            REASON,
            ("overwrite", Shape::AnyObject),
            // It is accepted, and grants nothing in a headless run.
            ("permissionOverrides", Shape::List(&Shape::Text)),
        ],
        // Its steps are accepted, and dropped.
        Event::PostToolUse => &[("overwriteResult", Shape::Text), STEPS],
        Event::Stop => &[DECISION, REASON],
    }
}

impl Reply {
    pub(super) fn parse(text: &str, event: Event) -> Result<Self, ProtoError> {
        let message = protojson::parse(text, fields_of(event))?;
        Ok(Self::deserialize(message).expect("the fields have their shapes"))
    }
}
