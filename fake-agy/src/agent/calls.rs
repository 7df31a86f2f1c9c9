//! The tool calls of one reply: checked, judged, run and answered.

use std::io;
use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::generate::Call;
use super::steps::Open;
use super::{Run, Stop};
use crate::event::{State, Step, StepType, ToolInfo};
use crate::model::{Failure, http};
use crate::permission::{Action, Decision, Request};
use crate::release::Behaviour;
use crate::tools::command::with_times;
use crate::tools::{self, Job, Misfit, Output};
use crate::{mcp, stamp};

const FINISH_RETRIES: usize = 4;

/// What the model is told of a call: its output, or its error.
pub(super) type Told = Result<String, String>;

impl Run<'_> {
    /// Runs every call, even after a refusal. Breaks when `finish` has ended the turn.
    pub(super) fn perform(&mut self, calls: &[Call]) -> Result<ControlFlow<()>, Stop> {
        let (mut responses, mut ending) = (Vec::new(), None);
        for call in calls {
            let created = stamp::rfc3339();
            let response = match self.call(call, &mut ending)? {
                Ok(output) => json!({"output": with_times(&created, &output)}),
                Err(error) => json!({"error": error}),
            };
            responses.push(json!({"functionResponse": {"id": call.id, "name": call.name, "response": response}}));
        }
        self.agent.remember("model", responses);
        let is_over = self.turn.structured_output.is_some() || self.failed_finishes > FINISH_RETRIES;
        ending.map_or(Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }), Err)
    }

    /// Sets `ending` if the turn must end after this reply's calls.
    fn call(&mut self, call: &Call, ending: &mut Option<Stop>) -> Result<Told, Stop> {
        if let Some(schema) = self.agent.schema.as_ref().filter(|_| call.name == "finish") {
            return self.finish(call, schema.check(&call.arguments));
        }
        let declared = self.agent.request["tools"][0]["functionDeclarations"].as_array().map_or(&[][..], Vec::as_slice);
        let job = match self.agent.tools.job(&call.name, &call.arguments, declared) {
            Ok(Job::Question) => return self.question(),
            Ok(job) => job,
            Err(Misfit::NotEmulated(what)) => return Err(Stop::NotEmulated(what)),
            Err(Misfit::Invalid(_)) if !self.release.has(Behaviour::InvalidCallsReturn) => {
                return Err(self.give_up(Failure::NoToolCall));
            }
            Err(Misfit::Invalid(why)) => return Ok(self.reject(call, &why)?),
        };
        let open = self.open_tool(call);
        let judged = job.request().map(|request| (self.agent.tools.policy.decide(&request), request));
        let told = match judged {
            Some((Decision::Ask, request)) => return Ok(self.refuse(open, &job, &request, ending)?),
            Some((Decision::Deny, request)) => self.end_tool(open, Err(request.denial()))?,
            _ => self.run(open, job)?,
        };
        if let (Err(error), true) = (&told, self.release.has(Behaviour::ToolErrorsAreFatal)) {
            ending.get_or_insert(Stop::Tool(error.clone()));
        }
        Ok(told)
    }

    fn run(&mut self, open: Open, job: Job) -> Result<Told, Stop> {
        let result = match job {
            Job::Command { line, folder, patience, daemon } => {
                return self.command(open, &line, &folder, patience, daemon);
            }
            Job::File { path, .. } if self.agent.tools.home.protects(&path) => {
                return Err(Stop::NotEmulated(format!("access to a real agy's {}", path.display())));
            }
            Job::File { path, action } => action.perform(&path),
            Job::Fetch { url } if !http::is_loopback(&url) => {
                Err(format!("fake-agy reads only loopback addresses: {url}"))
            }
            Job::Fetch { url } => self.agent.clock.run(move || http::page(&url))???.map(Output::both),
            Job::Mcp { server, tool, arguments, .. } => {
                match self.agent.tools.stand_ins.get(&format!("{server}/{tool}")) {
                    Some(text) => Ok(Output::both(text.clone())),
                    None => {
                        let (hub, clock) = (&self.agent.tools.hub, &self.agent.clock);
                        let (conversation_id, step) = (&open.step.conversation_id, open.step.step_index);
                        let call = mcp::Call { server: &server, tool: &tool, arguments, conversation_id, step };
                        let result = hub.call(call, &|| clock.check().is_err());
                        if let Some(refusal) = hub.machine_refusal() {
                            return Err(io::Error::other(refusal).into());
                        }
                        clock.check()?;
                        result.map(Output::both)
                    }
                }
            }
            Job::Question => Ok(Output::default()),
        };
        Ok(self.end_tool(open, result)?)
    }

    fn refuse(&mut self, open: Open, job: &Job, request: &Request, ending: &mut Option<Stop>) -> io::Result<Told> {
        let (error, is_command) = (request.refusal(), request.action == Action::Command);
        let denied = job.as_denied(request, self.release);
        if !self.turn.denied.contains(&denied) {
            self.turn.denied.push(denied);
        }
        let is_fatal = self.release.has(Behaviour::ToolErrorsAreFatal) && !is_command;
        ending.get_or_insert(if is_fatal { Stop::Tool(error.clone()) } else { Stop::Denied(request.action) });
        // A real agy ends this step either way, by a race. Each release gets the form seen in it.
        let looks_done = is_command && self.release.has(Behaviour::RefusedCommandLooksDone);
        self.end_tool(open, if looks_done { Ok(Output::default()) } else { Err(error.clone()) }).map(|_| Err(error))
    }

    fn reject(&mut self, call: &Call, why: &str) -> io::Result<Told> {
        let open = self.open_tool(call);
        self.end_tool(open, Err(format!("invalid arguments for tool {}: {why}", call.name)))
    }

    fn finish(&mut self, call: &Call, checked: Result<Value, String>) -> Result<Told, Stop> {
        match checked {
            Ok(output) => {
                self.turn.structured_output = Some(output);
                self.instant_step(StepType::Finish);
                Ok(Ok("Finished.".into()))
            }
            Err(why) => {
                let left = FINISH_RETRIES.saturating_sub(self.failed_finishes);
                self.failed_finishes += 1;
                Ok(self.reject(call, &format!("{why}\nRetries remaining: {left}"))?)
            }
        }
    }

    /// Nobody is there to answer.
    fn question(&mut self) -> Result<Told, Stop> {
        if self.release.has(Behaviour::QuestionsStall) {
            return Err(self.agent.clock.stall().into());
        }
        self.instant_step(StepType::Unknown);
        Ok(Ok(String::new()))
    }

    fn open_tool(&mut self, call: &Call) -> Open {
        let mut open = self.open_step(StepType::Tool);
        let parameters = tools::shown_parameters(&call.name, &call.arguments);
        open.step.tool_name = Some(call.name.clone());
        open.step.tool_info =
            Some(ToolInfo { name: call.name.clone(), parameters, output: String::new(), error: None });
        self.emit(open.step.clone());
        open
    }

    /// A tool's last event, and what the model is told.
    pub(super) fn close_tool(&mut self, open: Open, result: Result<Output, String>) -> io::Result<(Step, Told)> {
        let mut step = self.close(open);
        let (output, error, told) = match result {
            Ok(Output { shown, told }) => (shown, None, Ok(told)),
            Err(message) => (String::new(), Some(json!({"type": "TOOL_ERROR", "message": message})), Err(message)),
        };
        step.state = if told.is_ok() { State::Done } else { State::Error };
        step.tool_info = step.tool_info.map(|info| ToolInfo { output, error, ..info });
        let (Ok(text) | Err(text)) = &told;
        self.transcribe(&step, json!({"content": with_times(&stamp::rfc3339(), text)}))?;
        Ok((step, told))
    }

    pub(super) fn end_tool(&mut self, open: Open, result: Result<Output, String>) -> io::Result<Told> {
        let (step, told) = self.close_tool(open, result)?;
        self.emit(step);
        Ok(told)
    }
}
