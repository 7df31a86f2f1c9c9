//! One turn as the engine sees it under ACP: steps become updates, and approvals and questions go to the client.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use agy_common::journal::CallOutcome;
use serde_json::{Value, json};

use super::calls::ShownCall;
use super::link::{Link, chunk};
use super::process::Process;
use super::questions::Questions;
use crate::clock::Cancellation;
use crate::conversation::{CallStep, Content, FunctionCall, ModelReply, Step, Usage};
use crate::engine::Front;
use crate::home::Home;
use crate::model::ModelError;
use crate::permission::{Mode, Request};
use crate::release::Behaviour;

/// It lasts as long as its session, since a background task's call ends in a later turn.
pub struct AcpFront<'s, 'a> {
    process: &'s Process<'a>,
    link: &'s Link<'s>,
    home: Home,
    /// Where relative paths start.
    folder: PathBuf,
    takes_forms: bool,
    /// Those that have not ended, by the model's id.
    calls: HashMap<String, ShownCall>,
    turn: TurnState,
}

struct TurnState {
    cancellation: Cancellation,
    /// Its position among the journal's turns, until it has an outcome there.
    in_journal: Option<usize>,
    /// The id of the call that began last, which is the one that may need approval.
    latest_call: String,
    /// From then on no call of the turn runs.
    has_refused: bool,
    has_allowed: bool,
    /// How many bytes the client has of the reply that is arriving, and what that reply has cost so far.
    shown: usize,
    unreported: Usage,
}

impl TurnState {
    fn new(cancellation: Cancellation) -> Self {
        Self {
            cancellation,
            in_journal: None,
            latest_call: String::new(),
            has_refused: false,
            has_allowed: false,
            shown: 0,
            unreported: Usage::default(),
        }
    }
}

impl<'s, 'a> AcpFront<'s, 'a> {
    pub fn new(
        process: &'s Process<'a>,
        link: &'s Link<'s>,
        home: Home,
        folder: PathBuf,
        takes_forms: bool,
    ) -> Self {
        Self {
            process,
            link,
            home,
            folder,
            takes_forms,
            calls: HashMap::new(),
            turn: TurnState::new(Cancellation::for_this_thread()),
        }
    }

    pub fn begin_turn(&mut self, prompt: &str, cancellation: Cancellation) {
        self.turn = TurnState::new(cancellation);
        self.hear(prompt);
    }

    /// Counts a reply that was cut short.
    pub fn end_turn(&mut self) {
        if self.turn.unreported != Usage::default() {
            self.link.count(std::mem::take(&mut self.turn.unreported));
        }
    }

    /// Tells the journal how the turn is bound to end.
    pub fn foresee(&self, outcome: CallOutcome) {
        if let Some(turn) = self.turn.in_journal {
            self.process.journal().reach_in(turn, outcome);
        }
    }

    /// Tells the journal how the turn has ended, unless its prompt has had its reply.
    pub fn reach(&mut self, outcome: CallOutcome) {
        let Some(turn) = self.turn.in_journal.take() else {
            return;
        };
        let mut journal = self.process.journal();
        if self.turn.has_allowed && outcome == CallOutcome::Answered {
            journal.call.note = Some("the client allowed the call".into());
        }
        journal.reach_in(turn, outcome);
    }

    /// A failure is only text to the client: its prompt still ends with `end_turn`.
    pub fn show_failure(&self, error: &ModelError) {
        let release = self.link.release;
        if release.has(Behaviour::AcpErrorsNameTheirCause) {
            self.warn(&error.text(release));
        } else {
            self.warn("Agent execution terminated due to error.");
        }
    }

    pub fn warn(&self, text: &str) {
        self.say("agent_message_chunk", &format!("\n⚠ {text}"));
    }

    pub fn update(&self, update: Value) {
        self.link.send(self.link.update_frame(update));
    }

    fn say(&self, kind: &str, text: &str) {
        if !text.is_empty() {
            self.update(chunk(kind, text));
        }
    }

    fn hear(&mut self, prompt: &str) {
        let mut journal = self.process.journal();
        journal.call.conversation_id = Some(self.link.session_id.clone());
        self.turn.in_journal = Some(journal.begin_turn(prompt));
        drop(journal);
        if self.link.release.has(Behaviour::AcpEchoesPrompt) {
            self.say("user_message_chunk", prompt);
        }
    }

