//! Plays a list of replies as a Gemini model: request bodies in, responses out.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::reply::{Action, ApiError, Echo, Reply, Then};

/// The model's answer to one request, before any transport.
#[derive(Debug, Clone, PartialEq)]
pub enum Response {
    /// `GenerateContentResponse` objects, one per server-sent event.
    Stream {
        events: Vec<Value>,
        end: StreamEnd,
    },
    Error(ApiError),
    /// Not even headers.
    Silence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StreamEnd {
    Complete,
    /// The stream ends with [`Response::BROKEN_RECORD`].
    Broken,
    /// The stream stays open.
    Stalled,
}

impl Response {
    /// The start of a record whose end never comes.
    pub const BROKEN_RECORD: &str = r#"data: {"candidates": [{"cont"#;

    fn part(part: Value, finish_reason: &str) -> Self {
        let event = json!({
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": finish_reason}],
            "usageMetadata": {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18},
        });
        Self::Stream {
            events: vec![event],
            end: StreamEnd::Complete,
        }
    }

    /// A whole answer.
    pub fn text(text: &str) -> Self {
        Self::part(json!({"text": text}), "STOP")
    }

    fn unfinished(text: &str, end: StreamEnd) -> Self {
        let event =
            json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]});
        Self::Stream {
            events: if text.is_empty() {
                Vec::new()
            } else {
                vec![event]
            },
            end,
        }
    }
}

impl ApiError {
    /// The body of the HTTP response.
    pub fn body(&self) -> Value {
        let retry_info = self.retry_delay.map(
            |seconds| json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": format!("{seconds}s")}),
        );
        let details = Vec::from_iter(retry_info);
        json!({"error": {"code": self.code, "message": self.message, "status": self.status, "details": details}})
    }
}

/// Chooses each reply by the request's position in the history, and by attempt.
///
/// A longer history, or another attempt after a failure, gets the next reply; a request that is
/// merely sent again gets the same one. The last reply repeats, except that a last tool call is
/// followed by the answer `Done.`, so that every script can end. Each conversation goes through
/// the replies by itself, from the first.
#[derive(Debug)]
pub struct Player {
    replies: Vec<Reply>,
    workspace: PathBuf,
    /// By [`conversation_key`].
    cursors: HashMap<String, Cursor>,
}

/// Where one conversation stood at its latest request.
#[derive(Debug, Clone, Copy)]
struct Cursor {
    history_length: usize,
    reply: usize,
}

