//! A server that is reached over streamable HTTP: a POST for each message, answered in JSON or as events.
//!
//! Each exchange runs on a thread of its own, so that the client can stop waiting for it. Redirects are followed here,
//! because the configured headers may hold a token and must reach the configured origin only.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use ureq::Body;
use ureq::http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode, header,
};
use url::{Origin, Url};

use super::error::ClientError;
use super::message::{self, SIZE_LIMIT, STATELESS_PROTOCOL};
use super::transport::{self, AgentFor, Event, Wait};

const SESSION_HEADER: &str = "mcp-session-id";
const PROTOCOL_HEADER: &str = "mcp-protocol-version";
const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";
/// Go's limit.
const REDIRECT_LIMIT: usize = 10;
/// How long the server may take to end its session.
const CLOSE_LIMIT: Duration = Duration::from_secs(1);

pub struct HttpTransport {
    endpoint: Arc<Endpoint>,
    events: SyncSender<Event>,
    /// The version that `initialize` agreed on.
    protocol: Option<&'static str>,
}

struct Endpoint {
    agent_for: AgentFor,
    url: Url,
    configured_headers: HeaderMap,
    session: OnceLock<HttpSession>,
}

struct HttpSession {
    id: HeaderValue,
    /// Who issued the id, and alone gets it back.
    origin: Origin,
}

/// A request before the headers are added that depend on where it goes.
struct Outgoing {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: String,
    deadline: Option<Instant>,
}

impl HttpTransport {
    pub fn new(
        address: &str,
        headers: &BTreeMap<String, String>,
        agent_for: AgentFor,
        events: SyncSender<Event>,
    ) -> Result<Self, ClientError> {
        let url = Url::parse(address)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(ClientError::InvalidAddress)?;
        let mut configured_headers = HeaderMap::new();
        for (name, value) in headers {
            let name = HeaderName::try_from(name).map_err(|_| ClientError::InvalidHeader)?;
            configured_headers.insert(name, value.parse().map_err(|_| ClientError::InvalidHeader)?);
        }
        let endpoint = Endpoint {
            agent_for,
            url,
            configured_headers,
            session: OnceLock::new(),
        };
        Ok(Self {
            endpoint: Arc::new(endpoint),
            events,
            protocol: None,
        })
    }

    pub fn agree_on(&mut self, protocol: &'static str) {
        self.protocol = Some(protocol);
    }

    /// Posts a request. Its answer, or the lack of one, arrives as an event.
    pub fn request(
        &self,
        request: &Value,
        is_stateless: bool,
        wait: Wait,
    ) -> Result<(), ClientError> {
        let post = self.post(request, is_stateless, wait);
        let request = request.clone();
        let endpoint = Arc::clone(&self.endpoint);
        let events = self.events.clone();
        transport::spawn(move || {
            if let Err(error) = endpoint
                .exchange(post)
                .and_then(|response| relay(response, &request, &events))
            {
                // The client may have stopped listening.
                let _ = events.send(Event::RequestFailed(request["id"].clone(), error));
            }
        })
    }

    /// Posts a message that has no answer, and waits until it is taken, since separate posts could overtake each other.
    pub fn notify(
        &self,
        message: &Value,
        is_stateless: bool,
        wait: Wait,
    ) -> Result<(), ClientError> {
        self.exchange_and_wait(self.post(message, is_stateless, wait), wait, |response| {
            require_success(&response)
        })
    }

    /// agy goes on only once this is answered. A server need not offer the stream, and we do not listen to it.
    pub fn ask_for_stream(&self, wait: Wait) -> Result<(), ClientError> {
        let mut get = self.outgoing(Method::GET, wait.deadline);
        get.headers
            .insert(header::ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        self.exchange_and_wait(get, wait, |response| {
            if has_type(&response, EVENT_STREAM) && response.status().is_server_error() {
                return Err(ClientError::Status(response.status()));
            }
            Ok(())
        })
    }

    /// agy asks every server how to sign in to it. Any answer will do, but agy waits for one.
    pub fn ask_for_sign_in_metadata(&self, wait: Wait) -> Result<(), ClientError> {
        let mut get = self.outgoing(Method::GET, wait.deadline);
        get.url.set_path(&format!(
            "/.well-known/oauth-protected-resource{}",
            self.endpoint.url.path()
        ));
        get.url.set_query(None);
        let asked = self.exchange_and_wait(get, wait, |response| {
            require_success(&response)?;
            match IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(reader(
                response,
            ))) {
                Err(error) if error.is_io() => Err(network_error(std::io::Error::from(error))),
                _ => Ok(()),
            }
        });
        match asked {
            Err(ClientError::TimedOut | ClientError::Stopped | ClientError::NoThread(_)) => asked,
            _ => Ok(()),
        }
    }