    /// `new_text` of a reply that has ended has print mode's line feed, which ACP lacks.
    fn show_reply(&mut self, reply: &ModelReply, is_active: bool, new_text: &str) {
        if is_active {
            self.turn.shown += new_text.len();
            self.turn.unreported = reply.usage;
            return self.say("agent_message_chunk", new_text);
        }
        let rest = reply.text.get(std::mem::take(&mut self.turn.shown)..);
        self.say("agent_message_chunk", rest.unwrap_or_default());
        self.turn.unreported = Usage::default();
        if reply.is_usable || reply.usage != Usage::default() {
            self.link.count(reply.usage);
        }
        for call in reply.calls.iter().filter(|_| reply.is_usable) {
            let shown = ShownCall::new(call.clone(), &self.folder);
            self.calls.insert(call.id.clone(), shown);
        }
    }

    fn begin_call(&mut self, id: &str) {
        let Some(call) = self.calls.get_mut(id).filter(|call| !call.has_begun) else {
            return;
        };
        call.has_begun = true;
        call.remember_file(&self.home);
        let update = call.update("tool_call", "in_progress");
        self.update(update);
        self.turn.latest_call = id.into();
    }

    fn show_call(&mut self, step: &CallStep) {
        self.begin_call(&step.id);
        let Some(result) = &step.result else { return };
        let Some(call) = self.calls.remove(&step.id) else {
            return;
        };
        if self.turn.has_refused && self.turn.latest_call == step.id {
            self.update(call.refused());
        } else {
            self.update(call.ended(result, &self.home, self.link.release));
        }
    }

    /// The client's result, which is null after an error or a cancellation. The call is `pending` meanwhile.
    fn ask(&self, call: &ShownCall, method: &str, params: Value) -> Value {
        self.update(call.update("tool_call_update", "pending"));
        let (request, answer) = self.link.wire.request(method, params);
        self.link.send(request);
        let waiter = self
            .process
            .clock
            .waiter(None, self.turn.cancellation.clone());
        let result = answer.wait(&waiter).unwrap_or_default();
        self.update(call.update("tool_call_update", "in_progress"));
        result
    }
}

impl Front for AcpFront<'_, '_> {
    fn cancellation(&mut self) -> Cancellation {
        self.turn.cancellation.clone()
    }

    fn show(&mut self, step: &Step, new_text: &str) {
        match &step.content {
            Content::Reply(reply) => self.show_reply(reply, step.is_active, new_text),
            Content::Call(call) => self.show_call(call),
            Content::Prompt(_)
            | Content::Checkpoint
            | Content::Notice(_)
            | Content::Error { .. } => {}
        }
    }

    fn approves(&mut self, _: &Request) -> bool {
        let Some(call) = self.calls.get(&self.turn.latest_call) else {
            return false;
        };
        let params = json!({
            "sessionId": self.link.session_id,
            "toolCall": call.awaiting_permission(),
            "options": [
                {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
                {"optionId": "deny", "name": "Deny", "kind": "reject_once"},
            ],
        });
        let outcome = &self.ask(call, "session/request_permission", params)["outcome"];
        let is_allowed = outcome["outcome"] == "selected" && outcome["optionId"] == "allow";
        self.turn.has_allowed |= is_allowed;
        self.turn.has_refused |= !is_allowed;
        // The user may have changed the file meanwhile.
        if let Some(call) = self.calls.get_mut(&self.turn.latest_call) {
            call.remember_file(&self.home);
        }
        is_allowed
    }

    fn show_waiting(&mut self, _: usize, _: Option<Duration>) {
        self.reach(CallOutcome::Answered);
        self.link.begin_waiting();
    }

    /// The prompt stays open until they have reported. What agy does is not known.
    fn show_waiting_for_subagents(&mut self, _: usize, _: Option<Duration>) {}

    fn shows_in_order(&self) -> bool {
        false
    }

    fn show_thought(&mut self, text: &str) {
        self.say("agent_thought_chunk", text);
    }

    fn show_retry(&mut self, notice: &str) {
        if self.link.release.has(Behaviour::AcpShowsRetries) {
            self.warn(notice);
        }
    }

    fn answers(&mut self, call: &FunctionCall) -> Option<Vec<String>> {
        self.begin_call(&call.id);
        let questions = Questions::of(call);
        if !self.takes_forms {
            self.say("agent_message_chunk", &questions.as_text());
            return None;
        }
        let shown = self.calls.get(&call.id)?;
        let params = json!({
            "sessionId": self.link.session_id,
            "toolCallId": shown.id(),
            "mode": "form",
            "message": "The agent has a question.",
            "requestedSchema": questions.schema(),
        });
        questions.answers(&self.ask(shown, "elicitation/create", params))
    }

    fn next_steering_prompt(&mut self) -> Option<String> {
        self.link
            .next_steering_prompt()
            .inspect(|prompt| self.hear(prompt))
    }

    fn chosen_mode(&self) -> Option<Mode> {
        Some(self.link.state().choices.mode)
    }
}
