//! The HTTP client for whatever lies beyond this machine: TLS with the system's certificates, and the user's proxy.
//!
//! The proxy depends on the address, so ask [`client`] again for each hop of a redirect. We choose it ourselves because
//! ureq prefers `ALL_PROXY` to `HTTPS_PROXY`, and connects directly when that is a SOCKS proxy.

use agy_common::loopback::is_loopback;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy, ProxyProtocol};
use url::Url;

const HTTPS_VARIABLES: [&str; 2] = ["HTTPS_PROXY", "https_proxy"];
const HTTP_VARIABLES: [&str; 2] = ["HTTP_PROXY", "http_proxy"];
const GENERAL_VARIABLES: [&str; 2] = ["ALL_PROXY", "all_proxy"];

/// Which variables may name the proxy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProxyRules {
    /// Only that of the address's scheme, as in any Go program.
    Agy,
    /// That of the scheme, then `ALL_PROXY`, then that of the other scheme.
    Any,
}

/// Names the variable only, since its value may hold a password.
#[derive(Debug, thiserror::Error)]
#[error(
    "{variable} is not the address of an HTTP proxy, and SOCKS is not supported; set {preferred} to one, or name the \
     host in NO_PROXY"
)]
pub struct UnusableProxy {
    variable: &'static str,
    preferred: &'static str,
}

/// A client's configuration for requests to `url`.
pub fn client(url: &Url, rules: ProxyRules) -> Result<ConfigBuilder<AgentScope>, UnusableProxy> {
    let proxy = proxy_for(url, rules, |name| std::env::var(name).ok())?;
    let user_agent = concat!("agy-conform/", env!("CARGO_PKG_VERSION"));
    Ok(Agent::config_builder()
        .tls_config(tls())
        .user_agent(user_agent)
        .proxy(proxy))
}

fn tls() -> TlsConfig {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[cfg(windows)]
    let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
    #[cfg(not(windows))]
    #[expect(
        deprecated,
        reason = "ring lacks only post-quantum key exchange, and its successor takes minutes to compile"
    )]
    let tls =
        tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    tls.build()
}

/// The first proxy that we can use. If proxies are set and none can be used, we never connect directly instead.
fn proxy_for(
    url: &Url,
    rules: ProxyRules,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, UnusableProxy> {
    let value_of = |name: &str| variable(name).filter(|value| !value.trim().is_empty());
    let exceptions = value_of("NO_PROXY")
        .or_else(|| value_of("no_proxy"))
        .unwrap_or_default();
    if is_loopback(url)
        || exceptions
            .split([',', ' '])
            .any(|exception| is_excepted(url, exception))
    {
        return Ok(None);
    }
    let mut names = [HTTPS_VARIABLES, GENERAL_VARIABLES, HTTP_VARIABLES];
    if url.scheme() == "http" {
        names.reverse();
    }
    let candidates = if rules == ProxyRules::Agy {
        &names[0]
    } else {
        names.as_flattened()
    };
    let mut unusable = None;
    for name in candidates {
        let Some(value) = value_of(name) else {
            continue;
        };
        match Proxy::new(value.trim()) {
            Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
                return Ok(Some(proxy));
            }
            _ => unusable.get_or_insert(UnusableProxy {
                variable: name,
                preferred: names[0][0],
            }),
        };
    }
    unusable.map_or(Ok(None), Err)
}

/// Whether one entry of `NO_PROXY` covers `url`. A domain covers its subdomains.
fn is_excepted(url: &Url, exception: &str) -> bool {
    let exception = exception.to_ascii_lowercase();
    let host = url.host_str().unwrap_or_default();
    if let Some(prefix) = exception.strip_suffix('*') {
        return host.starts_with(prefix);
    }
    let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
    let domain = exception.trim_start_matches(['*', '.']);
    let is_within = |name: &str| {
        name.strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    !domain.is_empty() && (is_within(host.trim_matches(['[', ']'])) || is_within(&with_port))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::ProxyRules::{Agy, Any};
    use super::*;

    #[rstest]
    #[case(
        "https://a.test",
        Any,
        "all_proxy=socks5://socks HTTPS_PROXY=http://secure",
        "secure"
    )]
    #[case(
        "https://a.test",
        Any,
        "ALL_PROXY=http://all https_proxy=secure:8080",
        "secure"
    )]
    #[case(
        "http://a.test",
        Any,
        "HTTPS_PROXY=http://secure http_proxy=http://plain",
        "plain"
    )]
    #[case("https://a.test", Any, "HTTPS_PROXY= ALL_PROXY=http://all", "all")]
    #[case(
        "https://a.test",
        Any,
        "ALL_PROXY=socks5h://me:pw@socks",
        "ALL_PROXY is unusable"
    )]
    #[case(
        "https://a.test",
        Agy,
        "HTTPS_PROXY=socks5://socks",
        "HTTPS_PROXY is unusable"
    )]
    #[case(
        "https://a.test",
        Agy,
        "ALL_PROXY=http://all HTTP_PROXY=http://plain",
        "direct"
    )]
    #[case("http://localhost:1", Any, "ALL_PROXY=socks5://socks", "direct")]
    #[case(
        "https://api.a.test",
        Any,
        "HTTPS_PROXY=http://secure no_proxy=b.test,A.test",
        "direct"
    )]
    #[case(
        "https://a.test:8443",
        Any,
        "HTTPS_PROXY=http://secure NO_PROXY=a.test:8443",
        "direct"
    )]
    #[case(
        "https://a.test",
        Any,
        "HTTPS_PROXY=http://secure NO_PROXY=*",
        "direct"
    )]
    #[case(
        "https://data.test",
        Any,
        "HTTPS_PROXY=http://secure NO_PROXY=a.test,",
        "secure"
    )]
    fn chooses_the_proxy(
        #[case] url: Url,
        #[case] rules: ProxyRules,
        #[case] variables: &str,
        #[case] expected: &str,
    ) {
        let variable = |name: &str| {
            variables
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        };
        let chosen = match proxy_for(&url, rules, |name| variable(name).map(String::from)) {
            Ok(Some(proxy)) => proxy.host().to_owned(),
            Ok(None) => "direct".to_owned(),
            Err(error) => format!("{} is unusable", error.variable),
        };
        assert_eq!(chosen, expected);
    }
}
