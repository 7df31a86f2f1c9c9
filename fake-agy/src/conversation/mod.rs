//! A conversation: a typed log of steps, and its views.
//!
//! The engine only ever [records](Conversation::record) a [`Step`]. All else follows from the log:
//!
//! | View | Where |
//! |---|---|
//! | The next request to the model | `request.rs` |
//! | agy's `transcript.jsonl` | `transcript.rs` |
//! | The file from which a later process resumes | `store.rs` |
//! | The event stream | `fronts/print/events.rs`, from the same steps |

pub mod latest;
mod request;
mod step;
mod store;
mod transcript;
mod usage;

use std::io;
use std::path::PathBuf;

pub use request::ModelRequest;
pub use step::{
    CallKind, CallResult, CallStep, Content, FunctionCall, FunctionResponse, ModelReply, Output,
    Step,
};
pub use store::{Totals, exists};
pub use transcript::with_times;
pub use usage::Usage;

use crate::home::Home;
use crate::stamp;
use store::Store;
use transcript::Transcript;

#[derive(Debug)]
pub struct Conversation {
    pub id: String,
    pub totals: Totals,
    /// Where this conversation's logs and tasks go.
    pub folder: PathBuf,
    pub request: ModelRequest,
    /// Only ever added to. A command that goes on in the background is here twice: then, and at its end.
    log: Vec<Step>,
    /// How much of the log the store holds.
    saved: usize,
    store: Store,
    transcript: Transcript,
}

impl Conversation {
    /// Opens a conversation that [`exists`], or else a new one.
    pub fn open(home: &Home, id: Option<String>) -> io::Result<Self> {
        let id = id.unwrap_or_else(stamp::uuid);
        let store = Store::open(home, &id)?;
        let stored = store.read()?;
        let folder = home
            .app_data
            .join("brain")
            .join(&id)
            .join(".system_generated");
        let transcript = Transcript::open(&folder)?;
        let mut request = ModelRequest::new();
        for step in &stored.steps {
            request.add(step);
        }
        let saved = stored.steps.len();
        Ok(Self {
            id,
            totals: stored.totals,
            folder,
            request,
            log: stored.steps,
            saved,
            store,
            transcript,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.log.is_empty()
    }

    /// Takes the index of a step that begins. A step that is cut short keeps it, and is never recorded.
    pub fn take_index(&mut self) -> usize {
        self.totals.steps += 1;
        self.totals.steps - 1
    }

    pub fn record(&mut self, step: Step) -> io::Result<&Step> {
        self.transcript.add(&step)?;
        self.request.add(&step);
        Ok(self.log.push_mut(step))
    }

    /// Stores the totals, and the steps that are new.
    pub fn save(&mut self) -> io::Result<()> {
        self.store.append(&self.log[self.saved..], &self.totals)?;
        self.saved = self.log.len();
        Ok(())
    }
}
