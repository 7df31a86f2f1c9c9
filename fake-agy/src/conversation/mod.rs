//! A conversation: a typed log of steps, and its views.
//!
//! Between [`begin_turn`](Conversation::begin_turn) and [`end_turn`](Conversation::end_turn) the engine
//! [records](Conversation::record) each [`Step`]. All else follows from the log:
//!
//! | View | Where |
//! |---|---|
//! | The next request to the model | `request.rs` |
//! | agy's `transcript.jsonl` and `transcript_full.jsonl` | `transcript.rs` |
//! | agy's databases, which also keep the log for a later process | `store/` |
//! | The event stream | `fronts/print/events.rs`, from the same steps |

pub mod latest;
pub mod message;
mod presence;
mod request;
mod step;
mod store;
mod totals;
mod transcript;
mod usage;

use std::io;
use std::path::PathBuf;

pub use request::{ModelRequest, Thinking};
pub use step::{
    CallKind, CallResult, CallStep, Content, FunctionCall, FunctionResponse, ModelReply, Output,
    Step,
};
pub use store::{Summary, exists, is_id, title_of};
pub use totals::Totals;
pub use transcript::with_times;
pub use usage::Usage;

use crate::abort::Abort;
use crate::clock::Waiter;
use crate::home::{self, Home};
use crate::release::{Behaviour, Release};
use crate::stamp;
use presence::Presence;
use store::{Labels, LatestPrompt, Store, Summaries};
use transcript::Transcript;

/// The process that has a conversation open, as far as agy's databases tell of it.
pub struct Host<'a> {
    pub release: Release,
    pub workspaces: &'a [PathBuf],
    /// The model's id without its level.
    pub model: &'a str,
    pub model_label: &'a str,
}

#[derive(Debug)]
pub struct Conversation {
    pub id: String,
    /// For a subagent, the conversation that started it.
    pub parent_id: Option<String>,
    pub totals: Totals,
    /// Where this conversation's logs and tasks go.
    pub folder: PathBuf,
    /// It lacks the turns of other processes until [`load_history`](Self::load_history).
    pub request: ModelRequest,
    /// What a front has told its caller. Without it the first prompt gives the title.
    pub title: Option<String>,
    is_request_whole: bool,
    latest_step: Option<Step>,
    latest_prompt: Option<LatestPrompt>,
    presence: Presence,
    store: Store,
    summaries: Summaries,
    transcript: Transcript,
}

impl Conversation {
    /// Opens a conversation that [`exists`], or else a new one.
    pub fn open(home: &Home, id: Option<String>) -> io::Result<Self> {
        let is_resumed = id.is_some();
        let id = id.unwrap_or_else(stamp::uuid);
        let folder = home
            .app_data
            .join("brain")
            .join(&id)
            .join(".system_generated");
        let mut conversation = Self {
            parent_id: None,
            totals: Totals::default(),
            request: ModelRequest::new(),
            title: None,
            is_request_whole: true,
            latest_step: None,
            latest_prompt: None,
            presence: Presence::open(home, &id)?,
            store: Store::open(home, &id)?,
            summaries: Summaries::open(home)?,
            transcript: Transcript::open(&folder)?,
            folder,
            id,
        };
        if is_resumed {
            conversation.catch_up()?;
            conversation.store.check_resumable()?;
        }
        Ok(conversation)
    }

    /// A new conversation for a subagent of this one, with the same model.
    pub fn open_child(&self, home: &Home) -> io::Result<Self> {
        let mut child = Self::open(home, None)?;
        child.parent_id = Some(self.id.clone());
        child.store.labels = self.store.labels.clone();
        child.request.generate_like(&self.request);
        Ok(child)
    }

    /// To be called before the first turn.
    pub fn set_host(&mut self, host: &Host) -> io::Result<()> {
        let workspaces = host.workspaces.iter();
        self.store.labels = Labels {
            workspace_uris: workspaces.map(|folder| home::file_uri(folder)).collect(),
            model: host.model.into(),
            model_label: host.model_label.into(),
        };
        if !host.release.has(Behaviour::CheckpointAtExit) {
            self.store.skip_checkpoint_at_exit()?;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.totals.turns == 0
    }

    /// Waits until no other process is in a turn of this conversation, and goes on from where the last one ended.
    pub fn begin_turn(&mut self, waiter: &Waiter) -> Result<(), Abort> {
        self.presence.acquire(waiter)?;
        Ok(self.catch_up()?)
    }

    /// Stores the totals and the summary, and lets other processes in. Does nothing if the turn never began.
    pub fn end_turn(&mut self) -> io::Result<()> {
        if self.presence.is_held() {
            self.save()?;
            self.presence.release();
        }
        Ok(())
    }

    /// Puts the turns of other processes into the request. Most models never look at them, and a conversation that
    /// read them at each resumption would get slower with every turn.
    pub fn load_history(&mut self) -> io::Result<()> {
        if !self.is_request_whole {
            self.request.replace_history(&self.store.steps()?);
            self.is_request_whole = true;
        }
        Ok(())
    }

    /// The whole log, oldest first.
    pub fn steps(&self) -> io::Result<Vec<Step>> {
        self.store.steps()
    }

    /// `None` before its first answer.
    pub fn summary(&self) -> io::Result<Option<Summary>> {
        self.summaries.find(&self.id)
    }

    /// Takes the index of a step that begins. A step that is cut short keeps it, and is never recorded.
    pub fn take_index(&mut self) -> usize {
        self.totals.steps += 1;
        self.totals.steps - 1
    }

    /// Shows a tool that starts to those who poll the database.
    pub fn note_start(&mut self, step: &Step) -> io::Result<()> {
        self.store.start(step, &self.totals)
    }

    /// Adds to the log. A command that goes on in the background is recorded twice: then, and at its end.
    pub fn record(&mut self, step: Step) -> io::Result<&Step> {
        self.store.add(&step, &self.totals)?;
        self.transcript.add(&step)?;
        self.request.add(&step);
        if let Content::Prompt(wrapped) = &step.content {
            let title = self.title.as_deref().unwrap_or(user_text(wrapped));
            self.latest_prompt = Some(LatestPrompt::new(step.index, title));
        }
        Ok(self.latest_step.insert(step))
    }

    pub fn save(&mut self) -> io::Result<()> {
        self.store.end_turn(&self.totals)?;
        self.save_summary()
    }

    /// Makes the conversation show in lists.
    pub fn save_summary(&self) -> io::Result<()> {
        if let Some(prompt) = &self.latest_prompt {
            let workspaces = &self.store.labels.workspace_uris;
            self.summaries
                .update(&self.id, workspaces, self.totals.steps, prompt)?;
        }
        Ok(())
    }

    fn catch_up(&mut self) -> io::Result<()> {
        if let Some(totals) = self.store.newer_totals()? {
            self.totals = totals;
            self.is_request_whole = false;
        }
        Ok(())
    }
}

/// The conversations that have had a prompt, the latest first.
pub fn summaries(home: &Home) -> io::Result<Vec<Summary>> {
    Summaries::open(home)?.all()
}

/// What the user wrote, without the wrapping in which the model gets it.
pub fn user_text(wrapped: &str) -> &str {
    agy_common::script::unwrap_prompt(wrapped).unwrap_or(wrapped)
}
