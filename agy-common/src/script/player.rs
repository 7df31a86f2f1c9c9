//! Plays a list of replies as a Gemini model: request bodies in, responses out.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::action::{Action, Canned, Echo};
use super::calls::call_part;
use super::reply::Reply;
use super::request::{
    conversation_key, declarations, first_message, latest_message, latest_result, prompts,
    system_texts, texts,
};
use super::response::{Content, Response};

/// What the model says when its script has no more to say.
const LAST_ANSWER: &str = "Done.";

/// A response, and how long whoever sends it is to wait first.
#[derive(Debug)]
pub struct Played {
    pub delay: Duration,
    pub response: Response,
}

impl From<Response> for Played {
    fn from(response: Response) -> Self {
        Self {
            delay: Duration::ZERO,
            response,
        }
    }
}

/// Chooses each reply by the request's position in the history, and by attempt.
///
/// A longer history, or another attempt after a failure, gets the next reply; a request that is
/// merely sent again gets the same one. The last reply repeats, except that a last tool call is
/// followed by the answer `Done.`, so that every script can end. Each conversation goes through
/// the replies by itself, from the first.
///
/// A subagent is known by the prompt that started it, and gets the `replies` given with that prompt.
#[derive(Debug)]
pub struct Player {
    replies: Vec<Reply>,
    workspace: PathBuf,
    /// By the prompt that starts the subagent.
    subagents: HashMap<String, Player>,
    /// Keeps the ids of its calls apart from those of other players.
    call_prefix: String,
    /// By [`conversation_key`].
    cursors: HashMap<String, Cursor>,
    /// For the calls made so far, by their ids.
    canned_by_call: HashMap<String, Canned>,
}

/// Where one conversation stood at its latest request.
#[derive(Debug, Clone, Copy)]
struct Cursor {
    history_length: usize,
    reply: usize,
}

impl Player {
    pub fn new(replies: Vec<Reply>, workspace: PathBuf) -> Self {
        let mut subagents = HashMap::new();
        for (number, subagent) in replies.iter().flat_map(Reply::subagents).enumerate() {
            let prefix = format!("subagent-{number}-call");
            let player = Self::for_one_agent(subagent.replies.clone(), workspace.clone(), prefix);
            subagents
                .entry(subagent.prompt.trim().to_owned())
                .or_insert(player);
        }
        Self {
            subagents,
            ..Self::for_one_agent(replies, workspace, "call".into())
        }
    }

    fn for_one_agent(mut replies: Vec<Reply>, workspace: PathBuf, call_prefix: String) -> Self {
        let can_end = |reply: &Reply| {
            !reply.action().calls_a_tool() || matches!(reply.action(), Action::Finish(_))
        };
        if !replies.last().is_some_and(can_end) {
            replies.push(Reply::say(LAST_ANSWER));
        }
        Self {
            replies,
            workspace,
            subagents: HashMap::new(),
            call_prefix,
            cursors: HashMap::new(),
            canned_by_call: HashMap::new(),
        }
    }

    /// Whether this is a step of the agent's turn, and not a title, a search or a safety review.
    pub fn is_main(request: &Value) -> bool {
        let system = request["systemInstruction"]["parts"].to_string();
        let reviews_a_call = || texts(request).any(|text| text.contains("<PENDING_TOOL_CALL>"));
        let only_searches = request["tools"]
            .as_array()
            .is_some_and(|tools| !tools.is_empty());
        let is_agent = declarations(request).next().is_some()
            || !(only_searches
                || system.contains("conversation title generator")
                || reviews_a_call());
        is_agent && prompts(request).next().is_some() && !Self::is_subagent(request)
    }

    /// Whether this is a step of a subagent's turn.
    pub fn is_subagent(request: &Value) -> bool {
        system_texts(request).any(|text| text.contains("<subagent_reminder>"))
            && first_message(request).is_some()
    }

    /// The names of the tools that a request offers the model.
    pub fn declared_tools(request: &Value) -> impl Iterator<Item = &str> {
        declarations(request).filter_map(|tool| tool["name"].as_str())
    }

    /// The user's prompts in a request, oldest first.
    pub fn prompts(request: &Value) -> impl Iterator<Item = &str> {
        prompts(request)
    }