    fn exchange_and_wait(
        &self,
        outgoing: Outgoing,
        wait: Wait,
        judge: fn(Response<Body>) -> Result<(), ClientError>,
    ) -> Result<(), ClientError> {
        let endpoint = Arc::clone(&self.endpoint);
        let (sender, receiver) = mpsc::channel();
        transport::spawn(move || drop(sender.send(endpoint.exchange(outgoing).and_then(judge))))?;
        wait.receive(&receiver)?
    }

    fn post(&self, message: &Value, is_stateless: bool, wait: Wait) -> Outgoing {
        let mut post = self.outgoing(Method::POST, wait.deadline);
        post.body = message.to_string();
        post.headers
            .insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
        post.headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        if is_stateless {
            post.headers.insert(
                PROTOCOL_HEADER,
                HeaderValue::from_static(STATELESS_PROTOCOL),
            );
            for (name, value) in [
                ("mcp-method", &message["method"]),
                ("mcp-name", &message["params"]["name"]),
            ] {
                if let Some(value) = value.as_str().and_then(|value| value.parse().ok()) {
                    post.headers.insert(name, value);
                }
            }
        }
        post
    }

    fn outgoing(&self, method: Method, deadline: Option<Instant>) -> Outgoing {
        let mut headers = HeaderMap::new();
        if let Some(protocol) = self.protocol {
            headers.insert(PROTOCOL_HEADER, HeaderValue::from_static(protocol));
        }
        Outgoing {
            method,
            url: self.endpoint.url.clone(),
            headers,
            body: String::new(),
            deadline,
        }
    }
}

impl Drop for HttpTransport {
    fn drop(&mut self) {
        if self.endpoint.session.get().is_some() {
            let _ = self
                .endpoint
                .exchange(self.outgoing(Method::DELETE, Some(Instant::now() + CLOSE_LIMIT)));
        }
    }
}

impl Endpoint {
    /// Sends a request and follows its redirects.
    fn exchange(&self, mut outgoing: Outgoing) -> Result<Response<Body>, ClientError> {
        for _ in 0..REDIRECT_LIMIT {
            let response = self.send(&outgoing)?;
            match response.status().as_u16() {
                307 | 308 => {}
                301..=303 => {
                    outgoing.method = Method::GET;
                    outgoing.body.clear();
                }
                _ => return self.accept(response, outgoing.url.origin()),
            }
            let location = response
                .headers()
                .get(header::LOCATION)
                .and_then(|location| location.to_str().ok());
            outgoing.url = location
                .and_then(|location| outgoing.url.join(location).ok())
                .ok_or(ClientError::BadRedirect)?;
        }
        Err(ClientError::BadRedirect)
    }

    fn send(&self, outgoing: &Outgoing) -> Result<Response<Body>, ClientError> {
        let mut headers = outgoing.headers.clone();
        if outgoing.url.origin() == self.url.origin() {
            headers.extend(self.configured_headers.clone());
        }
        if let Some(session) = self
            .session
            .get()
            .filter(|session| session.origin == outgoing.url.origin())
        {
            headers.insert(SESSION_HEADER, session.id.clone());
        }
        let agent = (self.agent_for)(&outgoing.url)
            .map_err(|error| ClientError::Network(error.to_string()))?;
        let request = Request::builder()
            .method(&outgoing.method)
            .uri(outgoing.url.as_str());
        let mut request = request
            .body(outgoing.body.as_str())
            .map_err(|_| ClientError::InvalidAddress)?;
        *request.headers_mut() = headers;
        let time_left = outgoing
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let request = agent
            .configure_request(request)
            .http_status_as_error(false)
            .max_redirects(0);
        agent
            .run(request.timeout_global(time_left).build())
            .map_err(network_error)
    }

