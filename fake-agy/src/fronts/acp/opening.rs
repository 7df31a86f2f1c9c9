//! Opens a session on its own thread: its folders, its MCP servers and its agent, and then the reply.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::front::AcpFront;
use super::link::{Link, chunk, total_tokens};
use super::params::SessionParams;
use super::process::Process;
use super::rpc::RpcError;
use super::session::Session;
use super::wire::reply_frame;
use super::{handshake, title};
use crate::args::Args;
use crate::conversation::{self, Content, Conversation};
use crate::model::Pace;
use crate::permission::{Mode, Policy};
use crate::refusal::Refusal;
use crate::release::Behaviour;
use crate::setup::{AgentChoices, Setup};
use crate::shim;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    New,
    /// Replays the history. An id that is not known starts a conversation.
    Load,
    /// Keeps the folder that the conversation had.
    Resume,
}

/// A request for a session that the main thread has accepted.
pub struct OpeningRequest {
    pub id: Value,
    pub opening: Opening,
    pub params: SessionParams,
    /// Whether the client can show a form.
    pub takes_forms: bool,
}

impl OpeningRequest {
    /// The flags of the process, with the session's own folders added.
    pub fn args(&self, of_process: &Setup) -> Args {
        let mut args = of_process.args.clone();
        args.added_folders = of_process.folders().split_off(1);
        let more = self.params.additional_directories.iter().flatten();
        args.added_folders.extend(more.cloned());
        args
    }

    /// How agy reports an unknown `--agent` under ACP is not known, so this has print mode's words.
    pub fn check_agent(&self, of_process: &Setup) -> Result<(), RpcError> {
        let args = self.args(of_process);
        let mut setup = of_process.clone();
        setup.args = &args;
        setup.cwd = self.folder(of_process);
        setup
            .check_agent()
            .map_err(|error| RpcError::InvalidParams(error.to_string()))
    }

    fn folder(&self, of_process: &Setup) -> PathBuf {
        of_process.cwd.join(&self.params.cwd).components().collect()
    }
}

impl<'s, 'a> Session<'s, 'a> {
    /// `setup` comes with the folder of the process.
    pub fn open(
        process: &'s Process<'a>,
        link: &'s Link<'s>,
        mut setup: Setup<'s>,
        request: &OpeningRequest,
    ) -> Result<Self, Refusal> {
        let id = &link.session_id;
        let is_new = !conversation::exists(&setup.home, id);
        let mut conversation = Conversation::open(&setup.home, Some(id.clone()))?;
        process.log.conversation(id, is_new);
        process.journal().call.conversation_id = Some(id.clone());
        conversation.request.appended_instruction = request.params.appended_prompt().into();

        let summary = if is_new {
            None
        } else {
            conversation.summary()?
        };
        let saved_folder = summary.as_ref().and_then(|summary| summary.folder.clone());
        let cwd = saved_folder
            .filter(|_| request.opening == Opening::Resume)
            .unwrap_or_else(|| request.folder(&setup));
        let process_folder = std::mem::replace(&mut setup.cwd, cwd);

        let given = request.params.servers(setup.release);
        let hub = setup.start_servers_with(given, &|| link.is_closing())?;
        for line in hub.dropped() {
            process.log.error(line);
        }
        if request.opening == Opening::Load {
            replay(link, &conversation)?;
            if let Some(summary) = &summary {
                link.update(title::update(&summary.title));
            }
        }

        let model = link.state().choices.model.clone();
        let policy = policy(&setup);
        let folder = command_folder(&setup, &policy, process_folder);
        let front = AcpFront::new(
            process,
            link,
            setup.home.clone(),
            folder.clone(),
            request.takes_forms,
        );
        let choices = AgentChoices {
            model: &model,
            policy,
            folder,
            schema: None,
        };
        let session = Self {
            process,
            link,
            agent: setup.open_agent(conversation, choices)?,
            scripted_model: process.scripted_model(id, &setup),
            setup,
            hub,
            pace: Pace::new(shim::realistic_seed()),
            front,
            step: None,
        };
        session.announce(request);
        Ok(session)
    }

    /// The reply, and the updates around it.
    fn announce(&self, request: &OpeningRequest) {
        let link = self.link;
        let commands = handshake::available_commands(&self.setup, self.process.flags);
        let commands =
            json!({"sessionUpdate": "available_commands_update", "availableCommands": commands});
        let state = link.state();
        let session = state.choices.describe_session(&link.session_id);
        let mut frames = vec![
            reply_frame(&request.id, session),
            link.update_frame(commands),
        ];
        if let Some(usage) = link.usage_update(state.context_used) {
            let position = if request.opening == Opening::Load {
                0
            } else {
                frames.len()
            };
            frames.insert(position, link.update_frame(usage));
        }
        link.wire.send_together(&frames);
    }
}

/// Whether agy replays tool calls is not known, so the fake leaves them out.
fn replay(link: &Link, conversation: &Conversation) -> std::io::Result<()> {
    for step in conversation.steps()? {
        match &step.content {
            Content::Prompt(wrapped) => {
                link.update(chunk(
                    "user_message_chunk",
                    conversation::user_text(wrapped),
                ));
            }
            Content::Reply(reply) => {
                if !reply.text.is_empty() {
                    link.update(chunk("agent_message_chunk", &reply.text));
                }
                link.state().context_used = total_tokens(reply.usage);
            }
            _ => {}
        }
    }
    Ok(())
}

/// Under ACP neither allow rules nor ask rules were seen to count, and a write in the temp folder asks too.
fn policy(setup: &Setup) -> Policy {
    let mut policy = setup.policy(Mode::Default);
    policy.rules.allow.clear();
    policy.rules.ask.clear();
    policy.temp = policy.app_data.join("scratch");
    policy
}

fn command_folder(setup: &Setup, policy: &Policy, process_folder: PathBuf) -> PathBuf {
    if setup.release.has(Behaviour::AcpCommandsInSessionFolder) {
        setup.cwd.clone()
    } else if policy.workspaces.len() > 1 {
        policy.command_folder()
    } else {
        process_folder
    }
}
