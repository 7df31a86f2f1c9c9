//! The model of one turn: a step's replies or else the usual model, inside the step's faults and at the run's pace.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use agy_common::hooks::Event;
use agy_common::journal::CallOutcome;
use agy_common::script::{Action, Canned, Fault, RefusedStep, ScriptStep};
use serde_json::Value;

use crate::abort::Abort;
use crate::clock::Waiter;
use crate::journal::Recorder;
use crate::model::{Exchange, Model, Pace, ScriptedModel, example};
use crate::refusal::Refusal;
use crate::release::Behaviour;
use crate::schema::Schema;
use crate::setup::Setup;

pub struct TurnModel<'a> {
    usual: &'a dyn Model,
    pace: &'a Pace,
    /// Where a refusal can be a fatal error, its step is not known to vary.
    refusals_vary: bool,
    scripted: Option<ScriptedModel>,
    /// A file that must exist before the first request.
    gate: Option<&'a Path>,
    has_been_asked: AtomicBool,
    /// A reply that hangs uses up the deadline at once.
    expires_deadline: bool,
    /// There is no deadline but the one after which the caller cancels.
    pub caller_keeps_time: bool,
    auto_refuses: bool,
    refused_step: Option<RefusedStep>,
    step: Option<&'a ScriptStep>,
}

impl<'a> TurnModel<'a> {
    pub fn new(usual: &'a dyn Model, pace: &'a Pace, setup: &Setup) -> Self {
        Self {
            usual,
            pace,
            refusals_vary: !setup.release.has(Behaviour::ToolErrorsAreFatal),
            scripted: None,
            gate: None,
            has_been_asked: AtomicBool::new(false),
            expires_deadline: false,
            caller_keeps_time: false,
            auto_refuses: false,
            refused_step: None,
            step: None,
        }
    }

    /// Also tells the journal whether a deadline that the step is to use up can pass.
    pub fn follow(
        &mut self,
        step: &'a ScriptStep,
        prompt: &str,
        setup: &Setup,
        schema: Option<&Schema>,
        journal: &mut Recorder,
    ) -> Result<(), Refusal> {
        self.gate = step.gate.as_deref();
        self.auto_refuses = step.auto_refuses;
        self.refused_step = step.refused_step;
        self.step = Some(step);
        // A crash comes in place of the wait.
        self.expires_deadline = step.fault == Some(Fault::Crash);
        let mut replies = step.replies_to(prompt).map_err(Refusal::set_up)?;
        if step.expire_deadline {
            if let Some(limit) = setup.args.timeout {
                // The caller's own timer may fire first.
                journal.reach(CallOutcome::TimedOut);
                self.expires_deadline |= limit > setup.emulation.wait_limit;
            } else if !self.caller_keeps_time {
                journal.call.note = Some("no timeout: the call has no deadline".into());
                replies.retain(|reply| !reply.action().hangs());
            }
        }
        if step.fit_schema
            && let Some(schema) = schema
            && let Some(last) = replies.last_mut()
            && let Action::Say { text, then: None } = last.action()
        {
            *last = last.as_finish(example(&schema.parameters(), text));
        }
        if !step.model.is_empty() {
            self.scripted = Some(ScriptedModel::new(replies, setup.cwd.clone()));
        }
        Ok(())
    }

    fn inner(&self) -> &dyn Model {
        match &self.scripted {
            Some(scripted) => scripted,
            None => self.usual,
        }
    }
}

impl Model for TurnModel<'_> {
    fn ask(&self, request: &Value, waiter: &Waiter) -> Result<Exchange, Abort> {
        if let Some(gate) = self.gate
            && !self.has_been_asked.swap(true, Ordering::Relaxed)
        {
            waiter.await_file(gate)?;
            waiter.check()?;
        }
        let mut exchange = self.inner().ask(request, waiter)?;
        exchange.stream_at(self.pace);
        if self.expires_deadline {
            exchange.expire_at_stall();
        }
        Ok(exchange)
    }

    fn needs_history(&self, request: &Value) -> bool {
        self.inner().needs_history(request)
    }

    fn passes_auto_review(&self) -> bool {
        !self.auto_refuses
    }

    fn expires_deadline(&self) -> bool {
        self.expires_deadline
    }

    fn canned_result(&self, call_id: &str) -> Option<Canned> {
        self.inner().canned_result(call_id)
    }

    fn canned_hook_reply(&self, event: Event) -> Option<String> {
        let reply = self.step?.hooks.get(&event)?;
        Some(Value::Object(reply.clone()).to_string())
    }

    fn refused_step(&self) -> Option<RefusedStep> {
        if self.refused_step.is_none() && self.refusals_vary {
            return self.pace.refused_step();
        }
        self.refused_step
    }

    fn has_stray_message(&self, request: &Value) -> bool {
        let latest = request["contents"].as_array().and_then(|all| all.last());
        let follows_calls =
            latest.is_some_and(|content| content["parts"][0].get("functionResponse").is_some());
        follows_calls && self.pace.has_stray_message()
    }
}
