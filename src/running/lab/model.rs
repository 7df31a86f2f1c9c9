//! The scripted Gemini API. Each invocation has an API key of its own, which selects its script.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use agy_common::script::{ApiError, Played, Player, Response, StreamEnd, result_text};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::post;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::suite::observation::ModelUse;

/// agy asks again at once after an empty reply, without end.
pub const REQUEST_CAP: usize = 50;
const BODY_LIMIT: usize = 256 << 20;

/// What a script was asked.
#[derive(Default, Clone)]
pub struct Traffic {
    pub usage: ModelUse,
    pub first_request_bytes: Option<usize>,
}

struct ScriptState {
    player: Player,
    on_request: Box<dyn Fn() + Send>,
    traffic: Traffic,
    side_requests: usize,
}

#[derive(Default, Clone)]
pub(super) struct Models(Arc<Mutex<ScriptsByKey>>);

#[derive(Default)]
struct ScriptsByKey {
    by_key: HashMap<String, ScriptState>,
    issued: u64,
    /// Answers in place of all scripts, whatever the key.
    responder: Option<Responder>,
}

pub(super) type Responder = Arc<dyn Fn(&Value) -> Played + Send + Sync>;

/// A script that is being served, until this is dropped.
pub struct ServedScript {
    key: String,
    models: Models,
}

impl ServedScript {
    pub fn api_key(&self) -> &str {
        &self.key
    }

    pub fn traffic(&self) -> Traffic {
        self.models
            .scripts()
            .by_key
            .get(&self.key)
            .map(|state| state.traffic.clone())
            .unwrap_or_default()
    }
}

impl Drop for ServedScript {
    fn drop(&mut self) {
        self.models.scripts().by_key.remove(&self.key);
    }
}

impl Models {
    pub(super) fn add(&self, player: Player, on_request: Box<dyn Fn() + Send>) -> ServedScript {
        let mut scripts = self.scripts();
        scripts.issued += 1;
        let key = format!("scripted-key-{}", scripts.issued);
        scripts.by_key.insert(
            key.clone(),
            ScriptState {
                player,
                on_request,
                traffic: Traffic::default(),
                side_requests: 0,
            },
        );
        ServedScript {
            key,
            models: self.clone(),
        }
    }

    pub(super) fn answer_all(&self, responder: Responder) {
        self.scripts().responder = Some(responder);
    }

    pub(super) fn router(&self) -> Router {
        let routes = Router::new().route("/v1beta/models/{call}", post(generate));
        routes
            .layer(DefaultBodyLimit::max(BODY_LIMIT))
            .with_state(self.clone())
    }

    fn respond(&self, key: &str, call: &str, body: &[u8]) -> Played {
        let request = match serde_json::from_slice(body) {
            Ok(request) => request,
            Err(error) => {
                return refusal(
                    400,
                    "INVALID_ARGUMENT",
                    &format!("the request is not JSON: {error}"),
                );
            }
        };
        let responder = self.scripts().responder.clone();
        if let Some(responder) = responder {
            return tokio::task::block_in_place(|| responder(&request));
        }
        match self.scripts().by_key.get_mut(key) {
            Some(state) => state.respond(call, &request, body),
            None => refusal(
                403,
                "PERMISSION_DENIED",
                "this API key belongs to no running scenario",
            ),
        }
    }

    fn scripts(&self) -> MutexGuard<'_, ScriptsByKey> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ScriptState {
    fn respond(&mut self, call: &str, request: &Value, body: &[u8]) -> Played {
        let count = if Player::is_main(request) {
            self.traffic.first_request_bytes.get_or_insert(body.len());
            let earlier = std::mem::take(&mut self.traffic.usage);
            self.traffic.usage = usage_of(call, request, earlier);
            (self.on_request)();
            &mut self.traffic.usage.requests
        } else if Player::is_subagent(request) {
            let usage = &mut self.traffic.usage;
            if usage.subagent_requests < REQUEST_CAP {
                usage.subagent_bodies.push(request.to_string());
            }
            &mut usage.subagent_requests
        } else {
            &mut self.side_requests
        };
        *count += 1;
        if *count > REQUEST_CAP {
            return refusal(
                400,
                "INVALID_ARGUMENT",
                &format!("the scripted model answers {REQUEST_CAP} requests at most"),
            );
        }
        self.player.respond(request)
    }
}

