//! The agent's loop: call the model and run its tools until it stops, with the hooks that stand around that.
//!
//! A turn [executes](Turn::execute) it for its prompt, and again each time that the agent is woken.
//! `tool_hooks.rs` has the hooks around a single tool.

use std::ops::ControlFlow;

use agy_common::hooks::Event;

use super::outcome::Stop;
use super::turn::Turn;
use crate::abort::Abort;
use crate::conversation::Content;
use crate::hooks::{
    self, Answer, EndReason, Ending, HandlerIndex, InjectedStep, Invocation, Occasion,
};
use crate::model::wrap_prompt;
use crate::release::Behaviour;

/// How often in a turn `Stop` hooks are obeyed.
const MOST_CONTINUATIONS: usize = 10;

/// agy has no limit on `force_continue`, and a test must end.
const MOST_FORCED_CALLS: usize = 100;

const FATAL_STEP: &str = "Agent execution terminated due to error.";

/// What hooks have done to a turn so far.
#[derive(Default)]
pub(super) struct HookCounts {
    continuations: usize,
    forced_calls: usize,
}

/// A hook that is to hear of an occasion.
pub(super) enum Listener {
    /// A script says what it prints.
    Canned(String),
    Loaded(HandlerIndex),
}

/// Why the loop has ended, when nothing failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LoopEnd {
    NoToolCall,
    /// The model has called `finish`.
    Finished,
    Hook,
}

/// What the hooks of one event ask for, once their steps are in.
#[derive(Default)]
struct Steering {
    terminates: bool,
    forces_call: bool,
    error: Option<String>,
}

