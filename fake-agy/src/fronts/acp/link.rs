//! What the main thread and one session's thread share: the prompts that await their replies, and the choices.
//!
//! Frames are sent under the lock, so that no update can follow the reply to its prompt.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::choices::Choices;
use super::rpc::RpcError;
use super::wire::Wire;
use crate::clock::Cancellation;
use crate::conversation::Usage;
use crate::release::{Behaviour, Release};

const CONTEXT_SIZE: u64 = 1 << 20;

pub struct Link<'a> {
    pub session_id: String,
    pub release: Release,
    pub wire: &'a Wire,
    state: Mutex<State>,
}

pub struct State {
    pub choices: Choices,
    /// The tokens of the latest call of the model.
    pub context_used: u64,
    /// agy tells of a new mode only with the next prompt.
    is_mode_untold: bool,
    /// The session's thread works on the first.
    jobs: VecDeque<Job>,
    /// Of the turn that is under way.
    turn: Option<Cancellation>,
    /// Frames that came after their prompt's reply, where the release keeps them for the next prompt.
    held: Vec<Value>,
    cancels_next_prompt: bool,
    must_stop_tasks: bool,
    closing: Option<Closing>,
}

/// A prompt, and those that steer it.
#[derive(Default)]
struct Job {
    /// Those that the agent has yet to get.
    texts: VecDeque<String>,
    /// The id of the latest one. `None` after the reply, while background tasks go on.
    request: Option<Value>,
    usage: Usage,
    is_cancelled: bool,
    /// The model is done, and the turn only waits for background tasks.
    is_waiting: bool,
}

#[derive(Clone)]
pub struct Closing {
    /// The id of `session/close`, if that is the cause.
    pub request: Option<Value>,
}

/// What a session's thread is to do next.
pub enum Work {
    Turn(String, Cancellation),
    /// The latest turn was the last for its prompt, and the reply is out.
    Answered,
    StopTasks,
    Close(Closing),
}

impl<'a> Link<'a> {
    pub fn new(session_id: String, release: Release, wire: &'a Wire, choices: Choices) -> Self {
        let state = State {
            choices,
            context_used: 0,
            is_mode_untold: false,
            jobs: VecDeque::new(),
            turn: None,
            held: Vec::new(),
            cancels_next_prompt: false,
            must_stop_tasks: false,
            closing: None,
        };
        Self {
            session_id,
            release,
            wire,
            state: Mutex::new(state),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends a `session/update` at once.
    pub fn update(&self, update: Value) {
        self.wire.send(&self.update_frame(update));
    }

    pub fn update_frame(&self, update: Value) -> Value {
        let mut frame = json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": self.session_id}});
        frame["params"]["update"] = update;
        frame
    }

    /// `None` in the releases that have no such update.
    pub fn usage_update(&self, used: u64) -> Option<Value> {
        let update = json!({"sessionUpdate": "usage_update", "used": used, "size": CONTEXT_SIZE});
        self.release
            .has(Behaviour::AcpUsageUpdates)
            .then_some(update)
    }

    fn reply(&self, job: &mut Job) {
        let Some(request) = job.request.take() else {
            return;
        };
        let reason = if job.is_cancelled {
            "cancelled"
        } else {
            "end_turn"
        };
        let mut result = json!({"stopReason": reason});
        let usage = std::mem::take(&mut job.usage);
        if self.release.has(Behaviour::AcpPromptUsage) {
            result["usage"] = json!({
                "inputTokens": usage.input_tokens,
                "outputTokens": usage.output_tokens,
                "cachedReadTokens": usage.cache_read_tokens,
                "cachedWriteTokens": 0,
                "thoughtTokens": usage.thinking_tokens,
                "totalTokens": total_tokens(usage),
            });
        }
        self.wire.reply(&request, result);
    }
}

/// The main thread's side.
impl Link<'_> {
    /// A prompt during a turn steers it, and the earlier prompt returns at once.
    pub fn prompt(&self, request: Value, text: String) {
        let state = &mut *self.state();
        for frame in state.held.drain(..) {
            self.wire.send(&frame);
        }
        if std::mem::take(&mut state.is_mode_untold) {
            self.update(mode_update(&state.choices));
        }
        let mut job = state
            .jobs
            .pop_back_if(|job| !job.is_cancelled)
            .unwrap_or_default();
        self.reply(&mut job);
        job.request = Some(request);
        job.texts.push_back(text);
        job.is_cancelled = std::mem::take(&mut state.cancels_next_prompt);
        if job.is_waiting {
            state.interrupt();
        }
        state.jobs.push_back(job);
    }

    pub fn cancel(&self) {
        let mut state = self.state();
        state.cancels_next_prompt =
            state.jobs.is_empty() && self.release.has(Behaviour::AcpCancelOutlivesPrompt);
        state.must_stop_tasks = self.release.has(Behaviour::AcpTasksOutlivePrompt);
        state
            .jobs
            .iter_mut()
            .for_each(|job| job.is_cancelled = true);
        state.interrupt();
    }

    pub fn close(&self, closing: Closing) {
        let mut state = self.state();
        if self.release.has(Behaviour::AcpClosingStrandsPrompt) {
            state.jobs.iter_mut().for_each(|job| job.request = None);
        }
        state.closing = Some(closing);
        state
            .jobs
            .iter_mut()
            .for_each(|job| job.is_cancelled = true);
        state.interrupt();
    }

    pub fn note_new_mode(&self) {
        let mut state = self.state();
        if state.jobs.is_empty() {
            state.is_mode_untold = true;
        } else {
            self.update(mode_update(&state.choices));
        }
    }
}

/// The side of the session's thread.
impl Link<'_> {
    pub fn is_closing(&self) -> bool {
        self.state().closing.is_some()
    }

