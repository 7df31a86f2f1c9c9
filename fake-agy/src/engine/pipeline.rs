//! The one way that every tool call takes: validate, hooks, decide, ask the front, run, hooks, record.
//!
//! [`Turn::run_call`] is that sequence. What is to happen before or after every tool belongs there.
//! `calls.rs` has the ways in which the step of a call begins and ends.

use std::io;
use std::ops::ControlFlow;

use agy_common::script::{CannedEnd, RefusedStep};

use super::calls::Pending;
use super::outcome::{DeniedAction, Stop};
use super::tool_hooks::{self, Opinion, Verdict};
use super::turn::Turn;
use crate::abort::Abort;
use crate::conversation::{CallKind, FunctionCall, Output};
use crate::model::ModelError;
use crate::permission::{Action, Decision, Mode, Policy, Request};
use crate::release::Behaviour;
use crate::tools::{CallError, Effect, ToolError, ToolRun, ValidCall};

/// How often the model may try again after a call that made no sense.
pub(super) const RETRIES: usize = 4;

impl Turn<'_> {
    /// Runs the calls of a reply, up to one that is refused. Breaks when `finish` has ended the turn.
    pub(super) fn run_calls(&mut self, calls: &[FunctionCall]) -> Result<ControlFlow<()>, Stop> {
        let mut refusal = None;
        for call in calls {
            if refusal.is_some() {
                self.skip(call)?;
            } else {
                refusal = self.run_call(call)?;
            }
        }
        self.close_killed_tasks()?;
        if let Some(stop) = refusal {
            return Err(stop);
        }
        if self.outcome.structured_output.is_some() || self.failed_finishes > RETRIES {
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }

    /// An error ends the turn at once. A refusal ends it once the reply's other calls are shown.
    fn run_call(&mut self, call: &FunctionCall) -> Result<Option<Stop>, Stop> {
        self.take_chosen_mode();
        let canned = self.services.model.canned_result(&call.id);
        self.outcome.is_blocked_by_hook = false;
        let mut valid = match self.validate(call, canned.is_some()) {
            Ok(valid) => valid,
            Err(error) => return self.reject(call, error).map(|()| None),
        };
        let mut pending = self.begin_call(call, valid.tool.kind)?;
        if canned.is_none()
            && let Some(answered) = self.ask_user(call, &valid)
        {
            return self.record_result(pending, Ok(answered)).map(|()| None);
        }

        let opinion = match self.run_pre_tool_hooks(call, &pending)? {
            Verdict::Proceed(opinion) => opinion,
            Verdict::Block(error) => return Ok(self.block(pending, &error).map(|()| None)?),
        };
        if let Some(rewritten) = &opinion.rewritten {
            valid = match self.validate(rewritten, canned.is_some()) {
                Ok(valid) => valid,
                Err(error) => return Ok(self.fail(pending, error.to_string()).map(|()| None)?),
            };
        }

        if let Some(request) = self.permission_needed(&valid, &pending) {
            let approved = canned.as_ref().and_then(|canned| canned.approved);
            let decision = match (self.decide(&valid, &request), approved) {
                (Decision::Ask, Some(true)) => Decision::Allow,
                (Decision::Allow, Some(false)) if !self.agent.policy.skip_permissions => {
                    Decision::Ask
                }
                (decision, _) => decision,
            };
            let decision = opinion.bend(
                decision,
                &self.agent.policy,
                &request,
                self.feed.front.can_approve(),
            );
            if decision == Decision::Ask
                && let Some(error) = opinion.denial_in_place_of_asking(&request)
            {
                return Ok(self.block(pending, &error).map(|()| None)?);
            }
            match decision {
                Decision::Allow => {}
                Decision::Ask if self.feed.front.approves(&request) => {}
                Decision::Ask => return Ok(Some(self.refuse(pending, &valid, &request)?)),
                Decision::Deny => {
                    self.fail(pending, request.denial())?;
                    return Ok(None);
                }
            }
            self.agent.note_access(&request);
        }

        pending.has_run = true;
        let tool_run = self.tool_run(&valid, &pending);
        let result = match canned.map(|canned| canned.end) {
            None => (valid.tool.run)(&tool_run),
            Some(CannedEnd::Output(text)) => {
                Ok(Effect::Done((valid.tool.canned)(&tool_run, &text)))
            }
            Some(CannedEnd::Failure(text)) => Err(ToolError::Failed(text)),
            Some(CannedEnd::Task(result)) => {
                crate::tools::RunningCommand::canned(&tool_run, result.as_deref()).map(Effect::Task)
            }
            Some(CannedEnd::Unfinished) => {
                self.leave_open(&pending, "It is still running.".into())?;
                return Ok(None);
            }
        };
        let result = match result {
            Ok(Effect::Delegated(delegation)) => self.delegate(delegation, &mut pending),
            other => other,
        };
        match result {
            Ok(effect) if tool_hooks::is_hooked(&pending) => {
                self.review_and_record(
                    opinion.rewritten.as_ref().unwrap_or(call),
                    &opinion,
                    pending,
                    effect,
                )?;
            }
            result => self.record_result(pending, result)?,
        }
        // Only now does a new subagent begin, so that the step ends before anything that follows from it.
        self.collect_subagents()?;
        Ok(None)
    }

    /// Hooks hear of a tool that has done its work, and never of one that has failed.
    fn review_and_record(
        &mut self,
        call: &FunctionCall,
        opinion: &Opinion,
        pending: Pending,
        mut effect: Effect,
    ) -> Result<(), Stop> {
        let step = self.index_of(&pending);
        let (Effect::Done(output) | Effect::Structured(output, _)) = &mut effect else {
            self.agent.background_calls.insert(step, call.clone());
            return self.record_result(pending, Ok(effect));
        };
        let review = self.run_post_tool_hooks(Some(call), step)?;
        if let Some(error) = review.error {
            return Ok(self.fail_after_hook(pending, &error)?);
        }
        opinion.note_changes(output);
        if let Some(result) = review.result {
            output.replace_for_model(result);
            effect = Effect::Done(std::mem::take(output));
        }
        self.record_result(pending, Ok(effect))
    }

    /// A call with a canned result is valid in every release, whatever its tool.
    fn validate(&self, call: &FunctionCall, is_canned: bool) -> Result<ValidCall, CallError> {
        let toolbox = &self.agent.toolbox;
        if is_canned {
            return Ok(toolbox.accept(call, self.services.servers));
        }
        toolbox.validate(call, self.services.servers, &self.agent.policy)
    }

    fn tool_run<'a>(&'a self, valid: &'a ValidCall, pending: &Pending) -> ToolRun<'a> {
        let conversation = &self.agent.conversation;
        ToolRun {
            arguments: &valid.arguments,
            release: self.release,
            home: &self.agent.toolbox.home,
            folder: &self.agent.toolbox.folder,
            conversation,
            policy: &self.agent.policy,
            background: self.agent.background.commands(),
            step_index: self.index_of(pending),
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
    fn decide(&self, valid: &ValidCall, request: &Request) -> Decision {
        let policy = &self.agent.policy;
        if request.action == Action::Command && valid.bypasses_sandbox() {
            return outside_sandbox(policy).decide(request);
        }
        if policy.mode == Mode::Auto && !self.services.model.passes_auto_review() {
            return policy.in_mode(Mode::AcceptEdits).decide(request);
        }
        policy.decide(request)
    }

    fn record_result(
        &mut self,
        pending: Pending,
        result: Result<Effect, ToolError>,
    ) -> Result<(), Stop> {
        match result {
            Ok(effect) => self.apply(pending, effect)?,
            Err(ToolError::Failed(error)) => self.fail(pending, error)?,
            Err(error @ (ToolError::InvalidArguments(_) | ToolError::MissingArgument(_))) => {
                return self.ask_for_correction(pending, error.to_string());
            }
            Err(ToolError::Aborted(abort)) => return Err(abort.into()),
        }
        self.senseless_calls = 0;
        Ok(())
    }

    fn apply(&mut self, pending: Pending, effect: Effect) -> Result<(), Stop> {
        match effect {
            Effect::Done(output) => {
                let output = self.with_waiting_messages(output);
                self.succeed(pending, output)?;
            }
            Effect::Structured(output, fields) => {
                self.succeed_with_fields(pending, output, fields)?
            }
            Effect::Delegated(_) => unreachable!("`run_call` has carried it out"),
            Effect::Finished(output) => {
                self.outcome.structured_output = Some(output);
                self.succeed(pending, Output::for_model_only("Finished."))?;
            }
            Effect::Daemon(command) => {
                self.leave_open(&pending, command.background_notice())?;
                self.agent.background.add_daemon(command);
            }
            Effect::Task(command) => {
                let open = self.leave_open(&pending, command.background_notice())?;
                self.agent.background.add_task(open, pending.step, command);
            }
        }
        Ok(())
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
        let looks_done = match self.services.model.refused_step() {
            Some(form) => form == RefusedStep::Done,
            None => is_command && self.release.has(Behaviour::RefusedCommandLooksDone),
        };
        if looks_done {
            self.end_without_output(pending, &error)?;
        } else {
            self.fail(pending, error.clone())?;
        }
        if !is_command && self.release.has(Behaviour::ToolErrorsAreFatal) {
            return Ok(Stop::ToolFailed(error));
        }
        Ok(Stop::Denied(request.action))
    }

    /// Shows a call that follows a refused one. It looks done, and has not run.
    fn skip(&mut self, call: &FunctionCall) -> io::Result<()> {
        let kind = self
            .agent
            .toolbox
            .accept(call, self.services.servers)
            .tool
            .kind;
        let pending = self.begin_call(call, kind)?;
        self.end_without_output(pending, "not run, since an earlier call was refused")
    }

    /// Hands an invalid call back to the model, where the release does that.
    fn reject(&mut self, call: &FunctionCall, error: CallError) -> Result<(), Stop> {
        let why = match error {
            CallError::NotEmulated(_) => return Err(Abort::NotEmulated(error.to_string()).into()),
            CallError::Finish(_) => return Ok(self.reject_finish(call, &error)?),
            CallError::Undecodable(_) => {
                let pending = self.begin_call(call, CallKind::Tool)?;
                return self.ask_for_correction(pending, error.to_string());
            }
            _ if self.release.has(Behaviour::InvalidCallsReturn) => error.to_string(),
            _ => return Err(self.give_up(ModelError::NoToolCall)),
        };
        let pending = self.begin_call(call, CallKind::Tool)?;
        Ok(self.fail(pending, why)?)
    }

    /// A second try makes this good, so unlike other failures it never fails the turn.
    fn reject_finish(&mut self, call: &FunctionCall, error: &CallError) -> io::Result<()> {
        let retries_left = RETRIES.saturating_sub(self.failed_finishes);
        self.failed_finishes += 1;
        let pending = self.begin_call(call, CallKind::Tool)?;
        self.end_with_error(
            pending,
            format!("{error}\nRetries remaining: {retries_left}"),
        )
    }
}

/// The policy for a command that leaves the sandbox, which is all that let Auto mode approve it.
fn outside_sandbox(policy: &Policy) -> Policy {
    let mode = if policy.mode == Mode::Auto {
        Mode::AcceptEdits
    } else {
        policy.mode
    };
    Policy {
        sandbox: false,
        ..policy.in_mode(mode)
    }
}
