//! The agent: it asks the model, runs the tools and keeps the conversation. It never prints.

mod calls;
mod generate;
mod steps;
mod tasks;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

pub use tasks::Abandoned;

use crate::clock::{Clock, Cut};
use crate::event::{DeniedAction, Step, StepType};
use crate::home::Conversation;
use crate::model::{Entry, Failure, Model};
use crate::permission::Action;
use crate::release::{Behaviour, Release};
use crate::schema::Schema;
use crate::stamp;
use crate::tools::command::Running;
use crate::tools::{Toolbox, declarations};

/// Handing a prompt to a real agy takes about this long. A shorter deadline ends before the turn begins.
const SENDING_TIME: Duration = Duration::from_millis(10);
/// How often a model is reminded to call `finish`.
const REMINDERS: usize = 3;

/// What the agent needs from whoever runs it.
pub trait Host {
    fn step(&mut self, step: &Step);
    /// The model is done, and this many background tasks are not.
    fn idle(&mut self, tasks: usize);
}

/// Why a turn ended before the model was done.
#[derive(Debug)]
pub enum Stop {
    Cut(Cut),
    /// The deadline passed while only background tasks were running.
    TasksOutlasted,
    /// A tool needed an approval that nobody can give.
    Denied(Action),
    /// A tool failed, in a release where that is fatal.
    Tool(String),
    Model(Failure),
    NotEmulated(String),
    /// The fake could not keep its own files.
    Storage(io::Error),
}

impl From<Cut> for Stop {
    fn from(cut: Cut) -> Self {
        Self::Cut(cut)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Storage(error)
    }
}

/// What one turn produced.
#[derive(Debug, Default)]
pub struct Turn {
    pub response: String,
    pub structured_output: Option<Value>,
    pub denied: Vec<DeniedAction>,
    /// The error of an attempt that a later one made good.
    pub recovered: Option<String>,
    pub stop: Option<Stop>,
}

pub struct Agent {
    pub clock: Clock,
    pub conversation: Conversation,
    pub model: Model,
    pub tools: Toolbox,
    pub schema: Option<Schema>,
    /// A file that must exist before the model is asked.
    pub gate: Option<PathBuf>,
    release: Release,
    /// The next Gemini request. It is only added to, so a turn costs the same however long the history is.
    request: Value,
    /// Whether the model has yet to hear that the conversation was resumed.
    resumed: bool,
    tasks: Vec<tasks::Task>,
    daemons: Vec<Running>,
}

/// A turn in progress.
struct Run<'a> {
    agent: &'a mut Agent,
    host: &'a mut dyn Host,
    release: Release,
    turn: Turn,
    /// Events that wait behind a background task's open step.
    held: Vec<Step>,
    failed_finishes: usize,
}

impl Agent {
    pub fn new(
        clock: Clock,
        (conversation, history): (Conversation, Vec<Value>),
        (model, entry): (Model, &Entry),
        tools: Toolbox,
        schema: Option<Schema>,
    ) -> Self {
        let roots: Vec<_> = tools.policy.workspaces.iter().map(|root| root.to_string_lossy()).collect();
        let system = format!(
            "You are a coding agent.\nActive Workspaces:\n{}\nCommand Working Directory: {}\nConversation ID: {}",
            roots.join("\n"),
            tools.folder.display(),
            conversation.id
        );
        let thinking = json!({"includeThoughts": true, "thinkingBudget": entry.thinking_budget()});
        let mut request = json!({
            "contents": [],
            "generationConfig": {"maxOutputTokens": 65535, "thinkingConfig": thinking},
            "systemInstruction": {"role": "user", "parts": [{"text": system}]},
            "tools": [{}],
        });
        let (release, resumed) = (tools.release, !history.is_empty());
        request["contents"] = history.into();
        let (gate, tasks, daemons) = Default::default();
        let mut agent =
            Self { clock, conversation, model, tools, schema, gate, release, request, resumed, tasks, daemons };
        agent.declare_tools();
        agent
    }

    /// Offers the model the tools as they now are.
    pub fn declare_tools(&mut self) {
        let mut all = self.tools.declarations();
        let finish = |schema: &Schema| declarations::declaration("finish", "Hand in the result.", schema.parameters());
        all.extend(self.schema.as_ref().map(finish));
        self.request["tools"][0]["functionDeclarations"] = all.into();
    }

    pub fn turn(&mut self, prompt: &str, limit: Option<Duration>, host: &mut dyn Host) -> Turn {
        if limit.is_some_and(|limit| limit < SENDING_TIME) {
            return Turn { stop: Some(Cut::Deadline.into()), ..Turn::default() };
        }
        self.clock.set_deadline(limit);
        let release = self.release;
        let mut run = Run { agent: self, host, release, turn: Turn::default(), held: Vec::new(), failed_finishes: 0 };
        let ended = run.open(prompt).and_then(|()| run.work());
        // A signal loses the events that were held back; any other ending shows them.
        if !matches!(ended, Err(Stop::Cut(Cut::Signal))) {
            run.release_held();
        }
        let turn = run.turn;
        self.clock.set_deadline(None);
        let saved = self.save().map_err(Stop::from);
        Turn { stop: ended.and(saved).err(), ..turn }
    }

    fn save(&mut self) -> io::Result<()> {
        self.conversation.save(self.request["contents"].as_array().map_or(&[], Vec::as_slice))
    }

    fn remember(&mut self, role: &str, parts: Vec<Value>) {
        let mut content = json!({"role": role});
        content["parts"] = parts.into();
        if let Some(contents) = self.request["contents"].as_array_mut() {
            contents.push(content);
        }
    }
}

impl Run<'_> {
    fn open(&mut self, prompt: &str) -> Result<(), Stop> {
        let is_first = self.agent.conversation.totals.turns == 0;
        if is_first {
            self.agent.conversation.totals.started = self.agent.clock.seconds();
        }
        self.hear(prompt)?;
        if is_first && self.release.has(Behaviour::CheckpointStep) {
            self.instant_step(StepType::Checkpoint);
        }
        if std::mem::take(&mut self.agent.resumed) {
            self.notify("The conversation was resumed in a new process.")?;
        }
        // A run that is killed still leaves its prompt behind.
        Ok(self.agent.save()?)
    }

    fn hear(&mut self, prompt: &str) -> io::Result<()> {
        let text = format!(
            "<USER_REQUEST>\n{prompt}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nThe current local time is: {}.\n\
             </ADDITIONAL_METADATA>",
            stamp::rfc3339()
        );
        self.agent.conversation.totals.turns += 1;
        let step = self.new_step(StepType::UserInput);
        self.transcribe(&step, json!({"content": text}))?;
        self.agent.remember("user", vec![json!({"text": text})]);
        self.emit(step);
        Ok(())
    }

    /// Asks the model and runs its calls, until nothing is left to do.
    fn work(&mut self) -> Result<(), Stop> {
        let is_later = self.agent.conversation.totals.turns > 1;
        let insists = self.agent.schema.is_some() && (!is_later || self.release.has(Behaviour::SchemaOnLaterTurns));
        let mut reminders = if insists { 0..REMINDERS } else { 0..0 };
        self.agent.clock.pass(self.agent.gate.as_deref())?;
        loop {
            let calls = self.generate()?;
            if !calls.is_empty() {
                if self.perform(&calls)?.is_break() {
                    return Ok(());
                }
            } else if self.await_task()? {
                // The model hears of the task's end, and answers again.
            } else if reminders.next().is_some() {
                self.notify("Call the finish tool with the result.")?;
            } else {
                return Ok(());
            }
        }
    }
}
