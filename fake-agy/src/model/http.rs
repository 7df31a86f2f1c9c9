//! HTTP, to this machine only: the Gemini API's streaming call, and pages.

use std::io::{self, BufRead, BufReader};

use serde_json::Value;
use ureq::Agent;
use url::{Host, Url};

use super::{Failure, Piece};
use crate::clock::Mailbox;
use crate::{go, machine};

/// Whether this is a plain HTTP address of this machine.
pub fn is_loopback(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| {
        url.scheme() == "http"
            && match url.host() {
                Some(Host::Domain(name)) => name == "localhost",
                Some(Host::Ipv4(ip)) => ip.is_loopback(),
                Some(Host::Ipv6(ip)) => ip.is_loopback(),
                None => false,
            }
    })
}

/// A proxy or a redirect could lead off this machine.
fn client() -> Agent {
    // The default buffers take longer to clear than a short reply takes to read.
    const BUFFER: usize = 16 << 10;
    let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    config.input_buffer_size(BUFFER).output_buffer_size(BUFFER).build().into()
}

/// The text of a page whose address [is loopback](is_loopback).
pub fn page(address: &str) -> io::Result<Result<String, String>> {
    let mut response = match client().get(address).call() {
        Ok(response) => response,
        Err(ureq::Error::Io(error)) if machine::is_refusal(&error) => return Err(error),
        Err(error) => return Ok(Err(error.to_string())),
    };
    if !response.status().is_success() {
        return Ok(Err(format!("status {}", response.status())));
    }
    Ok(response.body_mut().read_to_string().map_err(|error| error.to_string()))
}

#[derive(Debug, Clone)]
pub struct Endpoint {
    address: String,
    key: String,
}

impl Endpoint {
    /// `None` unless the base URL is loopback.
    pub fn new(base: &str, key: &str, model: &str) -> Option<Self> {
        let address = format!("{}/v1beta/models/{model}:streamGenerateContent?alt=sse", base.trim_end_matches('/'));
        is_loopback(&address).then(|| Self { address, key: key.into() })
    }

    pub(super) fn post(&self, request: &Value) -> io::Result<Mailbox<Piece>> {
        let (endpoint, body) = (self.clone(), request.to_string());
        Mailbox::spawn(move |post| {
            if let Err(failure) = endpoint.stream(&body, post) {
                post(Err(failure));
            }
        })
    }

    fn stream(&self, body: &str, post: &dyn Fn(Piece)) -> Result<(), Failure> {
        let request = client().post(&self.address).header("x-goog-api-key", &self.key);
        let request = request.header("user-agent", "google-genai-sdk/1.79.1").content_type("application/json");
        let mut response = request.send(body).map_err(|error| match error {
            ureq::Error::Io(error) if machine::is_refusal(&error) => {
                Failure::Machine(format!("cannot connect to the model: {error}"))
            }
            _ => {
                Failure::Broken(format!("doRequest: error sending request: Post {}: {error}", go::quote(&self.address)))
            }
        })?;
        if !response.status().is_success() {
            let wait = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            let body = response.body_mut().read_to_string().unwrap_or_default();
            return Err(Failure::from_body(response.status().as_u16(), &body, wait));
        }
        read_events(BufReader::new(response.body_mut().as_reader()), post)
    }
}

/// Posts each event of a stream. An event runs to an empty line, or to the end of the stream.
fn read_events(mut stream: impl BufRead, post: &dyn Fn(Piece)) -> Result<(), Failure> {
    let mut event = Vec::new();
    loop {
        let start = event.len();
        let read = stream.read_until(b'\n', &mut event);
        let is_over = !matches!(read, Ok(1..));
        if is_over || matches!(&event[start..], b"\n" | b"\r\n") {
            if !event.trim_ascii().is_empty() {
                post(Ok(decode(&String::from_utf8_lossy(event.trim_ascii()))?));
            }
            event.clear();
        }
        if is_over {
            return read.map(drop).map_err(|_| Failure::Broken("unexpected EOF".into()));
        }
    }
}

/// One event of the stream. Anything but `data:` and JSON is a failure, comments too.
pub(super) fn decode(event: &str) -> Piece {
    let Some(data) = event.strip_prefix("data:") else {
        // A server that fails after its headers writes the body of an HTTP error into the stream.
        let body = serde_json::from_str(event).unwrap_or_default();
        let invalid = || Failure::Broken(format!("iterateResponseStream: invalid stream chunk: {event}"));
        return Err(api_error(&body).unwrap_or_else(invalid));
    };
    let body = go::decoder::parse(data.as_bytes()).map_err(|error| {
        Failure::Broken(format!("iterateResponseStream: error unmarshalling data {event}. error: {error}"))
    })?;
    match api_error(&body) {
        Some(failure) => Err(failure),
        None => Ok(body),
    }
}

fn api_error(body: &Value) -> Option<Failure> {
    let error = body.get("error").filter(|error| error.is_object())?;
    let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    Some(Failure::from_body(code.unwrap_or_default(), &body.to_string(), None))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    const BUSY: &str = "{\n  \"error\": {\"code\": 503, \"message\": \"Busy.\", \"status\": \"UNAVAILABLE\"}\n}";

    fn read(stream: &str) -> (Vec<Piece>, Result<(), Failure>) {
        let pieces = RefCell::new(Vec::new());
        let ending = read_events(stream.as_bytes(), &|piece| pieces.borrow_mut().push(piece));
        (pieces.into_inner(), ending)
    }

    #[rstest::rstest]
    #[case("data: {\"a\": 1}\n\ndata: {\"a\": 2}\n\n")]
    #[case("data: {\"a\": 1}\r\n\r\n\r\ndata: {\"a\": 2}")]
    #[case("data: {\n  \"a\": 1\n}\n\ndata:{\"a\":\n2}\n")]
    fn an_event_runs_to_an_empty_line(#[case] stream: &str) {
        assert_eq!(read(stream), (vec![Ok(json!({"a": 1})), Ok(json!({"a": 2}))], Ok(())));
    }

    #[rstest::rstest]
    #[case("data: {}\ndata: {}\n\n", "error unmarshalling data")]
    #[case(": keep-alive\n\n", "invalid stream chunk")]
    #[case("{\"error\": null}\n\n", "invalid stream chunk")]
    fn any_other_event_breaks_the_stream(#[case] stream: &str, #[case] cause: &str) {
        let (pieces, ending) = read(stream);
        assert!(pieces.is_empty());
        assert!(matches!(&ending, Err(Failure::Broken(text)) if text.contains(cause)), "{ending:?}");
    }

    #[rstest::rstest]
    fn an_error_in_the_stream_is_an_api_error(#[values("", "data: ")] prefix: &str) {
        let stream = format!("data: {{}}\n\n{prefix}{BUSY}\n");
        assert_eq!(read(&stream), (vec![Ok(json!({}))], Err(Failure::from_body(503, BUSY, None))));
    }

    #[rstest::rstest]
    #[case("http://127.0.0.1:8080/prefix", true)]
    #[case("http://localhost", true)]
    #[case("http://[::1]:1", true)]
    #[case("http://localhost.example.com", false)]
    #[case("http://127.0.0.1@example.com", false)]
    #[case("https://example.com", false)]
    #[case("", false)]
    fn only_loopback_is_an_endpoint(#[case] base: &str, #[case] accepted: bool) {
        assert_eq!(super::Endpoint::new(base, "key", "model").is_some(), accepted);
    }
}