    /// `None` while there is nothing to do.
    pub fn next_work(&self) -> Option<Work> {
        let state = &mut *self.state();
        state.turn = None;
        if std::mem::take(&mut state.must_stop_tasks) {
            return Some(Work::StopTasks);
        }
        let Some(job) = state.jobs.front_mut() else {
            return state.closing.clone().map(Work::Close);
        };
        job.is_waiting = false;
        if let Some(text) = job.texts.pop_front() {
            let is_cancelled = job.is_cancelled;
            return Some(Work::Turn(text, state.begin_turn(is_cancelled)));
        }
        self.reply(job);
        state.jobs.pop_front();
        Some(Work::Answered)
    }

    pub fn next_steering_prompt(&self) -> Option<String> {
        let mut state = self.state();
        let job = state.jobs.front_mut()?;
        job.is_waiting = false;
        job.texts.pop_front()
    }

    /// Sends a frame of the turn, or keeps it for the next prompt.
    pub fn send(&self, frame: Value) {
        let mut state = self.state();
        if state.awaits_reply() || self.release.has(Behaviour::AcpTasksOutlivePrompt) {
            self.wire.send(&frame);
        } else {
            state.held.push(frame);
        }
    }

    /// Counts one call of the model, and tells the client.
    pub fn count(&self, usage: Usage) {
        let mut state = self.state();
        state.context_used = total_tokens(usage);
        if let Some(job) = state.jobs.front_mut().filter(|job| job.request.is_some()) {
            job.usage += usage;
        }
        drop(state);
        if let Some(update) = self.usage_update(total_tokens(usage)) {
            self.send(self.update_frame(update));
        }
    }

    /// Replies, although background tasks go on. A prompt that has come ends the wait for them instead.
    pub fn begin_waiting(&self) {
        let mut state = self.state();
        match state.jobs.front_mut() {
            Some(job) if job.texts.is_empty() => {
                job.is_waiting = true;
                self.reply(job);
            }
            _ => state.interrupt(),
        }
    }

    /// Gives up every prompt: with an error, or with no reply at all.
    pub fn abandon(&self, error: Option<&RpcError>) {
        for job in self.state().jobs.drain(..) {
            if let (Some(request), Some(error)) = (job.request, error) {
                self.wire.reply_error(&request, error);
            }
        }
    }
}

impl State {
    /// Whether the client waits for the turn that is under way.
    fn awaits_reply(&self) -> bool {
        self.jobs.front().is_some_and(|job| job.request.is_some())
    }

    pub fn is_cancelled(&self) -> bool {
        self.jobs.front().is_some_and(|job| job.is_cancelled)
    }

    fn begin_turn(&mut self, is_cancelled: bool) -> Cancellation {
        let cancellation = Cancellation::for_this_thread();
        if is_cancelled {
            cancellation.cancel();
        }
        self.turn.insert(cancellation).clone()
    }

    fn interrupt(&self) {
        if let Some(turn) = &self.turn {
            turn.cancel();
        }
    }
}

/// Unlike print mode's total, it includes what was read from the cache.
pub fn total_tokens(usage: Usage) -> u64 {
    usage.total_tokens + usage.cache_read_tokens
}

/// An update of one of the three kinds that carry text.
pub fn chunk(kind: &str, text: &str) -> Value {
    json!({"sessionUpdate": kind, "content": {"type": "text", "text": text}})
}

fn mode_update(choices: &Choices) -> Value {
    json!({"sessionUpdate": "current_mode_update", "currentModeId": choices.mode_id()})
}