/// What the model got in one request, after what it got `earlier`.
fn usage_of(call: &str, request: &Value, earlier: ModelUse) -> ModelUse {
    let mut earlier_requests = earlier.earlier_requests;
    if earlier.requests <= REQUEST_CAP {
        earlier_requests.extend(earlier.request);
    }
    let mut tools: Vec<_> = Player::declared_tools(request).collect();
    tools.sort_unstable();
    ModelUse {
        requests: earlier.requests,
        earlier_requests,
        subagent_requests: earlier.subagent_requests,
        subagent_bodies: earlier.subagent_bodies,
        name: call.split(':').next().unwrap_or_default().into(),
        tools: tools.join(" "),
        prompts: Some(Player::prompts(request).map(String::from).collect()),
        results: tool_results(request),
        // Written anew, since Go sends `<` as `\u003c`, and a check should not have to know.
        request: Some(format!("/v1beta/models/{call}\n{request}")),
    }
}

fn tool_results(request: &Value) -> Vec<String> {
    let contents = request["contents"].as_array().into_iter().flatten();
    let parts = contents
        .filter_map(|content| content["parts"].as_array())
        .flatten();
    let responses = parts.filter_map(|part| part["functionResponse"].get("response"));
    responses.map(result_text).collect()
}

fn refusal(code: u16, status: &str, message: &str) -> Played {
    Response::Error(ApiError {
        code,
        message: message.into(),
        status: status.into(),
        retry_delay: None,
        retry_after: None,
        details: Vec::new(),
    })
    .into()
}

async fn generate(
    State(models): State<Models>,
    Path(call): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> axum::response::Response {
    if call.ends_with(":countTokens") {
        return json_response(StatusCode::OK, &json!({"totalTokens": body.len() / 4}));
    }
    let key = headers
        .get("x-goog-api-key")
        .and_then(|key| key.to_str().ok())
        .unwrap_or_default();
    let played = models.respond(key, &call, &body);
    if !played.delay.is_zero() {
        tokio::time::sleep(played.delay).await;
    }
    over_http(played.response, &call).await
}

async fn over_http(response: Response, call: &str) -> axum::response::Response {
    match response {
        Response::Silence => std::future::pending().await,
        Response::Disconnect => {
            // The server drops a connection whose body fails.
            let lost = io::Error::from(io::ErrorKind::ConnectionAborted);
            Body::from_stream(stream::iter([Err::<Bytes, _>(lost)])).into_response()
        }
        Response::Error(error) => {
            let mut response = json_response(
                StatusCode::from_u16(error.code).unwrap_or(StatusCode::BAD_REQUEST),
                &error.body(),
            );
            response.headers_mut().extend(
                error
                    .retry_after
                    .map(|seconds| (header::RETRY_AFTER, seconds.into())),
            );
            response
        }
        Response::Stream { events, .. } if call.ends_with(":generateContent") => {
            json_response(StatusCode::OK, &joined(events))
        }
        Response::Stream { events, end, .. } => {
            let text: String = events
                .iter()
                .map(|event| format!("data: {event}\n\n"))
                .collect();
            let body = match end {
                StreamEnd::Complete => Body::from(text),
                StreamEnd::Broken => Body::from(text + Response::BROKEN_RECORD),
                StreamEnd::Stalled => Body::from_stream(
                    stream::iter([Ok::<_, Infallible>(text)]).chain(stream::pending()),
                ),
            };
            ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
        }
    }
}

/// The events of a stream as one response: the last of them, with the parts of all.
fn joined(events: Vec<Value>) -> Value {
    const PARTS: &str = "/candidates/0/content/parts";
    let mut parts = Vec::new();
    let mut whole = json!({});
    for mut event in events {
        if let Some(Value::Array(more)) = event.pointer_mut(PARTS) {
            parts.append(more);
        }
        whole = event;
    }
    if let Some(place) = whole.pointer_mut(PARTS) {
        *place = parts.into();
    }
    whole
}

fn json_response(status: StatusCode, body: &Value) -> axum::response::Response {
    (
        status,
        [(header::CONTENT_TYPE, "application/json")],
        body.to_string(),
    )
        .into_response()
}
