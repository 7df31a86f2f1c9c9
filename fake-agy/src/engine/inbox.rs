//! The messages that other agents have sent to an agent, and that its model has yet to get.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::conversation::message;

/// A younger message does not join a tool's result. A scripted subagent answers at once, and which reply of the
/// parent's script met its report would otherwise be left to chance.
pub(super) const TRANSIT: Duration = Duration::from_millis(500);

/// A clone is the same inbox.
#[derive(Clone, Default)]
pub(super) struct Inbox(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// Oldest first.
    messages: VecDeque<Message>,
    reader: Option<Thread>,
}

pub(super) struct Message {
    /// The id of a conversation.
    pub sender: String,
    /// As the model gets it.
    pub text: String,
    posted: Instant,
}

impl Inbox {
    /// From now on, news ends the waits of this thread.
    pub fn read_on_this_thread(&self) {
        self.contents().reader = Some(thread::current());
    }

    pub fn post(&self, sender: &str, content: &str) {
        self.add(sender, message::from_sender(sender, "HIGH", content));
    }

    /// What agy says in its own name about the agent `subject`.
    pub fn post_about(&self, subject: &str, content: &str) {
        self.add(subject, message::from_sender("system", "HIGH", content));
    }

    fn add(&self, sender: &str, text: String) {
        self.contents().messages.push_back(Message {
            sender: sender.into(),
            text,
            posted: Instant::now(),
        });
        self.wake_reader();
    }

    pub fn wake_reader(&self) {
        if let Some(reader) = &self.contents().reader {
            reader.unpark();
        }
    }

    pub fn has_message(&self) -> bool {
        !self.contents().messages.is_empty()
    }

    pub fn take(&self) -> Option<Message> {
        self.contents().messages.pop_front()
    }

    /// The oldest message, if it has been waiting for a while.
    pub fn take_waiting(&self) -> Option<Message> {
        let posted = self.contents().messages.front()?.posted;
        (posted.elapsed() >= TRANSIT).then(|| self.take())?
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