    /// Takes the last response of an exchange, which came from `origin`.
    fn accept(
        &self,
        response: Response<Body>,
        origin: Origin,
    ) -> Result<Response<Body>, ClientError> {
        let status = response.status();
        let lacked_headers = origin != self.url.origin() && !self.configured_headers.is_empty();
        if lacked_headers && matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Err(ClientError::UnauthorizedElsewhere(status));
        }
        if let Some(id) = response
            .headers()
            .get(SESSION_HEADER)
            .filter(|_| status.is_success())
            && self
                .session
                .get_or_init(|| HttpSession {
                    id: id.clone(),
                    origin,
                })
                .id
                != id
        {
            return Err(ClientError::SessionChanged);
        }
        Ok(response)
    }
}

fn network_error(error: impl Into<ureq::Error>) -> ClientError {
    match error.into() {
        ureq::Error::Timeout(_) => ClientError::TimedOut,
        error => ClientError::Network(error.to_string()),
    }
}

fn require_success(response: &Response<Body>) -> Result<(), ClientError> {
    if response.status().is_success() {
        Ok(())
    } else {
        Err(ClientError::Status(response.status()))
    }
}

fn has_type(response: &Response<Body>, wanted: &str) -> bool {
    response
        .body()
        .mime_type()
        .is_some_and(|found| found.trim().eq_ignore_ascii_case(wanted))
}

fn reader(response: Response<Body>) -> impl BufRead {
    BufReader::new(response.into_body().into_reader().take(SIZE_LIMIT))
}

/// Passes the response's messages on, up to the answer to `request`.
fn relay(
    response: Response<Body>,
    request: &Value,
    events: &SyncSender<Event>,
) -> Result<(), ClientError> {
    require_success(&response)?;
    let is_stream = has_type(&response, EVENT_STREAM);
    if !is_stream && !has_type(&response, JSON) {
        return Err(ClientError::ContentType);
    }
    let mut body = reader(response);
    if !is_stream {
        let mut data = Vec::new();
        body.read_to_end(&mut data).map_err(network_error)?;
        return if pass_on(&data, request, events)? {
            Ok(())
        } else {
            Err(ClientError::NoAnswer)
        };
    }
    while let Some(data) = next_message_event(&mut body)? {
        if pass_on(&data, request, events)? {
            return Ok(());
        }
    }
    Err(ClientError::NoAnswer)
}

/// Hands a message to the client, and says whether it answers `request`.
fn pass_on(data: &[u8], request: &Value, events: &SyncSender<Event>) -> Result<bool, ClientError> {
    let message = message::first_value(data)
        .filter(message::is_valid)
        .ok_or(ClientError::NotJsonRpc)?;
    let is_answer = message::answers(&message, request);
    events
        .send(Event::Message(message))
        .map_err(|_| ClientError::Stopped)?;
    Ok(is_answer)
}

/// The data of the next event that has some and is named `message` or nothing.
fn next_message_event(body: &mut impl BufRead) -> Result<Option<Vec<u8>>, ClientError> {
    let mut data = Vec::new();
    let mut is_message = true;
    loop {
        let mut line = Vec::new();
        let is_at_end = body.read_until(b'\n', &mut line).map_err(network_error)? == 0;
        if let Some(part) = line.strip_prefix(b"data:") {
            data.extend(part);
        } else if let Some(name) = line.strip_prefix(b"event:") {
            is_message = matches!(name.trim_ascii(), b"" | b"message");
        } else if line.trim_ascii().is_empty() {
            if is_message && !data.trim_ascii().is_empty() {
                return Ok(Some(data));
            }
            if is_at_end {
                return Ok(None);
            }
            data.clear();
            is_message = true;
        } else if !line.contains(&b':') {
            return Err(ClientError::MalformedEvent);
        }
    }
}
