//! The one way that every tool call takes: validate, decide, ask the front, run, record.
//!
//! [`Turn::run_call`] is that sequence. What is to happen before or after every tool belongs there.

use std::io;
use std::ops::ControlFlow;

use super::outcome::{DeniedAction, Stop};
use super::steps::OpenStep;
use super::turn::Turn;
use crate::abort::Abort;
use crate::conversation::{
    CallKind, CallResult, CallStep, Content, FunctionCall, FunctionResponse, Output, with_times,
};
use crate::model::ModelError;
use crate::permission::{Action, Decision, Mode, Request};
use crate::release::Behaviour;
use crate::stamp;
use crate::tools::{self, CallError, Effect, RunningCommand, ToolError, ToolRun, ValidCall};

const FINISH_RETRIES: usize = 4;

/// A call whose step has begun.
struct Pending {
    step: CallStep,
    /// `None` for the kinds of call that take their index only at their end.
    open: Option<OpenStep>,
    /// The time that the model is told.
    created: String,
}

impl Turn<'_> {
    /// Runs every call of a reply, even after a refusal. Breaks when `finish` has ended the turn.
    pub(super) fn run_calls(&mut self, calls: &[FunctionCall]) -> Result<ControlFlow<()>, Stop> {
        let mut first_stop = None;
        for call in calls {
            let stop = self.run_call(call)?;
            first_stop = first_stop.or(stop);
        }
        if let Some(stop) = first_stop {
            return Err(stop);
        }
        let is_over =
            self.outcome.structured_output.is_some() || self.failed_finishes > FINISH_RETRIES;
        Ok(if is_over {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }

    /// An error ends the turn at once. A `Stop` that is no error ends it after the reply's other calls.
    fn run_call(&mut self, call: &FunctionCall) -> Result<Option<Stop>, Stop> {
        let valid = match self.agent.toolbox.validate(call, self.services.servers) {
            Ok(valid) => valid,
            Err(error) => return self.reject(call, error).map(|()| None),
        };
        let pending = self.begin_call(call, valid.tool.kind);

        if let Some(request) = self.permission_needed(&valid, &pending) {
            match self.decide(&request) {
                Decision::Allow => {}
                Decision::Ask if self.feed.front.approves(&request) => {}
                Decision::Ask => return Ok(Some(self.refuse(pending, &valid, &request)?)),
                Decision::Deny => return Ok(self.fail(pending, request.denial())?),
            }
        }

        match (valid.tool.run)(&self.tool_run(&valid, &pending)) {
            Ok(effect) => self.apply(pending, effect)?,
            Err(ToolError::Failed(error)) => return Ok(self.fail(pending, error)?),
            Err(ToolError::Aborted(abort)) => return Err(abort.into()),
        }
        Ok(None)
    }

    fn begin_call(&mut self, call: &FunctionCall, kind: CallKind) -> Pending {
        let step = CallStep {
            id: call.id.clone(),
            name: call.name.clone(),
            kind,
            shown_arguments: tools::shown_arguments(call),
            result: None,
            response: None,
        };
        let open = (kind == CallKind::Tool).then(|| self.open_step());
        if let Some(open) = open {
            self.show_progress(&open.active(Content::Call(step.clone())), "");
        }
        Pending {
            step,
            open,
            created: stamp::rfc3339(),
        }
    }

    fn tool_run<'a>(&'a self, valid: &'a ValidCall, pending: &Pending) -> ToolRun<'a> {
        let conversation = &self.agent.conversation;
        ToolRun {
            arguments: &valid.arguments,
            release: self.release,
            home: &self.agent.toolbox.home,
            folder: &self.agent.toolbox.folder,
            conversation,
            step_index: pending
                .open
                .map_or(conversation.totals.steps, |open| open.index),
            servers: self.services.servers,
            waiter: &self.waiter,
        }
    }

    fn permission_needed(&self, valid: &ValidCall, pending: &Pending) -> Option<Request> {
        if !valid.is_ruled {
            return None;
        }
        (valid.tool.permission)(&self.tool_run(valid, pending))
    }

    /// What Auto mode's review turns down is decided as if only edits were accepted.
    fn decide(&self, request: &Request) -> Decision {
        let policy = &self.agent.policy;
        if policy.mode == Mode::Auto && !self.services.model.passes_auto_review() {
            return policy.in_mode(Mode::AcceptEdits).decide(request);
        }
        policy.decide(request)
    }

    fn apply(&mut self, pending: Pending, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Done(output) => self.succeed(pending, output),
            Effect::Finished(output) => {
                self.outcome.structured_output = Some(output);
                self.succeed(pending, Output::for_model_only("Finished."))
            }
            Effect::Daemon(command) => {
                let notice = command.background_notice();
                self.agent.background.add_daemon(command);
                self.succeed(pending, Output::for_both(notice))
            }
            Effect::Task(command) => self.leave_running(pending, command),
        }
    }

    /// Answers the model now, and leaves the step open until the command ends.
    fn leave_running(&mut self, pending: Pending, command: RunningCommand) -> io::Result<()> {
        let open = pending.open.unwrap_or_else(|| self.open_step());
        let response =
            FunctionResponse::Output(with_times(&pending.created, &command.background_notice()));
        let answered = CallStep {
            response: Some(response),
            ..pending.step.clone()
        };
        self.agent.background.add_task(open, pending.step, command);
        self.agent
            .conversation
            .record(open.active(Content::Call(answered)))?;
        Ok(())
    }

    fn succeed(&mut self, pending: Pending, output: Output) -> io::Result<()> {
        let response = FunctionResponse::Output(with_times(&pending.created, &output.for_model));
        self.end_call(pending, CallResult::Done(output), response)
    }

    fn fail(&mut self, pending: Pending, error: String) -> io::Result<Option<Stop>> {
        self.end_with_error(pending, &error)?;
        Ok(self
            .release
            .has(Behaviour::ToolErrorsAreFatal)
            .then_some(Stop::ToolFailed(error)))
    }

    /// Ends a call that the front did not approve.
    fn refuse(
        &mut self,
        pending: Pending,
        valid: &ValidCall,
        request: &Request,
    ) -> io::Result<Stop> {
        let denied = DeniedAction {
            action: request.action.name(),
            display_name: (valid.tool.display_name)(self.release),
        };
        if !self.outcome.denied.contains(&denied) {
            self.outcome.denied.push(denied);
        }
        let error = request.refusal();
        let is_command = request.action == Action::Command;
        if is_command && self.release.has(Behaviour::RefusedCommandLooksDone) {
            self.end_call(
                pending,
                CallResult::Done(Output::default()),
                FunctionResponse::Error(error.clone()),
            )?;
        } else {
            self.end_with_error(pending, &error)?;
        }
        let is_fatal = !is_command && self.release.has(Behaviour::ToolErrorsAreFatal);
        Ok(if is_fatal {
            Stop::ToolFailed(error)
        } else {
            Stop::Denied(request.action)
        })
    }

    /// Hands an invalid call back to the model, where the release does that.
    fn reject(&mut self, call: &FunctionCall, error: CallError) -> Result<(), Stop> {
        let why = match error {
            CallError::NotEmulated(_) => return Err(Abort::NotEmulated(error.to_string()).into()),
            CallError::Finish(mismatch) => {
                let retries_left = FINISH_RETRIES.saturating_sub(self.failed_finishes);
                self.failed_finishes += 1;
                format!("{mismatch}\nRetries remaining: {retries_left}")
            }
            _ if self.release.has(Behaviour::InvalidCallsReturn) => error.to_string(),
            _ => return Err(self.give_up(ModelError::NoToolCall)),
        };
        let pending = self.begin_call(call, CallKind::Tool);
        Ok(self.end_with_error(
            pending,
            &format!("invalid arguments for tool {}: {why}", call.name),
        )?)
    }

    fn end_with_error(&mut self, pending: Pending, error: &str) -> io::Result<()> {
        self.end_call(
            pending,
            CallResult::Failed(error.into()),
            FunctionResponse::Error(error.into()),
        )
    }

    fn end_call(
        &mut self,
        pending: Pending,
        result: CallResult,
        response: FunctionResponse,
    ) -> io::Result<()> {
        let content = Content::Call(CallStep {
            result: Some(result),
            response: Some(response),
            ..pending.step
        });
        match pending.open {
            Some(open) => {
                let step = self.close_step(open, content);
                self.record_and_show(step, "")
            }
            None => self.add_instant_step(content),
        }
    }
}
