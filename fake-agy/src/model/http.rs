//! HTTP, to this machine only: the Gemini API's streaming call, and pages.

use std::io::{BufRead, BufReader};

use serde_json::Value;
use ureq::Agent;
use url::{Host, Url};

use super::{Failure, Piece};
use crate::clock::Mailbox;
use crate::go;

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
pub fn page(address: &str) -> Result<String, String> {
    let mut response = client().get(address).call().map_err(|error| error.to_string())?;
    if !response.status().is_success() {
        return Err(format!("status {}", response.status()));
    }
    response.body_mut().read_to_string().map_err(|error| error.to_string())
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

    pub(super) fn post(&self, request: &Value) -> Mailbox<Piece> {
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
        let mut response = request.send(body).map_err(|error| {
            Failure::Broken(format!("doRequest: error sending request: Post {}: {error}", go::quote(&self.address)))
        })?;
        if !response.status().is_success() {
            let wait = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            let body = response.body_mut().read_to_string().unwrap_or_default();
            return Err(Failure::from_body(response.status().as_u16(), &body, wait));
        }
        let mut reader = BufReader::new(response.body_mut().as_reader());
        loop {
            let mut line = Vec::new();
            let read = reader.read_until(b'\n', &mut line);
            if !line.trim_ascii().is_empty() {
                post(Ok(decode(&String::from_utf8_lossy(line.trim_ascii()))?));
            }
            if read.map_err(|_| Failure::Broken("unexpected EOF".into()))? == 0 {
                return Ok(());
            }
        }
    }
}

/// One record of the event stream. Anything but `data:` and JSON is a failure, comments too.
pub(super) fn decode(record: &str) -> Piece {
    let Some(data) = record.strip_prefix("data:") else {
        return Err(Failure::Broken(format!("iterateResponseStream: invalid stream chunk: {record}")));
    };
    go::decoder::parse(data.as_bytes()).map_err(|error| {
        Failure::Broken(format!("iterateResponseStream: error unmarshalling data {record}. error: {error}"))
    })
}

#[cfg(test)]
mod tests {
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
