//! A Gemini server on loopback, asked through the API's streaming call.

use std::io::{self, BufReader};

use agy_common::loopback::{client, is_local_http};
use agy_common::machine;
use serde_json::Value;

use super::Model;
use super::error::ModelError;
use super::event_stream::{Piece, read_events};
use super::exchange::Exchange;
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
        assert_eq!(
            super::Endpoint::new(base, "key", "model").is_some(),
            accepted
        );
    }
}
