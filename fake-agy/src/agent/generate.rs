//! One reply of the model, with its retries.

use serde_json::{Map, Value, json};

use super::steps::Open;
use super::{Run, Stop};
use crate::event::{Step, StepType, Usage};
use crate::model::Failure;
use crate::{go, stamp};

#[derive(Debug)]
pub(super) struct Call {
    pub id: String,
    pub name: String,
    pub arguments: Map<String, Value>,
}

/// What has arrived of a reply.
#[derive(Default)]
struct Reply {
    text: String,
    /// How much of the text has gone out as deltas.
    published: usize,
    calls: Vec<Call>,
    usage: Usage,
    finish_reason: Option<String>,
}

impl Reply {
    fn take(&mut self, event: &Value) {
        let candidate = &event["candidates"][0];
        for part in candidate["content"]["parts"].as_array().into_iter().flatten() {
            if let Some(call) = part.get("functionCall") {
                self.calls.push(Call {
                    id: call["id"].as_str().map_or_else(stamp::uuid, String::from),
                    name: call["name"].as_str().unwrap_or_default().into(),
                    arguments: call["args"].as_object().cloned().unwrap_or_default(),
                });
            } else if part["thought"] != true {
                self.text.push_str(part["text"].as_str().unwrap_or_default());
            }
        }
        if let Some(metadata) = event.get("usageMetadata") {
            self.usage = Usage::from_metadata(metadata);
        }
        if let Some(reason) = candidate["finishReason"].as_str() {
            self.finish_reason = Some(reason.into());
        }
    }

    fn fault(&self) -> Option<Failure> {
        match self.finish_reason.as_deref() {
            Some("SAFETY" | "PROHIBITED_CONTENT") => Some(Failure::Safety),
            Some("MAX_TOKENS") => Some(Failure::MaxTokens),
            _ => (self.text.is_empty() && self.calls.is_empty()).then_some(Failure::Empty),
        }
    }

    fn parts(&self) -> Vec<Value> {
        let text = (!self.text.is_empty()).then(|| json!({"text": self.text}));
        let call = |call: &Call| json!({"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}});
        text.into_iter().chain(self.calls.iter().map(call)).collect()
    }

    fn transcript(&self) -> Value {
        let Usage { input_tokens, cache_read_tokens, output_tokens, .. } = self.usage;
        let mut line = json!({"input_tokens": input_tokens, "cache_read_tokens": cache_read_tokens, "output_tokens": output_tokens});
        if !self.text.is_empty() {
            line["content"] = json!(self.text);
        }
        // Each argument is JSON inside a string.
        let call = |call: &Call| {
            let arguments = call.arguments.iter().map(|(key, value)| (key, value.to_string()));
            json!({"name": call.name, "args": go::json::sorted(arguments.collect())})
        };
        if !self.calls.is_empty() {
            line["tool_calls"] = self.calls.iter().map(call).collect();
        }
        line
    }
}

impl Run<'_> {
    /// Gets a usable reply, and returns its calls.
    pub(super) fn generate(&mut self) -> Result<Vec<Call>, Stop> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let failure = match self.attempt() {
                Err(Stop::Model(failure)) => failure,
                other => return other,
            };
            let Some(wait) = failure.retry_wait(attempt, self.release) else { return Err(self.give_up(failure)) };
            self.report(&failure, Some(0.0))?;
            self.turn.recovered = failure.after_recovery(attempt, self.release).or(self.turn.recovered.take());
            if let Some(complaint) = failure.complaint(self.release) {
                self.agent.remember("user", vec![json!({"text": complaint})]);
            }
            self.agent.clock.pause(wait)?;
            self.extend_duration();
        }
    }

    pub(super) fn give_up(&mut self, failure: Failure) -> Stop {
        self.agent.conversation.totals.last_error = failure.text(self.release);
        self.report(&failure, None).map_or_else(Stop::from, |()| Stop::Model(failure))
    }

    fn report(&mut self, failure: &Failure, duration_seconds: Option<f64>) -> std::io::Result<()> {
        let step = Step { duration_seconds, ..self.new_step(StepType::ErrorMessage) };
        self.transcribe(&step, json!({"content": failure.text(self.release)}))?;
        self.emit(step);
        Ok(())
    }

    fn attempt(&mut self) -> Result<Vec<Call>, Stop> {
        self.agent.clock.check()?;
        let since = self.agent.clock.seconds();
        let mut exchange = self.agent.model.ask(&self.agent.request)?;
        let (mut reply, mut open) = (Reply::default(), None);
        let failure = loop {
            match exchange.next(&self.agent.clock)? {
                Some(Ok(event)) => reply.take(&event),
                Some(Err(Failure::Machine(cause))) => return Err(std::io::Error::other(cause).into()),
                Some(Err(failure)) => break Some(failure),
                None => break reply.fault(),
            }
            // A request that fails before any content takes no step.
            if open.is_none() && !(reply.text.is_empty() && reply.calls.is_empty()) {
                open = Some(Open { since, ..self.open_step(StepType::AgentResponse) });
            }
            if let Some(Open { step, .. }) = &open
                && reply.finish_reason.is_none()
                && reply.published < reply.text.len()
            {
                self.emit(Step { text_delta: reply.text[reply.published..].into(), ..step.clone() });
                reply.published = reply.text.len();
            }
        };
        if let Some(open) = open {
            self.conclude(open, &reply)?;
        }
        if let Some(failure) = failure {
            return Err(Stop::Model(failure));
        }
        self.agent.remember("model", reply.parts());
        Ok(reply.calls)
    }

    fn conclude(&mut self, open: Open, reply: &Reply) -> std::io::Result<()> {
        let mut text_delta = reply.text[reply.published..].to_owned();
        if !reply.text.is_empty() && !reply.text.ends_with('\n') {
            text_delta.push('\n');
        }
        // An accepted `finish` doubles as the answer's text, notes and all.
        let accepted =
            |call: &&Call| self.agent.schema.as_ref().is_some_and(|schema| schema.check(&call.arguments).is_ok());
        if let Some(call) = reply.calls.iter().filter(|call| call.name == "finish").find(accepted) {
            text_delta += &go::json::line(&go::json::sorted(json!(call.arguments)));
        }
        self.agent.conversation.totals.usage += reply.usage;
        let step = Step { text_delta, usage: Some(reply.usage), ..self.close(open) };
        self.transcribe(&step, reply.transcript())?;
        self.emit(step);
        Ok(())
    }
}
