//! The main thread: answers each message of the client, or hands it to a session.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, Scope, ScopedJoinHandle};

use agy_common::journal::CallOutcome;
use serde_json::{Value, json};

use super::choices::Choices;
use super::link::{Closing, Link};
use super::opening::{Opening, OpeningRequest};
use super::params::{self, PromptParams};
use super::process::Process;
use super::rpc::{Message, RpcError};
use super::sign_in::{METHODS, SignIn};
use super::{handshake, session};
use crate::conversation;
use crate::refusal::Refusal;
use crate::release::Route;
use crate::setup::Setup;
use crate::stamp;

/// Dropping it closes every session.
pub struct Server<'scope, 'env, 'a> {
    scope: &'scope Scope<'scope, 'env>,
    process: &'env Process<'a>,
    setup: &'a Setup<'a>,
    sign_in: SignIn<'a>,
    /// The client's capabilities, once it has sent `initialize`.
    client: Option<Value>,
    sessions: HashMap<String, OpenSession<'scope, 'env>>,
}

struct OpenSession<'scope, 'env> {
    link: Arc<Link<'env>>,
    thread: ScopedJoinHandle<'scope, ()>,
}

impl OpenSession<'_, '_> {
    fn wake(&self) {
        self.thread.thread().unpark();
    }

    fn close(&self, request: Option<Value>) {
        self.link.close(Closing { request });
        self.wake();
    }
}

/// Why a request has no result.
enum Failure {
    Rpc(RpcError),
    /// The process ends too.
    Refused(Refusal),
}

