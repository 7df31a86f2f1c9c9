//! A server that is reached over streamable HTTP: a POST for each message, answered in JSON or as events.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, header};
use ureq::{Agent, Body};
use url::Url;

use super::client::{Error, Event, MESSAGE_LIMIT, STATELESS_PROTOCOL, decode};

const SESSION: &str = "mcp-session-id";
const REDIRECT_LIMIT: usize = 5;
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Http {
    endpoint: Arc<Endpoint>,
    events: SyncSender<Event>,
    /// The version that `initialize` agreed on.
    pub protocol: Option<String>,
}

struct Endpoint {
    agent: Agent,
    url: Url,
    headers: HeaderMap,
    session: OnceLock<HeaderValue>,
}

impl Http {
    pub fn new(
        address: &str,
        written_headers: &BTreeMap<String, String>,
        agent: Agent,
        events: SyncSender<Event>,
    ) -> Result<Self, String> {
        let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("its address is not an http or https URL")?;
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        for (name, value) in written_headers {
            let key = HeaderName::try_from(name).map_err(|_| "one of its headers has an invalid name")?;
            headers.insert(key, value.parse().map_err(|_| format!("its header {name} has an invalid value"))?);
        }
        Ok(Self {
            endpoint: Arc::new(Endpoint { agent, url, headers, session: OnceLock::new() }),
            events,
            protocol: None,
        })
    }

    /// Posts on a thread of its own. The receiver is disconnected once that is over.
    pub fn send(&self, message: Value, stateless: bool, deadline: Option<Instant>) -> Receiver<()> {
        let mut headers = self.headers();
        if stateless {
            let (method, name) = (message["method"].as_str(), message["params"]["name"].as_str());
            for (key, value) in
                [("mcp-protocol-version", Some(STATELESS_PROTOCOL)), ("mcp-method", method), ("mcp-name", name)]
            {
                headers.extend(value.and_then(|value| Some((HeaderName::from_static(key), value.parse().ok()?))));
            }
        }
        let (endpoint, events) = (Arc::clone(&self.endpoint), self.events.clone());
        let (posting, posted) = mpsc::channel();
        thread::spawn(move || {
            let response = endpoint.exchange(Method::POST, &headers, &message.to_string(), deadline);
            if let Some(id) = message.get("method").and(message.get("id"))
                && let Err(error) = response.and_then(|response| relay(response, id, &events))
            {
                let _ = events.send(Event::Failed(Some(id.clone()), error));
            }
            drop(posting);
        });
        posted
    }

    fn headers(&self) -> HeaderMap {
        let mut headers = self.endpoint.headers.clone();
        if let Some(session) = self.endpoint.session.get() {
            headers.insert(SESSION, session.clone());
        }
        if let Some(version) = self.protocol.as_ref().and_then(|version| version.parse().ok()) {
            headers.insert("mcp-protocol-version", version);
        }
        headers
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        if self.endpoint.session.get().is_some() {
            let _ = self.endpoint.exchange(Method::DELETE, &self.headers(), "", Some(Instant::now() + FAREWELL));
        }
    }
}

impl Endpoint {
    /// Follows redirects within the origin only, since the headers may hold a token.
    fn exchange(
        &self,
        method: Method,
        headers: &HeaderMap,
        body: &str,
        deadline: Option<Instant>,
    ) -> Result<Response<Body>, Error> {
        let mut url = self.url.clone();
        for _ in 0..REDIRECT_LIMIT {
            let request = Request::builder().method(&method).uri(url.as_str()).body(body);
            let mut request = request.map_err(|error| Error::Broken(error.to_string()))?;
            request.headers_mut().clone_from(headers);
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let request = self.agent.configure_request(request).http_status_as_error(false).max_redirects(0);
            let response = self.agent.run(request.timeout_global(left).build()).map_err(lost)?;
            if !matches!(response.status().as_u16(), 307 | 308) {
                if let Some(session) = response.headers().get(SESSION).filter(|_| response.status().is_success()) {
                    let _ = self.session.set(session.clone());
                }
                return Ok(response);
            }
            let next = response.headers().get(header::LOCATION).and_then(|next| url.join(next.to_str().ok()?).ok());
            let next = next.filter(|next| next.origin() == url.origin());
            url = next.ok_or_else(|| Error::Broken("the server redirects to another origin".into()))?;
        }
        Err(Error::Broken("the server redirects in a loop".into()))
    }
}

fn lost(error: impl Into<ureq::Error>) -> Error {
    match error.into() {
        ureq::Error::Timeout(_) => Error::TimedOut,
        error => Error::Broken(error.to_string()),
    }
}

/// Passes the response's messages on, up to the answer to request `id`.
fn relay(response: Response<Body>, id: &Value, events: &SyncSender<Event>) -> Result<(), Error> {
    if !response.status().is_success() {
        return Err(Error::Refused(format!("HTTP {}", response.status())));
    }
    let pass_on = |text: &[u8]| {
        let message = decode(text).ok_or_else(|| Error::Broken("the answer is not JSON-RPC".into()))?;
        let answers = message.get("method").is_none() && message["id"] == *id;
        events.send(Event::Message(message)).map(|()| answers).map_err(|_| Error::Stopped)
    };
    let streams = response.body().mime_type() == Some("text/event-stream");
    let mut body = BufReader::new(response.into_body().into_reader().take(MESSAGE_LIMIT));
    let mut data = Vec::new();
    if streams {
        for line in body.split(b'\n') {
            let line = line.map_err(lost)?;
            if let Some(part) = line.strip_prefix(b"data:") {
                data.extend(part);
            } else if line.trim_ascii().is_empty()
                && !data.trim_ascii().is_empty()
                && pass_on(&std::mem::take(&mut data))?
            {
                return Ok(());
            }
        }
    } else {
        body.read_to_end(&mut data).map_err(lost)?;
    }
    if !data.trim_ascii().is_empty() && pass_on(&data)? {
        return Ok(());
    }
    Err(Error::Refused("the response holds no answer".into()))
}
