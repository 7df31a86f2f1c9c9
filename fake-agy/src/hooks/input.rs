//! What a hook reads on its standard input, by event and release.

use std::path::{Path, PathBuf};

use agy_common::hooks::Event;
use serde_json::{Value, json};

use crate::conversation::{Conversation, FunctionCall};
use crate::go;
use crate::release::{Behaviour, Release};

/// What has happened, with all that only this event tells.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    SessionStart,
    PreInvocation(Invocation),
    PostInvocation(Invocation),
    PreToolUse {
        step: usize,
        call: &'a FunctionCall,
    },
    /// The oldest release reports other steps too, which have no call.
    PostToolUse {
        step: usize,
        call: Option<&'a FunctionCall>,
    },
    Stop(Ending<'a>),
}

/// One call of the model.
#[derive(Clone, Copy)]
pub struct Invocation {
    /// From 0, since the prompt or the latest wake-up.
    pub number: usize,
    pub steps_before: usize,
}

#[derive(Clone, Copy)]
pub struct Ending<'a> {
    pub reason: EndReason<'a>,
    /// How often a hook has made this turn go on.
    pub continuations: usize,
    /// Nothing runs in the background.
    pub is_idle: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EndReason<'a> {
    NoToolCall,
    Hook,
    Error(&'a str),
}

/// What every event tells.
pub(super) struct Common<'a> {
    pub conversation: &'a Conversation,
    pub model: &'a str,
    pub workspaces: &'a [PathBuf],
    pub cwd: &'a Path,
    pub prompt: &'a str,
}

impl Occasion<'_> {
    pub fn event(&self) -> Event {
        match self {
            Self::SessionStart => Event::SessionStart,
            Self::PreInvocation(_) => Event::PreInvocation,
            Self::PostInvocation(_) => Event::PostInvocation,
            Self::PreToolUse { .. } => Event::PreToolUse,
            Self::PostToolUse { .. } => Event::PostToolUse,
            Self::Stop(_) => Event::Stop,
        }
    }

    pub(super) fn call(&self) -> Option<&FunctionCall> {
        match *self {
            Self::PreToolUse { call, .. } => Some(call),
            Self::PostToolUse { call, .. } => call,
            _ => None,
        }
    }

    /// Compact, with sorted keys, and without a final line feed.
    pub(super) fn input(&self, common: &Common, release: Release) -> String {
        let mut input = self.own_fields(release);
        if let Some(call) = self.call() {
            input["toolCall"] = json!({"name": call.name, "args": call.arguments});
            if release.has(Behaviour::HookInputNamesEvent) {
                input["toolCall"]["id"] = json!(call.id);
            }
        }
        let generated = &common.conversation.folder;
        let workspaces: Vec<_> = common
            .workspaces
            .iter()
            .map(|folder| text_of(folder))
            .collect();
        input["artifactDirectoryPath"] = text_of(generated.parent().unwrap_or(generated));
        input["transcriptPath"] = text_of(&generated.join("logs").join("transcript_full.jsonl"));
        input["conversationId"] = json!(common.conversation.id);
        input["modelName"] = json!(common.model);
        input["workspacePaths"] = workspaces.into();
        if release.has(Behaviour::HookInputHasPrompt) {
            input["lastUserInput"] = json!(common.prompt);
        }
        if release.has(Behaviour::HookInputNamesEvent) {
            input["cwd"] = text_of(common.cwd);
            input["hookEventName"] = json!(self.event());
        }
        go::json::to_string(&go::json::sorted(input))
    }

    fn own_fields(&self, release: Release) -> Value {
        match *self {
            Self::SessionStart => json!({}),
            Self::PreInvocation(invocation) | Self::PostInvocation(invocation) => {
                json!({"invocationNum": invocation.number, "initialNumSteps": invocation.steps_before})
            }
            Self::PreToolUse { step, .. } => json!({"stepIdx": step}),
            // It is empty even after a command that failed.
            Self::PostToolUse { step, .. } => json!({"stepIdx": step, "error": ""}),
            Self::Stop(ending) => {
                let (reason, error) = match ending.reason {
                    EndReason::NoToolCall => ("NO_TOOL_CALL", ""),
                    EndReason::Hook => ("TERMINAL_CUSTOM_HOOK", ""),
                    EndReason::Error(error) => ("ERROR", error),
                };
                let mut fields = json!({
                    "terminationReason": reason, "error": error,
                    "executionNum": ending.continuations, "fullyIdle": ending.is_idle,
                });
                if release.has(Behaviour::StopInputHasFlag) {
                    // The changelog has it true during a continuation, and nobody has seen that.
                    fields["continuationActive"] = false.into();
                }
                fields
            }
        }
    }
}

fn text_of(path: &Path) -> Value {
    path.to_string_lossy().into()
}
