//! The hooks around one tool call: what they say before it, and what they make of its result.
//!
//! Before a call every failure of a hook blocks it. After one, a failure is mostly only logged.

use std::collections::BTreeSet;

use super::calls::Pending;
use super::outcome::Stop;
use super::turn::Turn;
use crate::conversation::{CallKind, FunctionCall, Output};
use crate::hooks::{Occasion, Reply};
use crate::permission::{Decision, Policy, Request};
use crate::release::Behaviour;

/// What the hooks say of a call that they do not block.
#[derive(Default)]
pub(super) struct Opinion {
    stance: Stance,
    reason: String,
    /// The call as it is to run, if a hook has changed its arguments.
    pub rewritten: Option<FunctionCall>,
    changed_keys: BTreeSet<String>,
}

/// How a hook bends the policy's decision. What happens when hooks disagree is not known; here the later variant wins.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stance {
    /// It grants nothing.
    #[default]
    Allow,
    AutoApprove,
    Ask,
    ForceAsk,
    DenyUnlessPriorGrant,
}

pub(super) enum Verdict {
    Proceed(Opinion),
    /// With the error that the model reads.
    Block(String),
}

/// What the hooks make of a tool's result.
#[derive(Default)]
pub(super) struct Review {
    /// It replaces what the model gets.
    pub result: Option<String>,
    /// In the releases where a hook's failure becomes the tool's.
    pub error: Option<String>,
}

impl Opinion {
    /// Takes in one reply. Gives the error if it blocks the call, as a reply without a decision does.
    fn add(&mut self, reply: Reply, call: &FunctionCall) -> Option<String> {
        let stance = match reply.decision.as_str() {
            "allow" => Stance::Allow,
            "auto_approve" => Stance::AutoApprove,
            "ask" => Stance::Ask,
            "force_ask" => Stance::ForceAsk,
            "deny_unless_prior_grant" => Stance::DenyUnlessPriorGrant,
            "deny" | "" => {
                return Some(format!(
                    "tool call denied by pre-tool hook: {}",
                    reply.reason
                ));
            }
            other => return Some(format!("unsupported hook decision: {other}")),
        };
        if stance > self.stance {
            self.stance = stance;
            self.reason = reply.reason;
        }
        for (key, value) in reply.overwrite {
            let rewritten = self.rewritten.get_or_insert_with(|| call.clone());
            if rewritten.arguments.get(&key) != Some(&value) {
                self.changed_keys.insert(key.clone());
                rewritten.arguments.insert(key, value);
            }
        }
        None
    }

    /// `decision` is the policy's own. Where somebody `can_approve`, `force_ask` asks them despite the skip flag.
    pub fn bend(
        &self,
        decision: Decision,
        policy: &Policy,
        request: &Request,
        can_approve: bool,
    ) -> Decision {
        match (self.stance, decision) {
            (Stance::AutoApprove, _) => Decision::Allow,
            (Stance::Ask, Decision::Allow)
                if !policy.never_asks() && !policy.has_grant(request) =>
            {
                Decision::Ask
            }
            (Stance::ForceAsk, Decision::Allow) if can_approve || !policy.never_asks() => {
                Decision::Ask
            }
            _ => decision,
        }
    }

    /// The error that takes the place of asking the front, if a hook wants that.
    pub fn denial_in_place_of_asking(&self, request: &Request) -> Option<String> {
        let action = request.action.name();
        (self.stance == Stance::DenyUnlessPriorGrant).then(|| {
            format!(
                "Permission denied for {action}({}). {}",
                request.target, self.reason
            )
        })
    }

    /// Tells the model that the call was not the one that it made.
    pub fn note_changes(&self, output: &mut Output) {
        if self.changed_keys.is_empty() {
            return;
        }
        let keys = Vec::from_iter(self.changed_keys.iter().map(String::as_str)).join(", ");
        let noted = format!(
            "A pre-tool hook changed the arguments of this tool call before it ran. Changed: {keys}.\n{}",
            output.for_model
        );
        output.replace_for_model(noted);
    }
}

/// Hooks hear nothing of a question. Whether they hear of `finish` is not known.
pub(super) fn is_hooked(pending: &Pending) -> bool {
    !matches!(pending.step.kind, CallKind::Question | CallKind::Finish)
}

impl Turn<'_> {
    /// The first hook that blocks the call is the last that runs.
    pub(super) fn run_pre_tool_hooks(
        &mut self,
        call: &FunctionCall,
        pending: &Pending,
    ) -> Result<Verdict, Stop> {
        let mut opinion = Opinion::default();
        if !is_hooked(pending) {
            return Ok(Verdict::Proceed(opinion));
        }
        let step = self.index_of(pending);
        for listener in self.listeners(&Occasion::PreToolUse { step, call }) {
            let so_far = opinion.rewritten.as_ref().unwrap_or(call);
            let error =
                match self.run_hook(listener, &Occasion::PreToolUse { step, call: so_far })? {
                    Ok(None) => None,
                    Ok(Some(reply)) => opinion.add(reply, call),
                    Err(failure) => Some(failure.to_string()),
                };
            if let Some(error) = error {
                return Ok(Verdict::Block(error));
            }
        }
        Ok(Verdict::Proceed(opinion))
    }

    /// All of them run, whichever fails.
    pub(super) fn run_post_tool_hooks(
        &mut self,
        call: Option<&FunctionCall>,
        step: usize,
    ) -> Result<Review, Stop> {
        let occasion = Occasion::PostToolUse { step, call };
        let mut review = Review::default();
        let mut failures = Vec::new();
        for listener in self.listeners(&occasion) {
            match self.run_hook(listener, &occasion)? {
                Ok(reply) => {
                    review.result = reply
                        .and_then(|reply| reply.overwrite_result)
                        .or(review.result)
                }
                Err(failure) => failures.push(failure.to_string()),
            }
        }
        if !failures.is_empty() && self.release.has(Behaviour::PostHookFailsTool) {
            review.error = Some(failures.join("\n"));
        }
        Ok(review)
    }

    /// Runs the hooks of a call that went on in the background, now that it has ended.
    pub(super) fn report_background_end(&mut self, step: usize) -> Result<Review, Stop> {
        match self.agent.background_calls.remove(&step) {
            Some(call) => self.run_post_tool_hooks(Some(&call), step),
            None => Ok(Review::default()),
        }
    }

    /// The oldest release runs `PostToolUse` hooks for the latest step, though it is no tool's.
    pub(super) fn report_other_step(&mut self) -> Result<(), Stop> {
        if self.release.has(Behaviour::PostHookHearsAllSteps) {
            self.run_post_tool_hooks(None, self.agent.conversation.totals.steps - 1)?;
        }
        Ok(())
    }
}
