//! The step of a tool call: how it begins, the ways in which it ends, and what the model then gets.

use std::io;

use serde_json::{Map, Value};

use super::outcome::Stop;
use super::pipeline::RETRIES;
use super::steps::OpenStep;
use super::turn::Turn;
use crate::abort::Abort;
use crate::conversation::{
    CallKind, CallResult, CallStep, Content, FunctionCall, FunctionResponse, Output, with_times,
};
use crate::release::Behaviour;
use crate::stamp;
use crate::tools::{self, SubagentStage};

const CORRECTION_GUIDANCE: &str = "You are trying to correct your previous tool call error, you must focus on fixing \
    the failed tool call with sequential tool calls and try again. Do not do parallel tool calls and if you are \
    fixing multiple tool calls, do them one at a time. Do not apologize.";

/// A call whose step has begun.
pub(super) struct Pending {
    pub step: CallStep,
    /// `None` for the kinds of call that take their index only at their end.
    pub open: Option<OpenStep>,
    /// Whether it has passed validation and permission, and reached its tool.
    pub has_run: bool,
    /// The conversations of the subagents that it has started.
    pub subagent_ids: Vec<String>,
    /// The time that the model is told.
    created: String,
}

impl Turn<'_> {
    pub(super) fn begin_call(
        &mut self,
        call: &FunctionCall,
        kind: CallKind,
    ) -> io::Result<Pending> {
        let mut step = CallStep {
            id: call.id.clone(),
            name: call.name.clone(),
            kind,
            shown_arguments: tools::shown_arguments(call),
            subagents: None,
            result: None,
            response: None,
        };
        // 1.3.3 began such a step as a plain tool's, and 1.5.17 did not. When that changed is our guess.
        if self.release.has(Behaviour::SecondToolGeneration) {
            step.subagents = tools::shown_subagents(&step, &SubagentStage::Asked);
        }
        let open = (kind == CallKind::Tool).then(|| self.open_step());
        if let Some(open) = open {
            let active = open.active(Content::Call(step.clone()));
            self.agent.conversation.note_start(&active)?;
            self.show_progress(&active, "");
        }
        Ok(Pending {
            step,
            open,
            has_run: false,
            subagent_ids: Vec::new(),
            created: stamp::rfc3339(),
        })
    }

    /// The index that the step has, or will take.
    pub(super) fn index_of(&self, pending: &Pending) -> usize {
        pending
            .open
            .map_or(self.agent.conversation.totals.steps, |open| open.index)
    }

    pub(super) fn succeed(&mut self, pending: Pending, output: Output) -> io::Result<()> {
        let response = FunctionResponse::Output(with_times(&pending.created, &output.for_model));
        self.end_call(pending, CallResult::Done(output), response)
    }

    pub(super) fn succeed_with_fields(
        &mut self,
        pending: Pending,
        output: Output,
        fields: Map<String, Value>,
    ) -> io::Result<()> {
        self.end_call(
            pending,
            CallResult::Done(output),
            FunctionResponse::Structured(fields),
        )
    }

    /// Answers the model now, and leaves the step open.
    pub(super) fn leave_open(&mut self, pending: &Pending, answer: String) -> io::Result<OpenStep> {
        let open = pending.open.unwrap_or_else(|| self.open_step());
        let answered = CallStep {
            response: Some(FunctionResponse::Output(answer)),
            ..pending.step.clone()
        };
        self.agent
            .conversation
            .record(open.active(Content::Call(answered)))?;
        Ok(open)
    }

    /// The model goes on, but some releases fail the turn for it in the end.
    pub(super) fn fail(&mut self, pending: Pending, error: String) -> io::Result<()> {
        self.tool_error = Some(error.clone());
        self.end_with_error(pending, error)
    }

    pub(super) fn end_with_error(&mut self, pending: Pending, error: String) -> io::Result<()> {
        let response = self.error_response(&pending, &error);
        self.end_call(pending, CallResult::Failed(error), response)
    }

    /// Ends a call that a hook has kept from running. Only the model gets the white space at the error's end.
    pub(super) fn block(&mut self, pending: Pending, error: &str) -> io::Result<()> {
        self.outcome.is_blocked_by_hook = true;
        self.outcome.hook_error = Some(error.trim_end().into());
        let response = self.error_response(&pending, error);
        self.end_call(
            pending,
            CallResult::Failed(error.trim_end().into()),
            response,
        )
    }

    /// Fails a call whose tool has done its work, because a hook has failed after it.
    pub(super) fn fail_after_hook(&mut self, mut pending: Pending, error: &str) -> io::Result<()> {
        self.outcome.hook_error = Some(error.trim_end().into());
        // The words are those for a call that never ran.
        pending.has_run = false;
        let response = self.error_response(&pending, error.trim_end());
        self.end_call(pending, CallResult::Failed(String::new()), response)
    }

    /// Ends a call that has not run as `DONE`. Only the model hears why.
    pub(super) fn end_without_output(&mut self, pending: Pending, why: &str) -> io::Result<()> {
        let response = self.error_response(&pending, why);
        self.end_call(pending, CallResult::Done(Output::default()), response)
    }

    /// Fails a call whose arguments make no sense to its tool, and counts the model's tries.
    pub(super) fn ask_for_correction(
        &mut self,
        pending: Pending,
        error: String,
    ) -> Result<(), Stop> {
        let retries_left = RETRIES - self.senseless_calls;
        if retries_left == 0 {
            // Google's engine ends the run here. How agy reports that is not known.
            return Err(Abort::NotEmulated("a fifth invalid tool call in a row".into()).into());
        }
        self.senseless_calls += 1;
        let response = FunctionResponse::Output(format!(
            "Created At: {}\nError invalid tool call: There was a problem parsing the tool call. \nError Message: \
             {error} \nGuidance: {CORRECTION_GUIDANCE} \nRetries remaining: {retries_left}.",
            pending.created
        ));
        self.tool_error = Some(error.clone());
        Ok(self.end_call(pending, CallResult::Failed(error), response)?)
    }

    fn error_response(&self, pending: &Pending, error: &str) -> FunctionResponse {
        let mut text = format!("Encountered error in tool execution: {error}");
        if self.release.has(Behaviour::SecondToolGeneration) {
            return FunctionResponse::Error(text);
        }
        if pending.has_run {
            text = format!("Encountered error in step execution: {error}");
            // All that is said of a command stands between two newlines.
            if pending.step.name == "run_command" {
                text = format!("\n{text}\n");
            }
        }
        FunctionResponse::Output(with_times(&pending.created, &text))
    }

    fn end_call(
        &mut self,
        pending: Pending,
        result: CallResult,
        response: FunctionResponse,
    ) -> io::Result<()> {
        let stage = match &result {
            CallResult::Done(output) if !output.for_model.is_empty() => SubagentStage::Started {
                ids: &pending.subagent_ids,
                home: &self.agent.toolbox.home,
                workspaces: &self.agent.policy.workspaces,
            },
            CallResult::Done(_) | CallResult::Failed(_) => SubagentStage::NotStarted,
        };
        let content = Content::Call(CallStep {
            subagents: tools::shown_subagents(&pending.step, &stage),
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
