//! A real `agy acp`: sessions side by side, in which each `session/prompt` is a turn that ends with its response.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use agy_common::journal::CallOutcome;
use agy_common::launch::NOT_EMULATED;
use agy_common::process::Ending;
use agy_common::script::{Fault, Played, Player, Response, ScriptStep};
use anyhow::{Result, bail};
use serde_json::Value;

use super::faults::{self, Event};
use super::limits;
use super::stage::{self, Dialogue, Stage, locked};
use super::turn::{Served, Turn};

const API_KEY_METHOD: &str = "gemini-api-key";
const AUTHENTICATION_REQUIRED: i64 = -32000;

pub struct AcpDialogue {
    stage: &'static Stage,
    is_signed_out: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The folder of each `session/new` that has no response yet, by the request's id as JSON.
    opening: HashMap<String, PathBuf>,
    /// By session.
    folders: HashMap<String, PathBuf>,
    /// Oldest first.
    prompts: Vec<OpenPrompt>,
    latest_step: Option<&'static ScriptStep>,
    /// What agy has printed since its last line feed.
    unfinished_line: Vec<u8>,
    first_complaint: Option<String>,
}

/// A `session/prompt` that has no response yet.
struct OpenPrompt {
    id: Value,
    session: String,
    text: String,
    /// From its first request on, with its position in the journal.
    turn: Option<(Turn, usize)>,
    /// The ids of agy's requests for permission in this turn.
    questions: Vec<Value>,
    has_allowed: bool,
}

impl AcpDialogue {
    pub fn new(stage: &'static Stage, is_signed_out: bool) -> Self {
        Self {
            stage,
            is_signed_out,
            state: Mutex::default(),
        }
    }

    /// Returns the step and the folder of a turn that begins with this request, if it has a step.
    fn begin_turn_if_new(&self, request: &Value) -> Result<Option<(&'static ScriptStep, PathBuf)>> {
        let state = &mut *locked(&self.state);
        let history = stage::history(request);
        let session = state.session_of(request);
        let is_in_session =
            |prompt: &OpenPrompt| session.as_ref().is_none_or(|id| *id == prompt.session);
        let has_begun = |prompt: &OpenPrompt| {
            prompt
                .turn
                .as_ref()
                .is_some_and(|(turn, _)| turn.history == history)
        };
        if state
            .prompts
            .iter()
            .any(|prompt| is_in_session(prompt) && has_begun(prompt))
        {
            return Ok(None);
        }
        // agy may expand a slash command, so a prompt need not be in the request as it was given.
        let is_running = state
            .prompts
            .iter()
            .any(|prompt| is_in_session(prompt) && prompt.turn.is_some());
        let mut waiting = state
            .prompts
            .iter_mut()
            .filter(|prompt| is_in_session(prompt) && prompt.turn.is_none());
        let Some(prompt) =
            waiting.find(|prompt| !is_running || stage::is_given_prompt(&history.1, &prompt.text))
        else {
            return Ok(None);
        };
        let position = prompt.enter_in(self.stage);
        let folder = state
            .folders
            .get(&prompt.session)
            .cloned()
            .unwrap_or_default();
        // The deadline is the client's own, which cancels the turn.
        let turn = self
            .stage
            .begin_turn(&prompt.text, request, &folder, true)?;
        state.latest_step = turn.step;
        prompt.turn = Some((turn, position));
        Ok(state.latest_step.map(|step| (step, folder)))
    }

    /// Returns the step of the turn that this message of agy's concludes, if it does and that has one.
    fn read_message(&self, message: &Value) -> Option<&'static ScriptStep> {
        let mut state = locked(&self.state);
        if message["method"] == "session/request_permission" {
            let session = &message["params"]["sessionId"];
            let prompt = state
                .prompts
                .iter_mut()
                .rfind(|prompt| *session == prompt.session)?;
            prompt.questions.push(message["id"].clone());
        }
        if message.get("method").is_some() {
            return None;
        }
        if message["error"]["code"] == AUTHENTICATION_REQUIRED {
            self.stage.journal().reach(CallOutcome::SignedOut);
        }
        if let Some(folder) = state.opening.remove(&message["id"].to_string())
            && let Some(session) = message["result"]["sessionId"].as_str()
        {
            state.folders.insert(session.into(), folder);
            self.stage.journal().call.conversation_id = Some(session.into());
        }
        let index = state
            .prompts
            .iter()
            .position(|prompt| prompt.id == message["id"])?;
        let is_cancelled = message["result"]["stopReason"] == "cancelled";
        state
            .prompts
            .remove(index)
            .conclude(is_cancelled, self.stage)
    }
}

impl State {
    /// The session that a request comes from, if it says so.
    fn session_of(&self, request: &Value) -> Option<String> {
        stage::conversation_id(request).filter(|id| self.folders.contains_key(id))
    }
}

impl OpenPrompt {
    /// Returns its position in the journal.
    fn enter_in(&self, stage: &Stage) -> usize {
        let mut journal = stage.journal();
        journal.call.conversation_id = Some(self.session.clone());
        journal.begin_turn(&self.text)
    }

