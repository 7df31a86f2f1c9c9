//! A Gemini server on loopback, asked through the API's streaming call.

use std::io::{self, BufRead, BufReader};

use agy_common::loopback::{client, is_local_http};
use agy_common::machine;
use serde_json::Value;

use super::Model;
use super::error::ModelError;
use super::exchange::{Exchange, Piece};
use crate::abort::Abort;
use crate::clock::{Mailbox, Waiter};
use crate::go;

#[derive(Debug, Clone)]
pub struct Endpoint {
    address: String,
    key: String,
}

impl Endpoint {
    /// `None` unless the base URL is loopback.
    pub fn new(base: &str, key: &str, model: &str) -> Option<Self> {
        let address = format!(
            "{}/v1beta/models/{model}:streamGenerateContent?alt=sse",
            base.trim_end_matches('/')
        );
        is_local_http(&address).then(|| Self {
            address,
            key: key.into(),
        })
    }

    /// Posts the pieces of the answer. The error is the machine's, and not the server's.
    fn stream(&self, body: &str, post: &dyn Fn(Piece)) -> io::Result<()> {
        let request = client()
            .post(&self.address)
            .header("x-goog-api-key", &self.key)
            .header("user-agent", "google-genai-sdk/1.79.1")
            .content_type("application/json");
        let ending = match request.send(body) {
            Ok(response) => read_response(response, post),
            Err(ureq::Error::Io(error)) if machine::is_refusal(&error) => {
                return Err(io::Error::other(format!(
                    "cannot connect to the model: {error}"
                )));
            }
            Err(error) => {
                let address = go::quote(&self.address);
                Err(ModelError::Broken(format!(
                    "doRequest: error sending request: Post {address}: {error}"
                )))
            }
        };
        if let Err(error) = ending {
            post(Err(error));
        }
        Ok(())
    }
}

impl Model for Endpoint {
    fn ask(&self, request: &Value, _: &Waiter) -> Result<Exchange, Abort> {
        let endpoint = self.clone();
        let body = request.to_string();
        let mailbox = Mailbox::spawn(move |post| {
            if let Err(refusal) = endpoint.stream(&body, &|piece| post(Ok(piece))) {
                post(Err(refusal));
            }
        })?;
        Ok(Exchange::Remote(mailbox))
    }
}

fn read_response(
    mut response: ureq::http::Response<ureq::Body>,
    post: &dyn Fn(Piece),
) -> Result<(), ModelError> {
    if !response.status().is_success() {
        let wait = response
            .headers()
            .get("retry-after")
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let body = response.body_mut().read_to_string().unwrap_or_default();
        return Err(ModelError::from_body(
            response.status().as_u16(),
            &body,
            wait,
        ));
    }
    read_events(BufReader::new(response.body_mut().as_reader()), post)
}

/// Posts each event of a stream. An event runs to an empty line, or to the end of the stream.
fn read_events(mut stream: impl BufRead, post: &dyn Fn(Piece)) -> Result<(), ModelError> {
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
            return read
                .map(drop)
                .map_err(|_| ModelError::Broken("unexpected EOF".into()));
        }
    }
}

/// One event of the stream. Anything but `data:` and JSON is a failure, comments too.
pub(super) fn decode(event: &str) -> Piece {
    let Some(data) = event.strip_prefix("data:") else {
        // A server that fails after its headers writes the body of an HTTP error into the stream.
        let body = serde_json::from_str(event).unwrap_or_default();
        let invalid = || {
            ModelError::Broken(format!(
                "iterateResponseStream: invalid stream chunk: {event}"
            ))
        };
        return Err(api_error(&body).unwrap_or_else(invalid));
    };
    let body = go::decoder::parse(data.as_bytes()).map_err(|error| {
        ModelError::Broken(format!(
            "iterateResponseStream: error unmarshalling data {event}. error: {error}"
        ))
    })?;
    match api_error(&body) {
        Some(failure) => Err(failure),
        None => Ok(body),
    }
}

fn api_error(body: &Value) -> Option<ModelError> {
    let error = body.get("error").filter(|error| error.is_object())?;
    let code = error["code"]
        .as_u64()
        .and_then(|code| u16::try_from(code).ok());
    Some(ModelError::from_body(
        code.unwrap_or_default(),
        &body.to_string(),
        None,
    ))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    const BUSY: &str =
        "{\n  \"error\": {\"code\": 503, \"message\": \"Busy.\", \"status\": \"UNAVAILABLE\"}\n}";

    fn read(stream: &str) -> (Vec<Piece>, Result<(), ModelError>) {
        let pieces = RefCell::new(Vec::new());
        let ending = read_events(stream.as_bytes(), &|piece| pieces.borrow_mut().push(piece));
        (pieces.into_inner(), ending)
    }

    #[rstest::rstest]
    #[case("data: {\"a\": 1}\n\ndata: {\"a\": 2}\n\n")]
    #[case("data: {\"a\": 1}\r\n\r\n\r\ndata: {\"a\": 2}")]
    #[case("data: {\n  \"a\": 1\n}\n\ndata:{\"a\":\n2}\n")]
    fn an_event_runs_to_an_empty_line(#[case] stream: &str) {
        assert_eq!(
            read(stream),
            (vec![Ok(json!({"a": 1})), Ok(json!({"a": 2}))], Ok(()))
        );
    }

    #[rstest::rstest]
    #[case("data: {}\ndata: {}\n\n", "error unmarshalling data")]
    #[case(": keep-alive\n\n", "invalid stream chunk")]
    #[case("{\"error\": null}\n\n", "invalid stream chunk")]
    fn any_other_event_breaks_the_stream(#[case] stream: &str, #[case] cause: &str) {
        let (pieces, ending) = read(stream);
        assert!(pieces.is_empty());
        assert!(
            matches!(&ending, Err(ModelError::Broken(text)) if text.contains(cause)),
            "{ending:?}"
        );
    }

    #[rstest::rstest]
    fn an_error_in_the_stream_is_an_api_error(#[values("", "data: ")] prefix: &str) {
        let stream = format!("data: {{}}\n\n{prefix}{BUSY}\n");
        assert_eq!(
            read(&stream),
            (
                vec![Ok(json!({}))],
                Err(ModelError::from_body(503, BUSY, None))
            )
        );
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
        assert_eq!(
            super::Endpoint::new(base, "key", "model").is_some(),
            accepted
        );
    }
}