impl From<RpcError> for Failure {
    fn from(error: RpcError) -> Self {
        Self::Rpc(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Refused(error.into())
    }
}

impl<'scope, 'env, 'a> Server<'scope, 'env, 'a> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        process: &'env Process<'a>,
        setup: &'a Setup<'a>,
    ) -> Self {
        Self {
            scope,
            process,
            setup,
            sign_in: SignIn::load(setup),
            client: None,
            sessions: HashMap::new(),
        }
    }

    pub fn take(&mut self, message: Message) -> Result<(), Refusal> {
        let wire = &self.process.wire;
        match message {
            Message::Invalid { id, error } => wire.reply_error(&id, &error),
            Message::Response { id, result } => wire.take_response(&id, result),
            // A notification gets no reply, not even an error.
            Message::Notification { method, params } if method == "session/cancel" => {
                drop(self.cancel(&params))
            }
            Message::Notification { .. } => {}
            Message::Request { id, method, params } => match self.answer(&id, &method, params) {
                Ok(Some(result)) => wire.reply(&id, result),
                Ok(None) => {}
                Err(Failure::Rpc(error)) => wire.reply_error(&id, &error),
                Err(Failure::Refused(refusal)) => {
                    wire.reply_error(&id, &RpcError::Fake(refusal.message.clone()));
                    return Err(refusal);
                }
            },
        }
        Ok(())
    }

    /// `None` where the reply is sent elsewhere.
    fn answer(
        &mut self,
        id: &Value,
        method: &str,
        params: Value,
    ) -> Result<Option<Value>, Failure> {
        if method == "initialize" {
            self.client = Some(params["clientCapabilities"].clone());
            return Ok(Some(handshake::initialize_result(
                self.setup.release,
                self.process.flags,
            )));
        }
        if self.client.is_none() {
            return Err(RpcError::InvalidRequest("initialize must come first".into()).into());
        }
        match method {
            "authenticate" => return self.authenticate(&params).map(|()| Some(json!({}))),
            "logout" => return Ok(self.sign_in.log_out().map(|()| Some(json!({})))?),
            "session/list" => return self.list(&params).map(Some),
            "session/cancel" => return Ok(self.cancel(&params).map(|()| Some(json!({})))?),
            "session/new" => self.open(id, Opening::New, params)?,
            "session/load" => self.open(id, Opening::Load, params)?,
            "session/resume" => self.open(id, Opening::Resume, params)?,
            "session/close" => self.close(id, &params)?,
            "session/prompt" => self.prompt(id, params)?,
            "session/set_config_option" => self.set_option(id, &params)?,
            "session/set_model" => self.set_model(id, &params)?,
            "session/set_mode" => self.set_mode(id, &params)?,
            _ => return Err(RpcError::UnknownMethod.into()),
        }
        Ok(None)
    }

    fn authenticate(&mut self, params: &Value) -> Result<(), Failure> {
        let method = params::text(params, "methodId")?;
        if !METHODS.iter().any(|(known, ..)| *known == method) {
            return Err(RpcError::InvalidParams(format!("there is no method {method:?}")).into());
        }
        if self
            .sign_in
            .authenticate(method)
            .map_err(Failure::Refused)?
        {
            Ok(())
        } else {
            Err(self.signed_out().into())
        }
    }

    fn signed_out(&self) -> RpcError {
        self.process.journal().reach(CallOutcome::SignedOut);
        RpcError::SignedOut
    }

    /// The set-up of the process, on the route that the sign-in now gives.
    fn signed_in_setup(&self) -> Result<Setup<'a>, RpcError> {
        let mut setup = self.setup.clone();
        setup.release.route = self.sign_in.route().ok_or_else(|| self.signed_out())?;
        if setup.release.route == Route::Account {
            self.process.log.signed_in();
        }
        Ok(setup)
    }

    fn list(&self, params: &Value) -> Result<Value, Failure> {
        let setup = self.signed_in_setup()?;
        let wanted = params["cwd"]
            .as_str()
            .filter(|cwd| !cwd.is_empty())
            .map(Path::new);
        let mut sessions = Vec::new();
        for summary in conversation::summaries(&setup.home)? {
            let folder = summary.folder.unwrap_or_default();
            if wanted.is_none_or(|wanted| wanted == folder) {
                sessions.push(json!({
                    "sessionId": summary.id,
                    "cwd": folder.to_string_lossy(),
                    "title": summary.title,
                    "updatedAt": summary.modified,
                }));
            }
        }
        Ok(json!({"sessions": sessions}))
    }

    /// A session that is open already is closed first, which ends its prompt.
    fn open(&mut self, id: &Value, opening: Opening, params: Value) -> Result<(), Failure> {
        let setup = self.signed_in_setup()?;
        let session_id = match opening {
            Opening::New => stamp::uuid(),
            Opening::Load | Opening::Resume => params::text(&params, "sessionId")?.to_owned(),
        };
        let is_readable = match opening {
            Opening::New | Opening::Load => conversation::is_id(&session_id),
            Opening::Resume => {
                self.sessions.contains_key(&session_id)
                    || conversation::exists(&setup.home, &session_id)
            }
        };
        if !is_readable {
            return Err(RpcError::UnreadableSession(session_id).into());
        }
        let client = self.client.as_ref().unwrap_or(&Value::Null);
        let request = OpeningRequest {
            id: id.clone(),
            opening,
            params: params::read(params)?,
            takes_forms: client["elicitation"]["form"].is_object(),
        };
        request.check_agent(&setup)?;
        let mut choices = Choices::new(&setup);
        let earlier = self.sessions.remove(&session_id);
        if let Some(earlier) = &earlier {
            choices.carry_over(&earlier.link.state().choices);
            earlier.close(None);
        }
        let process = self.process;
        let link = Arc::new(Link::new(
            session_id.clone(),
            setup.release,
            &process.wire,
            choices,
        ));
        let shared = Arc::clone(&link);
        let work = move || {
            if let Some(Err(panic)) = earlier.map(|earlier| earlier.thread.join()) {
                std::panic::resume_unwind(panic);
            }
            session::run(process, &shared, setup, &request);
        };
        let thread = thread::Builder::new()
            .spawn_scoped(self.scope, work)
            .map_err(|error| {
                io::Error::other(format!("cannot start a session's thread: {error}"))
            })?;
        self.sessions
            .insert(session_id, OpenSession { link, thread });
        Ok(())
    }

    fn session(&self, params: &Value) -> Result<&OpenSession<'scope, 'env>, RpcError> {
        let id = params::text(params, "sessionId")?;
        self.sessions
            .get(id)
            .ok_or_else(|| RpcError::UnknownSession(id.into()))
    }

    fn close(&mut self, id: &Value, params: &Value) -> Result<(), RpcError> {
        self.session(params)?.close(Some(id.clone()));
        self.sessions.remove(params::text(params, "sessionId")?);
        Ok(())
    }

    fn prompt(&self, id: &Value, params: Value) -> Result<(), RpcError> {
        let session = self.session(&params)?;
        let text = params::read::<PromptParams>(params)?.text(session.link.release)?;
        session.link.prompt(id.clone(), text);
        session.wake();
        Ok(())
    }

    fn cancel(&self, params: &Value) -> Result<(), RpcError> {
        let session = self.session(params)?;
        session.link.cancel();
        session.wake();
        Ok(())
    }

    fn set_option(&self, id: &Value, params: &Value) -> Result<(), RpcError> {
        let link = &self.session(params)?.link;
        let option = params::text(params, "configId")?;
        let mut state = link.state();
        state
            .choices
            .set_option(option, params::text(params, "value")?)?;
        let options = state.choices.options();
        link.wire.reply(id, json!({"configOptions": options}));
        link.update(json!({"sessionUpdate": "config_option_update", "configOptions": options}));
        if let Some(usage) = link
            .usage_update(state.context_used)
            .filter(|_| option != "mode")
        {
            link.update(usage);
        }
        Ok(())
    }

    fn set_model(&self, id: &Value, params: &Value) -> Result<(), RpcError> {
        let link = &self.session(params)?.link;
        let mut state = link.state();
        state.choices.set_model(params::text(params, "modelId")?)?;
        link.wire.reply(id, json!({}));
        if let Some(usage) = link.usage_update(state.context_used) {
            link.update(usage);
        }
        Ok(())
    }

    fn set_mode(&self, id: &Value, params: &Value) -> Result<(), RpcError> {
        let link = &self.session(params)?.link;
        link.state()
            .choices
            .set_mode(params::text(params, "modeId")?)?;
        link.wire.reply(id, json!({}));
        link.note_new_mode();
        Ok(())
    }
}

impl Drop for Server<'_, '_, '_> {
    fn drop(&mut self) {
        for session in self.sessions.values() {
            session.close(None);
        }
    }
}
