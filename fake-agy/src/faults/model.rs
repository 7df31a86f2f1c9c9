//! The model of one scripted turn: the step's replies, or the usual model, inside the step's faults.

use std::cell::Cell;
use std::path::PathBuf;

use agy_common::journal::CallOutcome;
use agy_common::script::{Action, Fault, Reply, ScriptStep};
use serde_json::Value;

use crate::abort::Abort;
use crate::clock::Waiter;
use crate::journal::Recorder;
use crate::model::{Exchange, ListedModel, Model, ScriptedModel, example};
use crate::schema::Schema;
use crate::setup::Setup;

pub struct FaultyModel {
    inner: Box<dyn Model>,
    /// A file that must exist before the first request.
    gate: Cell<Option<PathBuf>>,
    /// A reply that hangs uses up the deadline at once.
    expires_deadline: bool,
    auto_refuses: bool,
}

impl Model for FaultyModel {
    fn ask(&self, request: &Value, waiter: &Waiter) -> Result<Exchange, Abort> {
        if let Some(gate) = self.gate.take() {
            waiter.await_file(&gate)?;
            waiter.check()?;
        }
        let exchange = self.inner.ask(request, waiter)?;
        Ok(if self.expires_deadline {
            exchange.expiring()
        } else {
            exchange
        })
    }

    fn passes_auto_review(&self) -> bool {
        !self.auto_refuses
    }
}

/// Also tells the journal whether a deadline that the step is to use up can pass.
pub fn model_for(
    step: &ScriptStep,
    setup: &Setup,
    chosen: &ListedModel,
    schema: Option<&Schema>,
    journal: &mut Recorder,
) -> FaultyModel {
    let mut replies = step.model.clone();
    // A crash comes in place of the wait.
    let mut expires_deadline = step.fault == Some(Fault::Crash);
    if step.expire_deadline {
        if let Some(limit) = setup.args.timeout {
            // The caller's own timer may fire first.
            journal.reach(CallOutcome::TimedOut);
            expires_deadline |= limit > setup.emulation.wait_limit;
        } else {
            journal.call.note = Some("no timeout: the call has no deadline".into());
            replies.retain(|reply| !reply.action().hangs());
        }
    }
    if step.fit_schema
        && let Some(schema) = schema
        && let Some(last) = replies.last_mut()
        && let Action::Say { text, then: None } = last.action()
    {
        *last = Reply::finish(example(&schema.parameters(), text));
    }
    let inner = if step.model.is_empty() {
        setup.usual_model(chosen)
    } else {
        Box::new(ScriptedModel::new(replies, setup.cwd.clone()))
    };
    FaultyModel {
        inner,
        gate: Cell::new(step.gate.clone()),
        expires_deadline,
        auto_refuses: step.auto_refuses,
    }
}