    /// Answers a request. Side requests get a few words and use up no reply.
    pub fn respond(&mut self, request: &Value) -> Played {
        if Self::is_subagent(request) {
            self.respond_to_subagent(request)
        } else if Self::is_main(request) {
            self.play(request)
        } else {
            Response::text("Scripted conversation").into()
        }
    }

    fn respond_to_subagent(&mut self, request: &Value) -> Played {
        let asked = first_message(request).map_or("", |message| message.content);
        match self.subagents.get_mut(asked) {
            Some(player) => player.play(request),
            None => Response::text(LAST_ANSWER).into(),
        }
    }

    fn play(&mut self, request: &Value) -> Played {
        let index = self.advance(request);
        Played {
            delay: self.replies[index].delay(),
            response: self.perform(index, request),
        }
    }

    /// Whether a reply repeats something that may stand in an earlier turn.
    pub fn needs_history(&self) -> bool {
        let looks_back = |reply: &Reply| {
            matches!(
                reply.action(),
                Action::Echo(Echo::Prompts | Echo::Result | Echo::Message | Echo::Request)
            )
        };
        self.replies.iter().any(looks_back)
    }

    /// What the script gives for the call with this id, in place of running its tool.
    pub fn canned_result(&self, call_id: &str) -> Option<&Canned> {
        std::iter::once(self)
            .chain(self.subagents.values())
            .find_map(|player| player.canned_by_call.get(call_id))
    }

    /// Moves the request's conversation to its reply, and returns the index of that.
    fn advance(&mut self, request: &Value) -> usize {
        let history_length = history_length(request);
        let conversation = conversation_key(request);
        let reply = match self.cursors.get(conversation) {
            None => 0,
            Some(cursor)
                if cursor.history_length == history_length
                    && !self.replies[cursor.reply].action().fails() =>
            {
                cursor.reply
            }
            Some(cursor) => (cursor.reply + 1).min(self.replies.len() - 1),
        };
        self.cursors.insert(
            conversation.into(),
            Cursor {
                history_length,
                reply,
            },
        );
        reply
    }

    fn perform(&mut self, index: usize, request: &Value) -> Response {
        let reply = &self.replies[index];
        let echoed;
        let mut content = Content {
            usage: reply.usage(),
            thought: reply.thought(),
            ..Content::default()
        };
        match &reply.parts()[0].action {
            Action::Fail(error) => return Response::Error(error.clone()),
            Action::Hang => return Response::Silence,
            Action::Disconnect => return Response::Disconnect,
            Action::Echo(what) => {
                echoed = echo(*what, request);
                content.texts = vec![&echoed];
            }
            Action::Say { text, then } => {
                content.then = *then;
                content.has_given_deltas = reply.deltas().is_some();
                content.texts = match reply.deltas() {
                    Some(deltas) => deltas.iter().map(String::as_str).collect(),
                    None => vec![text],
                };
            }
            _ => {}
        }
        for (position, part) in reply.parts().iter().enumerate() {
            let Some(mut call) = call_part(&part.action, request, &self.workspace) else {
                continue;
            };
            if let Some(canned) = &part.canned {
                // The history's length keeps the ids of one conversation apart.
                let id = format!(
                    "{}-{}-{index}-{position}",
                    self.call_prefix,
                    history_length(request)
                );
                call["functionCall"]["id"] = id.as_str().into();
                self.canned_by_call.insert(id, canned.clone());
            }
            content.calls.push(call);
        }
        Response::stream(content)
    }
}

fn history_length(request: &Value) -> usize {
    request["contents"].as_array().map_or(0, Vec::len)
}

fn echo(what: Echo, request: &Value) -> String {
    match what {
        Echo::Prompt => prompts(request).next_back().unwrap_or_default().into(),
        Echo::Message => latest_message(request).unwrap_or("No message.").into(),
        Echo::Request => Vec::from_iter(system_texts(request).chain(texts(request))).join("\n"),
        Echo::Prompts => prompts(request).collect::<Vec<_>>().join("\n"),
        Echo::Result => latest_result(request).unwrap_or("No tool result.".into()),
    }
}
