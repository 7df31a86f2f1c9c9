//! One reply of the model, with its retries: an answer or calls, or the summary that `/compact` asks for.

use std::io;

use serde_json::Value;

use super::outcome::Stop;
use super::steps::OpenStep;
use super::turn::Turn;
use crate::conversation::{Content, FunctionCall, ModelReply, Usage};
use crate::model::ModelError;
use crate::{go, stamp};

/// What the model's text is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Answer,
    /// The caller never sees it.
    Summary,
}

/// What has arrived of a reply.
#[derive(Default)]
struct Arriving {
    reply: ModelReply,
    /// How many bytes of its text the front has been shown.
    shown: usize,
    /// The thinking that the front has not been shown.
    thought: String,
    finish_reason: Option<String>,
}

impl Arriving {
    /// Adds one `GenerateContentResponse`.
    fn add(&mut self, event: &Value) {
        let candidate = &event["candidates"][0];
        for part in candidate["content"]["parts"]
            .as_array()
            .into_iter()
            .flatten()
        {
            if let Some(call) = part.get("functionCall") {
                self.reply.calls.push(FunctionCall {
                    id: call["id"].as_str().map_or_else(stamp::uuid, String::from),
                    name: call["name"].as_str().unwrap_or_default().into(),
                    arguments: call["args"].as_object().cloned().unwrap_or_default(),
                });
            } else if part["thought"] == true {
                self.thought += part["text"].as_str().unwrap_or_default();
            } else {
                self.reply
                    .text
                    .push_str(part["text"].as_str().unwrap_or_default());
            }
        }
        if let Some(metadata) = event.get("usageMetadata") {
            self.reply.usage = Usage::from_metadata(metadata);
        }
        if let Some(reason) = candidate["finishReason"].as_str() {
            self.finish_reason = Some(reason.into());
        }
    }

    fn is_empty(&self) -> bool {
        self.reply.text.is_empty() && self.reply.calls.is_empty()
    }

    fn new_text(&self) -> &str {
        &self.reply.text[self.shown..]
    }

    /// What is wrong with the reply, now that its stream has ended.
    fn error(&self) -> Option<ModelError> {
        match self.finish_reason.as_deref() {
            Some("SAFETY" | "PROHIBITED_CONTENT") => Some(ModelError::Safety),
            Some("MAX_TOKENS") => Some(ModelError::MaxTokens),
            _ if self.is_empty() => Some(ModelError::Empty),
            _ => None,
        }
    }
}

impl Turn<'_> {
    /// Gets a usable reply, and returns its calls.
    pub(super) fn generate(&mut self) -> Result<Vec<FunctionCall>, Stop> {
        self.take_steering_prompts()?;
        if self
            .services
            .model
            .has_stray_message(self.agent.conversation.request.body())
        {
            self.notify("Nothing needs your attention.")?;
        }
        self.reply_for(Purpose::Answer)
    }

    /// Has the model sum up the conversation. It may use tools first, and its summary is a checkpoint.
    pub(super) fn compact(&mut self) -> Result<(), Stop> {
        loop {
            let calls = self.reply_for(Purpose::Summary)?;
            if calls.is_empty() || self.run_calls(&calls)?.is_break() {
                return Ok(());
            }
        }
    }

    fn reply_for(&mut self, purpose: Purpose) -> Result<Vec<FunctionCall>, Stop> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let error = match self.attempt(purpose) {
                Err(Stop::ModelFailed(error)) => error,
                other => return other,
            };
            let Some(wait) = error.retry_wait(attempt, self.release) else {
                return Err(self.give_up(error));
            };
            let complaint = error.complaint(self.release).map(String::from);
            self.add_step(
                Content::Error {
                    text: error.text(self.release),
                    complaint,
                },
                Some(0.0),
            )?;
            if let Some(text) = error.after_recovery(attempt, self.release) {
                self.feed.front.show_retry(&text);
                self.outcome.recovered_error = Some(text);
            }
            self.waiter.pause(wait)?;
            self.extend_duration();
        }
    }

    /// Records the error that ends the turn.
    pub(super) fn give_up(&mut self, error: ModelError) -> Stop {
        let text = error.text(self.release);
        self.agent.conversation.totals.last_error.clone_from(&text);
        match self.add_step(
            Content::Error {
                text,
                complaint: None,
            },
            None,
        ) {
            Ok(()) => Stop::ModelFailed(error),
            Err(not_recorded) => not_recorded.into(),
        }
    }

    fn attempt(&mut self, purpose: Purpose) -> Result<Vec<FunctionCall>, Stop> {
        self.waiter.check()?;
        let conversation = &mut self.agent.conversation;
        if self
            .services
            .model
            .needs_history(conversation.request.body())
        {
            conversation.load_history()?;
        }
        let mut exchange = self
            .services
            .model
            .ask(self.agent.conversation.request.body(), &self.waiter)?;
        let since = self.services.clock.seconds();
        let mut arriving = Arriving::default();
        let mut open = None;
        let error = loop {
            match exchange.next(&self.waiter)? {
                Some(Ok(event)) => arriving.add(&event),
                Some(Err(error)) => break Some(error),
                None => break arriving.error(),
            }
            let thought = std::mem::take(&mut arriving.thought);
            if !thought.is_empty() {
                self.feed.front.show_thought(&thought);
            }
            // A request that fails before any content takes no step.
            if arriving.is_empty() {
                continue;
            }
            let step = *open.get_or_insert_with(|| OpenStep {
                since,
                ..self.open_step()
            });
            let goes_on = arriving.finish_reason.is_none();
            if purpose == Purpose::Answer && goes_on && !arriving.new_text().is_empty() {
                self.extend_duration();
                let so_far = ModelReply {
                    usage: arriving.reply.usage,
                    ..ModelReply::default()
                };
                self.show_progress(&step.active(Content::Reply(so_far)), arriving.new_text());
                arriving.shown = arriving.reply.text.len();
            }
        };
        arriving.reply.is_usable = error.is_none();
        let calls = arriving.reply.calls.clone();
        if let Some(open) = open {
            match purpose {
                Purpose::Answer => self.record_reply(open, arriving)?,
                Purpose::Summary => self.record_summary(open, arriving.reply)?,
            }
        }
        match error {
            Some(error) => Err(Stop::ModelFailed(error)),
            None => Ok(calls),
        }
    }

    fn record_summary(&mut self, open: OpenStep, reply: ModelReply) -> io::Result<()> {
        let content = if reply.is_usable && reply.calls.is_empty() {
            Content::Checkpoint
        } else {
            self.agent.conversation.totals.usage += reply.usage;
            Content::Reply(reply)
        };
        let step = self.close_step(open, content);
        self.record_and_show(step, "")
    }

    fn record_reply(&mut self, open: OpenStep, arrived: Arriving) -> io::Result<()> {
        let mut new_text = arrived.new_text().to_owned();
        let reply = arrived.reply;
        if !reply.text.is_empty() && !reply.text.ends_with('\n') {
            new_text.push('\n');
        }
        // An accepted `finish` doubles as the answer's text, notes and all.
        let toolbox = &self.agent.toolbox;
        if let Some(finish) = reply
            .calls
            .iter()
            .find(|call| matches!(toolbox.handed_in(call), Some(Ok(_))))
        {
            new_text += &go::json::line(&go::json::sorted(finish.arguments.clone().into()));
        }
        self.agent.conversation.totals.usage += reply.usage;
        let step = self.close_step(open, Content::Reply(reply));
        self.record_and_show(step, &new_text)
    }
}