impl Turn<'_> {
    /// Reads the hooks for this turn, whose prompt has its step by now.
    pub(super) fn start_hooks(
        &mut self,
        prompt: &str,
        is_new_conversation: bool,
    ) -> Result<(), Stop> {
        // An agent without the user's files has no hooks either, and no user speaks to a subagent.
        if let Some(hooks) = &mut self.agent.hooks
            && let Some(discovery) = self.agent.customisation.discovery()
        {
            let is_subagent = self.agent.parent.is_some();
            hooks.load(if is_subagent { "" } else { prompt }, discovery)?;
        }
        self.report_other_step()?;
        if is_new_conversation {
            self.steer(Occasion::SessionStart)?;
        }
        Ok(())
    }

    /// Breaks when the turn is over. Otherwise the agent is idle, and may yet be woken.
    pub(super) fn execute(&mut self) -> Result<ControlFlow<()>, Stop> {
        let mut invocations = 0;
        loop {
            let end = match self.run_loop(&mut invocations) {
                Ok(end) => end,
                Err(stop) => return Err(self.report_failure(stop)),
            };
            if end == LoopEnd::Hook {
                self.run_stop_hooks(EndReason::Hook)?;
                return Ok(ControlFlow::Break(()));
            }
            match self.run_stop_hooks(EndReason::NoToolCall)? {
                Some(reason) if self.hook_counts.continuations < MOST_CONTINUATIONS => {
                    self.hook_counts.continuations += 1;
                    self.add_hook_notice(&format!("Stop hook blocked termination: {reason}"))?;
                }
                _ if end == LoopEnd::Finished => return Ok(ControlFlow::Break(())),
                _ => return Ok(ControlFlow::Continue(())),
            }
        }
    }

    fn run_loop(&mut self, invocations: &mut usize) -> Result<LoopEnd, Stop> {
        loop {
            let invocation = Invocation {
                number: *invocations,
                steps_before: self.agent.conversation.totals.steps,
            };
            *invocations += 1;
            if let Some(end) = self.invoke(invocation)? {
                return Ok(end);
            }
        }
    }

    /// One call of the model with its tools. `None` if another is to follow.
    fn invoke(&mut self, invocation: Invocation) -> Result<Option<LoopEnd>, Stop> {
        let before = self.steer(Occasion::PreInvocation(invocation))?;
        if before.terminates && self.release.has(Behaviour::PreInvocationTerminates) {
            self.outcome.is_ended_by_hook = true;
            return match before.error {
                Some(error) => Err(Stop::ToolFailed(error)),
                None => Ok(Some(LoopEnd::Hook)),
            };
        }

        let calls = self.generate();
        self.agent.conversation.request.drop_ephemeral_messages();
        let calls = calls?;
        self.report_other_step()?;
        let end = if calls.is_empty() {
            Some(LoopEnd::NoToolCall)
        } else {
            self.run_calls(&calls)?
                .is_break()
                .then_some(LoopEnd::Finished)
        };
        if end.is_some() && !self.release.has(Behaviour::HooksSeeTheEnd) {
            return Ok(end);
        }

        let after = self.steer(Occasion::PostInvocation(invocation))?;
        if after.terminates {
            self.outcome.is_ended_by_hook = end.is_none();
            return Ok(Some(LoopEnd::Hook));
        }
        if after.forces_call && end.is_some() {
            self.hook_counts.forced_calls += 1;
            if self.hook_counts.forced_calls > MOST_FORCED_CALLS {
                let feature = format!(
                    "a hook that answers force_continue more than {MOST_FORCED_CALLS} times in a turn"
                );
                return Err(Abort::NotEmulated(feature).into());
            }
            return Ok(None);
        }
        Ok(end)
    }

    /// Runs the hooks of an event that may add steps. One that fails is passed over.
    fn steer(&mut self, occasion: Occasion) -> Result<Steering, Stop> {
        let mut steering = Steering::default();
        for listener in self.listeners(&occasion) {
            let Ok(Some(reply)) = self.run_hook(listener, &occasion)? else {
                continue;
            };
            steering.terminates |= reply.termination_behavior == "terminate";
            steering.forces_call |= reply.termination_behavior == "force_continue";
            for step in reply.inject_steps {
                self.inject(step, occasion.event(), &mut steering)?;
            }
        }
        Ok(steering)
    }

    fn inject(
        &mut self,
        step: InjectedStep,
        event: Event,
        steering: &mut Steering,
    ) -> Result<(), Stop> {
        if let Some(message) = step.system_message {
            let text = message.system_message;
            self.add_hook_notice(&format!(
                "The following system message was injected by a {event} hook:\n{text}"
            ))?;
        } else if let Some(text) = step.ephemeral_message {
            self.agent.conversation.request.add_ephemeral_message(&text);
        } else if let Some(text) = step.user_message {
            self.agent.conversation.totals.turns += 1;
            self.add_step(Content::Prompt(wrap_prompt(&text)), Some(0.0))?;
        } else if step.tool_call.is_some() {
            // The documentation offers it, and it ended the one run that tried.
            self.add_error_step(FATAL_STEP)?;
            return Err(Stop::ToolFailed(FATAL_STEP.into()));
        } else if let Some(message) = step.error_message
            && self.release.has(Behaviour::PreInvocationTerminates)
        {
            self.add_error_step(&message.user_message)?;
            steering.error = Some(message.user_message);
        }
        Ok(())
    }

    fn add_hook_notice(&mut self, message: &str) -> Result<(), Stop> {
        Ok(self.add_step(Content::system_message(message), Some(0.0))?)
    }

    fn add_error_step(&mut self, text: &str) -> Result<(), Stop> {
        let content = Content::Error {
            text: text.into(),
            complaint: None,
        };
        Ok(self.add_step(content, None)?)
    }

    /// `Stop` hooks hear of an error, and not of a deadline or a signal. Of a refusal nothing is known.
    fn report_failure(&mut self, stop: Stop) -> Stop {
        let reported = match &stop {
            Stop::ModelFailed(error) => {
                self.run_stop_hooks(EndReason::Error(&error.text(self.release)))
            }
            Stop::ToolFailed(_) if self.outcome.is_ended_by_hook => {
                self.run_stop_hooks(EndReason::Hook)
            }
            Stop::ToolFailed(error) => self.run_stop_hooks(EndReason::Error(error)),
            _ => Ok(None),
        };
        reported.err().unwrap_or(stop)
    }

    /// The reason of the first hook that wants the agent to go on. The hooks after it are skipped.
    fn run_stop_hooks(&mut self, reason: EndReason) -> Result<Option<String>, Stop> {
        if !self.release.has(Behaviour::HooksSeeTheEnd) {
            return Ok(None);
        }
        let occasion = Occasion::Stop(Ending {
            reason,
            continuations: self.hook_counts.continuations,
            is_idle: self.agent.is_idle(),
        });
        for listener in self.listeners(&occasion) {
            if let Ok(Some(reply)) = self.run_hook(listener, &occasion)?
                && matches!(reply.decision.as_str(), "continue" | "block")
                && !reply.reason.is_empty()
            {
                return Ok(Some(reply.reason));
            }
        }
        Ok(None)
    }

    pub(super) fn listeners(&self, occasion: &Occasion) -> Vec<Listener> {
        let canned = self.services.model.canned_hook_reply(occasion.event());
        let loaded = self
            .agent
            .hooks
            .iter()
            .flat_map(|hooks| hooks.listening(occasion));
        canned
            .map(Listener::Canned)
            .into_iter()
            .chain(loaded.map(Listener::Loaded))
            .collect()
    }

    pub(super) fn run_hook(
        &mut self,
        listener: Listener,
        occasion: &Occasion,
    ) -> Result<Answer, Abort> {
        let event = occasion.event();
        match (listener, &mut self.agent.hooks) {
            (Listener::Canned(printed), _) => Ok(hooks::read_answer(
                &printed,
                event,
                &format!("jsonhook__script_{event}_0_0"),
            )),
            (Listener::Loaded(handler), Some(hooks)) => {
                hooks.run(handler, occasion, &self.agent.conversation, &self.waiter)
            }
            (Listener::Loaded(_), None) => Ok(Ok(None)),
        }
    }
}
