//! Numbers and times the steps of a turn, records them, and shows them to the front in order.

use std::io;

use super::front::Front;
use super::turn::Turn;
use crate::conversation::{Content, Step, message};

/// The duration of a step that is over at once: the least that agy reports.
const INSTANT: f64 = 1e-6;

/// A step that has its index and is under way.
#[derive(Clone, Copy)]
pub(super) struct OpenStep {
    pub index: usize,
    /// When it began, by the shared clock.
    pub since: f64,
}

impl OpenStep {
    pub fn active(self, content: Content) -> Step {
        Step {
            index: self.index,
            is_active: true,
            duration: None,
            content,
        }
    }
}

/// The steps on their way to the front.
pub(super) struct Feed<'a> {
    pub front: &'a mut dyn Front,
    /// All the text that the front has been shown.
    pub response: String,
    /// Steps that wait behind a background task's open step, each with its new text.
    held: Vec<(Step, String)>,
}

impl<'a> Feed<'a> {
    pub fn new(front: &'a mut dyn Front) -> Self {
        Self {
            front,
            response: String::new(),
            held: Vec::new(),
        }
    }

    pub fn show(&mut self, step: &Step, new_text: &str) {
        self.response.push_str(new_text);
        self.front.show(step, new_text);
    }

    pub fn show_held(&mut self) {
        for (step, new_text) in std::mem::take(&mut self.held) {
            self.show(&step, &new_text);
        }
    }

    /// Steps are shown in order, so those after a running task wait for it.
    fn show_in_order(&mut self, step: &Step, new_text: &str, is_task_running: bool) {
        if is_task_running && self.front.shows_in_order() {
            self.held.push((step.clone(), new_text.into()));
        } else {
            self.show(step, new_text);
        }
    }
}

impl Turn<'_> {
    pub(super) fn open_step(&mut self) -> OpenStep {
        OpenStep {
            index: self.agent.conversation.take_index(),
            since: self.services.clock.seconds(),
        }
    }

    /// Shows a step that is under way, without recording it.
    pub(super) fn show_progress(&mut self, step: &Step, new_text: &str) {
        self.feed
            .show_in_order(step, new_text, self.agent.background.has_tasks());
    }

    /// The step as it ends now.
    pub(super) fn close_step(&mut self, open: OpenStep, content: Content) -> Step {
        self.extend_duration();
        let duration = elapsed(open.since, self.services.clock.seconds());
        Step {
            index: open.index,
            is_active: false,
            duration: Some(duration),
            content,
        }
    }

    pub(super) fn record_and_show(&mut self, step: Step, new_text: &str) -> io::Result<()> {
        let step = self.agent.conversation.record(step)?;
        self.feed
            .show_in_order(step, new_text, self.agent.background.has_tasks());
        Ok(())
    }

    /// Adds a step that has ended already, and leaves the conversation's duration as it is.
    pub(super) fn add_step(&mut self, content: Content, duration: Option<f64>) -> io::Result<()> {
        let index = self.agent.conversation.take_index();
        self.record_and_show(
            Step {
                index,
                is_active: false,
                duration,
                content,
            },
            "",
        )
    }

    pub(super) fn add_instant_step(&mut self, content: Content) -> io::Result<()> {
        self.add_step(content, Some(INSTANT))
    }

    /// Tells the model something in agy's name.
    pub(super) fn notify(&mut self, message: &str) -> io::Result<()> {
        self.add_instant_step(Content::system_message(message))
    }

    /// Gives the model a message from another agent, a task or a timer.
    pub(super) fn deliver(&mut self, text: &str) -> io::Result<()> {
        self.add_instant_step(Content::Notice(message::delivered(text)))
    }

    /// The conversation's duration runs to its latest step that took time.
    pub(super) fn extend_duration(&mut self) {
        let totals = &mut self.agent.conversation.totals;
        totals.duration = elapsed(totals.started, self.services.clock.seconds());
    }
}

/// Seconds to the microsecond, which is all that a difference of two clock readings can tell. Never 0.
fn elapsed(from: f64, to: f64) -> f64 {
    (((to - from) * 1e6).round() / 1e6).max(INSTANT)
}
