//! Numbering, timing and publishing the steps of a turn.

use std::io;

use serde_json::{Value, json};

use super::Run;
use crate::event::{State, Step, StepType};
use crate::stamp;

/// A step under way.
pub(super) struct Open {
    pub step: Step,
    /// When it began, by the agent's clock.
    pub since: f64,
}

/// Seconds to the microsecond, which is all that a difference of two clock readings can tell. Never 0.
fn elapsed(from: f64, to: f64) -> f64 {
    ((to - from) * 1e6).round().max(1.0) / 1e6
}

impl Run<'_> {
    pub(super) fn new_step(&mut self, step_type: StepType) -> Step {
        let conversation = &mut self.agent.conversation;
        conversation.totals.steps += 1;
        Step {
            conversation_id: conversation.id.clone(),
            step_index: conversation.totals.steps - 1,
            state: State::Done,
            step_type,
            tool_name: None,
            text_delta: String::new(),
            duration_seconds: None,
            usage: None,
            tool_info: None,
        }
    }

    pub(super) fn open_step(&mut self, step_type: StepType) -> Open {
        Open { step: Step { state: State::Active, ..self.new_step(step_type) }, since: self.agent.clock.seconds() }
    }

    /// The step as it ends now.
    pub(super) fn close(&mut self, open: Open) -> Step {
        self.extend_duration();
        let duration_seconds = Some(elapsed(open.since, self.agent.clock.seconds()));
        Step { state: State::Done, duration_seconds, ..open.step }
    }

    /// The conversation's duration runs to its latest step that took time.
    pub(super) fn extend_duration(&mut self) {
        let totals = &mut self.agent.conversation.totals;
        totals.duration = elapsed(totals.started, self.agent.clock.seconds());
    }

    /// A step that is over at once, and leaves the conversation's duration as it is.
    pub(super) fn instant_step(&mut self, step_type: StepType) -> Step {
        let since = self.agent.clock.seconds();
        let mut step = self.new_step(step_type);
        step.duration_seconds = Some(elapsed(since, self.agent.clock.seconds()));
        self.emit(step.clone());
        step
    }

    /// Tells the model something in agy's name.
    pub(super) fn notify(&mut self, message: &str) -> io::Result<()> {
        let text = format!("<SYSTEM_MESSAGE>\n{message}\n</SYSTEM_MESSAGE>");
        self.agent.remember("user", vec![json!({"text": text})]);
        let step = self.instant_step(StepType::SystemMessage);
        self.transcribe(&step, json!({"content": text}))
    }

    /// Steps are published in order, so those after a running task wait for it.
    pub(super) fn emit(&mut self, step: Step) {
        if self.agent.tasks.is_empty() { self.publish(&step) } else { self.held.push(step) }
    }

    pub(super) fn publish(&mut self, step: &Step) {
        self.turn.response.push_str(&step.text_delta);
        self.host.step(step);
    }

    pub(super) fn release_held(&mut self) {
        for step in std::mem::take(&mut self.held) {
            self.publish(&step);
        }
    }

    /// Adds a step to `transcript.jsonl`, with the fields of `rest` after the common ones.
    pub(super) fn transcribe(&mut self, step: &Step, rest: Value) -> io::Result<()> {
        let (source, kind) = match step.step_type {
            StepType::UserInput => ("USER_EXPLICIT", "USER_INPUT"),
            StepType::AgentResponse => ("MODEL", "PLANNER_RESPONSE"),
            StepType::SystemMessage => ("SYSTEM", "SYSTEM_MESSAGE"),
            StepType::ErrorMessage => ("SYSTEM", "ERROR_MESSAGE"),
            _ => ("MODEL", "GENERIC"),
        };
        let mut line = json!({
            "step_index": step.step_index, "source": source, "type": kind, "status": step.state,
            "created_at": stamp::rfc3339(),
        });
        if let (Some(line), Value::Object(rest)) = (line.as_object_mut(), rest) {
            line.extend(rest);
        }
        self.agent.conversation.transcribe(&line)
    }
}
