//! HTTP, to this machine only. Check an address with [`is_local_http`] before the [`client`] gets it.

use ureq::Agent;
use url::{Host, Url};

/// Whether reaching `url` stays on this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Whether this is a plain HTTP address of this machine.
pub fn is_local_http(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| url.scheme() == "http" && is_loopback(&url))
}

/// A proxy or a redirect could lead off this machine.
pub fn client() -> Agent {
    // The default buffers take longer to clear than a short reply takes to read.
    const BUFFER: usize = 16 << 10;
    let config = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false);
    config
        .input_buffer_size(BUFFER)
        .output_buffer_size(BUFFER)
        .build()
        .into()
}