    /// agy ends a failed turn as it ends any other, so only the model's last reply tells them apart.
    fn conclude(self, is_cancelled: bool, stage: &Stage) -> Option<&'static ScriptStep> {
        let Some((turn, position)) = &self.turn else {
            if is_cancelled {
                let position = self.enter_in(stage);
                stage.journal().reach_in(position, CallOutcome::Interrupted);
            }
            return None;
        };
        let outcome = match turn.latest {
            _ if is_cancelled && turn.step.is_some_and(|step| step.expire_deadline) => {
                CallOutcome::TimedOut
            }
            _ if is_cancelled => CallOutcome::Interrupted,
            Served::Answer | Served::Finish => CallOutcome::Answered,
            Served::Failure => CallOutcome::ModelError,
            Served::Calls => CallOutcome::Denied,
            // A second prompt has taken the turn over.
            Served::Stall { .. } => CallOutcome::Unfinished,
        };
        let mut journal = stage.journal();
        if self.has_allowed && outcome == CallOutcome::Answered {
            journal.call.note = Some("the client allowed the call".into());
        }
        journal.reach_in(*position, outcome);
        turn.step
    }
}

impl Dialogue for AcpDialogue {
    fn pass_input(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let mut message: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if message.is_array() {
            bail!("a batch of requests is not passed on to a real release");
        }
        let parameters = &message["params"];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut state = locked(&self.state);
        match message["method"].as_str() {
            Some("logout") => bail!(
                "`logout` is not passed on to a real release, where it could end your own sign-in"
            ),
            // Any other method would look for an account.
            Some("authenticate") if !self.is_signed_out && parameters["methodId"].is_string() => {
                message["params"]["methodId"] = API_KEY_METHOD.into();
                return Ok(format!("{message}\n").into());
            }
            Some("session/new") => {
                state
                    .opening
                    .insert(message["id"].to_string(), text(&parameters["cwd"]).into());
            }
            Some("session/load" | "session/resume") => {
                state
                    .folders
                    .entry(text(&parameters["sessionId"]))
                    .or_insert(text(&parameters["cwd"]).into());
            }
            Some("session/prompt") => {
                let blocks = parameters["prompt"].as_array().into_iter().flatten();
                let texts: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
                texts.iter().copied().try_for_each(limits::check_prompt)?;
                state.prompts.push(OpenPrompt {
                    id: message["id"].clone(),
                    session: text(&parameters["sessionId"]),
                    text: texts.join("\n"),
                    turn: None,
                    questions: Vec::new(),
                    has_allowed: false,
                });
            }
            None if message["result"]["outcome"]["optionId"] == "allow" => {
                let asked = state
                    .prompts
                    .iter_mut()
                    .filter(|prompt| prompt.questions.contains(&message["id"]));
                asked.for_each(|prompt| prompt.has_allowed = true);
            }
            _ => {}
        }
        Ok(bytes)
    }

    fn respond(&self, request: &Value) -> Result<Played> {
        if Player::is_main(request)
            && let Some((step, folder)) = self.begin_turn_if_new(request)?
            && !faults::begin(step, &folder, self.stage)?
        {
            return Ok(Response::Silence.into());
        }
        let mut state = locked(&self.state);
        let session = state.session_of(request);
        let in_session = state
            .prompts
            .iter_mut()
            .filter(|prompt| session.as_ref().is_none_or(|id| *id == prompt.session));
        let latest = in_session
            .filter_map(|prompt| prompt.turn.as_mut())
            .next_back();
        self.stage.answer(latest.map(|(turn, _)| turn), request)
    }

    fn see_stdout(&self, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let mut state = locked(&self.state);
            state.unfinished_line.extend(piece);
            let line = piece
                .ends_with(b"\n")
                .then(|| std::mem::take(&mut state.unfinished_line));
            let is_to_crash = state
                .latest_step
                .is_some_and(|step| step.fault == Some(Fault::Crash));
            drop(state);
            let message: Value = line
                .and_then(|line| serde_json::from_slice(&line).ok())
                .unwrap_or_default();
            let concluded = message
                .is_object()
                .then(|| self.read_message(&message))
                .flatten();
            if concluded.is_some() && is_to_crash {
                self.stage.screen().mute();
            }
            self.stage.screen().show(piece)?;
            if let Some(step) = concluded {
                faults::after_result(step, self.stage);
            } else if is_to_crash
                && message["params"]["update"]["sessionUpdate"] == "agent_message_chunk"
            {
                self.stage.send(Event::TextShown);
            }
        }
        Ok(())
    }

    fn see_stderr(&self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        if let Some(line) = text.lines().find(|line| !line.trim().is_empty()) {
            locked(&self.state)
                .first_complaint
                .get_or_insert_with(|| line.into());
        }
    }

    fn conclude(&self, ending: Ending) -> Option<&'static ScriptStep> {
        let mut state = locked(&self.state);
        for prompt in std::mem::take(&mut state.prompts) {
            prompt.conclude(true, self.stage);
        }
        let mut journal = self.stage.journal();
        let outcome = match ending {
            Ending::Exit(code) if code == i32::from(NOT_EMULATED) => CallOutcome::NotEmulated,
            Ending::Exit(1..) if journal.call.outcome == CallOutcome::Unfinished => {
                CallOutcome::Refused
            }
            _ => return state.latest_step,
        };
        journal.call.note = state.first_complaint.take();
        journal.reach(outcome);
        state.latest_step
    }
}
