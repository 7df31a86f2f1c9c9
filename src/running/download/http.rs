//! Requests for downloads. Redirects are followed here, since the proxy and the token are chosen for each hop.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ureq::Body;
use ureq::http::{HeaderValue, Response, header};
use url::{Origin, Url};

use crate::support::net::{self, ProxyRules};

const MOST_REDIRECTS: usize = 8;

pub struct Client {
    token: Option<Token>,
    /// How long a server may stay silent.
    silence_limit: Duration,
}

pub struct Token {
    /// The variable that it came from, which errors name in its place.
    variable: &'static str,
    header: HeaderValue,
    origin: Origin,
}

pub struct Answer {
    pub body: Body,
    /// The next page of a list.
    pub next: Option<Url>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0} answers 404 Not Found")]
pub struct NotFound(String);

impl Token {
    pub fn new(variable: &'static str, secret: &str, api: &Url) -> Result<Self> {
        let mut header = HeaderValue::try_from(format!("Bearer {secret}"))
            .map_err(|_| anyhow!("{variable} holds characters that no token has"))?;
        header.set_sensitive(true);
        Ok(Self {
            variable,
            header,
            origin: api.origin(),
        })
    }

    pub fn is_for(&self, url: &Url) -> bool {
        url.origin() == self.origin
    }
}

impl Client {
    pub fn new(token: Option<Token>) -> Self {
        Self {
            token,
            silence_limit: Duration::from_secs(30),
        }
    }

    pub fn get(&self, first: &Url) -> Result<Answer> {
        let mut url = first.clone();
        let mut token = self.token.as_ref().filter(|token| token.is_for(first));
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send(&url, token)?;
            if response.status().is_success() {
                let next = next_page(&response)
                    .map(|next| url.join(next))
                    .transpose()?;
                return Ok(Answer {
                    body: response.into_body(),
                    next,
                });
            }
            let location =
                text_of(&response, "location").filter(|_| response.status().is_redirection());
            let target = url.join(location.ok_or_else(|| refusal(&url, &response, token))?)?;
            ensure!(
                target.scheme() == "https" || target.scheme() == url.scheme(),
                "{} redirects to {}, which is not secure",
                shown(&url),
                shown(&target)
            );
            url = target;
            token = None;
        }
        bail!(
            "{} redirects more than {MOST_REDIRECTS} times",
            shown(first)
        )
    }

    fn send(&self, url: &Url, token: Option<&Token>) -> Result<Response<Body>> {
        let limit = Some(self.silence_limit);
        let config = net::client(url, ProxyRules::Any)?
            .max_redirects(0)
            .http_status_as_error(false);
        let config = config
            .timeout_resolve(limit)
            .timeout_connect(limit)
            .timeout_per_read(limit);
        let agent = config.build().new_agent();
        let mut request = agent.get(url.as_str());
        if let Some(token) = token {
            request = request.header(header::AUTHORIZATION, token.header.clone());
        }
        request.call().with_context(|| {
            format!(
                "cannot reach {} (check the network, HTTPS_PROXY and AGY_CONFORM_MIRROR)",
                shown(url)
            )
        })
    }
}

/// An address without what may be secret in it: a password, or a signed query.
pub fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path()
}

fn text_of<'a>(response: &'a Response<Body>, header: &str) -> Option<&'a str> {
    response.headers().get(header)?.to_str().ok()
}

fn next_page(response: &Response<Body>) -> Option<&str> {
    let mut links = text_of(response, "link")?
        .split('<')
        .filter_map(|link| link.split_once('>'));
    links
        .find(|(_, relation)| relation.contains("rel=\"next\""))
        .map(|(address, _)| address)
}

/// The body is left out, since a server may repeat the token in it.
fn refusal(url: &Url, response: &Response<Body>, token: Option<&Token>) -> anyhow::Error {
    let place = shown(url);
    let status = response.status();
    let number = |header| text_of(response, header)?.parse::<u32>().ok();
    let is_spent = number("x-ratelimit-remaining") == Some(0) || number("retry-after").is_some();
    match (status.as_u16(), token) {
        (code @ (403 | 429), _) if code == 429 || is_spent => {
            let when = if let Some(seconds) = number("retry-after") {
                format!("in {seconds} s")
            } else if let Some(reset) = number("x-ratelimit-reset") {
                format!(
                    "after {}",
                    humantime::format_rfc3339_seconds(
                        UNIX_EPOCH + Duration::from_secs(reset.into())
                    )
                )
            } else {
                "later".into()
            };
            let cure = if token.is_none() {
                "; GitHub allows more with a token in GITHUB_TOKEN"
            } else {
                ""
            };
            anyhow!("the rate limit of {place} is used up; try again {when}{cure}")
        }
        (401 | 403, Some(token)) => {
            anyhow!("{place} refuses the token in {} ({status})", token.variable)
        }
        (404, _) => NotFound(place).into(),
        _ => anyhow!("{place} answers {status}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_never_answers_is_given_up() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!(
            "http://me:secret@{}/a?signature=secret",
            silent.local_addr().unwrap()
        )
        .parse()
        .unwrap();
        let client = Client {
            token: None,
            silence_limit: Duration::from_millis(50),
        };
        let error = format!("{:#}", client.get(&url).err().unwrap());
        assert!(
            error.contains("timeout") && !error.contains("secret"),
            "{error}"
        );
    }
}