impl Player {
    pub fn new(mut replies: Vec<Reply>, workspace: PathBuf) -> Self {
        let can_end = |reply: &Reply| {
            !reply.action().calls_a_tool() || matches!(reply.action(), Action::Finish(_))
        };
        if !replies.last().is_some_and(can_end) {
            replies.push(Reply::say("Done."));
        }
        Self {
            replies,
            workspace,
            cursors: HashMap::new(),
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
        is_agent && prompts(request).next().is_some()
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
    pub fn respond(&mut self, request: &Value) -> Response {
        if !Self::is_main(request) {
            return Response::text("Scripted conversation");
        }
        let history_length = request["contents"].as_array().map_or(0, Vec::len);
        let conversation = conversation_key(request);
        let index = match self.cursors.get(conversation) {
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
                reply: index,
            },
        );
        self.perform(self.replies[index].action(), request)
    }

    fn perform(&self, action: &Action, request: &Value) -> Response {
        let located = |path: &str| self.workspace.join(path).to_string_lossy().into_owned();
        let call = |spellings: &[(&str, Value)]| call_declared(request, spellings);
        match action {
            Action::Say { text, then: None } => Response::text(text),
            Action::Say {
                text,
                then: Some(Then::Hang),
            } => Response::unfinished(text, StreamEnd::Stalled),
            Action::Say {
                text,
                then: Some(Then::Break),
            } => Response::unfinished(text, StreamEnd::Broken),
            Action::Say {
                text,
                then: Some(Then::Safety),
            } => Response::part(json!({"text": text}), "SAFETY"),
            Action::Say {
                text,
                then: Some(Then::MaxTokens),
            } => Response::part(json!({"text": text}), "MAX_TOKENS"),
            Action::Echo(Echo::Prompt) => {
                Response::text(prompts(request).next_back().unwrap_or_default())
            }
            Action::Echo(Echo::Prompts) => {
                Response::text(&prompts(request).collect::<Vec<_>>().join("\n"))
            }
            Action::Echo(Echo::Result) => {
                Response::text(latest_result(request).unwrap_or("No tool result."))
            }
            Action::Run {
                command,
                background,
            } => {
                let wait = if *background { 500 } else { 10_000 };
                let folder = self.workspace.to_string_lossy();
                call(&[(
                    "run_command",
                    json!({"CommandLine": command, "Cwd": folder, "WaitMsBeforeAsync": wait}),
                )])
            }
            Action::Read { path } => call(&[
                ("read_file", json!({"Path": located(path)})),
                ("view_file", json!({"AbsolutePath": located(path)})),
            ]),
            Action::Write { path, content } => call(&[
                (
                    "write_file",
                    json!({"Path": located(path), "Content": content, "Overwrite": true}),
                ),
                (
                    "write_to_file",
                    json!({"TargetFile": located(path), "CodeContent": content, "Overwrite": true}),
                ),
            ]),
            Action::Fetch { url } => call(&[("read_url_content", json!({"Url": url}))]),
            Action::Mcp {
                server,
                tool,
                arguments,
            } => call(&[
                (
                    &format!("mcp_{server}_{tool}"),
                    Value::Object(arguments.clone()),
                ),
                (
                    "call_mcp_tool",
                    json!({"ServerName": server, "ToolName": tool, "Arguments": arguments}),
                ),
            ]),
            Action::Ask { question } => call(&[(
                "ask_question",
                json!({"questions": [{"question": question, "options": ["Yes", "No"]}]}),
            )]),
            Action::Call { name, arguments } => function_call(name, arguments.clone()),
            Action::Finish(object) => finish(request, object.clone()),
            Action::Fail(error) => Response::Error(error.clone()),
            Action::Hang => Response::Silence,
        }
    }
}

/// What tells a request's conversation from others: the id in its system prompt, or else its first prompt.
fn conversation_key(request: &Value) -> &str {
    let system_texts =
        items(&request["systemInstruction"]["parts"]).filter_map(|part| part["text"].as_str());
    let id = system_texts
        .flat_map(str::lines)
        .find_map(|line| Some(line.split_once("Conversation ID:")?.1));
    id.or_else(|| prompts(request).next()).unwrap_or_default()
}

/// The two fields that agy adds to a caller's schema, with what a model writes in them.
pub const FINISH_NOTES: [(&str, &str); 2] = [
    ("toolAction", "Completing task"),
    ("toolSummary", "Task completion"),
];

/// The object goes out as written, so that a script can break the caller's schema.
pub fn finish(request: &Value, mut object: Map<String, Value>) -> Response {
    let schema = parameters(request, "finish").unwrap_or(&Value::Null);
    for (key, text) in FINISH_NOTES {
        if required(schema).any(|name| name == key) {
            object.entry(key).or_insert(text.into());
        }
    }
    function_call("finish", object)
}

/// Calls the first spelling that the request declares, or else the last, with the declared fields.
fn call_declared(request: &Value, spellings: &[(&str, Value)]) -> Response {
    let declared = spellings
        .iter()
        .find(|(name, _)| parameters(request, name).is_some());
    let (name, arguments) = declared.unwrap_or(&spellings[spellings.len() - 1]);
    let mut arguments = arguments.as_object().cloned().unwrap_or_default();
    let schema = parameters(request, name).unwrap_or(&Value::Null);
    if let Some(fields) = schema["properties"].as_object() {
        arguments.retain(|key, _| fields.contains_key(key));
    }
    for key in required(schema) {
        let kind = schema["properties"][key]["type"]
            .as_str()
            .unwrap_or_default()
            .to_ascii_lowercase();
        arguments.entry(key).or_insert(match kind.as_str() {
            "integer" | "number" => json!(1),
            "boolean" => json!(false),
            "object" => json!({}),
            "array" => json!([]),
            _ => json!("Scripted step"),
        });
    }
    function_call(name, arguments)
}

fn function_call(name: &str, arguments: Map<String, Value>) -> Response {
    Response::part(
        json!({"functionCall": {"name": name, "args": arguments}}),
        "STOP",
    )
}

fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn declarations(request: &Value) -> impl Iterator<Item = &Value> {
    items(&request["tools"]).flat_map(|group| items(&group["functionDeclarations"]))
}

/// The schema of a declared tool, in either spelling.
pub fn parameters<'a>(request: &'a Value, name: &str) -> Option<&'a Value> {
    let tool = declarations(request).find(|tool| tool["name"] == name)?;
    Some(
        tool.get("parametersJsonSchema")
            .unwrap_or(&tool["parameters"]),
    )
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    items(&schema["required"]).filter_map(Value::as_str)
}

fn parts(request: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    items(&request["contents"]).flat_map(|content| items(&content["parts"]))
}

fn texts(request: &Value) -> impl DoubleEndedIterator<Item = &str> {
    parts(request).filter_map(|part| part["text"].as_str())
}

/// The user's prompts, oldest first. Notices travel as user text too, but without the wrapping.
pub fn prompts(request: &Value) -> impl DoubleEndedIterator<Item = &str> {
    texts(request).filter_map(|text| {
        Some(
            text.split_once("<USER_REQUEST>\n")?
                .1
                .rsplit_once("\n</USER_REQUEST>")?
                .0,
        )
    })
}

fn latest_result(request: &Value) -> Option<&str> {
    let response = &parts(request)
        .filter_map(|part| part.get("functionResponse"))
        .next_back()?["response"];
    let text = response["output"].as_str().or(response["error"].as_str())?;
    let untimed = text
        .split_once("Completed At: ")
        .and_then(|(_, rest)| rest.split_once('\n'));
    Some(untimed.map_or(text, |(_, rest)| rest).trim()).filter(|text| !text.is_empty())
}
